"""What sampling alone explains: G statistics, their χ² limits, and the size that a weighted sample is worth."""

import math
from functools import lru_cache

import numpy as np

from driftmon.arrays import Floats, ratio

# It keeps the logarithm finite in empty cells, and changes no other count.
_TINY = 1e-100


def effective_sample_size(weights: Floats, squares: Floats) -> Floats:
    """Return Kish's effective sample size, (Σw)²/Σw², from the sum of the weights and the sum of their squares.

    >>> float(effective_sample_size(np.array(1.0 + 1 + 2), np.array(1.0 + 1 + 4)).round(2))
    2.67
    """
    return weights * ratio(weights, squares)


def g_statistics(c: Floats, b: Floats, n: Floats, m: Floats) -> Floats:
    """Return what a cell adds to G, if it has c of the window's n rows and b of the baseline's m.

    G = 2·Σ observed·ln(observed/expected), after Woolf (1957), "The log likelihood ratio test (the G-test)".

    >>> fruit = g_statistics(np.array([50.0, 10, 40]), np.array([50.0, 40, 10]), np.array(100.0), np.array(100.0))
    >>> fruit.round(1).tolist()
    [0.0, 19.3, 19.3]
    """
    share = ratio(n, n + m)
    both = c + b
    now = c * np.log((c + _TINY) / (both * share + _TINY))
    before = b * np.log((b + _TINY) / (both * (1 - share) + _TINY))
    g: Floats = np.maximum(2 * (now + before), 0)
    return g


def g_of_size(size: float, variance: Floats) -> Floats:
    """Return the G of a change of this size, where `variance` is 1/n + 1/m. A small size is close to KL."""
    return ratio(2 * size, variance)


def chernoff_limit(alpha: Floats) -> Floats:
    """Return a G that one share passes, one way, with odds of at most `alpha`. Unlike χ², it holds for a few rows."""
    return -2 * np.log(alpha)


def chi_squared(freedom: Floats, alpha: Floats) -> Floats:
    """Return the upper `alpha` quantile of the χ² distribution, for whole degrees of freedom."""
    # A batch has few distinct pairs, and each quantile takes a search.
    pairs, place = np.unique(freedom + 1j * np.maximum(alpha, _TINY), return_inverse=True)
    quantiles: Floats = np.array([_quantile(round(pair.real), pair.imag) for pair in pairs.tolist()])[place]
    return quantiles


@lru_cache(maxsize=16384)
def _quantile(freedom: int, alpha: float) -> float:
    """Return one quantile, by Newton's method on the logarithm of the tail.

    SciPy has it too, but importing SciPy would add a fifth to the time of a small run.
    """
    # Laurent and Massart's (2000) upper bound.
    x = freedom + 2 * math.sqrt(-freedom * math.log(alpha)) - 2 * math.log(alpha)
    step = math.inf
    while abs(step) > 1e-10 * x:
        log_density = (freedom / 2 - 1) * math.log(x / 2) - x / 2 - math.lgamma(freedom / 2) - math.log(2)
        tail = _tail_over_density(freedom, x, log_density)
        # With one degree of freedom, a full step could pass 0.
        step = max((log_density + math.log(tail / alpha)) * tail, -x / 2)
        x += step
    return x


def _tail_over_density(freedom: int, x: float, log_density: float) -> float:
    """Return the odds of χ² passing x, divided by its density there. See Abramowitz and Stegun, 26.4.4 and 26.4.5."""
    tail = math.erfc(math.sqrt(x / 2)) / math.exp(log_density) if freedom % 2 else 0.0
    term = 2.0
    for left in range(freedom - 2, -1, -2):
        tail += term
        term *= left / x
        if term < 1e-17 * tail:
            break
    return tail
