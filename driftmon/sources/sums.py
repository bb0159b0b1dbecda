"""Grouping by whole numbers: in a table where they are few beside the rows, and by sorting where they are many."""

from collections.abc import Sequence

import numpy as np

from driftmon.arrays import Floats, Ints


def renumber(keys: Ints, size: int) -> tuple[Ints, Ints]:
    """Return the distinct keys, which are below `size`, in ascending order, and each key's place among them."""
    if _is_sparse(keys, size):
        return np.unique(keys, return_inverse=True)
    present = np.zeros(size, dtype=np.bool_)
    present[keys] = True
    return np.flatnonzero(present), (present.cumsum() - 1).take(keys)


def sum_by_key(keys: Ints, size: int, amounts: Sequence[Floats | None]) -> tuple[Ints, Floats]:
    """Return the distinct keys, ascending, and a row of their sums for each of `amounts`, where None counts the rows.

    A key is left out if its first sum is 0.
    """
    distinct = None
    if _is_sparse(keys, size):
        if all(amount is None for amount in amounts):
            distinct, rows = np.unique(keys, return_counts=True)
            return distinct, np.tile(rows.astype(np.float64), (len(amounts), 1))
        distinct, keys = renumber(keys, size)
        size = len(distinct)
    sums = np.zeros((len(amounts), size))
    add_at(sums, keys, amounts)
    filled = np.flatnonzero(sums[0] != 0)
    return filled if distinct is None else distinct[filled], sums[:, filled]


def add_at(sums: Floats, keys: Ints, amounts: Sequence[Floats | None]) -> None:
    """Add the amounts to `sums`, row by row, so that no last digit depends on where the rows were cut into parts."""
    for row, amount in zip(sums, amounts, strict=True):
        np.add.at(row, keys, 1.0 if amount is None else amount)


def _is_sparse(keys: Ints, size: int) -> bool:
    return size > 4 * len(keys) + 1024
