"""Stated distributions: the share that an `expect` gives each cell."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Expect
from driftmon.histograms.grids import MISSING_LABEL, OTHER_LABEL, UNNAMED

_NEGLIGIBLE = 1e-12


def parts(expect: Expect) -> list[tuple[float, Any]]:
    """Return the SciPy distributions that the model is a weighted sum of; none for `shares` and `uniform`."""
    if expect.shares or expect.uniform:
        return []
    from scipy import stats

    if expect.binomial:
        return [(1, stats.binom(expect.binomial.n, expect.binomial.p))]
    if expect.poisson:
        return [(1, stats.poisson(expect.poisson.mean))]
    if expect.normal:
        return [(1, stats.norm(expect.normal.mean, expect.normal.sd))]
    if expect.lognormal:
        return [(1, stats.lognorm(expect.lognormal.sigma, scale=np.exp(expect.lognormal.mu)))]
    return [(part.weight, stats.norm(part.mean, part.sd)) for part in expect.mixture or ()]


def quantiles(expect: Expect, count: int) -> Floats:
    """Return about `count` values that follow the model, so that edges resolve it as well as the data."""
    sizes = [(max(1, round(weight * count)), part) for weight, part in parts(expect)]
    return np.concatenate([np.empty(0), *(part.ppf((np.arange(size) + 0.5) / size) for size, part in sizes)])


def likely_labels(expect: Expect) -> list[str]:
    """Return the labels that a categorical model needs cells for, whether or not the data has them."""
    if expect.shares:
        return [label for label in expect.shares if label not in (MISSING_LABEL, OTHER_LABEL)]
    if not (expect.binomial or expect.poisson):
        return []
    low, high = parts(expect)[0][1].ppf([1e-9, 1 - 1e-9]).astype(int).tolist()
    return [str(count) for count in range(low, high + 1)] if high - low < 100_000 else []


def label_shares(expect: Expect, labels: Sequence[str], seen: Collection[str] = ()) -> Floats:
    """Return the model's share of each label, then of `UNNAMED` and `MISSING`. `uniform` is over those `seen`."""
    if expect.uniform:
        cells = np.array([*(label in seen for label in labels), not seen, 0], dtype=np.float64)
    elif expect.shares:
        cells = np.array([expect.shares.get(label, 0.0) for label in (*labels, OTHER_LABEL, MISSING_LABEL)])
    else:
        counts = [float(label) if label.isascii() and label.isdigit() else -1 for label in labels]
        cells = np.concatenate([parts(expect)[0][1].pmf(counts), [0, 0]])
        cells[UNNAMED] = max(0, 1 - cells.sum())
    return _normalised(cells)


def range_shares(expect: Expect, edges: Floats, cells: int) -> Floats:
    """Return the model's share of each range between `edges`. It rules out the other cells, such as `MISSING`."""
    # A range leaves out its upper edge, which matters where values are whole numbers.
    just_below = np.ceil(edges) - 1 if expect.binomial or expect.poisson else edges
    below = sum(weight * part.cdf(just_below) for weight, part in parts(expect))
    whole = sum(weight for weight, _ in parts(expect))
    shares = np.zeros(cells)
    shares[: len(edges) + 1] = np.diff(below, prepend=0, append=whole)
    return _normalised(shares)


def _normalised(cells: Floats) -> Floats:
    cells = np.where(cells > _NEGLIGIBLE, cells, 0)
    normalised: Floats = cells / cells.cumsum()[-1]
    return normalised
