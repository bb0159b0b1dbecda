"""Rows within a table that are no data: empty ones, the header again, and totals at the end."""

import logging
import re
from collections.abc import Iterable, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.sources.arrow import from_texts, to_numpy
from driftmon.sources.formats.headers import Row, filled, is_value
from driftmon.stats.arrays import Flags

log = logging.getLogger(__name__)

_TOTAL = re.compile(r"(?:grand )?totals?|sum|summe|gesamt|totaal|totale|合計|合计|итого", re.IGNORECASE)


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


def data_rows(columns: Sequence[pa.Array], header: Row, at_end: bool, path: str) -> Flags:
    """Which rows of a table's text, in all its columns, are data."""
    keep = ~np.all([_among(column, None, "") for column in columns], axis=0)
    if len(columns) == 1:
        # Here an empty row is a missing value, unless only empty rows follow.
        return np.logical_or.accumulate(keep[::-1])[::-1] if at_end else np.ones_like(keep)
    if filled(header) > 1:
        named = [(column, name) for column, name in zip(columns, header, strict=True) if name]
        keep &= ~np.all([_among(column, *_repeats_of(name)) for column, name in named], axis=0)
    if at_end and keep.any() and _are_totals(columns, last := int(np.flatnonzero(keep)[-1])):
        log.debug("%s: the last row holds totals, and is left out.", path)
        keep[last] = False
    return np.asarray(keep)


def _repeats_of(name: str) -> tuple[str, ...]:
    # Files that were joined end to end keep their byte-order marks.
    return name, f"\ufeff{name}", f'\ufeff"{name}"'


def _among(column: pa.Array, *values: str | None) -> Flags:
    return to_numpy(pc.is_in(pc.utf8_trim_whitespace(column), value_set=from_texts(values)))


def _are_totals(columns: Sequence[pa.Array], row: int) -> bool:
    """Whether a row has a word like Total that no other row has there, and otherwise only numbers."""
    cells = [(column, cell) for column in columns if (cell := (column[row].as_py() or "").strip())]
    words = [(column, cell) for column, cell in cells if not is_value(cell)]
    if len(words) != 1 or len(cells) < 2 or not _TOTAL.fullmatch(words[0][1].rstrip(":")):
        return False
    return bool(_among(*words[0]).sum() == 1)
