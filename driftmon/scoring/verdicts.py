"""From a table and the rows to compare, to scores, thresholds and signals, a batch of results at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio
from driftmon.histograms.matrix import CountMatrix
from driftmon.results import Finding, SignalName
from driftmon.scoring import usual
from driftmon.scoring.batch import Batch, Cases
from driftmon.scoring.binning import Bins
from driftmon.scoring.chance import g_of_size
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.measures import MEASURES, score
from driftmon.scoring.rules import ENOUGH_WINDOWS, FEWEST_ROWS, NOTICEABLE, Rules
from driftmon.scoring.signals import SIGNALS
from driftmon.scoring.signals.base import Measurement, Signal

LIMITS = ("minimum", "chance", "usual", "fixed")
_MINIMUM, _CHANCE, _USUAL, _FIXED = range(len(LIMITS))
# A signal that is not this close to firing sets no threshold, which spares measuring its usual windows.
_NEAR = 0.5
# A signal names a result only if its G is this share of the largest that fired. Otherwise it is a side effect.
_WORTH_NAMING = 0.1
# One of many segments is unusual far more often than all rows are.
_SEGMENT_TOLERANCE = 3
# This bounds the memory that usual windows take.
_USUAL_CELLS = 1_000_000


class Thresholds(NamedTuple):
    """For each result, the score above which it drifts, and what keeps it from drifting."""

    value: Floats
    # Places in `LIMITS`.
    origin: Ints
    inconclusive: Flags
    # Whether only `minimum` holds the score back.
    small: Flags
    # Where a signal fired, its name and what it saw.
    signals: Sequence[SignalName | None]
    findings: Sequence[Finding | None]


class Verdicts(NamedTuple):
    """A batch of results, as arrays with a row for each."""

    bins: Bins
    current: Floats
    baseline: Floats
    rows: Floats
    # None against a stated distribution.
    baseline_rows: Floats | None
    kl: Floats
    score: Floats
    threshold: Thresholds


def judge(table: CountMatrix, cases: Cases, rules: Rules, signals: Sequence[Signal] = SIGNALS) -> Verdicts:
    """Score each case, and set its threshold from the signals unless the rules fix one."""
    batch = Batch(table, cases, rules)
    scores = score(rules.measure, batch.current, batch.baseline, rules.smoothing)
    kl = scores if rules.measure == "kl" else score("kl", batch.current, batch.baseline, rules.smoothing)
    if rules.threshold is None:
        thresholds = _automatic(batch, scores, signals)
    else:
        never = np.zeros(len(scores), dtype=bool)
        none = [None] * len(scores)
        thresholds = Thresholds(np.full(len(kl), rules.threshold), np.full(len(kl), _FIXED), never, never, none, none)
    baseline_rows = batch.baseline_rows if cases.expected is None else None
    return Verdicts(batch.bins, batch.current, batch.baseline, batch.rows, baseline_rows, kl, scores, thresholds)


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
        by_usual = (self.usual > self.chance) | ((self.usual > 0) & (scores > self.chance))
        return np.select([self.minimum >= self.chance + self.usual, by_usual], [_MINIMUM, _USUAL], _CHANCE)


def _automatic(batch: Batch, scores: Floats, signals: Sequence[Signal]) -> Thresholds:
    """Return the threshold of the signal that is nearest to firing, or furthest past it."""
    contrast = batch.own_contrast()
    *specific, general = signals
    whole = _test_scores(general, batch, contrast, scores)
    tried = (_test_if_near(signal, batch, contrast, scores) for signal in specific if signal.applies(contrast))
    tests = [*filter(None, tried), whole]
    thresholds = np.stack([test.threshold for test in tests])
    lowest = thresholds.argmin(axis=0)
    origins = np.stack([test.origin(scores) for test in tests])

    noticeable = np.maximum(whole.minimum, NOTICEABLE * MEASURES[contrast.rules.measure].scale)
    fewest_rows = np.minimum(contrast.rows.current, contrast.rows.baseline)[:, 0, 0]
    inconclusive = ((origins[-1] == _CHANCE) & (scores > noticeable)) | (fewest_rows < FEWEST_ROWS)
    small = (scores > whole.chance + whole.usual) & (scores <= whole.minimum)
    origin = origins[lowest, np.arange(len(scores))]
    names: list[SignalName | None] = [None] * len(scores)
    findings: list[Finding | None] = [None] * len(scores)
    for result, test in _leading_tests(tests, scores > thresholds).items():
        names[result] = test.signal.name
        findings[result] = test.signal.finding(contrast, test.found, result)
    return Thresholds(thresholds.min(axis=0), origin, inconclusive, small, names, findings)


def _leading_tests(tests: Sequence[_Test], fires: Flags) -> dict[int, _Test]:
    """Return, for each result that drifts, the first test that fired and explains a fair part of the change."""
    g = np.stack([test.found.g[:, 0] for test in tests]) * fires
    leading = (fires & (g >= _WORTH_NAMING * g.max(axis=0))).argmax(axis=0)
    return {result: tests[leading[result]] for result in np.flatnonzero(fires.any(axis=0)).tolist()}


def _test_scores(signal: Signal, batch: Batch, contrast: Contrast, scores: Floats) -> _Test:
    """Test every result with the signal that looks at the score's own bins, so that `minimum` is the least score."""
    rules = contrast.rules
    found = signal.measure(contrast)
    g = found.g[:, 0]
    when_equal = found.variance[:, 0] / 2 * MEASURES[rules.measure].scale
    score_per_g = np.where((g > 1e-6) & (scores > 0), ratio(scores, g), when_equal)
    chance = _chance(signal, batch, contrast, found)
    allowance = _allowance(signal, batch, found, np.arange(len(g)), contrast.binned.current.shape[-1])
    excused = np.flatnonzero((g > chance) & (allowance > 0))
    if len(excused) and batch.cases.usual_windows.shape[1] >= ENOUGH_WINDOWS:
        oddness = usual.unfamiliarity(contrast.binned.current[excused], batch.usual_contrast(excused).binned.current)
        oddness /= np.where(batch.cases.is_segment[excused], _SEGMENT_TOLERANCE, 1)
        allowance[excused] = np.minimum(allowance[excused], g[excused] / np.maximum(oddness, 1e-9))
    return _Test(signal, found, np.full(len(g), rules.minimum), chance * score_per_g, allowance * score_per_g)


