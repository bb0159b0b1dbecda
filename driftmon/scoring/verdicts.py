"""From a table and the rows to compare, to scores, thresholds and signals, a batch of results at a time."""

from collections.abc import Sequence
from typing import NamedTuple

from driftmon.arrays import Floats
from driftmon.histograms.matrix import CountMatrix
from driftmon.scoring.batch import Batch, Cases
from driftmon.scoring.binning import Bins
from driftmon.scoring.measures import score
from driftmon.scoring.rules import Rules
from driftmon.scoring.signals import SIGNALS
from driftmon.scoring.signals.base import Signal
from driftmon.scoring.thresholds import Thresholds, automatic_thresholds, fixed_thresholds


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
        thresholds = automatic_thresholds(batch, scores, rules, signals)
    else:
        thresholds = fixed_thresholds(rules.threshold, len(scores))
    baseline_rows = batch.baseline_rows if cases.expected is None else None
    return Verdicts(batch.bins, batch.current, batch.baseline, batch.rows, baseline_rows, kl, scores, thresholds)
