"""`whole`: the distribution changed, in no particular way."""

import numpy as np

from driftmon.arrays import Flags, Floats, ratio, total
from driftmon.histograms.grids import UNNAMED
from driftmon.results import Finding
from driftmon.scoring.binning import COLLAPSE, MOST_CATEGORIES
from driftmon.scoring.chance import chi_squared
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.pairs import CountPair
from driftmon.scoring.signals.base import Measurement, Signal, shares_in, variance_of

# A thin bin adds at most this much more to G than χ² allows for.
_THIN_BIN_EXCESS = 0.2


class AllBins(Signal):
    """Fires when a result's bins differ, taken together."""

    name = "whole"
    rate_share = 0.25

    def measure(self, contrast: Contrast) -> Measurement:
        """Return the G of all the bins."""
        bins, among = self._tested(contrast)
        return Measurement(total(bins.cell_g(among))[..., 0], self._sampling(bins, among), variance_of(among))

    def chance(self, contrast: Contrast, found: Measurement, rate: Floats) -> Floats:
        """Return the χ² limit, raised for thin bins."""
        bins, among = self._tested(contrast)
        freedom = _freedom(bins)
        correction: Floats = 1 + _thin_bin_excess(bins, among) / (freedom + 1)
        return correction * chi_squared(freedom, rate)

    def _sampling(self, bins: CountPair, among: CountPair) -> Floats:
        return _freedom(bins)

    def _tested(self, contrast: Contrast) -> tuple[CountPair, CountPair]:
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
        """Return whether there are more labels than get a bin."""
        return contrast.has_labels and len(contrast.labels) > MOST_CATEGORIES

    def finding(self, contrast: Contrast, found: Measurement, result: int) -> Finding:
        """Return the labels that collapsed, if they are most of what fell, or else all that fell."""
        labels = contrast.values[result, 0]
        present = contrast.present[result, 0]
        fell = labels.fell(present) & _is_testable(labels, present)
        collapsed = fell & labels.fell(present, COLLAPSE)
        g = labels.cell_g(present)
        told = collapsed if 2 * g[collapsed].sum() > g[fell].sum() else fell
        return Finding(f"{told.sum():,} of the values together", *shares_in(contrast, labels.summed(told), result))

    def _sampling(self, bins: CountPair, among: CountPair) -> Floats:
        # Most of so many labels are thin.
        return _freedom(bins) + _thin_bin_excess(bins, among)

    def _tested(self, contrast: Contrast) -> tuple[CountPair, CountPair]:
        testable = _is_testable(contrast.values, contrast.present)
        # With fewer labels, `AllBins` is the same test.
        testable &= testable.sum(axis=-1, keepdims=True) > MOST_CATEGORIES
        return contrast.values.mapped(lambda counts: counts * testable), contrast.present


def _freedom(bins: CountPair) -> Floats:
    freedom: Floats = np.maximum((bins.both > 0).sum(axis=-1) - 1.0, 1)
    return freedom


def _thin_bin_excess(bins: CountPair, among: CountPair) -> Floats:
    """Return what thin bins add to G beyond χ², after Williams (1976), "Improved likelihood ratio tests"."""
    imbalance = 1 + ratio(among.current, among.baseline) + ratio(among.baseline, among.current)
    return total(np.minimum(_THIN_BIN_EXCESS, ratio(imbalance, 6 * bins.both)))[..., 0]


def _is_testable(labels: CountPair, among: CountPair) -> Flags:
    """Return which labels are common enough to expect a row on each side."""
    return labels.both * np.minimum(among.current, among.baseline) >= among.both


def _pooled_again(counts: Floats, picked: Flags) -> Floats:
    pooled = np.where(picked, 0, counts)
    pooled[..., UNNAMED] += total(counts * picked)[..., 0]
    return pooled
