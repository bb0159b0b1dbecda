"""`usual`: how much room a signal is given, from what it measured in ordinary windows.

Arrays have a row for each result, and a column for each of its usual windows, oldest first.
"""

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio, shares, total
from driftmon.scoring.baselines import RECENT
from driftmon.scoring.chance import g_of_size
from driftmon.scoring.rules import ENOUGH_WINDOWS, NOTICEABLE
from driftmon.scoring.signals.base import Measurement

# What one ordinary window showed may come again, up to so many times as large.
_REPEAT_FACTOR = 2
# One window, or a few, cannot excuse more than a change of this size: about 0.8 standard deviations.
_MOST_EXCUSED = 0.3
# However often the usual windows burst, they excuse no large change that is so many times their worst.
_BEYOND_THE_WORST = 4
# An incident stands so many times above all the other windows, and lasts at most this share of them.
_INCIDENT_FACTOR = 30
_LONGEST_INCIDENT = 1 / 3
# A window is unfamiliar at so many times the usual distance from one window to the most similar other.
_UNFAMILIAR_FACTOR = 6


def allowance(usual: Measurement, variance: Floats, tolerance: Floats, by_steps: Flags, fewest: int) -> Floats:
    """Return how far each result's G may exceed what chance explains. It is 0 with under `fewest` usual windows.

    That is `tolerance` times the mean of what G had beyond sampling in the usual windows, or else twice the most that
    it had. An incident is left out of both, so that it does not hide the next. `variance` is that of the results.
    """
    known = usual.variance > 0
    count = known.sum(axis=1)
    divisor = np.maximum(count, 1)
    # Variation from day to day grows G with the rows, and variation from clumps of rows does not. This lies between.
    excess = np.where(known, (usual.g - usual.sampling) * np.sqrt(ratio(usual.variance, variance)), -np.inf)
    # The standard deviation of G under sampling alone.
    noise = np.sqrt(2 * total(np.where(known, usual.sampling, 0.0))[:, 0] / divisor)

    descending = np.sort(excess, axis=1)[:, ::-1]
    second_worst = _ranked(descending, np.minimum(1, divisor - 1))
    incident = _incident(excess - noise[:, None], count, by_steps, g_of_size(NOTICEABLE, variance[:, 0]))
    # A lasting change is one step, and must not excuse itself against a baseline that stands still.
    worst_ordinary = _ranked(descending, np.minimum(np.maximum(incident.sum(axis=1), by_steps), divisor - 1))
    # An incident that goes on may be the new way of things.
    is_over = by_steps | ~incident[np.arange(len(count)), _newest(known)]
    ceiling = np.where(is_over, np.minimum(second_worst, worst_ordinary), second_worst)

    trimmed = np.where(known, np.minimum(excess, ceiling[:, None]), 0)
    mean = total(trimmed)[:, 0] / divisor
    # What even the calmest window shows is no variation: an incident in the baseline sets them all that far from it.
    offset = np.maximum(trimmed.min(axis=1, where=known, initial=np.inf), 0)
    spread = np.maximum(mean - noise / np.sqrt(divisor), 0)
    most_excused = g_of_size(_MOST_EXCUSED, variance[:, 0])
    by_mean = _REPEAT_FACTOR * offset + tolerance * np.maximum(spread - offset, 0)
    by_mean = np.minimum(by_mean, np.maximum(_BEYOND_THE_WORST * descending[:, 0], most_excused))
    by_worst = np.minimum(_REPEAT_FACTOR * (worst_ordinary - noise), most_excused)
    early = np.minimum(tolerance * spread, most_excused)
    return np.select([count < fewest, count < ENOUGH_WINDOWS], [0, early], np.maximum(by_mean, by_worst))


def unfamiliarity(own: Floats, usual: Floats) -> Floats:
    """Return a number that is above 1 where a window is unlike every one of its usual windows, given their bins.

    Weekends, or a few storms, put the allowance out of reach. But they resemble each other, and a new fault does not.
    """
    counts = np.concatenate([own, usual], axis=1)
    rows = total(counts)[..., 0]
    known = rows[:, 1:] > 0
    count = known.sum(axis=1)
    roots = np.sqrt(shares(counts))
    # This form of the Hellinger distance is close to KL. It is rounded, as its last digits depend on padding.
    distances = 4 * (1 - (roots @ roots[:, 1:].transpose(0, 2, 1)).round(7))

    freedom = np.count_nonzero(counts.any(axis=1), axis=1)[:, None] - 1
    sampling = freedom * (ratio(1, rows[:, :1]) + ratio(1, rows[:, 1:])) / 2
    own_nearest = (distances[:, 0] - sampling).min(axis=1, where=known, initial=np.inf)

    is_other = known[:, None] & ~np.eye(known.shape[1], dtype=bool)
    nearest = distances[:, 1:].min(axis=2, where=is_other, initial=4) * known
    second_worst = np.sort(nearest, axis=1)[:, -2:-1]
    typical = ratio(total(np.minimum(nearest, second_worst))[:, 0], count)
    # Fewer windows have seen less of what is ordinary.
    limit = _UNFAMILIAR_FACTOR * typical * np.maximum(ratio(RECENT, count), 1) + NOTICEABLE
    return np.where(count >= ENOUGH_WINDOWS, own_nearest / limit, 0)


def _incident(excess: Floats, count: Ints, by_steps: Flags, least: Floats) -> Flags:
    """Return which usual windows were one incident: an unbroken run of them, or the two steps there and back."""
    worst = excess.max(axis=1)
    bad = excess > np.maximum(worst[:, None], 0) / _INCIDENT_FACTOR
    length = bad.sum(axis=1)
    runs = bad[:, 0] + (bad[:, 1:] & ~bad[:, :-1]).sum(axis=1)
    is_incident = np.where(by_steps, length <= 2, runs == 1) & (length <= _LONGEST_INCIDENT * count) & (worst > least)
    incident: Flags = bad & is_incident[:, None]
    return incident


def _ranked(descending: Floats, rank: Ints) -> Floats:
    return descending[np.arange(len(descending)), rank]


def _newest(known: Flags) -> Ints:
    newest: Ints = known.shape[1] - 1 - known[:, ::-1].argmax(axis=1)
    return newest
