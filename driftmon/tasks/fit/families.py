"""The parameters of each family that make a sample likeliest, rounded as they will be pasted."""

import math
import warnings
from collections.abc import Callable, Iterator
from contextlib import suppress

import numpy as np
from pydantic import ValidationError
from scipy.special import gammaln, xlog1py, xlogy

from driftmon.arrays import Floats
from driftmon.config import Binomial, Expect, Lognormal, MixturePart, Normal, Poisson
from driftmon.histograms.snapshots import MOST_LABELS

# Evenly spaced quantiles stand in for the sample, so that many rounds of EM stay cheap.
_MIXTURE_POINTS = 4000


def parameters(expect: Expect) -> int:
    """Return how many free parameters a model has."""
    if expect.mixture:
        return 3 * len(expect.mixture) - 1
    if expect.uniform:
        return 0
    return 1 if expect.poisson else 2


def for_counts(ordered: Floats) -> list[Expect]:
    """Return the Poisson and binomial fits of sorted values, or none unless they are counts."""
    are_counts = ordered[0] >= 0 and (ordered == np.floor(ordered)).all()
    return _fitted(ordered, _poisson, _binomial) if are_counts else []


def for_measurements(ordered: Floats) -> list[Expect]:
    """Return a fit of each family that could suit sorted values, but for mixtures."""
    models = for_counts(ordered) + _fitted(ordered, _normal)
    # With less spread than this, a lognormal is a normal that is harder to read.
    if ordered[0] > 0 and np.log(ordered).std() > 0.01:
        models += _fitted(ordered, _lognormal)
    each_recurs = len(np.unique(ordered)) <= min(MOST_LABELS, len(ordered) / 10)
    return [*models, Expect(uniform=True)] if each_recurs else models


def _fitted(ordered: Floats, *fitters: Callable[[Floats], Expect]) -> list[Expect]:
    models = []
    for fitter in fitters:
        # A family is no candidate where its parameters would be past what a configuration takes.
        with suppress(ValidationError):
            models.append(fitter(ordered))
    return models


def _poisson(counts: Floats) -> Expect:
    mean = counts.mean()
    return Expect(poisson=Poisson(mean=_rounded(mean, min(mean, math.sqrt(mean)))))


def _binomial(ordered: Floats) -> Expect:
    """Return the binomial whose n makes the values likeliest, with p following from their mean."""
    counts, rows = np.unique(ordered, return_counts=True)
    mean = ordered.mean()
    least = max(ordered[-1], 1)
    near = least + np.arange(50)
    far = np.geomspace(least, 20 * least, 200).round()
    trials = np.union1d(near, far)[:, None]
    p = mean / trials
    ways = gammaln(trials + 1) - gammaln(trials - counts + 1)
    log_likelihoods = (ways + xlogy(counts, p) + xlog1py(trials - counts, -p)) @ rows
    n = int(trials[np.argmax(log_likelihoods), 0])
    return Expect(binomial=Binomial(n=n, p=_rounded(mean / n, ordered.std() / n)))


def _normal(values: Floats) -> Expect:
    sd = values.std()
    return Expect(normal=Normal(mean=_rounded(values.mean(), sd), sd=_rounded(sd, sd)))


def _lognormal(values: Floats) -> Expect:
    sigma = np.log(values).std()
    return Expect(lognormal=Lognormal(mu=_rounded(np.log(values).mean(), sigma), sigma=_rounded(sigma, sigma)))


def mixtures(ordered: Floats, most: int) -> Iterator[Expect]:
    """Yield mixtures of two normal parts, then three, and so on, for as many as the values can bear."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.mixture import GaussianMixture

    size = min(len(ordered), _MIXTURE_POINTS)
    points = ordered[((np.arange(size) + 0.5) / size * len(ordered)).astype(int)]
    centre = np.median(points)
    spread = points.std()
    distinct = np.unique(points)
    for parts in range(2, min(most, len(distinct) // 5) + 1):
        # No part may be narrower than the data's rounding, or it would shrink onto one value.
        floor = (np.median(np.diff(distinct)) / spread) ** 2 / 4
        model = GaussianMixture(
            parts, covariance_type="spherical", tol=1e-5, reg_covar=max(floor, 1e-9), max_iter=200, random_state=0
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(((points - centre) / spread)[:, None])
        yield _mixture(model.weights_, model.means_[:, 0] * spread + centre, np.sqrt(model.covariances_) * spread)


def _mixture(weights: Floats, means: Floats, sds: Floats) -> Expect:
    """Return the mixture with rounded parameters, whose weights still sum to 1."""
    ten_thousandths = np.maximum(np.round(weights * 1e4), 1)
    ten_thousandths[weights.argmax()] += 1e4 - ten_thousandths.sum()
    parts = sorted(zip(means, sds, ten_thousandths / 1e4, strict=True))
    return Expect(
        mixture=tuple(
            MixturePart(weight=float(w), mean=_rounded(mean, sd), sd=_rounded(sd, sd)) for mean, sd, w in parts
        )
    )


def _rounded(value: float, spread: float) -> float:
    """Round a value to about a thousandth of the spread, which no score would notice."""
    if not spread > 0:
        return float(value)
    digits = 3 - math.ceil(math.log10(spread) - 0.5)
    # Adding zero turns -0.0 into 0.0.
    return round(float(value), digits) + 0.0
