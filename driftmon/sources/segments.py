"""Segments: which combination of `segment_by` labels a row has, and the order in which combinations arrive."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from driftmon.arrays import AnyInts, Floats, Ints, narrowest
from driftmon.histograms.grids import MISSING_LABEL
from driftmon.histograms.snapshots import FIRST_NAMED, POOLED
from driftmon.sources.arrivals import Arrival
from driftmon.sources.base import SegmentKey
from driftmon.sources.sums import renumber, sum_by_key
from driftmon.values.arrow import from_numpy
from driftmon.values.labels import Coded, encode, labels_of, places_of


def segment_numbers(columns: Sequence[Coded], segments: Sequence[SegmentKey]) -> AnyInts:
    """Return each row's segment: `FIRST_NAMED` plus its place in `segments`, or else `POOLED`."""
    # Column by column, a row is given the number of the first segment that begins as it does.
    numbers: AnyInts | None = None
    firsts = [FIRST_NAMED] * len(segments)
    for index, column in enumerate(columns):
        labels = [*dict.fromkeys(key[index] for key in segments if key[index] != MISSING_LABEL)]
        place = {label: place for place, label in enumerate(labels)} | {MISSING_LABEL: len(labels) + 1}
        onward = np.full((FIRST_NAMED + len(segments) + 1, len(labels) + 2), POOLED, dtype=np.int64)
        steps = [(first, place[key[index]]) for first, key in zip(firsts, segments, strict=True)]
        for number, step in reversed(list(enumerate(steps, FIRST_NAMED))):
            onward[step] = number
        firsts = [int(onward[step]) for step in steps]
        places = places_of(column.values, labels, "boolean")
        if numbers is None:
            numbers = onward[FIRST_NAMED, places].astype(np.int16).take(column.codes, mode="clip")
        else:
            numbers = onward.take(numbers.astype(np.int64) * onward.shape[1] + places.take(column.codes))
    assert numbers is not None
    return numbers


def first_arrivals(
    columns: Sequence[Coded], starts: Ints, windows: Ints, most: int, rows: Floats | None = None
) -> list[Arrival]:
    """Return the first `most` combinations among rows that lie in the windows `starts[windows]`, which ascend.

    `rows` says how many each row stands for, where they have been grouped already.
    """
    names: list[pa.StringArray] = []
    combinations = np.zeros(1, dtype=np.int64)
    size = 1
    # For each column, its code in each combination.
    digits: list[Ints] = []
    for column in columns:
        named = encode(labels_of(column.values, "boolean"))
        width = len(named.values)
        codes = named.codes.take(column.codes, mode="clip")
        if names:
            distinct, combinations = renumber(combinations * width + codes, size * width)
        else:
            distinct = np.arange(width)
            combinations = codes
        digits = [*(each[distinct // width] for each in digits), distinct % width]
        names.append(named.values)
        size = len(distinct)
    keys = windows * size + combinations if len(starts) > 1 else combinations
    keys, (sums,) = sum_by_key(keys.astype(narrowest(len(starts) * size)), len(starts) * size, [rows])
    _, first = np.unique(keys % size, return_index=True)
    by_window_then_rows = np.lexsort((-sums[first], keys[first] // size))
    first = first[by_window_then_rows[:most]]
    first_windows, first_combinations = np.divmod(keys[first], size)
    labels = []
    for values, codes in zip(names, digits, strict=True):
        own = values.take(from_numpy(codes[first_combinations])).to_pylist()
        labels.append([label or MISSING_LABEL for label in own])
    found = zip(zip(*labels, strict=True), starts[first_windows].tolist(), sums[first].tolist(), strict=True)
    return [Arrival(key, window, int(number)) for key, window, number in found]
