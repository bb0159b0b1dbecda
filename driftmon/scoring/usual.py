"""`usual`: how much room a signal is given, from what it measured in ordinary windows.

Arrays have a row for each result, and a column for each of its usual windows, oldest first.
"""

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio, shares, total
from driftmon.scoring.chance import g_of_size
from driftmon.scoring.rules import ENOUGH_WINDOWS
from driftmon.scoring.signals.base import Measurement

# Windows within this factor of the worst one belong to its incident, if they are all in a row.
_INCIDENT_FACTOR = 30
# An incident is at most this share of the usual windows. More of them are a way of life.
_LONGEST_INCIDENT = 1 / 3
# A few windows cannot excuse more than a change of this size, which is about 0.8 standard deviations.
_EARLY_CEILING = 0.3
# A window is unfamiliar at so many times the usual distance to the most similar window, and this much more.
_UNFAMILIAR_FACTOR = 6
_UNFAMILIAR_SIZE = 0.05


def allowance(usual: Measurement, variance: Floats, tolerance: Floats, by_steps: Flags, fewest: int) -> Floats:
    """Return how far each result's G may exceed what chance explains. It is 0 with under `fewest` usual windows.

    That is `tolerance` times the mean of what G had beyond sampling in the usual windows, but for their worst incident.
    `variance` is that of each result's own window.
    """
    known = usual.variance > 0
    count = known.sum(axis=1)
    # Variation from day to day grows G with the rows, and variation from clumps of rows does not. This lies between.
    scale = np.sqrt(ratio(usual.variance, variance))
    excess = np.where(known, (usual.g - usual.sampling) * scale, -np.inf)
    trimmed = np.where(known, np.minimum(excess, _worst_ordinary(excess, count, by_steps)[:, None]), 0)
    mean = np.maximum(total(trimmed)[:, 0] / np.maximum(count, 1), 0)
    # What even the calmest window shows is no variation: an incident in the baseline sets them all that far from it.
    offset = np.clip(trimmed.min(axis=1, where=known, initial=np.inf), 0, mean)
    settled = 2 * offset + tolerance * (mean - offset)
    # The mean of a few windows is mostly noise, so its standard error is taken off.
    noise = np.sqrt(ratio(2 * total(np.where(known, usual.sampling, 0.0))[:, 0], count**2))
    early = np.minimum(tolerance * np.maximum(mean - noise, 0), g_of_size(_EARLY_CEILING, variance[:, 0]))
    return np.select([count < fewest, count < ENOUGH_WINDOWS], [0, early], settled)


def unfamiliarity(own: Floats, usual: Floats) -> Floats:
    """Return a number that is above 1 where a window is unlike every one of its usual windows, given their bins.

    Weekends, or a few storms, put the allowance out of reach. But they resemble each other, and a new fault does not.
    """
    counts = np.concatenate([own, usual], axis=1)
    rows = total(counts)[..., 0]
    roots = np.sqrt(shares(counts))
    # This form of the Hellinger distance is close to KL. It is rounded, as its last digits depend on padding.
    distances = 4 * (1 - (roots @ roots.transpose(0, 2, 1)).round(7))
    is_other = (rows[:, None, 1:] > 0) & ~np.eye(rows.shape[1], dtype=bool)[:, 1:]
    freedom = np.count_nonzero(own + usual.sum(axis=1, keepdims=True), axis=-1) - 1
    inverse = ratio(1, rows)
    sampling = freedom * (inverse[:, :1] + inverse[:, 1:]) / 2
    own_nearest = (distances[:, 0, 1:] - sampling).min(axis=1, where=is_other[:, 0], initial=np.inf)
    known = rows[:, 1:] > 0
    count = known.sum(axis=1)
    nearest = distances[:, 1:, 1:].min(axis=2, where=is_other[:, 1:], initial=4) * known
    second_worst = np.sort(nearest, axis=1)[:, -2:-1]
    typical = total(np.minimum(nearest, second_worst))[:, 0] / np.maximum(count, 1)
    return np.where(count >= ENOUGH_WINDOWS, own_nearest / (_UNFAMILIAR_FACTOR * typical + _UNFAMILIAR_SIZE), 0)


def _worst_ordinary(excess: Floats, count: Ints, by_steps: Flags) -> Floats:
    """Return the largest excess outside the worst incident, so that one incident does not hide the next.

    The worst window is always taken for one, and so are the worst two steps: there and back.
    """
    each = np.arange(len(excess))
    descending = np.sort(excess, axis=1)[:, ::-1]
    next_worst = descending[each, np.clip(count - 1, 0, 1 + by_steps)]
    bad = excess > np.maximum(descending[:, :1], 0) / _INCIDENT_FACTOR
    ends = (bad[:, :-1] & ~bad[:, 1:] & np.isfinite(excess[:, 1:])).sum(axis=1)
    starts = (bad[:, 1:] & ~bad[:, :-1]).sum(axis=1) + bad[:, 0]
    # A change that has not ended may be the new way of things.
    is_incident = (starts == 1) & (ends == 1) & (bad.sum(axis=1) <= _LONGEST_INCIDENT * count)
    outside = descending[each, np.minimum(bad.sum(axis=1), excess.shape[1] - 1)]
    return np.where(is_incident, np.minimum(outside, next_worst), next_worst)
