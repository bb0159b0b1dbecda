"""`chance`: whether sampling alone explains a difference. Arrays have a row for each result, and a column a bin.

Two G-tests share the allowed rate of false alarms: one for the bin that moved most, and one for all bins together, with
a correction for small counts after Williams (1976), "Improved likelihood ratio tests for complete contingency tables".
"""

from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, log_ratio, ratio, shares, total
from driftmon.histograms.grids import UNNAMED

_NOTABLE_SHARE = 0.01
# Each of the two tests gets a third of the rate: the last third covers the χ² approximation at small counts.
_SHARES_OF_RATE = 3


def effective_sample_size(weights: Floats, squares: Floats) -> Floats:
    """Return Kish's effective sample size, (Σw)²/Σw², from the sum of the weights and the sum of their squares.

    >>> float(effective_sample_size(np.array(1.0 + 1 + 2), np.array(1.0 + 1 + 4)).round(2))
    2.67
    """
    return weights * ratio(weights, squares)


class Side(NamedTuple):
    """Counts by bin and, under weights, the sums of their squared weights."""

    counts: Floats
    squares: Floats | None = None

    def effective(self) -> "Side":
        """Return the counts scaled to their effective sample size."""
        if self.squares is None:
            return Side(self.counts, self.counts)
        weights = total(self.counts)
        scale = ratio(effective_sample_size(weights, total(self.squares)), weights)
        return Side(self.counts * scale, self.squares * scale**2)


class Evidence(NamedTuple):
    # Above 1 exactly when a test rejects.
    strength: Floats
    # The KL that sampling reaches at these sizes, whichever bins move.
    reach: Floats
    # The smaller side's effective size.
    fewest_rows: Floats
    # By bin, whether its own test rejects.
    significant: Flags


def g_tests(current: Side, baseline: Side, rate: Floats, picked: Flags | None, pooled: Ints | None) -> Evidence:
    """Tests each result at its `rate`. Bins that were `picked` for how they moved answer for all that were `pooled`."""
    current, baseline, alpha = current.effective(), baseline.effective(), rate[:, None] / _SHARES_OF_RATE
    # A side whose weights are all 0 gets no result, but must not spoil the arithmetic.
    n, m = np.maximum(total(current.counts), 1e-9), np.maximum(total(baseline.counts), 1e-9)
    g = _weighted_g(current, baseline, n, m)
    filled = _filled(current.counts + baseline.counts)
    limit = chi_squared(np.ones(1), alpha / filled)
    if picked is not None and pooled is not None and picked.any():
        limit = np.where(picked, chi_squared(np.ones(1), alpha / np.maximum(pooled[:, None], filled)), limit)
        current, baseline = (
            Side(*(_unpicked(each, picked) for each in side if each is not None)) for side in (current, baseline)
        )
    by_bin = g / limit

    both = current.counts + baseline.counts
    filled = _filled(both)
    correction = 1 + total(np.minimum(0.2, ratio(1 + m / n + n / m, 6 * both))) / filled
    whole_limit = correction * chi_squared(np.maximum(filled - 1.0, 1), alpha)
    whole = total(_weighted_g(current, baseline, n, m)) / whole_limit
    strength = np.maximum(by_bin.max(axis=1), whole[:, 0])
    return Evidence(strength, (whole_limit * (1 / n + 1 / m) / 2)[:, 0], np.minimum(n, m)[:, 0], by_bin > 1)


def shows_breakage(current: Floats, baseline: Floats, significant: Flags, single: Flags) -> Flags:
    """Whether something tripled to a notable share, or a category all but vanished, beyond what sampling explains."""
    p, q = shares(current), shares(baseline)
    collapsed = has_collapsed(p, q)
    # Fewer missing or unreadable values are no fault.
    collapsed[:, UNNAMED:] = False
    return np.asarray((((has_tripled(p, q) & (p > _NOTABLE_SHARE)) | collapsed) & significant & single).any(axis=1))


def has_tripled(share: Floats, baseline_share: Floats) -> Flags:
    return share >= 3 * baseline_share


def has_collapsed(share: Floats, baseline_share: Floats) -> Flags:
    return (baseline_share >= _NOTABLE_SHARE) & (share <= baseline_share / 10)


def g_statistics(c: Floats, b: Floats, n: Floats, m: Floats) -> Floats:
    """For a bin with c of the window's n rows and b of the baseline's m."""
    common = (c + b) / (n + m)
    g: Floats = np.maximum(2 * (c * log_ratio(c, common * n) + b * log_ratio(b, common * m)), 0)
    return g


def chi_squared(freedom: Floats, alpha: Floats) -> Floats:
    """Return the upper `alpha` quantile of the χ² distribution."""
    from scipy.special import chdtri

    # A batch has few distinct pairs, and each quantile takes a search.
    pairs, place = np.unique(freedom + 1j * alpha, return_inverse=True)
    quantiles: Floats = chdtri(pairs.real, pairs.imag)[place]
    return quantiles


def _filled(counts: Floats) -> Floats:
    filled: Floats = np.maximum(np.count_nonzero(counts, axis=1, keepdims=True), 1.0)
    return filled


def _weighted_g(current: Side, baseline: Side, n: Floats, m: Floats) -> Floats:
    assert current.squares is not None and baseline.squares is not None
    # A bin filled by a few heavy weights is less sure than its share of the effective size says.
    heaviness = ratio(current.squares + baseline.squares, current.counts + baseline.counts)
    return g_statistics(current.counts, baseline.counts, n, m) / np.maximum(heaviness, 1)


def _unpicked(counts: Floats, picked: Flags) -> Floats:
    pooled_again = np.where(picked, 0, counts)
    pooled_again[:, UNNAMED] += total(counts * picked)[:, 0]
    return pooled_again
