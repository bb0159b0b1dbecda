"""Lining snapshots up on the same cells, whatever their grids and labels."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from driftmon.arrays import Flags, Floats, Ints
from driftmon.histograms.grids import MISSING, UNNAMED, Edges, Joint
from driftmon.histograms.snapshots import Snapshot, segments_in

# The row after the last, which is empty, so that lists of rows can be padded with it.
NO_ROW = -1
_MANY_LABELS = 500
# Running totals pay once each row would be added so many times.
_RUNNING_TOTALS_FROM = 10
_LAST_CELLS = np.array([UNNAMED, MISSING])
_LEADING_NUMBER = re.compile(r"(\D{0,40}?)((?<!\S)-\d{1,15}(?:\.\d+)?|\d{1,15}(?:\.\d+)?)")


@dataclass(frozen=True, eq=False)
class CountMatrix:
    """One feature's counts, with a row for each window and segment.

    The cells are the ranges, then `labels`, then `UNNAMED` and `MISSING`.
    """

    # Of each row but the last.
    windows: Ints
    segments: Ints
    counts: Floats
    squares: Floats | None
    rows: Floats
    cuts: Floats
    # The edges of every grid involved; None where cells are not ranges.
    edges: Floats | None
    # Where grids differ, whether a row's counts can be cut at an edge: it is its grid's own, or in an empty cell.
    exact: Flags | None
    labels: Sequence[str]

    @cached_property
    def rows_of(self) -> dict[int, dict[int, int]]:
        """The number of each row, by its segment and window."""
        rows_of: dict[int, dict[int, int]] = {}
        for row, (window, segment) in enumerate(zip(self.windows.tolist(), self.segments.tolist(), strict=True)):
            rows_of.setdefault(segment, {})[window] = row
        return rows_of

    @cached_property
    def has_whole_rows(self) -> bool:
        """Whether its counts are plain numbers of rows, with no weights or fractions."""
        return self.squares is None and bool((self.counts == np.floor(self.counts)).all())

    def summed(self, values: Floats, lists: Ints) -> Floats:
        """Return the sum of `values`, which have a row for each of the table's, over each of some lists of rows."""
        # Differences of running totals are exact only for whole numbers that a float holds.
        if lists.size > _RUNNING_TOTALS_FROM * len(values) and self.has_whole_rows and self.rows.sum() < 2**53:
            return self._summed_by_runs(values, lists)
        sums = np.zeros((len(lists), *values.shape[1:]))
        for rows in lists.T:
            sums += values[rows]
        return sums

    def _summed_by_runs(self, values: Floats, lists: Ints) -> Floats:
        """Add up each run of a segment's windows in one step, so that a long baseline costs what a short one does."""
        order = np.append(self.segments.argsort(kind="stable"), len(self.segments))
        running = np.zeros((len(values) + 1, *values.shape[1:]))
        np.cumsum(values[order], axis=0, out=running[1:])
        ranks = order.argsort()[lists]
        begins = np.diff(ranks, prepend=ranks[:, :1]) != 1
        runs = running[ranks[np.roll(begins, -1, axis=1)] + 1] - running[ranks[begins]]
        runs_a_list = begins.sum(axis=1)
        sums: Floats = np.add.reduceat(runs, runs_a_list.cumsum() - runs_a_list)
        return sums


