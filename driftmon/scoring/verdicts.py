"""From a table and the rows to compare, to scores, thresholds and statuses, a batch of results at a time."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Floats
from driftmon.histograms.matrix import CountMatrix
from driftmon.scoring.batch import Batch, Cases
from driftmon.scoring.binning import Bins
from driftmon.scoring.measures import score
from driftmon.scoring.rules import Rules
from driftmon.scoring.signals import SIGNALS
from driftmon.scoring.signals.base import LIMITS, Signal, Threshold


class Verdicts(NamedTuple):
    bins: Bins
    current: Floats
    baseline: Floats
    rows: Floats
    # None against a stated distribution.
    baseline_rows: Floats | None
    kl: Floats
    score: Floats
    threshold: Threshold


def judge(table: CountMatrix, cases: Cases, rules: Rules, signals: Sequence[Signal] = SIGNALS) -> Verdicts:
    """Score each case, and set its threshold from the signals unless the rules fix one."""
    batch = Batch(table, cases, rules)
    current, baseline = batch.current, batch.baseline
    scores = score(rules.measure, current, baseline, rules.smoothing)
    kl = scores if rules.measure == "kl" else score("kl", current, baseline, rules.smoothing)
    if rules.threshold is None:
        threshold = _lowest([signal.threshold(batch, scores, rules) for signal in signals])
    else:
        never = np.zeros(len(scores), dtype=bool)
        threshold = Threshold(np.full(len(kl), rules.threshold), np.full(len(kl), LIMITS.index("fixed")), never, never)
    baseline_rows = batch.baseline_rows if cases.expected is None else None
    return Verdicts(batch.bins, current, baseline, batch.rows, baseline_rows, kl, scores, threshold)


def _lowest(thresholds: Sequence[Threshold]) -> Threshold:
    """Return each result's lowest threshold: that of the signal nearest to firing."""
    lowest = np.argmin([each.value for each in thresholds], axis=0)
    return Threshold._make(np.choose(lowest, field) for field in zip(*thresholds, strict=True))
