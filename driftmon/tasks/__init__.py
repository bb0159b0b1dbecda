"""The things that users ask for beside a run: a module each, free of the terminal."""
