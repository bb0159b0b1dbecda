"""Automatic thresholds: each signal's limits, turned into the score above which a result drifts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio
from driftmon.results import Finding, SignalName
from driftmon.scoring import usual
from driftmon.scoring.batch import Batch
from driftmon.scoring.chance import g_of_size
from driftmon.scoring.measures import MEASURES
from driftmon.scoring.rules import FEWEST_ROWS, NOTICEABLE, Rules
from driftmon.scoring.signals.base import Measurement, Signal

LIMITS = ("minimum", "chance", "usual", "fixed")
_MINIMUM, _CHANCE, _USUAL, _FIXED = range(len(LIMITS))
# The usual windows are measured only where G has come this far from what sampling gives to its other limits.
_NEAR = 0.5
# A signal names a result only if its G is this share of the largest that fired. Otherwise it is a side effect.
_WORTH_NAMING = 0.1
# One of many segments is unusual far more often than all rows are.
_SEGMENT_TOLERANCE = 3
# This bounds the memory that usual windows take.
_USUAL_CELLS = 500_000


class Thresholds(NamedTuple):
    """For each result, the score above which it drifts, and what goes with that."""

    value: Floats
    # Places in `LIMITS`.
    origin: Ints
    inconclusive: Flags
    # Whether only `minimum` holds the score back.
    small: Flags
    # Where a signal fired, its name and what it saw.
    signals: Sequence[SignalName | None]
    findings: Sequence[Finding | None]


def fixed_thresholds(value: float, results: int) -> Thresholds:
    """Return the same threshold for so many results."""
    never = np.zeros(results, dtype=bool)
    none = [None] * results
    return Thresholds(np.full(results, value), np.full(results, _FIXED), never, never, none, none)


def automatic_thresholds(batch: Batch, scores: Floats, rules: Rules, signals: Sequence[Signal]) -> Thresholds:
    """Return each result's lowest threshold: that of the signal nearest to firing, or furthest past it."""
    tester = _Tester(batch, scores, rules)
    *specific, general = signals
    whole = tester.test_bins(general)
    tests = [*filter(None, map(tester.test_if_near, specific)), whole]
    thresholds = np.stack([test.threshold for test in tests])
    origins = np.stack([test.origin(scores) for test in tests])
    origin = origins[thresholds.argmin(axis=0), np.arange(len(scores))]

    noticeable = max(rules.minimum, NOTICEABLE * MEASURES[rules.measure].scale)
    rows = tester.contrast.rows
    too_few_rows = np.minimum(rows.current, rows.baseline)[:, 0, 0] < FEWEST_ROWS
    inconclusive = too_few_rows | ((origins[-1] == _CHANCE) & (scores > noticeable))
    small = (scores > whole.chance + whole.usual) & (scores <= whole.minimum)

    names: list[SignalName | None] = [None] * len(scores)
    findings: list[Finding | None] = [None] * len(scores)
    for result, test in _leading_tests(tests, scores > thresholds).items():
        names[result] = test.signal.name
        findings[result] = test.signal.finding(tester.contrast, test.found, result)
    return Thresholds(thresholds.min(axis=0), origin, inconclusive, small, names, findings)


class _Test(NamedTuple):
    """One signal's test of each result. Its limits are scores, scaled so that the score passes them when G does."""

    signal: Signal
    found: Measurement
    minimum: Floats
    chance: Floats
    usual: Floats

    @property
    def threshold(self) -> Floats:
        return np.maximum(self.minimum, self.chance + self.usual)

    def origin(self, scores: Floats) -> Ints:
        """Return the limit that counts most. Where the score has passed `chance`, that is not the one."""
        by_usual = (self.usual > self.chance) | ((self.usual > 0) & (scores > self.chance))
        return np.where(self.minimum >= self.chance + self.usual, _MINIMUM, np.where(by_usual, _USUAL, _CHANCE))


def _leading_tests(tests: Sequence[_Test], fires: Flags) -> dict[int, _Test]:
    """Return, for each result that drifts, the first test that fired and explains a fair part of the change."""
    g = np.stack([test.found.g[:, 0] for test in tests]) * fires
    leading = (fires & (g >= _WORTH_NAMING * g.max(axis=0))).argmax(axis=0)
    return {result: tests[leading[result]] for result in np.flatnonzero(fires.any(axis=0)).tolist()}


