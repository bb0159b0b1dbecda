"""The cell of each value among edges: `searchsorted(edges, values, side="right")`, exactly, but many times faster.

A binary search mispredicts a branch at every step. Here the leading bits of `value - origin`, which never fall as the
value rises, pick a slot in a table of cells. Only values whose slot holds an edge are compared with any.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from driftmon.arrays import AnyInts, Flags, Floats, Ints, narrowest

_SLOT_BITS = 16
_PROBED_VALUES = 256
_COMMON_SHARE = 0.06
# With fewer values than this, making the table costs more than it saves.
_FEWEST_VALUES = 2000


class _SlotTable(NamedTuple):
    slots: "_Slots"
    cells: AnyInts
    # Values that many rows have, such as 0, each with what turns its entry into its cell.
    common: Sequence[tuple[float, int]] = ()
    # Past this share of values in doubt, they have moved away from those that the table was made for.
    most_in_doubt: float = 1

    def look_up(self, values: Floats, nulls: Flags | None) -> tuple[AnyInts, Ints]:
        """Return each value's entry, and the places of those in doubt."""
        cells = self.cells.take(self.slots.of(values), mode="clip")
        for value, step in self.common:
            cells += (values == value) * cells.dtype.type(step)
        if nulls is not None:
            cells *= ~nulls
        return cells, np.flatnonzero(cells < 0)


class Binner:
    """Finds the cells of one column's values, from any thread. Numbers of any type compare as 64-bit floats."""

    def __init__(self, edges: Floats, missing_cell: int) -> None:
        self._edges = edges
        self._missing_cell = missing_cell
        self._table: _SlotTable | None = None

    def cells_of(self, values: NDArray[Any], nulls: Flags | None = None) -> AnyInts:
        """Return each value's cell. NaN is missing, as are the `nulls`, whatever values they hold."""
        cells = self._by_whole_number(values)
        if cells is None:
            cells = self._by_slot(values.astype(np.float64, copy=False), nulls)
        return cells if nulls is None else or_last(cells, nulls, self._missing_cell)

    def _by_whole_number(self, values: NDArray[Any]) -> AnyInts | None:
        if values.dtype.kind != "i" or len(values) < _FEWEST_VALUES:
            return None
        low = int(values.min())
        high = int(values.max())
        if high - low > len(values) // 4 or high >= 2**62:
            return None
        places: Ints = np.subtract(values, low, dtype=np.int64)
        return self._by_slot(np.arange(low, high + 1).astype(np.float64), None).take(places, mode="clip")

    def _by_slot(self, values: Floats, nulls: Flags | None) -> AnyInts:
        found = None
        if len(values) >= max(_FEWEST_VALUES, len(self._edges)):
            found = self._look_up_in_kept_table(values, nulls) or self._look_up_in_new_table(values, nulls)
        if found is None:
            return np.where(np.isnan(values), self._missing_cell, np.searchsorted(self._edges, values, side="right"))
        cells, doubtful = found
        lowest = (~cells.take(doubtful)).astype(np.int64)
        cells[doubtful] = _step_up(values.take(doubtful), self._edges, lowest, self._missing_cell)
        return cells

    def _look_up_in_kept_table(self, values: Floats, nulls: Flags | None) -> tuple[AnyInts, Ints] | None:
        if (table := self._table) is None:
            return None
        cells, doubtful = table.look_up(values, nulls)
        return (cells, doubtful) if len(doubtful) <= table.most_in_doubt * len(values) else None

    def _look_up_in_new_table(self, values: Floats, nulls: Flags | None) -> tuple[AnyInts, Ints] | None:
        if (slots := _Slots.fitted(values)) is None:
            return None
        table = _SlotTable(slots, slots.cells(self._edges))
        table = table._replace(common=self._common_in_doubt(values, table))
        cells, doubtful = table.look_up(values, nulls)
        self._table = table._replace(most_in_doubt=0.01 + 1.5 * len(doubtful) / len(values))
        return cells, doubtful

    def _common_in_doubt(self, values: Floats, table: _SlotTable) -> list[tuple[float, int]]:
        """Return the values for which one more pass over all rows costs less than settling each of their rows."""
        probe = _probe(values)
        distinct, rows = np.unique(probe, return_counts=True)
        common = distinct[rows >= _COMMON_SHARE * len(probe)]
        entries, doubtful = table.look_up(common, None)
        steps = np.searchsorted(self._edges, common, side="right") - entries
        return list(zip(common[doubtful].tolist(), steps[doubtful].tolist(), strict=True))


def _probe(values: Floats) -> Floats:
    """Return a few finite values from all over a column."""
    probe = values[:: len(values) // _PROBED_VALUES | 1]
    return probe[np.isfinite(probe)]


def or_last(cells: AnyInts, flags: Flags, last_cell: int) -> AnyInts:
    """Put the flagged rows in the last cell. Unlike `where`, a maximum is not slowed by flags that come at random."""
    return np.maximum(cells, flags * cells.dtype.type(last_cell))


def _step_up(values: Floats, edges: Floats, cells: Ints, nan_cell: int) -> Ints:
    """Move from the lowest cell that each value may lie in to its own. Two steps pass the edges of a heavy value."""
    ceilings = np.append(edges, np.nan)
    for _ in range(2):
        cells += values >= ceilings.take(cells)
    further = np.flatnonzero(values >= ceilings.take(cells))
    cells[further] = np.searchsorted(edges, values.take(further), side="right")
    cells[np.flatnonzero(np.isnan(values))] = nan_cell
    return cells


@dataclass(frozen=True)
class _Slots:
    """A rule from values to slots. Any gives the right cells; one that fits the values leaves few in doubt."""

    origin: float
    shift: int
    first: int
    count: int

    @staticmethod
    def fitted(values: Floats) -> "_Slots | None":
        """Return slots that suit these values, or None if they are too far apart."""
        probe = np.sort(_probe(values))
        probe = probe[1:][probe[1:] > probe[:-1]]
        # Neither an outlier nor a code such as -9999 may part the table.
        trimmed = (len(probe) + 40) // 50
        distinct = probe[trimmed : len(probe) - trimmed].tolist() or [0.0]
        low = distinct[0]
        high = distinct[-1]
        # Slots widen with their distance from the origin, so a near one suits a long tail and a far one a bell.
        gap = distinct[(len(distinct) + 2) // 4] - low or abs(low) + 1
        origin = low - gap
        if not math.isfinite(origin):
            return None
        lowest, highest = np.array([gap / 2, (high - origin) * 1.3]).view(np.int64).tolist()
        shift = max((highest - lowest).bit_length() - min(_SLOT_BITS, len(values).bit_length()), 1)
        return _Slots(origin, shift, lowest >> shift, (highest >> shift) - (lowest >> shift) + 1)

    def of(self, values: Floats) -> Ints:
        """Return each value's slot, yet to be clipped to the table. NaN ends up at one end or the other."""
        with np.errstate(invalid="ignore", over="ignore"):
            slots = (values - self.origin).view(np.int64)
        slots >>= self.shift
        slots -= self.first
        return slots

    def cells(self, edges: Floats) -> AnyInts:
        """Return each slot's cell or, where that is in doubt, as at both ends, the complement of its lowest."""
        marks = np.concatenate([[0], self.of(edges), [self.count - 1]]).clip(0, self.count - 1)
        lengths = marks[1:] - marks[:-1]
        lengths[0] += 1
        table = np.arange(len(lengths)).astype(narrowest(2 * len(edges) + 3)).repeat(lengths)
        table[marks] = ~table[marks]
        return table
