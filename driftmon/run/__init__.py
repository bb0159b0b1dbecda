"""One run of a monitor, with a module for each step. `runner` puts them in order."""
