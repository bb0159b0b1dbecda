"""A batch of results in the making: their counts in their own bins, and what the limits make of those."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio, shares, total
from driftmon.histograms.matrix import NO_ROW, CountMatrix
from driftmon.histograms.regions import in_blocks
from driftmon.scoring import binning, chance, usual
from driftmon.scoring.binning import Bins, accumulated
from driftmon.scoring.chance import Side
from driftmon.scoring.measures import MEASURES, score
from driftmon.scoring.rules import MINIMUM, Rules

# A stated distribution is tested as a sample so many times the window's size, which leaves it no sampling error.
_AS_IF_EXACT = 1e6


class Cases(NamedTuple):
    """What each result compares, as rows of a table; lists of rows are padded with `NO_ROW`."""

    current: Ints
    baseline_windows: Ints
    # Each peer is scored against the closest of its `compared_with` or, with none, against the rest of the baseline.
    usual_windows: Ints
    compared_with: Ints
    # How many results of the same window share the rate of false alarms.
    tests: Floats
    # In place of baseline_windows, the share of each cell under a stated distribution.
    expected: Floats | None = None


class Batch:
    """The counts of a batch's windows, baselines and usual_windows in each result's own bins, scaled to rows."""

    def __init__(self, table: CountMatrix, cases: Cases, rules: Rules) -> None:
        self._table, self._cases, self._rules = table, cases, rules
        self._each = np.arange(len(cases.current))
        self.rows = table.rows[cases.current]
        window_cells = table.counts[cases.current]
        if cases.expected is None:
            baseline_cells, self.baseline_rows = self._of_baseline(table.counts), self._of_baseline(table.rows)
        else:
            baseline_cells, self.baseline_rows = cases.expected * self.rows[:, None], self.rows
        self.bins = self._choose_bins(window_cells, baseline_cells)
        self._raw_current, self._raw_baseline = self._binned(window_cells), self._binned(baseline_cells)
        self.current = self._to_rows(self._raw_current, self.rows)
        self.baseline = self._to_rows(self._raw_baseline, self.baseline_rows)

    def evidence(self) -> tuple[chance.Evidence, Flags]:
        """What the tests say, and whether there is a sign of breakage."""
        table, cases, bins = self._table, self._cases, self.bins
        current, baseline = Side(self._raw_current), Side(self._raw_baseline)
        if table.squares is not None:
            current = Side(current.counts, self._binned(table.squares[cases.current]))
            baseline = Side(baseline.counts, self._binned(self._of_baseline(table.squares)))
        if cases.expected is not None:
            baseline = Side(self.baseline * _AS_IF_EXACT)
        single = bins.single
        if shape := self._rules.smoothing.shape:
            current, baseline = (
                Side(*(in_blocks(each, shape) for each in side if each is not None)) for side in (current, baseline)
            )
            single = single[:, -current.counts.shape[1] :]
        evidence = chance.g_tests(
            current, baseline, self._rules.false_alarm_rate / cases.tests, bins.picked, bins.pooled
        )
        return evidence, chance.shows_breakage(current.counts, baseline.counts, evidence.significant, single)

    def usual(self, scores: Floats, noise: Floats) -> Floats:
        table, cases, scale = self._table, self._cases, MEASURES[self._rules.measure].scale
        if not cases.usual_windows.size:
            return np.zeros(len(scores))
        usual_windows, compared_with, peer_scores = self._scored_peers()
        limit = usual.fence(
            np.where(cases.usual_windows == NO_ROW, np.nan, peer_scores / scale), early=self._rules.early_usual
        )
        limit = np.where(usual.is_beyond_sampling(usual_windows, compared_with), limit * scale, 0)
        if usual_windows.shape[1] < usual.ENOUGH_PEERS or not limit.any():
            return limit
        strangeness = usual.strangeness(self.current, self.baseline, usual_windows, noise + MINIMUM)
        limit = np.where(strangeness > 1, np.minimum(limit, ratio(scores, strangeness)), limit)
        if table.edges is None:
            return limit
        return np.where(
            usual.has_left_range(self._below_edges, table.edges, cases.current, cases.usual_windows),
            0,
            limit,
        )

    def _scored_peers(self) -> tuple[Floats, Floats, Floats]:
        """Each peer's counts, those of its closest rival, and its score against them."""
        table, cases, rules = self._table, self._cases, self._rules
        raw, rows = self.bins.of(self._cumulative, cases.usual_windows), table.rows[cases.usual_windows]
        usual_windows, least = self._to_rows(raw, rows), np.full(rows.shape, np.inf)
        closest = self._to_rows(np.maximum(self._raw_baseline[:, None] - raw, 0), self.baseline_rows[:, None] - rows)
        for compared_with in np.moveaxis(cases.compared_with, 2, 0):
            rival = self._to_rows(self.bins.of(self._cumulative, compared_with), table.rows[compared_with])
            rival = np.where(compared_with[..., None] == NO_ROW, closest, rival)
            found = score(rules.measure, usual_windows, rival, rules.smoothing)
            if table.edges is not None:
                blind = usual.unresolved_steps(self.baseline, usual_windows, rival) & (compared_with != NO_ROW)
                steps = usual.step_size(self._below_edges, cases.usual_windows[blind], compared_with[blind])
                found[blind] = np.maximum(found[blind], steps * MEASURES[rules.measure].scale)
            closest, least = np.where((found < least)[..., None], rival, closest), np.minimum(found, least)
        return usual_windows, closest, least

    @cached_property
    def _cumulative(self) -> Floats:
        return accumulated(self._table.counts)

    @property
    def _below_edges(self) -> Floats:
        return self._cumulative[:, : -len(self._table.labels) - 2]

    @cached_property
    def _distinct_baselines(self) -> tuple[Ints, Ints]:
        """A fixed baseline is the same for every window, and is added up once."""
        places: dict[bytes, int] = {}
        which = np.array([places.setdefault(row.tobytes(), len(places)) for row in self._cases.baseline_windows])
        return self._cases.baseline_windows[np.unique(which, return_index=True)[1]], which

    def _of_baseline(self, values: Floats) -> Floats:
        distinct, which = self._distinct_baselines
        summed = np.zeros((len(distinct), *values.shape[1:]))
        for rows in distinct.T:
            summed += values[rows]
        return summed[which]

    def _binned(self, cells: Floats) -> Floats:
        return self.bins.of(accumulated(cells), self._each)

    def _to_rows(self, counts: Floats, rows: Floats) -> Floats:
        return counts if self._table.squares is None else shares(counts) * rows[..., None]

    def _choose_bins(self, window_cells: Floats, baseline_cells: Floats) -> Bins:
        table, cases, rules = self._table, self._cases, self._rules
        current, baseline = self._to_rows(window_cells, self.rows), self._to_rows(baseline_cells, self.baseline_rows)
        if rules.are_regions:
            return binning.cell_bins(current, are_categories=False)
        if table.edges is None:
            current_cut = table.cuts[cases.current] * ratio(self.rows, total(window_cells)[:, 0])
            baseline_cut = self._of_baseline(table.cuts) * ratio(self.baseline_rows, total(baseline_cells)[:, 0])
            return binning.category_bins(current, baseline, current_cut, baseline_cut)
        usable = np.ones((len(current), len(table.edges)), dtype=bool)
        if rules.stated_edges:
            return binning.range_bins(usable & np.isin(table.edges, rules.stated_edges), current.shape[1])
        if table.exact is not None:
            usable = table.exact[cases.current] & (self._of_baseline((~table.exact).astype(np.float64)) == 0)
        return binning.range_bins(
            binning.equal_mass_cuts(current, baseline, table.edges, usable, rules.bins), current.shape[1]
        )