class SnapshotAligner:
    """One feature's snapshots by window, from which tables are taken for some segments at a time.

    `special` gives a continuous feature's codes by label; a categorical one always has cells for `labels`.
    """

    def __init__(
        self, snapshots: Mapping[int, Snapshot], special: Mapping[str, float], labels: Collection[str] = ()
    ) -> None:
        self._snapshots = snapshots
        self._segments = segments_in(snapshots.values())
        self._special = special
        # A column that was all missing at first has snapshots on a grid of another kind, with no cells.
        grids = {id(each.grid): each.grid for each in snapshots.values() if isinstance(each.grid, Edges | Joint)}
        ranges = [grid for grid in grids.values() if isinstance(grid, Edges)]
        self.joint = next((grid for grid in grids.values() if isinstance(grid, Joint)), None)
        self._edges = np.unique(np.concatenate([grid.array for grid in ranges])) if ranges else None
        labels = () if ranges else labels
        self._several_grids = len(ranges) > 1
        self._labels = sorted(set(labels).union(*{each.labels for each in snapshots.values()}), key=_natural_order)
        self._place = {label: place for place, label in enumerate(self._labels)}
        self._required = np.array([self._place[label] for label in labels], dtype=np.int64)
        self._cells_by_source: dict[object, Ints] = {}
        self.cells = len(self._labels)
        if self._edges is not None:
            self.cells = len(self._edges) + 1
        elif self.joint:
            self.cells = self.joint.cells

    def table(self, segments: Collection[int]) -> CountMatrix:
        """Return the counts of some segments in every window."""
        chosen = list(self._snapshots.values())
        if not (wanted := set(segments)).issuperset(self._segments):
            chosen = [each.of_segments(wanted) for each in chosen]
        windows = np.repeat(list(self._snapshots), [len(each.segments) for each in chosen])
        numbers = np.concatenate([np.zeros(0, np.int64), *(each.segments for each in chosen)])
        totals = np.concatenate([*(each.rows for each in chosen), [0.0]])
        cuts = np.zeros(len(totals))
        if any(each.cuts is not None for each in chosen):
            cuts[:NO_ROW] = np.concatenate([0 * each.rows if each.cuts is None else each.cuts for each in chosen])
        used, labels = self._cells_in_use(chosen)
        counts = np.zeros((len(totals), (self.cells if used is None else len(labels)) + 2))
        squares = np.zeros(counts.shape) if any(each.squares is not None for each in chosen) else None
        exact = np.ones((len(totals), self.cells - 1), dtype=bool) if self._several_grids else None
        at = 0
        for _, alike in groupby(chosen, _layout_of):
            run = list(alike)
            own = np.concatenate([each.counts for each in run])
            here = slice(at, at + len(own))
            at += len(own)
            grid = run[0].grid
            cells = self._cells_of(run[0])
            # Labels that these segments lack all go to `UNNAMED`, which is written after them.
            cells = cells if used is None else used[cells]
            counts[here, cells] = own
            if squares is not None:
                squares[here, cells] = np.concatenate(
                    [each.counts if each.squares is None else each.squares for each in run]
                )
            if exact is not None and self._edges is not None and isinstance(grid, Edges):
                exact[here] = own[:, np.searchsorted(grid.array, self._edges, side="right")] == 0
                exact[here, cells[1:UNNAMED] - 1] = True
        if self._edges is not None and self._special:
            counts = self._set_codes_apart(counts)
            squares = None if squares is None else self._set_codes_apart(squares)
            labels = list(self._special)
        return CountMatrix(windows, numbers, counts, squares, totals, cuts, self._edges, exact, labels)

    def _cells_in_use(self, chosen: Sequence[Snapshot]) -> tuple[Ints | None, list[str]]:
        """Return each label's cell among those that these snapshots fill, and those labels; None if all are kept.

        Where labels come and go, a few segments have far fewer than all.
        """
        if len(self._labels) < _MANY_LABELS:
            return None, self._labels
        filled = np.zeros(self.cells + 2, dtype=bool)
        filled[self._required] = True
        for snapshot in chosen:
            filled[self._cells_of(snapshot)] |= snapshot.counts.any(axis=0)
        filled[UNNAMED:] = True
        labels = [self._labels[place] for place in np.flatnonzero(filled[:UNNAMED]).tolist()]
        return np.where(filled, filled.cumsum() - 1, len(labels)), labels

    def _cells_of(self, snapshot: Snapshot) -> Ints:
        """Return the common cell for each of a snapshot's own: for a range, the first of those that it spans."""
        grid = snapshot.grid
        source = _layout_of(snapshot)
        if (cells := self._cells_by_source.get(source)) is None:
            if isinstance(grid, Edges) and self._edges is not None:
                cells = np.concatenate([[0], np.searchsorted(self._edges, grid.array) + 1])
            elif isinstance(grid, Joint):
                cells = np.arange(grid.cells)
            else:
                cells = np.fromiter(map(self._place.__getitem__, snapshot.labels), np.int64, len(snapshot.labels))
            cells = self._cells_by_source[source] = np.concatenate([cells, _LAST_CELLS])
        return cells

    def _set_codes_apart(self, counts: Floats) -> Floats:
        assert self._edges is not None
        cells = np.searchsorted(self._edges, list(self._special.values()), side="right")
        codes = counts[:, cells]
        counts[:, cells] = 0
        return np.concatenate([counts[:, :-2], codes, counts[:, -2:]], axis=1)


def _layout_of(snapshot: Snapshot) -> object:
    """Return something that is equal for snapshots with the same cells."""
    return id(snapshot.grid) if isinstance(snapshot.grid, (Edges, Joint)) else snapshot.labels


def _natural_order(label: str) -> tuple[str, float, str]:
    """Return a key that sorts labels as people would: 2 before 10, and "size 2" before "size 10"."""
    found = _LEADING_NUMBER.match(label)
    return (found[1].casefold(), float(found[2]), label) if found else (label.casefold(), -np.inf, label)
