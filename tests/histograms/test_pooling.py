"""Snapshots of several windows add up."""

import numpy as np

from driftmon.histograms.grids import Edges, Labels
from driftmon.histograms.pooling import pooled
from driftmon.histograms.snapshots import Snapshot


def snapshot(grid, by_segment, labels=()):
    counts = np.zeros((4, len(next(iter(by_segment.values())))))
    for segment, cells in by_segment.items():
        counts[segment] = cells
    return Snapshot.of(grid, counts, counts.sum(axis=1), labels=labels)


def test_labels_and_segments_that_come_and_go_keep_their_counts():
    first = snapshot(Labels(), {2: [1, 2, 0, 5], 3: [10, 20, 0, 0]}, ("a", "c"))
    second = snapshot(Labels(), {3: [30, 40, 1, 0]}, ("b", "c"))
    both = pooled([first, second], 3)
    assert (both.labels, both.segments.tolist(), both.rows.tolist()) == (("a", "b", "c"), [0, 3], [109, 101])
    assert both.counts.tolist() == [[11, 30, 62, 1, 5], [10, 30, 60, 1, 0]]


def test_windows_on_older_edges_are_left_out():
    windows = [snapshot(Edges((edge,)), {0: [1, 2, 0, 0]}) for edge in (5.0, 7.0, 7.0)]
    assert pooled(windows, 0).counts.tolist() == [[2, 4, 0, 0]]
