"""Rows within a table that are no data: empty ones, the header again, and totals at the end."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Flags
from driftmon.sources.formats.headers import Row, filled, is_value
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import from_numpy, from_texts, to_numpy
from driftmon.values.numbers import read_numbers

_TOTAL = re.compile(r"(?:grand )?totals?|sum|average|mean|summe|gesamt|totaal|totale|合計|合计|итого", re.IGNORECASE)


def all_hold_values(columns: Iterable[tuple[pa.Array, str]]) -> bool:
    """Whether every row has, in one of these columns, something other than that column's name."""
    doubtful: Flags | bool = True
    for column, name in columns:
        doubtful = doubtful & _among(column, None, "", *_repeats_of(name))
        if not np.any(doubtful):
            return True
    return False


def may_be_totals(end: bytes | bytearray) -> bool:
    """Whether the last line of some text calls for a closer look."""
    return any(_TOTAL.search(line.decode(errors="replace")) for line in end.splitlines()[-1:])


def data_rows(columns: Sequence[pa.Array], header: Row, at_end: bool, file: StoredFile) -> Flags:
    """Which rows of a table's text, in all its columns, are data."""
    keep = ~np.all([_among(column, None, "") for column in columns], axis=0)
    if len(columns) == 1:
        # Here an empty row is a missing value, unless only empty rows follow.
        return np.logical_or.accumulate(keep[::-1])[::-1] if at_end else np.ones_like(keep)
    if filled(header) > 1:
        named = [(column, name) for column, name in zip(columns, header, strict=True) if name]
        keep &= ~np.all([_among(column, *_repeats_of(name)) for column, name in named], axis=0)
    if at_end and keep.any():
        last = int(np.flatnonzero(keep)[-1])
        keep[last] = not _are_totals([column.filter(from_numpy(keep)) for column in columns], file)
    return np.asarray(keep)


def _repeats_of(name: str) -> tuple[str, ...]:
    # Files that were joined end to end keep their byte-order marks.
    return name, f"\ufeff{name}", f'\ufeff"{name}"'


def _among(column: pa.Array, *values: str | None) -> Flags:
    return to_numpy(pc.is_in(pc.utf8_trim_whitespace(column), value_set=from_texts(values)))


def _are_totals(columns: Sequence[pa.Array], file: StoredFile) -> bool:
    """Whether the last row has a word like Total that no other row has there, else only numbers, and sums up."""
    cells = [(column, (column[-1].as_py() or "").strip()) for column in columns]
    words = [(column, cell) for column, cell in cells if cell and not is_value(cell)]
    if len(words) != 1 or not _TOTAL.fullmatch(words[0][1].rstrip(": ")) or _among(*words[0]).sum() > 1:
        return False
    if len(columns[0]) > 1 and any(_sums_up(column[:-1], cell) for column, cell in cells):
        file.remark(f"the last row, {words[0][1]!r}, sums up the others and is left out.")
        return True
    file.remark(f"the last row, {words[0][1]!r}, looks like the others and is counted. If it is no data, remove it.")
    return False


def _sums_up(above: pa.Array, cell: str) -> bool:
    """Whether a cell is the sum of those above it, a gap where they have none, or a word below numbers or dates."""
    if not cell:
        return not _among(above, None, "").any()
    if not is_value(cell):
        return is_value((above[-1].as_py() or "").strip())
    text = pa.concat_arrays([above, from_texts([cell])])
    # The file has yet to settle whether a point marks decimals or thousands.
    readings = (read_numbers(each).values for each in (text, pc.replace_substring(text, ".", "")))
    return any(np.isclose(np.nansum(numbers[:-1]), numbers[-1], rtol=0.01) for numbers in readings)
