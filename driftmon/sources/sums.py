"""Grouping by whole numbers: in a table where they are few beside the rows, and by sorting where they are many."""

from collections.abc import Sequence

import numpy as np
import pyarrow.compute as pc

from driftmon.arrays import AnyInts, Floats, Ints
from driftmon.values.arrow import from_numpy, to_numpy

# With far fewer keys, Arrow sorts them instead.
_FEWEST_TALLIED = 2**15


def renumber(keys: AnyInts, size: int) -> tuple[Ints, Ints]:
    """Return the distinct keys, which are below `size`, in ascending order, and each key's place among them."""
    if _is_sparse(keys, size):
        return np.unique(keys.astype(np.int64, copy=False), return_inverse=True)
    present = np.zeros(size, dtype=np.bool_)
    present[keys] = True
    return np.flatnonzero(present), (present.cumsum() - 1).take(keys)


def sum_by_key(keys: AnyInts, size: int, amounts: Sequence[Floats | None]) -> tuple[Ints, Floats]:
    """Return the distinct keys, ascending, and a row of their sums for each of `amounts`, where None counts the rows.

    A key is left out if its first sum is 0.
    """
    distinct = None
    if _is_sparse(keys, size):
        if all(amount is None for amount in amounts):
            distinct, rows = np.unique(keys.astype(np.int64, copy=False), return_counts=True)
            return distinct, np.tile(rows.astype(np.float64), (len(amounts), 1))
        distinct, keys = renumber(keys, size)
        size = len(distinct)
    sums = np.zeros((len(amounts), size))
    add_at(sums, keys, amounts)
    filled = np.flatnonzero(sums[0] != 0)
    return filled if distinct is None else distinct[filled], sums[:, filled]


def add_at(sums: Floats, keys: AnyInts, amounts: Sequence[Floats | None]) -> None:
    """Add the amounts to `sums`, row by row, so that no last digit depends on where the rows were cut into parts."""
    for row, amount in zip(sums, amounts, strict=True):
        if amount is None and keys.dtype == np.int16 and len(keys) >= max(_FEWEST_TALLIED, 16 * len(row)):
            # Arrow tallies a narrow range of keys in half of NumPy's time, since it need not widen or check them.
            tally = pc.mode(from_numpy(keys), n=len(row))
            row[to_numpy(tally.field("mode"))] += to_numpy(tally.field("count"))
        else:
            np.add.at(row, keys.astype(np.intp, copy=False), 1.0 if amount is None else amount)


def _is_sparse(keys: AnyInts, size: int) -> bool:
    return size > 4 * len(keys) + 1024
