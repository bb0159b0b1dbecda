"""What the cells of a CSV file or a sheet look like, before any column has a type."""

import re
from collections.abc import Sequence

# Trimmed cells, with empty text for an empty one.
Row = Sequence[str]

_VALUE = re.compile(r"[-+−($€£ ]*\.?\d[\d.,:/ TZ+-]*(?:[eE][-+]?\d+)?[%)€ ]*(?:[AP]M.*)?")
_NO_ANSWER = re.compile(r"[-?.]|#.*|n/?a|nan|null|none|blank|empty|missing|unknown", re.IGNORECASE)


def filled(row: Row) -> int:
    """Count the cells that are not empty."""
    return len(row) - row.count("")


def is_value(cell: str) -> bool:
    """Return whether a cell looks like a number or a date."""
    return bool(_VALUE.fullmatch(cell))


def is_word(cell: str) -> bool:
    """Return whether a cell holds text that is neither a value nor what people write for a missing one."""
    return bool(cell) and not is_value(cell) and not _NO_ANSWER.fullmatch(cell)


def cells_at(rows: Sequence[Row], place: int) -> list[str]:
    """Return the filled cells of one column."""
    return [row[place] for row in rows if place < len(row) and row[place]]


def are_values(cells: Sequence[str]) -> bool:
    """Return whether a column holds numbers or dates, and no words."""
    distinct = set(cells)
    return not any(map(is_word, distinct)) and any(map(is_value, distinct))
