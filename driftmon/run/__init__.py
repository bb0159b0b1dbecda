"""One run of a monitor, a module for each step. `runner` puts them in order."""
