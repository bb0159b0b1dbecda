"""Placing the groups of an embedding feature from a sample: k-means, with centres that only noise divides merged."""

import numpy as np
from numpy.typing import NDArray

from driftmon.arrays import Floats, Ints
from driftmon.histograms.derivations import NearestCentre

Vectors = NDArray[np.float32]

MOST_GROUPS = 20
# With fewer rows, nothing can be said of how far a usual row lies from the centres.
FEWEST_VECTORS = 20
_ROWS_A_GROUP = 10
_ROUNDS = 12
# k-means cuts one cloud into several. Their centres then lie within a few standard errors of each other.
_SQUARED_ERRORS_APART = 3
_NEAR_SHARE = 0.999


def place_centres(vectors: Vectors, groups: int = MOST_GROUPS) -> NearestCentre:
    """Return up to so many groups for these vectors. The same vectors always give the same groups.

    One half places the centres and the other measures distances, since rows lie closer to centres that they shaped.
    """
    rng = np.random.default_rng(0)
    shuffled = vectors[rng.permutation(len(vectors))]
    placing = shuffled[::2]
    measuring = shuffled[1::2]
    wanted = min(groups, max(len(placing) // _ROWS_A_GROUP, 1))
    centres, sizes = _k_means(placing, _far_apart(placing, wanted, rng))
    variance = float(nearest(measuring, centres)[1].mean())
    centres = _merged(centres, sizes, variance)
    far = float(np.quantile(nearest(measuring, centres)[1], _NEAR_SHARE))
    return NearestCentre(centres.astype("<f4").tobytes(), vectors.shape[1], far)


def nearest(vectors: Vectors, centres: Vectors) -> tuple[Ints, Floats]:
    """Return each vector's nearest centre, and its squared distance from it."""
    with np.errstate(over="ignore", invalid="ignore"):
        # Measured from the centres' mean, so that a large part which all vectors share costs no precision.
        origin = centres.mean(axis=0)
        vectors = vectors - origin
        centres = centres - origin
        offsets = np.einsum("ij,ij->i", centres, centres) - 2 * (vectors @ centres.T)
        distances = np.einsum("ij,ij->i", vectors, vectors) + offsets.min(axis=1)
    return offsets.argmin(axis=1), np.maximum(distances, 0).astype(np.float64)


def _far_apart(vectors: Vectors, count: int, rng: np.random.Generator) -> Vectors:
    """Return the first centres, each drawn by its squared distance from the others (Arthur and Vassilvitskii, 2007)."""
    chosen = [0]
    distances = nearest(vectors, vectors[:1])[1]
    while len(chosen) < count and distances.any():
        chosen.append(int(rng.choice(len(vectors), p=distances / distances.sum())))
        distances = np.minimum(distances, nearest(vectors, vectors[chosen[-1:]])[1])
    return vectors[chosen]


def _k_means(vectors: Vectors, centres: Vectors) -> tuple[Vectors, Floats]:
    """Return the centres after Lloyd's rounds, largest group first, and the rows of each."""
    for _ in range(_ROUNDS):
        members = nearest(vectors, centres)[0] == np.arange(len(centres))[:, None]
        members = members[members.any(axis=1)].astype(np.float32)
        sizes = members.sum(axis=1)
        centres = members @ vectors / sizes[:, None]
    order = np.argsort(-sizes, kind="stable")
    return centres[order], sizes[order].astype(np.float64)


def _merged(centres: Vectors, sizes: Floats, variance: float) -> Vectors:
    """Merge the closest two centres, for as long as sampling explains their distance."""
    centres = centres.copy()
    sizes = sizes.copy()
    while len(centres) > 1:
        distances = ((centres[:, None] - centres) ** 2).sum(axis=2)
        apart = distances / (1 / sizes[:, None] + 1 / sizes)
        np.fill_diagonal(apart, np.inf)
        kept, dropped = divmod(int(apart.argmin()), len(centres))
        if apart[kept, dropped] >= _SQUARED_ERRORS_APART * variance:
            break
        centres[kept] = np.average(centres[[kept, dropped]], axis=0, weights=sizes[[kept, dropped]])
        sizes[kept] += sizes[dropped]
        centres = np.delete(centres, dropped, axis=0)
        sizes = np.delete(sizes, dropped)
    return centres
