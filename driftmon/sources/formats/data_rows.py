"""Telling a table's data from the other rows below its header: empty ones, the header again, totals and notes."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Flags
from driftmon.sources.formats.blocks import end_of_lines
from driftmon.sources.formats.cells import Row, are_values, cells_at, filled, is_value, is_word
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import from_numpy, from_texts, to_numpy
from driftmon.values.numbers import read_numbers

# Notes are looked for among so many of a table's last rows.
TAIL_ROWS = 60
_TOTAL = re.compile(r"(?:grand )?totals?|sum|average|mean|summe|gesamt|totaal|totale|合計|合计|итого", re.IGNORECASE)
_NOTE = re.compile(
    r"(?:sources?|notes?|quelle|fuente|fonte|bron) ?:|[^\W\d][\w ]*:$|[*†©#]+ \w|[*†]+\w+ |\(\d+ rows?\b"
    r"|(?:generated|exported|downloaded|printed) (?:at|by|from|on) ",
    re.IGNORECASE,
)


def count_note_rows(tail: Sequence[Row], width: int, file: StoredFile) -> int:
    """Count the rows at the end of a table of `width` columns that are notes on it, given its last rows."""
    end = len(tail)
    while end and may_be_note(tail[end - 1], width):
        end -= 1
    table = tail[:end]
    for place in range(end, len(tail)) if table else ():
        if filled(tail[place]) and _begins_notes(tail[place], tail[place - 1], table):
            file.log_once("the notes below the table are left out.")
            return len(tail) - place
    return 0


def may_be_note(row: Row, width: int) -> bool:
    """Return whether a row is empty, or is text that does not fill the table's columns."""
    cells = [cell for cell in row if cell]
    if not cells:
        return True
    if _NOTE.match(cells[0]):
        return len(row) != width or len(cells) < min(width, 3)
    return is_word(cells[0]) and (len(row) != width or len(cells) == 1)


def _begins_notes(row: Row, previous: Row, table: Sequence[Row]) -> bool:
    """Return whether a row is worded like a note, is set off by a gap, or is a phrase below numbers or dates."""
    place, text = next((place, cell) for place, cell in enumerate(row) if cell)
    above = cells_at(table, place)
    if text in above:
        return False
    follows_only_gap = not filled(previous) and all(map(filled, table[-3:]))
    return bool(_NOTE.match(text)) or follows_only_gap or (" " in text and are_values(above[1:]))


def all_hold_values(columns: Iterable[tuple[pa.Array, str]]) -> bool:
    """Return whether every row has, in one of these columns, something other than that column's name."""
    return not _in_all(_among(column, None, "", name) for column, name in columns).any()


def _in_all(by_column: Iterable[Flags]) -> Flags:
    """Flag the rows that every column flags. It stops once none is left, as a few of many columns mostly show."""
    rows = np.ones(1, np.bool_)
    for flags in by_column:
        rows = rows & flags
        if not rows.any():
            break
    return rows


def may_be_totals(end: bytes | bytearray) -> bool:
    """Return whether the last line of some text has a word such as Total in it."""
    return bool(_TOTAL.search(end[end_of_lines(end) :].decode(errors="replace")))


def data_rows(columns: Sequence[pa.Array], header: Row, at_end: bool, file: StoredFile) -> Flags:
    """Flag the rows that are data, given all of a table's columns as text."""
    if len(columns) == 1:
        # Here an empty row is a missing value.
        return np.ones(len(columns[0]), np.bool_)
    keep = ~_in_all(_among(column, None, "") for column in columns)
    if filled(header) > 1:
        keep &= ~_in_all(_among(column, name) for column, name in zip(columns, header, strict=True) if name)
    if at_end and keep.any():
        last = int(np.flatnonzero(keep)[-1])
        keep[last] = not _ends_in_totals([column.filter(from_numpy(keep)) for column in columns], file)
    return keep


def _among(column: pa.Array, *values: str | None) -> Flags:
    return to_numpy(pc.is_in(pc.utf8_trim_whitespace(column), value_set=from_texts(values)))


def _ends_in_totals(columns: Sequence[pa.Array], file: StoredFile) -> bool:
    """Return whether the last row has a word like Total that no other row has there, else only numbers, and sums up."""
    cells = [(column, (column[-1].as_py() or "").strip()) for column in columns]
    words = [(column, cell) for column, cell in cells if cell and not is_value(cell)]
    if len(words) != 1:
        return False
    labels, word = words[0]
    if not _TOTAL.fullmatch(word.rstrip(": ")) or _among(labels, word).sum() > 1:
        return False
    if len(labels) > 1 and any(_sums_up(column[:-1], cell) for column, cell in cells):
        file.log_once(f"the last row, {word!r}, sums up the others and is left out.")
        return True
    file.log_once(f"the last row, {word!r}, looks like the others and is counted. If it is no data, remove it.")
    return False


def _sums_up(above: pa.Array, cell: str) -> bool:
    """Return whether a cell is the sum of those above it, a gap where they have none, or a word below values."""
    if not cell:
        return not _among(above, None, "").any()
    if not is_value(cell):
        return is_value((above[-1].as_py() or "").strip())
    text = pa.concat_arrays([above, from_texts([cell])])
    # The file has yet to settle whether a point marks decimals or thousands.
    readings = (read_numbers(each).values for each in (text, pc.replace_substring(text, ".", "")))
    return any(np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=0.01) for numbers in readings)
