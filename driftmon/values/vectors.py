"""Embeddings: from a column of lists, or of lists that were saved as text, to a matrix."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Flags, Ints
from driftmon.histograms.clustering import Vectors
from driftmon.values.arrow import decoded, from_numpy, is_list, is_null, to_numpy
from driftmon.values.labels import spell
from driftmon.values.numbers import read_numbers


class VectorColumn(NamedTuple):
    """The rows of a column that are whole vectors of one length."""

    vectors: Vectors
    # Which rows those are, and which are null, empty, or hold a NaN. Any others have another length.
    fits: Flags
    missing: Flags


def as_lists(column: pa.Array) -> pa.Array:
    """Return a column as lists. Text such as `[0.1, 0.2]` or `{0.1,0.2}` is taken apart, as is NumPy's `[0.1 0.2]`."""
    column = decoded(column)
    if is_list(column.type):
        return column
    items = pc.utf8_trim(pc.replace_substring(spell(column), ",", " "), "[]{}() \t\r\n")
    return pc.ascii_split_whitespace(items)


def lengths_of(lists: pa.Array) -> Ints:
    """Return each list's length, and 0 for a null."""
    lengths: Ints = to_numpy(pc.list_value_length(lists)).astype(np.int64) * ~is_null(lists)
    return lengths


def read_vectors(lists: pa.Array, dimensions: int) -> VectorColumn:
    """Return the lists that have so many numbers, as a matrix."""
    lengths = lengths_of(lists)
    fits = lengths == dimensions
    items = (lists if fits.all() else lists.filter(from_numpy(fits))).flatten()
    is_plain = pa.types.is_floating(items.type) and not items.null_count
    numbers = to_numpy(items) if is_plain else read_numbers(items).values
    with np.errstate(over="ignore", invalid="ignore"):
        vectors = numbers.astype(np.float32, copy=False).reshape(-1, dimensions)
        is_whole = np.isfinite(vectors.sum(axis=1))
    missing = lengths == 0
    missing[fits] = ~is_whole
    return VectorColumn(vectors if is_whole.all() else vectors[is_whole], fits & ~missing, missing)
