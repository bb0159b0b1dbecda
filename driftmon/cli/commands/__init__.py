"""The commands: each one's options, and what it prints.

All of them are imported for `--help`, so each imports the rest of driftmon only inside its functions.
"""
