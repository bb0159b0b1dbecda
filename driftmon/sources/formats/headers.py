"""Finding the header among the rows that people put around it: titles, details and group names."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from driftmon.errors import SourceError
from driftmon.sources.formats.limits import MOST_COLUMNS

Row = Sequence[str]
# So many rows are looked at, and the header is among the first half of them.
HEAD_ROWS = 100
_VALUE = re.compile(r"[-+−($€£ ]*\.?\d[\d.,:/ TZ+-]*(?:[eE][-+]?\d+)?[%)€ ]*(?:[AP]M.*)?")
YEAR = re.compile(r"(?:19|20)\d\d")
_NO_ANSWER = re.compile(r"[-?.]|#.*|n/?a|nan|null|none|blank|empty|missing|unknown", re.IGNORECASE)


def filled(row: Row) -> int:
    return len(row) - row.count("")


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return bool(_VALUE.fullmatch(cell))


def is_answer(cell: str) -> bool:
    """Whether a cell looks like a value, or like what people write for a missing one."""
    return is_value(cell) or bool(_NO_ANSWER.fullmatch(cell))


def find_header(rows: Sequence[Row]) -> int:
    """Which of the first rows, trimmed and not all empty, names the columns: the first that is no title."""
    places = [place for place, row in enumerate(rows) if filled(row)]
    header = places[0]
    for place in places[1 : HEAD_ROWS // 2]:
        if _displaces(rows, place, rows[header]):
            header = place
        elif filled(rows[place]) >= max(filled(rows[header]), 3):
            break
    return header


def _displaces(rows: Sequence[Row], place: int, above: Row) -> bool:
    """Whether a row makes a better header than one above it."""
    row, below = rows[place], rows[place + 1 :]
    set_off = not filled(rows[place - 1])
    tops_values = _tops_values(row, below) and not any(map(is_answer, row)) and names_columns(row, below)
    if filled(row) <= filled(above):
        # Details such as "Exported by, Ann" are as wide as a table of two columns, and a gap sets them off.
        return filled(row) == filled(above) <= 2 and set_off and tops_values
    if _tops_index(above, row) or continues(above, row) or not (filled(above) == 1 or names_columns(row, below)):
        return False
    # A row of data with a note beside it is wider than its header too, but the rows below it are not.
    return set_off or tops_values or len(above) == 1 or _outgrow(below, above)


def _outgrow(rows: Sequence[Row], header: Row) -> bool:
    """Whether most of these rows fill a column that the header leaves unnamed."""
    beyond = [any(cell and not name for cell, name in zip_longest(row, header)) for row in rows if filled(row)]
    return 2 * sum(beyond) > len(beyond)


def continues(header: Row, row: Row) -> bool:
    """Whether a row names the columns under a header's merged cells, and leaves the first to the header."""
    if len(row) != len(header) or filled(header) < 2 or row[0] or not header[0] or any(map(is_value, row)):
        return False
    spanned = [place for place, name in enumerate(header) if row[place] and not name]
    return bool(spanned) and all(row[place - 1] for place in spanned)


def names_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row could be a header: no cell is a value, or comes again in its column."""
    years = sum(bool(YEAR.fullmatch(cell)) for cell in row) > 1
    if any(is_value(cell) and not (years and YEAR.fullmatch(cell)) for cell in row):
        return False
    return not any(cell and cell == name for other in below for cell, name in zip(other, row, strict=False))


def _tops_values(row: Row, below: Sequence[Row]) -> bool:
    following = next(filter(filled, below), ())
    return any(name and is_value(cell) for name, cell in zip(row, following, strict=False))


def _tops_index(above: Row, row: Row) -> bool:
    """Whether `above` is a header that leaves only its first column unnamed, as pandas and R write an index."""
    return not above[0] and all(above[1:]) and len(above) == len(row)


def check_width(columns: int, path: str) -> None:
    if columns > MOST_COLUMNS:
        raise SourceError(f"{path} has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Export fewer.")


def column_names(header: Row) -> list[str]:
    """Names without stray spaces. An empty one is `column 3`, and a repeated one `name (2)`."""
    plain = [" ".join(cell.lstrip("\ufeff").split()) or f"column {place}" for place, cell in enumerate(header, 1)]
    taken, uses, names = set(plain), Counter[str](), []
    for name in plain:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names
