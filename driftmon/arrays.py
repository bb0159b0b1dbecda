"""Array types, and the arithmetic that every statistic shares."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
# Whole numbers of any width.
AnyInts = NDArray[np.signedinteger[Any]]
Flags = NDArray[np.bool_]
Scalar = TypeVar("Scalar", bound=np.generic)

# glibc returns freed memory to the system, to be faulted in again for the next array, unless it has seen a larger
# block freed (see M_MMAP_THRESHOLD in mallopt(3)). Showing it one, untouched, saves up to a third of NumPy's time.
np.empty(30 * 2**20, dtype=np.uint8)


def narrowest(size: int) -> type[np.signedinteger[Any]]:
    """Return the type for numbers up to `size` in which arithmetic on many of them is quickest."""
    return np.int16 if size < 2**15 else np.int32 if size < 2**31 else np.int64


def padded(rows: Sequence[list[float]], width: int = 0) -> Floats:
    """Return lists as the rows of one array, filled up with zeros to the longest of them or to `width`."""
    lengths = np.fromiter(map(len, rows), np.int64, len(rows))
    is_filled = np.arange(max(width, lengths.max())) < lengths[:, None]
    values = np.zeros(is_filled.shape)
    values[is_filled] = np.fromiter(chain.from_iterable(rows), np.float64)
    return values


def taken(values: NDArray[Scalar], places: Ints) -> NDArray[Scalar]:
    """Return each row's values at that row's places on the last axis, as `take_along_axis` does, but faster."""
    firsts = np.arange(0, values.size, values.shape[-1]).reshape(*values.shape[:-1], 1)
    found: NDArray[Scalar] = values.take(firsts + places)
    return found


def total(values: Floats) -> Floats:
    """Return the sum over bins, the last axis, which is kept.

    Adding in order makes the last digit independent of how many empty bins pad a batch, which `sum` does not.
    """
    return values.cumsum(axis=-1)[..., -1:]


def ratio(above: Floats | float, below: Floats) -> Floats:
    """Return `above / below`, and 0 where `below` is 0."""
    quotient: Floats = above / np.where(below > 0, below, np.inf)
    return quotient


def shares(counts: Floats) -> Floats:
    """Return each bin's share of its row's total."""
    return ratio(counts, total(counts))


def log_ratio(above: Floats, below: Floats) -> Floats:
    """Return `ln(above / below)`, and 0 where either is 0."""
    quotient = ratio(above, below)
    logarithm: Floats = np.log(np.where(quotient > 0, quotient, 1))
    return logarithm
