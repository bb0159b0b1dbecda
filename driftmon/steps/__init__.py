"""The steps of a run, a module each. `runner` puts them in order."""
