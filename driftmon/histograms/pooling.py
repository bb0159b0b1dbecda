"""Adding up one segment's snapshots of several windows."""

from collections.abc import Sequence

import numpy as np

from driftmon.histograms.snapshots import ALL_ROWS, Snapshot


def pooled(snapshots: Sequence[Snapshot], segment: int) -> Snapshot:
    """Return one snapshot of a segment's rows, and of all rows, in windows that are given oldest first.

    Counts on other edges cannot be added, so only the windows on the last one's grid are taken.
    """
    grid = snapshots[-1].grid
    alike = [each for each in snapshots if each.grid == grid]
    labels = sorted({label for each in alike for label in each.labels})
    place = {label: cell for cell, label in enumerate(labels)}
    segments = np.unique([ALL_ROWS, segment])
    width = len(labels) + 2 if labels else alike[-1].counts.shape[1]
    counts = np.zeros((len(segments), width))
    squares = np.zeros_like(counts)
    rows = np.zeros(len(segments))
    cuts = np.zeros(len(segments))
    for each in alike:
        _, target, own = np.intersect1d(segments, each.segments, return_indices=True)
        cells = [*map(place.__getitem__, each.labels), width - 2, width - 1] if labels else range(width)
        counts[np.ix_(target, cells)] += each.counts[own]
        squares[np.ix_(target, cells)] += (each.counts if each.squares is None else each.squares)[own]
        rows[target] += each.rows[own]
        if each.cuts is not None:
            cuts[target] += each.cuts[own]
    is_weighted = any(each.squares is not None for each in alike)
    return Snapshot(
        grid, segments, counts, rows, squares if is_weighted else None, tuple(labels), cuts if cuts.any() else None
    )
