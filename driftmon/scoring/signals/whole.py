"""The signal that tests all of a result's bins together."""

import numpy as np

from driftmon.arrays import Floats, ratio
from driftmon.scoring.batch import Batch
from driftmon.scoring.measures import MEASURES
from driftmon.scoring.rules import FEWEST_ROWS, MINIMUM, Rules
from driftmon.scoring.signals.base import Threshold


class Whole:
    """Fires when the score is above `minimum`, `chance` and `usual`."""

    def threshold(self, batch: Batch, scores: Floats, rules: Rules) -> Threshold:
        scale = MEASURES[rules.measure].scale
        evidence, broken = batch.evidence()
        minimum = np.where(broken, 0, MINIMUM * scale if rules.at_least is None else rules.at_least)
        # So the score is above `chance` exactly when a test rejects, under any measure and smoothing.
        tested = (evidence.strength > 1e-6) & (scores > 0)
        by_chance = np.where(tested, ratio(scores, evidence.strength), evidence.reach * scale)
        limits = np.stack([minimum, by_chance, batch.usual(scores, evidence.reach)])
        over_minimum, over_chance, over_usual = scores > limits
        inconclusive = (over_minimum & over_usual) | (evidence.fewest_rows < FEWEST_ROWS)
        small = ~over_minimum & over_chance & over_usual
        return Threshold(limits.max(axis=0), limits.argmax(axis=0), inconclusive, small)
