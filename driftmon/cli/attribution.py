"""The options that record who accepted or muted something, and why."""

from getpass import getuser
from typing import Annotated

import typer

Note = Annotated[str, typer.Option(metavar="TEXT", help="Why, for the record.", show_default=False)]
Who = Annotated[str | None, typer.Option(metavar="NAME", help="For the record. By default, your login.")]


def login() -> str:
    """Return the name of the user who runs the command."""
    try:
        return getuser()
    except (OSError, KeyError):
        # A container's user may have no name.
        return "unknown"
