"""Snapshots: the histograms of one feature in one window, a row for each segment."""

from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.histograms.grids import MISSING, UNNAMED, Grid

# Segments go by number: these two, then the combinations of `segment_by` values in their order of arrival.
ALL_ROWS = 0
POOLED = 1
FIRST_NAMED = 2
MOST_LABELS = 1000
_UNSEGMENTED = np.array([ALL_ROWS])


def fewest_ticks(answers: float) -> float:
    """Return how many rows must tick an option for it not to be a rare write-in."""
    return max(3, 0.01 * answers)


# Never changed, but not frozen: there are tens of thousands, and a frozen one takes four times as long to make.
@dataclass(slots=True, eq=False)
class Snapshot:
    """The histograms of one feature in one window.

    `counts` has a row for each of `segments`, and a column for each cell, then `UNNAMED` and `MISSING`.

    Under `Labels` and `Choices` the cells are `labels`, which are sorted. Under `Choices`, a cell counts the rows that
    tick its option, `OTHER_LABEL` is one more option, ticked by any rare write-in, and `UNNAMED` counts all rows that
    answered, so that "no" can be worked out.
    """

    grid: Grid
    # Ascending, `ALL_ROWS` first; only those with rows.
    segments: Ints
    # Rows, or under `weight` the sum of their weights.
    counts: Floats
    rows: Floats
    # Under `weight`, the sum of squared weights, from which effective sample sizes come.
    squares: Floats | None = None
    labels: tuple[str, ...] = ()
    # Where labels were cut: for each segment, the largest count among those that went to `UNNAMED`.
    cuts: Floats | None = None

    def regrouped(self, targets: Sequence[int], cells: int) -> "Snapshot":
        """Return the snapshot with so many `cells`, each of its own added to its target. Its labels stay."""

        def summed(counts: Floats) -> Floats:
            sums = np.zeros((cells + 2, len(counts)))
            np.add.at(sums, [*targets, UNNAMED, MISSING], counts.T)
            return sums.T

        return replace(self, counts=summed(self.counts), squares=None if self.squares is None else summed(self.squares))

    def without(self, segments: Collection[int]) -> "Snapshot":
        """Return the snapshot without some segments. All rows together still include theirs."""
        return self.of_segments(set(self.segments.tolist()).difference(segments))

    def of_segments(self, segments: Container[int]) -> "Snapshot":
        """Return the snapshot of those of some segments that it has."""
        kept = [row for row, segment in enumerate(self.segments.tolist()) if segment in segments]
        if len(kept) == len(self.segments):
            return self
        return replace(
            self,
            segments=self.segments[kept],
            counts=self.counts[kept],
            rows=self.rows[kept],
            squares=None if self.squares is None else self.squares[kept],
            cuts=None if self.cuts is None else self.cuts[kept],
        )

    @staticmethod
    def of(
        grid: Grid,
        counts: Floats,
        rows: Floats,
        squares: Floats | None = None,
        labels: tuple[str, ...] = (),
        cuts: Floats | None = None,
    ) -> "Snapshot":
        """Return a snapshot of arrays that are indexed by segment number.

        Each row was counted once in them: in `ALL_ROWS` only if unsegmented.
        `cuts` cannot be summed, so its `ALL_ROWS` entry must be given.
        """
        if len(rows) == 1:
            return Snapshot(grid, _UNSEGMENTED, counts, rows, squares, labels, cuts)
        is_kept = rows != 0
        is_kept[ALL_ROWS] = True
        (segments,) = is_kept.nonzero()

        def with_all_rows(by_segment: Floats) -> Floats:
            kept: Floats = by_segment[segments].astype(np.float64, copy=False)
            kept[0] = by_segment.sum(axis=0)
            return kept

        return Snapshot(
            grid,
            segments,
            with_all_rows(counts),
            with_all_rows(rows),
            None if squares is None else with_all_rows(squares),
            labels,
            None if cuts is None else cuts[segments].astype(np.float64),
        )


def segments_in(snapshots: Iterable[Snapshot]) -> list[int]:
    """Return `ALL_ROWS` and the segments that any of some snapshots has, ascending."""
    numbers = np.concatenate([[ALL_ROWS], *(each.segments for each in snapshots)])
    return list(np.flatnonzero(np.bincount(numbers)).tolist())
