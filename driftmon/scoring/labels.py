"""The labels of bins: ranges and regions as text."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from driftmon.histograms.grids import Categories, Edges, Joint

_MOST_LISTED = 4


def number(value: float) -> str:
    return repr(value + 0.0).removesuffix(".0")


class Bound(NamedTuple):
    """An edge as people read it: one that is the float just after 5 is "5", with 5 itself below it."""

    text: str
    value_is_below: bool

    @staticmethod
    @lru_cache(maxsize=16384)
    def of(edge: float, before: float | None = None) -> "Bound":
        below = math.nextafter(edge, -math.inf)
        follows = below == before or len(repr(below)) + 2 < len(repr(edge))
        return Bound(number(below if follows else edge), follows)


def bounds_of(edges: Sequence[float]) -> list[Bound | None]:
    """The bounds of the ranges, with None for no bound at each end."""
    return [None, *(Bound.of(edge, before) for before, edge in zip([None, *edges], edges, strict=False)), None]


def range_label(low: Bound | None, high: Bound | None) -> str:
    if low and high:
        if low.text == high.text:
            return low.text
        return f"{'(' if low.value_is_below else '['}{low.text}, {high.text}{']' if high.value_is_below else ')'}"
    if low:
        return f"{'>' if low.value_is_below else '≥'} {low.text}"
    return f"{'≤' if high.value_is_below else '<'} {high.text}" if high else "any number"


def range_labels(edges: Sequence[float]) -> list[str]:
    return [range_label(low, high) for low, high in pairwise(bounds_of(edges))]


def range_words(low: Bound | None, high: Bound | None) -> str:
    if low and high:
        if low.text == high.text:
            return f"values of exactly {low.text}"
        start = f"above {low.text} and" if low.value_is_below else f"from {low.text}"
        end = "up to" if high.value_is_below else "below" if low.value_is_below else "to under"
        return f"values {start} {end} {high.text}"
    if low:
        return f"values above {low.text}" if low.value_is_below else f"values of {low.text} or more"
    if high:
        return f"values of {high.text} or less" if high.value_is_below else f"values below {high.text}"
    return "numbers"


def region_labels(columns: Sequence[str], joint: Joint) -> list[str]:
    return [region_label(columns, joint.axes, region) for region in joint.regions]


def region_label(columns: Sequence[str], axes: Sequence[Edges | Categories], region: Sequence[tuple[int, int]]) -> str:
    """Like "x ≥ 1.2 with y < -0.4"."""
    parts = [
        _in_range(column, axis, low, high) if isinstance(axis, Edges) else _among(column, axis, low, high)
        for column, axis, (low, high) in zip(columns, axes, region, strict=True)
        if high - low < axis.cells
    ]
    return " with ".join(filter(None, [*parts[:1], " and ".join(parts[1:])])) or "any values"


def _in_range(column: str, axis: Edges, low: int, high: int) -> str:
    if low == 0:
        return f"{column} < {number(axis.edges[high - 1])}"
    if high == axis.cells:
        return f"{column} ≥ {number(axis.edges[low - 1])}"
    return f"{number(axis.edges[low - 1])} ≤ {column} < {number(axis.edges[high - 1])}"


def _among(column: str, axis: Categories, low: int, high: int) -> str:
    labels = axis.labels[low:high]
    if len(labels) > _MOST_LISTED:
        return f"{column} = {', '.join(labels[: _MOST_LISTED - 1])} or {len(labels) - _MOST_LISTED + 1} more"
    return f"{column} = {' or '.join(labels) or 'anything else'}"
