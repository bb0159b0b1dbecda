"""A feature of numbers on a real axis: the window's histogram over its baseline's, with their medians and ranges."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from math import ceil, floor, log10, nextafter
from typing import NamedTuple

from driftmon.pages.charts.axes import Tick, round_levels, round_step
from driftmon.pages.wording import number
from driftmon.scoring.fine_counts import FineCounts

_MOST_BARS = 60
_MOST_TICKS = 8
# The axis may leave out this share of either side at each end, so that a few far values do not squeeze the rest.
_TAIL = 0.02
# With fewer edges, as where the configuration states them, a shape would be guesswork.
_FEWEST_EDGES = 16
# With this share in an open-ended cell, the outer percentiles would be guesswork too.
_MOST_UNRESOLVED = 0.05


class Spread(NamedTuple):
    """The 5th, 25th, 50th, 75th and 95th percentiles."""

    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float


class Shape(NamedTuple):
    """One side's histogram, as an SVG path in a box of 100 by 100."""

    path: str
    values: Spread
    # The same percentiles, as percentages of the axis.
    places: Spread
    # The share of its numbers that lie beyond the axis.
    beyond: float


class DistributionChart(NamedTuple):
    """Both sides on the same bars, each `step` wide."""

    baseline: Shape
    current: Shape
    step: float
    ticks: list[Tick]
    levels: list[Tick]


class _Cumulative:
    """One side's share below any value, taking rows to lie evenly within a cell, or at the edge of an open one."""

    def __init__(self, edges: Sequence[float], counts: Sequence[float]) -> None:
        self._edges = edges
        total = sum(counts)
        self._below = [count / total for count in accumulate(counts[:-1])]

    def below(self, value: float) -> float:
        cell = bisect_left(self._edges, value)
        if cell in (0, len(self._edges)):
            return self._below[-1 if cell else 0]
        low, high = self._edges[cell - 1 : cell + 1]
        before, after = self._below[cell - 1 : cell + 1]
        return before + (after - before) * (value - low) / (high - low)

    def quantile(self, share: float) -> float:
        """Return the value with this share below it, in no more digits than its cell's width bears out."""
        cell = bisect_right(self._below, share)
        if cell in (0, len(self._edges)):
            return self._edges[-1 if cell else 0]
        low, high = self._edges[cell - 1 : cell + 1]
        if high == nextafter(low, high):
            return low
        before, after = self._below[cell - 1 : cell + 1]
        value = low + (high - low) * (share - before) / (after - before)
        unit = 10.0 ** floor(log10((high - low) * (1 + 1e-9)))
        return max(low, floor(value / unit) * unit)


def distribution_chart(counts: FineCounts) -> DistributionChart | None:
    """Return the chart, or None where a side has no numbers or the counts are too coarse to show a shape."""
    if len(counts.edges) < _FEWEST_EDGES or not (sum(counts.baseline) and sum(counts.current)):
        return None
    if any(max(side[0], side[-1]) >= _MOST_UNRESOLVED * sum(side) for side in (counts.baseline, counts.current)):
        return None
    sides = [_Cumulative(counts.edges, each) for each in (counts.baseline, counts.current)]
    low = min(side.quantile(_TAIL) for side in sides)
    high = max(side.quantile(1 - _TAIL) for side in sides)
    margin = (high - low) / 12
    if margin <= 1e-9 * abs(high) or margin < 1e-200:
        return None
    step = round_step(high - low + 2 * margin, _MOST_BARS)
    if all(edge == round(edge, 0) for edge in (round(each, 9) for each in counts.edges if low <= each <= high)):
        step = max(step, 1)
    # Parsed from digits, so that a bound is the very number that an edge of the same name is.
    numbers = range(floor((low - margin) / step), ceil((high + margin) / step) + 2)
    bounds = [float(f"{each * step:.12g}") for each in numbers]
    shares = [[side.below(right) - side.below(left) for left, right in pairwise(bounds)] for side in sides]
    levels = round_levels(max(map(max, shares)) or 1, most=4)
    baseline, current = (_shape(side, each, bounds, levels[-1]) for side, each in zip(sides, shares, strict=True))
    level_ticks = [Tick(round(100 * level / levels[-1], 2), f"{100 * level:g}%") for level in levels]
    return DistributionChart(baseline, current, step, _ticks(bounds), level_ticks)


def _shape(side: _Cumulative, shares: Sequence[float], bounds: Sequence[float], top: float) -> Shape:
    steps = (f"V{100 - 100 * share / top:.2f}H{100 * at / len(shares):.2f}" for at, share in enumerate(shares, 1))
    values = Spread(*map(side.quantile, (0.05, 0.25, 0.5, 0.75, 0.95)))
    places = Spread(*(_place(value, bounds) for value in values))
    return Shape(f"M0 100{''.join(steps)}V100", values, places, max(1 - sum(shares), 0))


def _ticks(bounds: Sequence[float]) -> list[Tick]:
    step = round_step(bounds[-1] - bounds[0], _MOST_TICKS)
    values = (each * step for each in range(ceil(bounds[0] / step), floor(bounds[-1] / step) + 1))
    return [Tick(_place(value, bounds), number(value)) for value in values]


def _place(value: float, bounds: Sequence[float]) -> float:
    return round(100 * (value - bounds[0]) / (bounds[-1] - bounds[0]), 2)
