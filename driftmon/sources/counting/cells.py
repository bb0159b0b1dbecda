"""The cell of each value among edges: `searchsorted(edges, values, side="right")`, exactly, but many times faster.

A binary search mispredicts a branch at every step. Here the leading bits of `value - origin`, which never fall as the
value rises, pick a slot in a table of cells. Only values whose slot holds an edge are compared with any.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftmon.stats.arrays import Floats, Ints

# Whole numbers of any width.
Cells = NDArray[np.signedinteger[Any]]

_SLOT_BITS = 16
_PROBED_VALUES = 256
# With fewer values than this, making the table costs more than it saves.
_FEWEST_VALUES = 2000


def narrowest(size: int) -> type[np.signedinteger[Any]]:
    """The type for numbers up to `size` in which arithmetic on many of them is quickest."""
    return np.int16 if size < 2**15 else np.int32 if size < 2**31 else np.int64


def cells_of(values: NDArray[Any], edges: Floats, nan_cell: int) -> Cells:
    """`values` may be any numbers, and are compared as 64-bit floats."""
    if values.dtype.kind == "i" and len(values) >= _FEWEST_VALUES:
        low, high = int(values.min()), int(values.max())
        if high - low < len(values) // 4 and high < 2**62:
            each = _cells_of_floats(np.arange(low, high + 1).astype(np.float64), edges, nan_cell)
            places: Ints = np.subtract(values, low, dtype=np.int64)
            return each.take(places, mode="clip")
    return _cells_of_floats(values.astype(np.float64, copy=False), edges, nan_cell)


def _cells_of_floats(values: Floats, edges: Floats, nan_cell: int) -> Cells:
    with np.errstate(invalid="ignore", over="ignore"):
        slots = _Slots.fitted(values) if len(values) >= max(_FEWEST_VALUES, len(edges)) else None
        if slots is None:
            return np.where(np.isnan(values), nan_cell, np.searchsorted(edges, values, side="right"))
        cells = slots.table(edges).take(slots.of(values), mode="clip")
    doubtful = np.flatnonzero(cells < 0)
    cells[doubtful] = _step_up(values.take(doubtful), edges, (~cells.take(doubtful)).astype(np.int64), nan_cell)
    return cells


def _step_up(values: Floats, edges: Floats, cells: Ints, nan_cell: int) -> Ints:
    """From the lowest cell that each value may lie in to its own. Two steps pass the edges around a heavy value."""
    ceilings = np.append(edges, np.nan)
    for _ in range(2):
        cells += values >= ceilings.take(cells)
    further = np.flatnonzero(values >= ceilings.take(cells))
    cells[further] = np.searchsorted(edges, values.take(further), side="right")
    cells[np.flatnonzero(np.isnan(values))] = nan_cell
    return cells


@dataclass(frozen=True)
class _Slots:
    """Any choice of these gives the right cells; one that fits the values leaves few of them in doubt."""

    origin: float
    shift: int
    first: int
    count: int

    @staticmethod
    def fitted(values: Floats) -> "_Slots | None":
        probe = values[:: len(values) // _PROBED_VALUES | 1]
        probe = np.sort(probe[np.isfinite(probe)])
        probe = probe[1:][probe[1:] > probe[:-1]]
        # Neither an outlier nor a code such as -9999 may stretch the table.
        trimmed = (len(probe) + 40) // 50
        distinct = probe[trimmed : len(probe) - trimmed].tolist() or [0.0]
        low, high = distinct[0], distinct[-1]
        # Slots widen with their distance from the origin, so a near one suits a long tail and a far one a bell.
        gap = distinct[(len(distinct) + 2) // 4] - low or abs(low) + 1
        origin = low - gap
        if not math.isfinite(origin):
            return None
        lowest, highest = np.array([gap / 2, (high - origin) * 1.3]).view(np.int64).tolist()
        shift = max((highest - lowest).bit_length() - min(_SLOT_BITS, len(values).bit_length() - 1), 1)
        return _Slots(origin, shift, lowest >> shift, (highest >> shift) - (lowest >> shift) + 1)

    def of(self, values: Floats) -> Ints:
        """Yet to be clipped to the table. NaN ends up at one end or the other."""
        slots = (values - self.origin).view(np.int64)
        slots >>= self.shift
        slots -= self.first
        return slots

    def table(self, edges: Floats) -> Cells:
        """Each slot's cell, or where that is in doubt, as at both ends, the complement of its lowest."""
        marks = np.concatenate([[0], self.of(edges), [self.count - 1]]).clip(0, self.count - 1)
        lengths = marks[1:] - marks[:-1]
        lengths[0] += 1
        table = np.arange(len(lengths)).astype(narrowest(len(edges) + 3)).repeat(lengths)
        table[marks] = ~table[marks]
        return table