def _test_if_near(signal: Signal, batch: Batch, contrast: Contrast, scores: Floats) -> _Test | None:
    """Test the results in which a signal is near firing, and give the others no limit. Return None if it is in none."""
    rules = contrast.rules
    found = signal.measure(contrast)
    g = found.g[:, 0]
    size = signal.minimum_share * rules.minimum / MEASURES[rules.measure].scale
    minimum = (found.sampling + g_of_size(size, found.variance))[:, 0]
    near = (g > _NEAR * minimum) & (scores > 0) & (found.variance[:, 0] > 0)
    if not near.any():
        return None
    chance = _chance(signal, batch, contrast, found)
    near &= g > _NEAR * chance
    allowance = _allowance(signal, batch, found, np.flatnonzero(near), contrast.table.counts.shape[1])
    near &= g > _NEAR * (chance + allowance)
    score_per_g = ratio(scores, g)
    limits = [
        np.multiply(each, score_per_g, out=np.full(len(g), np.inf), where=near) for each in (minimum, chance, allowance)
    ]
    return _Test(signal, found, *limits)


def _chance(signal: Signal, batch: Batch, contrast: Contrast, found: Measurement) -> Floats:
    rate = contrast.rules.false_alarm_rate * signal.rate_share * batch.cases.rate_share
    return signal.chance(contrast, found, rate[:, None])[:, 0]


def _allowance(signal: Signal, batch: Batch, found: Measurement, results: Ints, cells: int) -> Floats:
    """Return the G that the usual windows allow these results, and 0 for the others."""
    cases = batch.cases
    allowance = np.zeros(len(cases.current))
    if not cases.usual_windows.size:
        return allowance
    step = max(1, _USUAL_CELLS // (cases.usual_windows.shape[1] * max(cells, cases.usual_windows.shape[1])))
    for start in range(0, len(results), step):
        some = results[start : start + step]
        contrast = batch.usual_contrast(some)
        tolerance = signal.tolerance * np.where(cases.is_segment[some], _SEGMENT_TOLERANCE, 1.0)
        allowance[some] = usual.allowance(
            signal.measure(contrast), found.variance[some], tolerance, cases.by_steps[some], contrast.rules.fewest_usual
        )
    return allowance
