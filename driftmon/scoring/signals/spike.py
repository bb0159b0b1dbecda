"""`spike`: rows pile up on one value, as when a default is filled in or numbers are rounded."""

import numpy as np

from driftmon.arrays import Flags, Floats, Ints
from driftmon.scoring.chance import chernoff_limit
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.signals.base import (
    WORST_CELL_TOLERANCE,
    Measurement,
    Signal,
    cells_tried,
    worst_cell,
    worst_value,
)

# Ranges that far apart still rise and fall together when the whole distribution moves.
_NEIGHBOURS = 2


class ValueSpike(Signal):
    """Fires when the share of one label, region or exact number rose."""

    name = "spike"
    rate_share = 0.3

    def applies(self, contrast: Contrast) -> bool:
        """Return whether there is any value at all."""
        return contrast.values.current.size > 0

    def measure(self, contrast: Contrast) -> Measurement:
        """Return the largest G among the values that rose."""
        is_value = _is_one_value(contrast)
        rose = is_value & contrast.values.rose(contrast.present)
        sampling = _largest_by_chance(is_value & (contrast.values.both > 0))
        return worst_value(contrast, rose, sampling)

    def chance(self, contrast: Contrast, found: Measurement, rate: Floats) -> Floats:
        """Return the limit for the values with enough rows that their rise could be significant."""
        is_value = _is_one_value(contrast)
        values = contrast.values.mapped(lambda counts: counts * is_value)
        return chernoff_limit(rate / cells_tried(values, contrast.present.current, contrast.present))


class RangeSpike(Signal):
    """Fires when a narrow range of numbers rose against its neighbours, however much the column swings as a whole."""

    name = "spike"
    tolerance = WORST_CELL_TOLERANCE

    def applies(self, contrast: Contrast) -> bool:
        """Return whether the feature is continuous."""
        return contrast.has_ranges

    def measure(self, contrast: Contrast) -> Measurement:
        """Return the largest G of a range's share among its neighbours, of the ranges that rose."""
        ranges = contrast.ranges
        filled = ranges.both > 0
        places = np.flatnonzero(filled)
        window = places // filled.shape[-1]
        cells = ranges.at(places)
        around = cells.mapped(lambda counts: _with_neighbours(counts, window))
        rose = np.flatnonzero(cells.rose(around) & cells.rose(contrast.present.at(window)))
        g = cells.at(rose).share_g(around.at(rose))
        return worst_cell(contrast, filled.shape, places[rose], g, _largest_by_chance(filled))

    def chance(self, contrast: Contrast, found: Measurement, rate: Floats) -> Floats:
        """Return the limit for the ranges with enough rows that their rise could be significant."""
        return chernoff_limit(rate / cells_tried(contrast.values, contrast.present.current, contrast.present))


def _is_one_value(contrast: Contrast) -> Flags:
    """Return which of the cells stand for one thing."""
    if not contrast.has_ranges:
        return np.ones(1, dtype=bool)
    lower, upper = contrast.bounds
    if contrast.usable is None:
        # All results have the same ranges.
        lower = lower[:1]
        upper = upper[:1]
    codes = np.ones((*lower.shape[:-1], len(contrast.labels)), dtype=bool)
    return np.concatenate([upper == np.nextafter(lower, np.inf), codes], axis=-1)


def _largest_by_chance(filled: Flags) -> Floats:
    """Return about the mean of the largest G of a rise that sampling makes among these cells."""
    mean: Floats = 1.5 * np.log(np.maximum(filled.sum(axis=-1), 1))
    return mean


def _with_neighbours(counts: Floats, window: Ints) -> Floats:
    """Return each count plus those of its neighbours, in a run of cells from one window after another."""
    summed = counts.copy()
    for distance in range(1, _NEIGHBOURS + 1):
        together = window[distance:] == window[:-distance]
        summed[distance:] += counts[:-distance] * together
        summed[:-distance] += counts[distance:] * together
    return summed
