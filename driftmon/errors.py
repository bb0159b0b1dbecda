"""The errors that users are told of in a sentence, without a traceback."""

from collections.abc import Collection
from difflib import get_close_matches


def hint(name: str, known: Collection[str], heading: str) -> str:
    """Return a sentence with the nearest of the known names or, if none is near, the first few of them."""
    if nearest := get_close_matches(name, known, n=1):
        return f"Did you mean {nearest[0]!r}?"
    return f"{heading}: {', '.join(list(known)[:12])}{', …' if len(known) > 12 else ''}."


class DriftmonError(Exception):
    """Something a user can put right. The message names the cause and the way out, and holds no secret."""


class UnknownName(DriftmonError):
    """A command or request names a monitor, feature, segment or receiver that is not there."""

    def __init__(self, kind: str, name: str, known: Collection[str]) -> None:
        others = hint(name, known, "There are") if known else "There are: none."
        super().__init__(f"There is no {kind} {name!r}. {others}")


class ConfigError(DriftmonError):
    """The configuration is wrong. The message has a line for each fault."""


class SourceError(DriftmonError):
    """A source cannot be read."""


class SourceChanged(SourceError):
    """A file was rewritten between being indexed and being counted, so both must be done again."""


class StoreError(DriftmonError):
    """The store cannot be opened, read or written."""


class TimedOut(DriftmonError):
    """A run reached its monitor's `timeout`."""


class Stopped(DriftmonError):
    """A run was asked to stop, because the process is ending or no longer leads."""
