"""A batch of results in the making: their counts gathered from a table, and the bins that each is compared on."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio, shares, total
from driftmon.histograms.matrix import CountMatrix
from driftmon.scoring import binning
from driftmon.scoring.binning import Bins, accumulated
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.rules import Rules


class Cases(NamedTuple):
    """What each result compares, as rows of a table. Lists of rows are padded with `NO_ROW`."""

    current: Ints
    baseline_windows: Ints
    # The windows that show what is usual, oldest first.
    usual_windows: Ints
    # Each usual window is compared with the others that have its number here.
    usual_groups: Ints
    # Where it is compared with the one before it instead.
    by_steps: Flags
    # The result's share of the monitor's rate of false alarms.
    rate_share: Floats
    is_segment: Flags
    # In place of baseline windows, the share of each cell under a stated distribution.
    expected: Floats | None = None

    @property
    def size(self) -> int:
        """How many windows they name, padding included."""
        return self.baseline_windows.size + self.usual_windows.size + self.usual_groups.size

    def at(self, results: slice) -> "Cases":
        """Return the cases of some results."""
        return Cases._make(None if each is None else each[results] for each in self)

    def in_baselines(self, values: Floats) -> Floats:
        """Return, for values that have a row for each of the table's, their sum over each result's baseline."""
        sums = np.zeros((len(self.current), values.shape[1]))
        for rows in self.baseline_windows.T:
            sums += values[rows]
        return sums


class Batch:
    """The counts of a batch's windows and baselines. `current` and `baseline` are in bins, and sum to rows."""

    def __init__(self, table: CountMatrix, cases: Cases, rules: Rules) -> None:
        self._table = table
        self._rules = rules
        self.cases = cases
        self.rows = table.rows[cases.current]
        self._window_cells = table.counts[cases.current]
        if cases.expected is None:
            self._baseline_cells = self._of_baseline(table.counts)
            self.baseline_rows = self._of_baseline(table.rows)
        else:
            self._baseline_cells = cases.expected * self.rows[:, None]
            self.baseline_rows = self.rows
        self._usable = self._usable_edges()
        self.bins = self._choose_bins()
        self._window_bins = self._binned(self._window_cells, self.bins)
        self._baseline_bins = self._binned(self._baseline_cells, self.bins)
        self.current = self._to_rows(self._window_bins, self.rows)
        self.baseline = self._to_rows(self._baseline_bins, self.baseline_rows)

    def own_contrast(self) -> Contrast:
        """Return each result's window against its baseline."""

        def gather(values: Floats, bins: Bins | None) -> tuple[Floats, Floats]:
            if values is not self._table.counts:
                sides = [self._binned(side, bins) for side in (values[self.cases.current], self._of_baseline(values))]
            elif bins is self.bins:
                sides = [self._window_bins, self._baseline_bins]
            else:
                sides = [self._binned(side, bins) for side in (self._window_cells, self._baseline_cells)]
            return sides[0][:, None], sides[1][:, None]

        return Contrast(self._table, self._rules, gather, self.bins, self._usable, self.cases.expected is not None)

    def usual_contrast(self, results: Ints) -> Contrast:
        """Return the usual windows of some results, each against the windows that it is compared with."""
        rows = self.cases.usual_windows[results]
        groups = self.cases.usual_groups[results]
        used, places = np.unique(rows, return_inverse=True)
        places = places.reshape(rows.shape)
        size = rows.shape[1]
        is_other = (groups[:, :, None] == groups[:, None]) & ~np.eye(size, dtype=bool)
        compared_with = np.where(self.cases.by_steps[results, None, None], np.eye(size, k=-1), is_other)

        def gather(values: Floats, bins: Bins | None) -> tuple[Floats, Floats]:
            windows = values[rows] if bins is None else bins.of(accumulated(values[used]), places)
            return windows, compared_with @ windows

        usable = None
        if self._table.exact is not None and self._usable is not None:
            usable = self._usable[results] & self._table.exact[rows].all(axis=1)
        return Contrast(self._table, self._rules, gather, self.bins.at(results), usable)

    @cached_property
    def _distinct_baselines(self) -> tuple[Ints, Ints]:
        """The different baselines, and which of them each result has. A fixed one is then added up only once."""
        baselines = self.cases.baseline_windows
        places: dict[bytes, int] = {}
        which = np.array([places.setdefault(rows.tobytes(), len(places)) for rows in baselines])
        return baselines[np.unique(which, return_index=True)[1]], which

    def _of_baseline(self, values: Floats) -> Floats:
        distinct, which = self._distinct_baselines
        return self._table.summed(values, distinct)[which]

    def _binned(self, cells: Floats, bins: Bins | None) -> Floats:
        return cells if bins is None else bins.of(accumulated(cells), np.arange(len(cells)))

    def _to_rows(self, counts: Floats, rows: Floats) -> Floats:
        return counts if self._table.squares is None else shares(counts) * rows[..., None]

    def _usable_edges(self) -> Flags | None:
        """Return the edges at which each result's window and baseline can both be cut, or None for all."""
        exact = self._table.exact
        if exact is None:
            return None
        usable: Flags = exact[self.cases.current] & (self._of_baseline((~exact).astype(np.float64)) == 0)
        return usable

    def _choose_bins(self) -> Bins:
        table = self._table
        current = self._to_rows(self._window_cells, self.rows)
        baseline = self._to_rows(self._baseline_cells, self.baseline_rows)
        if self._rules.are_regions:
            return binning.cell_bins(current)
        if table.edges is None:
            current_cut = table.cuts[self.cases.current]
            baseline_cut = self._of_baseline(table.cuts)
            if table.cuts.any():
                current_cut *= ratio(self.rows, total(self._window_cells)[:, 0])
                baseline_cut *= ratio(self.baseline_rows, total(self._baseline_cells)[:, 0])
            return binning.category_bins(current, baseline, current_cut, baseline_cut)
        every_edge = np.ones((len(current), len(table.edges)), dtype=bool)
        if self._rules.stated_edges:
            cuts = every_edge & np.isin(table.edges, self._rules.stated_edges)
        else:
            usable = every_edge if self._usable is None else self._usable
            cuts = binning.equal_mass_cuts(current, baseline, table.edges, usable, self._rules.bins)
        return binning.range_bins(cuts, current.shape[1])
