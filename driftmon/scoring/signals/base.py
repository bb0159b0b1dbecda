"""What a signal is: a G-test for one way of breaking, and the constants that most of them share."""

from abc import ABC, abstractmethod
from typing import ClassVar, NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio, taken
from driftmon.results import Finding, SignalName
from driftmon.scoring.chance import chi_squared
from driftmon.scoring.contrasts import Contrast
from driftmon.scoring.labels import bounds_of, code_words, label_words, range_words
from driftmon.scoring.pairs import CountPair

# The share of `minimum` for what ordinary data hardly does at all, such as going missing.
BREAKAGE = 0.25
# The tolerance of a signal that takes the worst of many cells. That varies far less than one share does.
WORST_CELL_TOLERANCE = 10
# Below this G no test rejects, so a cell with too few rows to reach it has not been tried (Tarone, 1990).
_LOWEST_LIMIT = 10


class Measurement(NamedTuple):
    """What a signal found in each window of a `Contrast`."""

    g: Floats
    # What sampling alone adds to G, on average.
    sampling: Floats | float
    # v = 1/n + 1/m, of the rows that were tested. It is 0 where a side has none.
    variance: Floats
    # For a signal that picks one of `Contrast.values`, which.
    cell: Ints | None = None


class Signal(ABC):
    """One way of breaking. It fires when G passes what chance and the usual explain, and the change is large enough.

    A new signal overrides `measure`, and whichever defaults do not fit it.
    """

    # What results call it. Two tests of the same thing share a name.
    name: ClassVar[SignalName]
    # Its share of a result's rate of false alarms. The tests overlap and few apply at once, so the sum may pass 1.
    rate_share: ClassVar[float] = 0.15
    # Its share of `minimum`.
    minimum_share: ClassVar[float] = 1
    # How many times the usual excess of G is still ordinary. G is a square, so this is nine standard deviations.
    tolerance: ClassVar[float] = 80

    def applies(self, contrast: Contrast) -> bool:
        """Return whether any of these results could show it."""
        return True

    @abstractmethod
    def measure(self, contrast: Contrast) -> Measurement:
        """Return G for each window. The usual windows go through this just as a result's own does."""

    def chance(self, contrast: Contrast, found: Measurement, rate: Floats) -> Floats:
        """Return the G that sampling alone passes at `rate`."""
        return chi_squared(np.ones(1), rate)

    def finding(self, contrast: Contrast, found: Measurement, result: int) -> Finding | None:
        """Return what it saw in one result, for the summary to lead with, or None if the bins say it all."""
        if found.cell is None or contrast.rules.are_regions:
            return None
        cell = int(found.cell[result, 0])
        now, before = shares_in(contrast, contrast.cells[result, 0, cell], result)
        if contrast.has_labels:
            return Finding(label_words(contrast.labels[cell], contrast.labels), now, before, named=True)
        lower, upper = (bound[result, 0] for bound in contrast.bounds)
        if cell >= len(lower):
            return Finding(code_words(contrast.labels[cell - len(lower)]), now, before)
        edges = upper[np.isfinite(upper)].tolist()
        return Finding(range_words(*bounds_of(edges)[cell : cell + 2]), now, before)


def shares_in(contrast: Contrast, part: CountPair, result: int) -> tuple[float, float]:
    """Return the shares of one result's window and baseline that a cell of it holds."""
    rows = contrast.rows[result, 0, 0]
    return (part.current / rows.current).item(), (part.baseline / rows.baseline).item()


def variance_of(among: CountPair) -> Floats:
    """Return 1/n + 1/m for the sizes in a pair of one cell, or 0 where either is 0."""
    return ratio(among.both, among.current * among.baseline)[..., 0]


def worst_cell(
    contrast: Contrast, shape: tuple[int, ...], places: Ints, g: Floats, sampling: Floats | float
) -> Measurement:
    """Return the measurement of each window's cell with the largest G, of those at `places` in an array of `shape`."""
    by_cell = np.zeros(shape)
    by_cell.put(places, g)
    worst = by_cell.argmax(axis=-1)
    largest = taken(by_cell, worst[..., None])[..., 0]
    return Measurement(largest, sampling, variance_of(contrast.present), worst)


def worst_value(contrast: Contrast, candidates: Flags, sampling: Floats | float) -> Measurement:
    """Return `worst_cell` of some of `Contrast.values`, each against the other rows that have a value."""
    places = np.flatnonzero(candidates)
    g = contrast.values.at(places).share_g(contrast.present.at(places // candidates.shape[-1]))
    return worst_cell(contrast, candidates.shape, places, g, sampling)


def cells_tried(cells: CountPair, side: Floats, among: CountPair) -> Floats:
    """Return how many cells have the rows to be significant, were they all on the side whose size is `side`."""
    g_a_row = 2 * np.log(np.maximum(ratio(among.both, side), 1))
    tried: Floats = np.maximum((cells.both * g_a_row >= _LOWEST_LIMIT).sum(axis=-1), 1.0)
    return tried
