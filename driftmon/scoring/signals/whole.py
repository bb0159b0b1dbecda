"""`whole`: the distribution changed, in no particular way."""

import numpy as np

from driftmon.arrays import Flags, Floats, ratio, total
from driftmon.histograms.grids import UNNAMED
from driftmon.results import Finding
from driftmon.scoring.binning import COLLAPSE, MOST_CATEGORIES
from driftmon.scoring.chance import chi_squared
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.pairs import Pair
from driftmon.scoring.signals.base import Measurement, Signal, shares_in, variance_of

# A thin bin adds at most this much more to G than χ² allows for.
_THIN_BIN_EXCESS = 0.2


class AllBins(Signal):
    """Fires when a result's bins differ, taken together."""

    name = "whole"
    rate_share = 0.25

    def measure(self, contrast: Contrast) -> Measurement:
        bins, among = self._tested(contrast)
        freedom = np.maximum((bins.both > 0).sum(axis=-1) - 1.0, 1)
        return Measurement(total(bins.cell_g(among))[..., 0], freedom, variance_of(among))

    def chance(self, contrast: Contrast, found: Measurement, rate: Floats) -> Floats:
        """Return χ², raised for thin bins after Williams (1976), "Improved likelihood ratio tests"."""
        bins, among = self._tested(contrast)
        imbalance = 1 + ratio(among.current, among.baseline) + ratio(among.baseline, among.current)
        excess = total(np.minimum(_THIN_BIN_EXCESS, ratio(imbalance, 6 * bins.both)))[..., 0]
        freedom = np.asarray(found.sampling)
        correction: Floats = 1 + excess / (freedom + 1)
        return correction * chi_squared(freedom, rate)

    def _tested(self, contrast: Contrast) -> tuple[Pair, Pair]:
        """Return the bins to test, and the rows that they are shares of."""
        picked = contrast.bins.picked
        if picked is None:
            return contrast.binned, contrast.rows
        # Labels that got a bin for how they moved would bias the test.
        return contrast.binned.mapped(lambda counts: _pooled_again(counts, picked[:, None])), contrast.rows


class AllLabels(AllBins):
    """Fires when the labels of a column that has more of them than bins differ, taken together."""

    rate_share = 0.05

    def applies(self, contrast: Contrast) -> bool:
        return contrast.has_labels and len(contrast.labels) > MOST_CATEGORIES

    def finding(self, contrast: Contrast, found: Measurement, result: int) -> Finding:
        labels = contrast.values[result, 0]
        present = contrast.present[result, 0]
        fell = labels.fell(present) & _is_testable(labels, present)
        collapsed = fell & labels.fell(present, COLLAPSE)
        g = labels.cell_g(present)
        told = collapsed if 2 * g[collapsed].sum() > g[fell].sum() else fell
        return Finding(f"{told.sum():,} of the values together", *shares_in(contrast, labels.summed(told), result))

    def _tested(self, contrast: Contrast) -> tuple[Pair, Pair]:
        testable = _is_testable(contrast.values, contrast.present)
        # With fewer labels, `AllBins` is the same test.
        testable &= testable.sum(axis=-1, keepdims=True) > MOST_CATEGORIES
        return contrast.values.mapped(lambda counts: counts * testable), contrast.present


def _is_testable(labels: Pair, among: Pair) -> Flags:
    """Return which labels are common enough to expect a row on each side."""
    return labels.both * np.minimum(among.current, among.baseline) >= among.both


def _pooled_again(counts: Floats, picked: Flags) -> Floats:
    pooled = np.where(picked, 0, counts)
    pooled[..., UNNAMED] += total(counts * picked)[..., 0]
    return pooled
