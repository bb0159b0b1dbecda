"""Placing a continuous feature's edges from a sample, and telling when a window has outgrown them.

Edges are the roundest numbers near their quantiles: they read well, and grids placed apart share many of them.
"""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from driftmon.arrays import Flags, Floats, ratio
from driftmon.histograms.grids import Edges, around, rounding_of, single_valued

MOST_EDGES = 256
_HEAVY_SHARE = 0.03
_CROWDED_SHARE = 0.2
_LANDMARKS = 10
# Beyond this, differences overflow.
_LARGEST = 1e300


def place_edges(values: Floats, bins: int = 10, special: Sequence[float] = (), earlier: Sequence[Edges] = ()) -> Edges:
    """Return a grid fine enough for `bins` of equal mass in any segment, keeping what it can of `earlier` grids."""
    values = np.sort(values[~np.isin(values, special)] if special else values)
    values = values[values.searchsorted(-_LARGEST, side="right") : values.searchsorted(_LARGEST)]
    if not len(values):
        values = np.zeros(1)
    firsts = np.flatnonzero(np.append(True, values[1:] != values[:-1]))
    distinct = values[firsts]
    counts = np.diff(firsts, append=len(values))
    is_heavy = counts >= max(_HEAVY_SHARE * len(values), 2)
    light = values[~np.repeat(is_heavy, counts)]
    heavy = distinct[is_heavy].tolist()
    parts = min(max(48 if earlier else 96, 4 * bins), 200)
    own = quantile_edges(light, math.ceil(parts * max(len(light) / len(values), 0.25)))
    landmarks = own[len(own) // (2 * _LANDMARKS) :: max(1, math.ceil(len(own) / _LANDMARKS))]
    landmarks += [edge for value in distinct[counts >= 0.1 * len(values)].tolist() for edge in around(value)]
    # Zero always has its cell, since it is what a broken pipeline fills in.
    edges = {edge for value in (*heavy, *special, 0.0) for edge in around(value + 0.0)}
    edges |= {*own, *_tails(values, parts, 6 if earlier else 12)}
    for kept in _worth_keeping(earlier, values):
        fresh = sorted(set(kept) - edges)
        if (room := MOST_EDGES - len(edges)) > 0 and fresh:
            edges.update(fresh[:: math.ceil(len(fresh) / room)])
    for value in heavy:
        # A round edge such as 0.7 would part 0.699999988 from what it was before it was cut to 32 bits.
        margin = 2 * rounding_of(value)
        if np.count_nonzero(np.abs(distinct - value) <= margin) == 1:
            edges -= {edge for edge in edges if abs(edge - value) <= margin} - set(around(value))
    return Edges(tuple(sorted(edges)), tuple(sorted(edges.intersection(landmarks))))


def stated_edges(edges: Sequence[float], special: Sequence[float] = ()) -> Edges:
    """Return the grid of the edges that a user gave, with a cell for each special code."""
    return Edges(tuple(sorted({*edges, *(edge for code in special for edge in around(code))})))


def quantile_edges(ordered: Floats, parts: int) -> list[float]:
    """Return up to `parts - 1` round numbers that cut sorted values into about equal shares."""
    if not len(ordered):
        return []
    middles = ordered[((np.arange(parts) + 0.5) / parts * len(ordered)).astype(int)].tolist()
    return sorted({roundest(low, high) for low, high in pairwise(middles)})


def roundest(low: float, high: float) -> float:
    """Return the number with the fewest digits in `(low, high]`.

    >>> roundest(57.2, 63), roundest(0.121, 0.128), roundest(-3, 2)
    (60.0, 0.125, 0.0)
    """
    if high - low > max(abs(high) * 1e-14, 1e-290):
        top = math.ceil(math.log10(high - low))
        for step, power in ((1, top), (5, top - 1), (1, top - 1)):
            # By whole numbers, since 3 * 0.1 is not 0.3; the division may fall just short of a whole number.
            most = math.floor(high / (step * 10.0**power))
            above, below = (step * 10**power, 1) if power > 0 else (step, 10**-power)
            for multiple in (most + 1, most):
                if low < (number := multiple * above / below) <= high:
                    return number
    return high + 0.0


def is_crowded(grid: Edges, cells: Floats, rows: Floats) -> Flags:
    """Return, for each window, whether a cell other than a single value's has too many of its numbers to make bins."""
    fullest = cells[:, ~single_valued(grid.array)].max(axis=1)
    return ratio(fullest, cells.sum(axis=1)) > _CROWDED_SHARE + 2 / np.sqrt(np.maximum(rows, 1))


def would_crowd(grid: Edges, values: Floats) -> bool:
    """Return whether a sample's window is likely to crowd a grid.

    It is stricter than `is_crowded`, so that the noise of a sample does not pass a grid that its window will crowd.
    """
    values = values[np.abs(values) < _LARGEST]
    cells = np.bincount(np.searchsorted(grid.cuts, values, side="right"), minlength=grid.cells)
    return bool(cells[~single_valued(grid.array)].max() > max(0.75 * _CROWDED_SHARE * len(values), 3))


def _tails(ordered: Floats, parts: int, doublings: int) -> list[float]:
    """Return edges at ranks that halve towards each end, then at distances that double beyond it."""
    size = len(ordered)
    edges = []
    rank = size // parts
    while rank > max(1, size // 4000):
        edges += [
            roundest(*ordered[[rank // 2, rank]].tolist()),
            roundest(*ordered[[-1 - rank, -1 - rank // 2]].tolist()),
        ]
        rank //= 2
    low, high = ordered[[size // 4000, -1 - size // 4000]].tolist()
    # The spread leaves out the outermost twentieths, which a stray reading could stretch without limit.
    spread = float(ordered[-1 - size // 20] - ordered[size // 20]) or high - low or abs(high) or 1.0
    distances = [0, *(spread / 8 * 2**doubling for doubling in range(doublings))]
    for near, far in pairwise(distances):
        edges += [-roundest(near - low, far - low) + 0.0, roundest(high + near, high + far)]
    return [*edges, *([low] if low == math.floor(low) else [])]


def _worth_keeping(earlier: Sequence[Edges], ordered: Floats) -> list[Sequence[float]]:
    """Return lists of earlier edges to keep, the most useful first.

    Moving baselines need the landmarks and the last edges in this range, and fixed ones the first grid.
    """
    if not earlier:
        return []
    in_range = [edge for edge in earlier[-1].edges if ordered[0] <= edge <= ordered[-1]]
    landmarks = [edge for grid in (*earlier[:2], *earlier[-3:]) for edge in grid.landmarks]
    return [landmarks, in_range[:: max(1, len(in_range) // _LANDMARKS)], earlier[0].edges]
