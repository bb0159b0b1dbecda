"""`usual`: how far a feature's windows stray when nothing is wrong. Arrays have a row for each result.

A result's *peers* are the windows that it learns this from. Peers that are not there have no counts and NaN scores.
"""

import numpy as np

from driftmon.stats.arrays import Flags, Floats, ratio, shares, total

ENOUGH_PEERS = 8
import os

P = dict(
    iqr=7,
    med=25,
    early=5,
    early_cap=0.6,
    early_most=0.4,
    ceil=1.15,
    ceil_x=1.5,
    nn_iqr=7,
    nn_med=25,
    nn_x=1.5,
    disp=1.5,
    look=3,
)
P.update(eval(os.environ.get("USUAL", "{}")))


def usual_limit(scores: Floats, early: bool) -> Floats:
    ordered, count = np.sort(scores, axis=1), np.count_nonzero(~np.isnan(scores), axis=1)
    low, high = _quantile(ordered, count, 0.25), _quantile(ordered, count, 0.75)
    ceiling = np.maximum(P["ceil"], P["ceil_x"] * _quantile(ordered, count, 0.9))
    limit = np.minimum(high + P["iqr"] * (high - low), ceiling)
    calm = np.count_nonzero(ordered <= P["early_most"], axis=1)
    first_guess = np.minimum(P["early"] * _quantile(ordered, calm, 0.75), P["early_cap"]) * early
    return np.where(count >= ENOUGH_PEERS, limit, first_guess)


def novelty(current: Floats, baseline: Floats, peers: Floats, noise: Floats) -> Floats:
    roots, there = np.sqrt(shares(peers)), total(peers)[..., 0] > 0
    count, root = there.sum(axis=1), np.sqrt(shares(current))
    between = 4 * (1 - np.einsum("rik,rjk->rij", roots, roots).round(9))
    look = P["look"]
    own = np.where(there, np.partition(between, look, axis=2)[:, :, look], np.nan)
    ordered = np.sort(own, axis=1)
    low, middle, high = (_quantile(ordered, count, share) for share in (0.25, 0.5, 0.75))
    fence = np.minimum(high + P["nn_iqr"] * (high - low), P["nn_med"] * middle)
    to_peers = np.partition(4 * (1 - total(roots * root[:, None])[..., 0]), look - 1, axis=1)[:, look - 1]
    to_baseline = 4 * (1 - total(root * np.sqrt(shares(baseline)))[:, 0])
    return np.where(count >= ENOUGH_PEERS, ratio(np.minimum(to_peers, to_baseline), P["nn_x"] * fence + noise), 0)


def beyond_sampling(peers: Floats, others: Floats, n: Floats, m: Floats) -> Flags:
    p, q = shares(peers), shares(others)
    common = ratio(p * n[..., None] + q * m[..., None], (n + m)[..., None])
    pearson = total(ratio((p - q) ** 2, common))[..., 0] * ratio(n * m, n + m)
    freedom = np.maximum(np.count_nonzero(common, axis=-1) - 1, 0) * (n > 0)
    return total(pearson)[:, 0] > P["disp"] * freedom.sum(axis=1)


def _quantile(ordered: Floats, count, share: float) -> Floats:
    """Of the first `count` in each row, interpolated as NumPy does; 0 where there are none."""
    place, each = np.maximum(count - 1, 0) * share, np.arange(len(ordered))
    below, above = ordered[each, np.floor(place).astype(int)], ordered[each, np.ceil(place).astype(int)]
    return np.where(count > 0, below + (above - below) * (place % 1), 0)
