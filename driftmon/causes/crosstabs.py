"""Counting features against other columns, in one pass over the window's rows and one over the baseline's."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Floats
from driftmon.causes.search import CrossCounts
from driftmon.causes.variables import Variable, VariableBins
from driftmon.histograms.grids import MISSING, Crosstab, Joint
from driftmon.histograms.snapshots import ALL_ROWS, FIRST_NAMED, Snapshot
from driftmon.sources.base import CountRequest, SegmentKey, SourceWindows


class Crossing(NamedTuple):
    """A feature that drifted, and a column that may explain it."""

    feature: Variable
    column: Variable


def count_pairs(
    pairs: Sequence[Crossing], current: SourceWindows, baseline: SourceWindows, segments: Mapping[int, SegmentKey]
) -> Iterator[tuple[Crossing, int, CrossCounts]]:
    """Yield each pair's counts, for all rows and for each of these segments in which the feature has a result."""
    keys = list(segments.values())
    if current.source is baseline.source:
        now = before = _count(pairs, SourceWindows(current.source, current.windows | baseline.windows), keys)
    else:
        now = _count(pairs, current, keys)
        before = _count(pairs, baseline, keys)
    numbers = {ALL_ROWS: ALL_ROWS} | {segment: FIRST_NAMED + place for place, segment in enumerate(segments)}
    for place, pair in enumerate(pairs):
        down = pair.column.bins_as_cause
        for segment in numbers.keys() & pair.feature.results.keys():
            across = pair.feature.bins_in(segment)
            sides = []
            for rows, snapshots in ((current, now), (baseline, before)):
                own = [snapshots[key] for window in rows.windows if (key := (str(place), window)) in snapshots]
                sides.append(_in_bins(own, numbers[segment] if rows.has_segments else ALL_ROWS, down, across))
            result = pair.feature.results[segment]
            if not result.current[MISSING] and not result.baseline[MISSING]:
                # Under `base: answered`, the rows with no answer are no part of the result.
                sides[0][:, MISSING] = sides[1][:, MISSING] = 0
            yield pair, segment, CrossCounts(sides[0], sides[1], down.ranges, across.ranges)


def _count(
    pairs: Sequence[Crossing], rows: SourceWindows, segments: Sequence[SegmentKey]
) -> dict[tuple[str, int], Snapshot]:
    requests = [
        CountRequest(str(place), (*pair.column.columns, *pair.feature.columns), _grid(pair), rows.windows)
        for place, pair in enumerate(pairs)
    ]
    return rows.source.count(requests, segments if rows.has_segments else ()).snapshots


def _grid(pair: Crossing) -> Crosstab:
    down = pair.column.axis
    across = pair.feature.axis
    assert not isinstance(down, Joint)
    return Crosstab((down, *across.axes), across.regions) if isinstance(across, Joint) else Crosstab((down, across))


def _in_bins(snapshots: Sequence[Snapshot], segment: int, down: VariableBins, across: VariableBins) -> Floats:
    """Add up a segment's cells in the two variables' bins. Weights are scaled to sum to the effective rows."""
    cells = np.zeros(len(down.of_codes) * len(across.of_codes))
    squares = 0.0
    for snapshot in snapshots:
        for row in np.flatnonzero(snapshot.segments == segment):
            cells += snapshot.counts[row, : len(cells)]
            squares += (snapshot.counts if snapshot.squares is None else snapshot.squares)[row].sum()
    places = np.add.outer(down.of_codes % down.size * across.size, across.of_codes % across.size)
    counts = np.bincount(places.ravel(), cells, down.size * across.size).reshape(down.size, across.size)
    effective: Floats = counts * (cells.sum() / squares if squares else 0)
    return effective
