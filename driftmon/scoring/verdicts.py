"""From a table and the rows to compare, to scores, thresholds and statuses, a batch of results at a time."""

from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio
from driftmon.histograms.matrix import CountMatrix
from driftmon.scoring.batch import Batch, Cases
from driftmon.scoring.binning import Bins
from driftmon.scoring.measures import MEASURES, score
from driftmon.scoring.rules import MINIMUM, Rules

LIMITS = ("minimum", "chance", "usual", "fixed")
# With fewer rows on either side, even a score of 0 clears nothing.
FEWEST_ROWS = 20


class Threshold(NamedTuple):
    value: Floats
    # Places in `LIMITS`.
    origin: Ints
    inconclusive: Flags
    # Whether only `minimum` holds the score back.
    small: Flags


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


def judge(table: CountMatrix, cases: Cases, rules: Rules) -> Verdicts:
    batch = Batch(table, cases, rules)
    current, baseline = batch.current, batch.baseline
    scores = score(rules.measure, current, baseline, rules.smoothing)
    kl = scores if rules.measure == "kl" else score("kl", current, baseline, rules.smoothing)
    if rules.threshold is None:
        threshold = _automatic(batch, scores, rules)
    else:
        never = np.zeros(len(scores), dtype=bool)
        threshold = Threshold(np.full(len(kl), rules.threshold), np.full(len(kl), LIMITS.index("fixed")), never, never)
    baseline_rows = batch.baseline_rows if cases.expected is None else None
    return Verdicts(batch.bins, current, baseline, batch.rows, baseline_rows, kl, scores, threshold)


def _automatic(batch: Batch, scores: Floats, rules: Rules) -> Threshold:
    scale, (evidence, broken) = MEASURES[rules.measure].scale, batch.evidence()
    minimum = np.where(broken, 0, MINIMUM * scale if rules.at_least is None else rules.at_least)
    # So the score is above `chance` exactly when a test rejects, under any measure and smoothing.
    tested = (evidence.strength > 1e-6) & (scores > 0)
    by_chance = np.where(tested, ratio(scores, evidence.strength), evidence.reach * scale)
    limits = np.stack([minimum, by_chance, batch.usual(scores, evidence.reach)])
    over_minimum, over_chance, over_usual = scores > limits
    inconclusive = (over_minimum & over_usual) | (evidence.fewest_rows < FEWEST_ROWS)
    return Threshold(limits.max(axis=0), limits.argmax(axis=0), inconclusive, ~over_minimum & over_chance & over_usual)
