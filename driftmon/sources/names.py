"""Finding a configured column among those that a source has."""

import unicodedata
from collections.abc import Collection, Sequence

from driftmon.errors import hint


def plain_name(name: str) -> str:
    """Return a name without what people do not see or mean: letter case, Unicode form and extra spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def find_column(names: Sequence[str], available: Collection[str]) -> str | None:
    """Return the first of `names` that is there: as written or, if only one column fits, in any case or spacing."""
    for name in names:
        if name in available:
            return name
        plain = plain_name(name)
        alike = [column for column in available if plain_name(column) == plain]
        if len(alike) == 1:
            return alike[0]
    return None


def no_such_column(name: str, available: Collection[str], place: str) -> str:
    """Return the sentence for a column that is not there, with the nearest name that is."""
    return f"{place} has no column {name!r}. {hint(name, available, 'Its columns are')}"
