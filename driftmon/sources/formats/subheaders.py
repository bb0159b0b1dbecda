"""Rows below a header that are more header: the names under merged cells, units, and Qualtrics's question texts."""

import re
from collections.abc import Sequence

from driftmon.sources.formats.headers import YEAR, Row, continues, filled, find_header, is_answer, is_value
from driftmon.sources.formats.stored import StoredFile

_BRACKETED = re.compile(r"\(.*\)|\[.*\]")
_UNIT = re.compile(
    r"[-%$€£#]|°[CF]?|USD|EUR|GBP|(?:unit|year|day|hour|minute|second|lb)s?"
    r"|(?:[kcmµ]?[mgslL]|k?Wh?|[hk]?Pa|h|min|sec|ft|mi|mph|ppm)[23²³]?(?:/\w+)?"
)


def read_header(rows: Sequence[Row], file: StoredFile) -> tuple[Row, int]:
    """The header among a table's first rows, and how many rows come before the data."""
    place = find_header(rows)
    header, below = rows[place], rows[place + 1 :]
    extra = _qualtrics_rows(header, below)
    if below and continues(header, below[0]) and all(row[0] for row in below[1:] if filled(row)):
        header, extra = _joined(header, below[0]), 1
        file.remark("the header is read as two rows, the first of merged cells.")
    elif not file.config.skip_rows and _holds_units(below):
        extra = 1
        file.remark("the row below the header holds units, and is left out.")
    if any(map(filled, rows[:place])):
        file.remark(f"row {place + 1} is read as the header, and what stands above it is left out.")
    if any(is_value(name) and not YEAR.fullmatch(name) for name in header):
        file.remark("the row that is read as the header looks like data. If it is, put a row of names above it.")
    if any(is_value(cell) for row in below[extra : file.config.skip_rows] for cell in row):
        file.remark("`skip_rows` leaves out a row with numbers or dates in it. If that is data, skip fewer.")
    return header, place + 1 + max(extra, file.config.skip_rows)


def _qualtrics_rows(header: Row, below: Sequence[Row]) -> int:
    """Its CSV has a row of question texts and one of ids. Its workbooks have only the first."""
    for count, row in enumerate(below[:2], 1):
        if row and row[0].startswith('{"ImportId"'):
            return count
    # A response's id starts with R_, and the text above it is in the survey's language.
    ids = [dict(zip(header, row, strict=False)).get("ResponseId", "") for row in below[:2]]
    return int([each.startswith("R_") for each in ids] == [False, True] and not any(map(is_value, below[0][:1])))


def _joined(upper: Row, lower: Row) -> Row:
    """A merged cell holds its text in the first of the columns that it spans."""
    names, group = [], ""
    for above, name in zip(upper, lower, strict=True):
        group = above or group
        names.append(f"{group} {name}" if name else above)
    return names


def _holds_units(below: Sequence[Row]) -> bool:
    units = {place: cell for place, cell in enumerate(below[0]) if cell} if below else {}
    if not units or not all(_is_unit(cell, len(below[0])) for cell in units.values()):
        return False
    cells = [row[place] for row in below[1:] for place in units if place < len(row) and row[place]]
    # A dash is also how people mark a missing number.
    return bool(cells) and all(map(is_value, cells)) and set(units.values()) != {"-"}


def _is_unit(cell: str, width: int) -> bool:
    """(5) is a number and (blank) an answer. In a table of one column, so is a bare L or m."""
    if _BRACKETED.fullmatch(cell):
        return cell[1:-1] == "-" or not is_answer(cell[1:-1])
    return width > 1 and bool(_UNIT.fullmatch(cell))
