"""`python -m driftmon`."""

from driftmon.cli import main

if __name__ == "__main__":
    main()