class _Tester:
    """Tests a batch of results with one signal after another."""

    def __init__(self, batch: Batch, scores: Floats, rules: Rules) -> None:
        self._batch = batch
        self._scores = scores
        self._rules = rules
        self._scale = MEASURES[rules.measure].scale
        self._caution = np.where(batch.cases.is_segment, _SEGMENT_TOLERANCE, 1.0)
        self.contrast = batch.own_contrast()

    def test_bins(self, signal: Signal) -> _Test:
        """Test every result with the signal that looks at the score's own bins. Its minimum is the least score."""
        found = signal.measure(self.contrast)
        g = found.g[:, 0]
        chance = self._chance(signal, found)
        bins = self.contrast.binned.current
        allowance = self._allowance(signal, found, _is_near(found, chance), bins.shape[-1])
        for results in self._in_parts((g > chance) & (allowance > 0), bins.shape[-1]):
            oddness = usual.unfamiliarity(bins[results], self._batch.usual_contrast(results).binned.current)
            most = g[results] * self._caution[results] / np.maximum(oddness, 1e-9)
            allowance[results] = np.minimum(allowance[results], most)
        when_equal = found.variance[:, 0] / 2 * self._scale
        score_per_g = np.where((g > 1e-6) & (self._scores > 0), ratio(self._scores, g), when_equal)
        minimum = np.full(len(g), self._rules.minimum)
        return _Test(signal, found, minimum, chance * score_per_g, allowance * score_per_g)

    def test_if_near(self, signal: Signal) -> _Test | None:
        """Test the results in which a signal is near firing, and give the others no limit. None if it is in none."""
        if not signal.applies(self.contrast):
            return None
        found = signal.measure(self.contrast)
        size = signal.minimum_share * self._rules.minimum / self._scale
        minimum = (found.sampling + g_of_size(size, found.variance))[:, 0]
        near = _is_near(found, minimum) & (self._scores > 0)
        if not near.any():
            return None
        chance = self._chance(signal, found)
        near &= _is_near(found, chance)
        if not near.any():
            return None
        allowance = self._allowance(signal, found, near, self.contrast.cells.current.shape[-1])
        near &= _is_near(found, chance + allowance)
        limits = np.where(near, [minimum, chance, allowance], 0) * ratio(self._scores, found.g[:, 0])
        return _Test(signal, found, *np.where(near, limits, np.inf))

    def _chance(self, signal: Signal, found: Measurement) -> Floats:
        rate = self._rules.false_alarm_rate * signal.rate_share * self._batch.cases.rate_share
        return signal.chance(self.contrast, found, rate[:, None])[:, 0]

    def _allowance(self, signal: Signal, found: Measurement, wanted: Flags, cells: int) -> Floats:
        """Return the G that the usual windows allow the wanted results, and 0 for the others."""
        allowance = np.zeros(len(wanted))
        for results in self._in_parts(wanted, cells):
            allowance[results] = usual.allowance(
                usual=signal.measure(self._batch.usual_contrast(results)),
                variance=found.variance[results],
                tolerance=signal.tolerance * self._caution[results],
                by_steps=self._batch.cases.by_steps[results],
                fewest=self._rules.fewest_usual,
            )
        return allowance

    def _in_parts(self, wanted: Flags, cells: int) -> Iterator[Ints]:
        """Yield the wanted results, as many at a time as have room for their usual windows. None if they have none."""
        windows = self._batch.cases.usual_windows.shape[1]
        if windows:
            results = np.flatnonzero(wanted)
            step = max(1, _USUAL_CELLS // (windows * max(cells, windows)))
            yield from (results[start : start + step] for start in range(0, len(results), step))


def _is_near(found: Measurement, limit: Floats) -> Flags:
    beyond_sampling = (found.g - found.sampling)[:, 0]
    room = (limit[:, None] - found.sampling)[:, 0]
    near: Flags = (beyond_sampling > _NEAR * room) & (found.g[:, 0] > 0) & (found.variance[:, 0] > 0)
    return near
