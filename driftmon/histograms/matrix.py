"""Lining snapshots up on the same cells, whatever their grids and labels."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from driftmon.arrays import Flags, Floats, Ints
from driftmon.histograms.grids import Edges, Joint
from driftmon.histograms.snapshots import Snapshot

# The row after the last, which is empty, so that lists of rows can be padded with it.
NO_ROW = -1
_LEADING_NUMBER = re.compile(r"(\D{0,40}?)((?<!\S)-\d{1,15}(?:\.\d+)?|\d{1,15}(?:\.\d+)?)")


@dataclass(frozen=True, eq=False)
class CountMatrix:
    """A row for each window and segment. The cells are the ranges, then `labels`, then `UNNAMED` and `MISSING`."""

    # By segment and window.
    rows_of: dict[int, dict[int, int]]
    counts: Floats
    squares: Floats | None
    rows: Floats
    cuts: Floats
    # The edges of every grid involved; None where cells are not ranges.
    edges: Floats | None
    # Where grids differ, whether a row's counts can be cut at an edge: it is its grid's own, or in an empty cell.
    exact: Flags | None
    labels: Sequence[str]


class SnapshotAligner:
    """One feature's snapshots by window, from which tables are taken for some segments at a time.

    `special` gives a continuous feature's codes by label; a categorical one always has cells for `labels`.
    """

    def __init__(
        self, snapshots: Mapping[int, Snapshot], special: Mapping[str, float], labels: Collection[str] = ()
    ) -> None:
        self._snapshots = snapshots
        self._special = special
        # A column that was all missing at first has snapshots on a grid of another kind, with no cells.
        grids = {id(each.grid): each.grid for each in snapshots.values() if isinstance(each.grid, Edges | Joint)}
        ranges = [grid for grid in grids.values() if isinstance(grid, Edges)]
        self.joint = next((grid for grid in grids.values() if isinstance(grid, Joint)), None)
        self._edges = np.unique(np.concatenate([grid.array for grid in ranges])) if ranges else None
        labels = () if ranges else labels
        self._several_grids = len(ranges) > 1
        self._labels = sorted(
            {*labels, *(label for each in snapshots.values() for label in each.labels)}, key=_natural_order
        )
        self._place = {label: place for place, label in enumerate(self._labels)}
        self._required = np.array([self._place[label] for label in labels], dtype=np.int64)
        self._cells_by_source: dict[object, Ints] = {}
        self.cells = (
            len(self._edges) + 1 if self._edges is not None else self.joint.cells if self.joint else len(self._labels)
        )

    def table(self, segments: Collection[int]) -> CountMatrix:
        """Return the counts of some segments in every window."""
        chosen = list(self._chosen_rows(segments))
        places = [(window, segment) for window, each, rows in chosen for segment in each.segments[rows].tolist()]
        rows_of: dict[int, dict[int, int]] = {}
        for row, (window, segment) in enumerate(places):
            rows_of.setdefault(segment, {})[window] = row
        used, labels = self._cells_in_use(chosen)
        size = len(places) + 1
        width = (self.cells if used is None else len(labels)) + 2
        weighted = any(each.squares is not None for _, each, _ in chosen)
        counts = np.zeros((size, width))
        squares = np.zeros((size, width)) if weighted else None
        totals = np.zeros(size)
        cuts = np.zeros(size)
        exact = np.ones((size, self.cells - 1), dtype=bool) if self._several_grids else None
        at = 0
        for _, snapshot, rows in chosen:
            here = slice(at, at + len(rows))
            cells = self._cells_of(snapshot)
            own = snapshot.counts[rows]
            # Labels that these segments lack all go to `UNNAMED`, which is written after them.
            cells = np.concatenate([cells if used is None else used[cells], [width - 2, width - 1]])
            counts[here, cells] = own
            totals[here] = snapshot.rows[rows]
            if squares is not None:
                squares[here, cells] = own if snapshot.squares is None else snapshot.squares[rows]
            if snapshot.cuts is not None:
                cuts[here] = snapshot.cuts[rows]
            if exact is not None and self._edges is not None and isinstance(snapshot.grid, Edges):
                exact[here] = own[:, np.searchsorted(snapshot.grid.array, self._edges, side="right")] == 0
                exact[here, cells[1:-2] - 1] = True
            at += len(rows)
        if self._edges is not None and self._special:
            counts = self._set_codes_apart(counts)
            squares = None if squares is None else self._set_codes_apart(squares)
            labels = list(self._special)
        return CountMatrix(rows_of, counts, squares, totals, cuts, self._edges, exact, labels)

    def _chosen_rows(self, segments: Collection[int]) -> Iterator[tuple[int, Snapshot, Ints]]:
        wanted = np.zeros(256, dtype=bool)
        wanted[list(segments)] = True
        for window, snapshot in self._snapshots.items():
            if len(rows := wanted[snapshot.segments].nonzero()[0]):
                yield window, snapshot, rows

    def _cells_in_use(self, chosen: Sequence[tuple[int, Snapshot, Ints]]) -> tuple[Ints | None, list[str]]:
        """Where labels come and go, a few segments have far fewer than all: each one's cell among those, and those."""
        if len(self._labels) < 500:
            return None, self._labels
        filled = np.zeros(self.cells, dtype=bool)
        filled[self._required] = True
        for _, snapshot, rows in chosen:
            filled[self._cells_of(snapshot)] |= snapshot.counts[rows, :-2].any(axis=0)
        labels = [self._labels[place] for place in np.flatnonzero(filled).tolist()]
        return np.where(filled, filled.cumsum() - 1, len(labels)), labels

    def _cells_of(self, snapshot: Snapshot) -> Ints:
        """The common cell for each of a snapshot's own: for a range, the first of those that it spans."""
        grid = snapshot.grid
        source = id(grid) if isinstance(grid, Edges | Joint) else snapshot.labels
        if (cells := self._cells_by_source.get(source)) is None:
            if isinstance(grid, Edges) and self._edges is not None:
                cells = np.concatenate([[0], np.searchsorted(self._edges, grid.array) + 1])
            elif isinstance(grid, Joint):
                cells = np.arange(grid.cells)
            else:
                cells = np.array([self._place[label] for label in snapshot.labels], dtype=np.int64)
            self._cells_by_source[source] = cells
        return cells

    def _set_codes_apart(self, counts: Floats) -> Floats:
        assert self._edges is not None
        cells = np.searchsorted(self._edges, list(self._special.values()), side="right")
        codes = counts[:, cells]
        counts[:, cells] = 0
        return np.concatenate([counts[:, :-2], codes, counts[:, -2:]], axis=1)


def _natural_order(label: str) -> tuple[str, float, str]:
    """As people would list them: 2 before 10, and "size 2" before "size 10"."""
    found = _LEADING_NUMBER.match(label)
    return (found[1].casefold(), float(found[2]), label) if found else (label.casefold(), -np.inf, label)
