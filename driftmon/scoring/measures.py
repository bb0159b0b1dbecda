"""Smoothing, and the measures of divergence, in nats. Counts have their bins on the last axis and sum to rows.

KL(current‖baseline) = Σ p·ln(p/q), after Kullback and Leibler (1951), "On Information and Sufficiency".

>>> fruit = np.array([50.0, 10, 40]), np.array([50.0, 40, 10])
>>> round(float(score("kl", *fruit, Smoothing())), 5)
0.41589
"""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Floats, log_ratio, ratio, shares, total


class Smoothing(NamedTuple):
    """A rule for filling empty bins, with its amount."""

    rule: str = "auto"
    amount: float = 0
    # For "kernel", the shape of the map that the first bins make up.
    shape: tuple[int, ...] = ()


class Terms(NamedTuple):
    """By bin: the two sides' shares as the measure saw them, and what the bin adds to the score."""

    current: Floats
    baseline: Floats
    contributions: Floats


class Measure(NamedTuple):
    """One measure of divergence."""

    terms: Callable[[Floats, Floats, Smoothing], Terms]
    # Its size against KL's for small changes, by which limits stated for KL are scaled.
    scale: float


def smooth(current: Floats, baseline: Floats, smoothing: Smoothing) -> tuple[Floats, Floats]:
    """Return the shares p and q, with q above 0 wherever p is."""
    if smoothing.rule == "pseudocount":
        extra = smoothing.amount * ((current > 0) | (baseline > 0))
        return shares(current + extra), shares(baseline + extra)
    if smoothing.rule == "epsilon":
        return _with_epsilon(current, baseline, smoothing.amount), _with_epsilon(baseline, current, smoothing.amount)
    rows = total(baseline)
    if smoothing.rule == "kernel":
        # One baseline row spread evenly over both maps keeps the far tails of the kernel from ruling the score.
        even = 1 / (rows + 1)
        current, baseline = (_blurred(side, smoothing.shape, even) for side in (current, baseline))
    p = shares(current)
    return p, shares(np.where(baseline > 0, baseline, np.minimum(0.5, p * rows)))


def _with_epsilon(own: Floats, other: Floats, epsilon: float) -> Floats:
    """Return one side's shares, with `epsilon` in each bin that only the other side fills."""
    gaps = (own == 0) & (other > 0)
    count = gaps.sum(axis=-1, keepdims=True)
    # An epsilon too large for so many gaps would leave the filled bins nothing.
    each = np.where(epsilon * count < 1, epsilon, 0.5 / np.maximum(count, 1))
    return np.where(gaps, each, shares(own) * (1 - each * count))


def _blurred(counts: Floats, shape: tuple[int, ...], even: Floats) -> Floats:
    """Return a map smoothed by the kernel, with the share `even` spread over all its cells."""
    cells = shape[0] * shape[1]
    plane = _kernel(shape[0]).T @ counts[..., :cells].reshape(*counts.shape[:-1], *shape) @ _kernel(shape[1])
    flat = plane.reshape(*counts.shape[:-1], cells)
    return np.concatenate([flat * (1 - even) + total(flat) * even / cells, counts[..., cells:]], axis=-1)


@cache
def _kernel(cells: int) -> Floats:
    """Return how each cell spreads over the others: a Gaussian one cell wide, which loses nothing at the borders."""
    return shares(np.exp(-0.5 * np.subtract.outer(np.arange(cells), np.arange(cells)) ** 2))


def _kl(current: Floats, baseline: Floats, smoothing: Smoothing) -> Terms:
    p, q = smooth(current, baseline, smoothing)
    return Terms(p, q, p * log_ratio(p, q))


def _reverse_kl(current: Floats, baseline: Floats, smoothing: Smoothing) -> Terms:
    q, p, contributions = _kl(baseline, current, smoothing)
    return Terms(p, q, contributions)


def _psi(current: Floats, baseline: Floats, smoothing: Smoothing) -> Terms:
    p, q, forward = _kl(current, baseline, smoothing)
    return Terms(p, q, forward + _kl(baseline, current, smoothing).contributions)


def _js(current: Floats, baseline: Floats, smoothing: Smoothing) -> Terms:
    p, q = smooth(current, baseline, smoothing) if smoothing.rule == "kernel" else (shares(current), shares(baseline))
    middle = (p + q) / 2
    return Terms(p, q, (p * log_ratio(p, middle) + q * log_ratio(q, middle)) / 2)


MEASURES = {
    "kl": Measure(_kl, 1),
    "reverse_kl": Measure(_reverse_kl, 1),
    "js": Measure(_js, 0.25),
    "psi": Measure(_psi, 2),
}


def score(measure: str, current: Floats, baseline: Floats, smoothing: Smoothing) -> Floats:
    """Return the divergence of the current counts from the baseline, by the named measure."""
    return _summed(MEASURES[measure].terms(current, baseline, smoothing).contributions)


def other_measures(current: Floats, baseline: Floats, smoothing: Smoothing) -> dict[str, Floats]:
    """Return what a result shows beside KL. The resistor average is Johnson and Sinanović's symmetric form of it."""
    p, q, contributions = _kl(current, baseline, smoothing)
    forward = _summed(contributions)
    one = np.ones(1)
    backward = _reverse_kl(current, baseline, smoothing).contributions
    reverse = _summed(backward)
    return {
        "reverse_kl": reverse,
        "js": score("js", current, baseline, smoothing),
        "psi": _summed(contributions + backward),
        "resistor_average": ratio(forward * reverse, forward + reverse),
        "entropy": _summed(-p * log_ratio(p, one)),
        "cross_entropy": _summed(-p * log_ratio(q, one)),
    }


def _summed(contributions: Floats) -> Floats:
    # Rounding can leave the sum for two equal sides just under 0, or at -0.
    summed: Floats = np.maximum(total(contributions)[..., 0], 0) + 0.0
    return summed
