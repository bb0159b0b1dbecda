"""`usual`: how far a feature's windows stray when nothing is wrong. Arrays have a row for each result.

A result's *peers* are the windows that it learns this from, oldest first; those that only pad a row have no counts.
Scores are on the scale of KL.
"""

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio, shares, total

ENOUGH_PEERS = 8
# Scores have a long tail, so the fence stands far beyond Tukey's 1.5 interquartile ranges.
_FENCE = 7
# Half of ln 10, which is about the most that a change inside the baseline's range can score on ten bins.
_LOWEST_CEILING = 1.15
# Before there are enough peers: the fence over the median, the most that it may be, and the step that is an incident.
_EARLY_FENCE, _EARLY_CEILING, _EARLY_INCIDENT = 8, 0.5, 0.35
# A pattern is something that has been seen so many times.
_LOOK_ALIKES = 3
# Peers vary by more than sampling explains once their χ² is this many times its degrees of freedom.
_OVERDISPERSION = 1.5


def fence(scores: Floats, *, early: bool) -> Floats:
    """From the peers' scores, with NaN as padding. With `early`, a cautious guess is made from as few as two.

    >>> calm = [0.02, 0.03, 0.03, 0.04, 0.04, 0.05, 0.05, 0.05]
    >>> fence(np.array([[*calm, 0.06], [*calm, 3.0]]), early=False).round(2).tolist()
    [0.19, 0.19]
    """
    ordered, count = np.sort(scores, axis=1), np.count_nonzero(~np.isnan(scores), axis=1)
    limit = np.minimum(_tukey(ordered, count), np.maximum(_LOWEST_CEILING, 2 * _quantile(ordered, count, 1)))
    calm = np.count_nonzero(ordered <= _EARLY_INCIDENT, axis=1)
    lower_median = _quantile(ordered, (calm + 1) // 2, 1)
    guess = np.where(early & (count >= 2), np.minimum(_EARLY_FENCE * lower_median, _EARLY_CEILING), 0)
    return np.where(count >= ENOUGH_PEERS, limit, guess)


def is_beyond_sampling(peers: Floats, rivals: Floats) -> Flags:
    """Whether the peers differ from what they were scored against by more than chance. If not, `chance` says it all."""
    n, m = total(peers), total(rivals)
    common = ratio(peers + rivals, n + m)
    pearson = total(ratio((shares(peers) - shares(rivals)) ** 2, common)) * ratio(n * m, n + m)
    freedom = np.maximum(np.count_nonzero(common, axis=-1) - 1, 0) * (n[..., 0] > 0)
    beyond: Flags = total(pearson[..., 0])[:, 0] > _OVERDISPERSION * freedom.sum(axis=1)
    return beyond


def strangeness(current: Floats, baseline: Floats, peers: Floats, noise: Floats) -> Floats:
    """Above 1 where a window is unlike its baseline and every pattern among its peers.

    Weekends, or two storms in a week, put the fence out of reach. But each weekend has look-alikes and a fault has
    none, so the distance to the third most similar peer is held against the peers' own such distances.
    """
    root, roots, count = (
        np.sqrt(shares(current)),
        np.sqrt(shares(peers)),
        np.count_nonzero(total(peers)[..., 0], axis=1),
    )
    # A matrix product's last digits depend on its padding.
    between = _hellinger((roots @ roots.transpose(0, 2, 1)).round(7))
    # Each peer is its own nearest, so its third look-alike comes fourth.
    own = np.sort(between, axis=2)[:, :, _LOOK_ALIKES]
    ordered = np.sort(np.where(np.arange(own.shape[1]) < count[:, None], own, np.nan), axis=1)
    limit = np.minimum(_tukey(ordered, count), 25 * _quantile(ordered, count, 0.5))
    # Peers far from this result's bins all look alike on them; the newest peer is the one that they fit best.
    limit = np.maximum(limit, 3 * own[np.arange(len(own)), count - 1])
    distances = _hellinger(total(roots * root[:, None])[..., 0])
    # One past incident is no pattern, however many windows it lasted.
    alike = distances <= (limit + noise)[:, None]
    spells = (alike[:, 1:] & ~alike[:, :-1]).sum(axis=1) + alike[:, 0]
    was_incident = (spells == 1) & ~alike[np.arange(len(own)), count - 1] & (2 * alike.sum(axis=1) < count)
    to_peers = np.where(was_incident, np.inf, np.sort(distances, axis=1)[:, _LOOK_ALIKES - 1])
    to_baseline = _hellinger(total(root * np.sqrt(shares(baseline)))[:, 0])
    return np.where(count >= ENOUGH_PEERS, ratio(np.minimum(to_peers, to_baseline), limit + noise), 0)


def unresolved_steps(baseline: Floats, peers: Floats, rivals: Floats) -> Flags:
    """Steps between two windows that lie where the baseline has next to nothing, and so look alike on its bins."""
    bare = (shares(baseline) < 0.01)[:, None]
    return np.asarray(np.minimum(total(shares(peers) * bare), total(shares(rivals) * bare))[..., 0] > 0.5)


def step_size(below: Floats, one: Ints, other: Ints) -> Floats:
    """The KL of two normals that overlap as little as these two rows of a table, whatever the bins."""
    pairs, place = np.unique(np.stack([one, other]), axis=1, return_inverse=True)
    first, second = (ratio(below[rows], below[rows, -1:]) for rows in pairs)
    gap = np.minimum(np.abs(first - second).max(axis=1, initial=0), 0.9)
    return np.asarray(-np.pi * np.log1p(-(gap**2)))[place.ravel()]


def has_left_range(below: Floats, edges: Floats, current: Ints, peers: Ints) -> Flags:
    """Whether most of a window lies beyond all its peers, which did not leap so themselves: a change of unit, say.

    Where every day is far from the last, scores cannot tell this from an ordinary day. `below` has, for each row of
    a table, the mass below each bound of its ranges.
    """
    share, there = ratio(below, below[:, -1:]), below[peers, -1] > 0
    lowest, highest = (share[:, 1:] > 0.01).argmax(axis=1), (share[:, 1:] >= 0.99).argmax(axis=1) + 1
    low = np.minimum.accumulate(np.where(there, lowest[peers], below.shape[1] - 1), axis=1)
    high = np.maximum.accumulate(np.where(there, highest[peers], 0), axis=1)

    bounds = np.concatenate([edges[:1], edges, edges[-1:]])

    def outside(rows: Ints, low: Ints, high: Ints) -> Floats:
        # A mere record is not a leap.
        margin = (bounds[high] - bounds[low]) / 16
        low = np.searchsorted(edges, bounds[low] - margin, side="right") * (low > 0)
        high = np.maximum(np.searchsorted(edges, bounds[high] + margin) + 1, high)
        return np.asarray(share[rows, low] + share[rows, -1] - share[rows, high])

    settled = ENOUGH_PEERS // 2
    leaps = outside(peers[:, settled:], low[:, settled - 1 : -1], high[:, settled - 1 : -1]).max(axis=1)
    left = outside(current, low[:, -1], high[:, -1]) > 0.5 + 0.45 * leaps
    return np.asarray(left & (there.sum(axis=1) >= ENOUGH_PEERS))


def _hellinger(overlap: Floats) -> Floats:
    """From Σ√(pq), a distance that needs no smoothing and is close to KL while it is small."""
    return 4 * (1 - overlap)


def _tukey(ordered: Floats, count: Ints) -> Floats:
    low, high = _quantile(ordered, count, 0.25), _quantile(ordered, count, 0.75)
    return high + _FENCE * (high - low)


def _quantile(ordered: Floats, count: Ints, share: float) -> Floats:
    """Of the first `count` in each row, interpolated as NumPy does; 0 where there are none."""
    place, each = np.maximum(count - 1, 0) * share, np.arange(len(ordered))
    below, above = ordered[each, np.floor(place).astype(int)], ordered[each, np.ceil(place).astype(int)]
    return np.where(count > 0, below + (above - below) * (place % 1), 0)
