"""Finding the header among the rows that people put around it: titles, details and units."""

import re
from collections import Counter
from collections.abc import Sequence

from driftmon.errors import SourceError
from driftmon.sources.formats.limits import MOST_COLUMNS

Row = Sequence[str]
# So many rows are looked at, and the header is among the first half of them.
HEAD_ROWS = 100
_VALUE = re.compile(r"[-+−($€£ ]*\.?\d[\d.,:/ TZ+-]*(?:[eE][-+]?\d+)?[%)€ ]*(?:[AP]M.*)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_UNIT = re.compile(
    r"\(.*\)|\[.*\]|[-%$€£#]|°[CF]?|USD|EUR|GBP|(?:unit|year|day|hour|minute|second|lb)s?"
    r"|(?:[kcmµ]?[mgslL]|k?Wh?|[hk]?Pa|h|min|sec|ft|mi|mph|ppm)[23²³]?(?:/\w+)?"
)


def filled(row: Row) -> int:
    return len(row) - row.count("")


def is_value(cell: str) -> bool:
    """Whether a cell looks like a number or a date."""
    return bool(_VALUE.fullmatch(cell))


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
    if filled(row) > filled(above):
        return not _tops_index(above, row) and (filled(above) == 1 or names_columns(row, below))
    # Details such as "Exported by, Ann" are as wide as a table of two columns, and a gap sets them off.
    set_off = filled(row) == filled(above) <= 2 and not filled(rows[place - 1])
    return set_off and _tops_values(row, below) and names_columns(row, below)


def names_columns(row: Row, below: Sequence[Row]) -> bool:
    """Whether a row could be a header: no cell is a value, or comes again in its column."""
    years = sum(bool(_YEAR.fullmatch(cell)) for cell in row) > 1
    if any(is_value(cell) and not (years and _YEAR.fullmatch(cell)) for cell in row):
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


def column_names(header: Row, path: str) -> list[str]:
    """Names without stray spaces. An empty one is `column 3`, and a repeated one `name (2)`."""
    check_width(len(header), path)
    plain = [" ".join(cell.lstrip("\ufeff").split()) or f"column {place}" for place, cell in enumerate(header, 1)]
    taken, uses, names = set(plain), Counter[str](), []
    for name in plain:
        uses[name] += 1
        while uses[name] > 1 and f"{name} ({uses[name]})" in taken:
            uses[name] += 1
        names.append(name if uses[name] == 1 else f"{name} ({uses[name]})")
    return names


def rows_to_skip(below: Sequence[Row], stated: int) -> int:
    """How many of the rows below the header are more header: `skip_rows`, Qualtrics's two, or one of units."""
    if stated or len(below) < 2:
        return stated
    if below[1] and below[1][0].startswith('{"ImportId"'):
        return 2
    units = [place for place, cell in enumerate(below[0]) if cell]
    if not units or not all(_UNIT.fullmatch(below[0][place]) for place in units):
        return 0
    cells = [row[place] for row in below[1:] for place in units if place < len(row) and row[place]]
    # A dash is also how people mark a missing number.
    return int(bool(cells) and all(map(is_value, cells)) and any(below[0][place] != "-" for place in units))
