"""The labels of bins: ranges and regions as text."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from driftmon.formatting import distinct
from driftmon.histograms.grids import Categories, Edges, Joint

MISSING_WORDS = "missing"
NOT_NUMBERS_WORDS = "values that are not numbers"
_MOST_LISTED = 4
_LONGEST_LABEL = 60


def number(value: float) -> str:
    """Return a number as its shortest text, with no ".0"."""
    return repr(value + 0.0).removesuffix(".0")


class Bound(NamedTuple):
    """An edge as people read it: one that is the float just after 5 is "5", with 5 itself below it."""

    text: str
    value_is_below: bool

    @staticmethod
    @lru_cache(maxsize=16384)
    def of(edge: float, before: float | None = None) -> "Bound":
        """Return the bound for an edge, given the edge before it."""
        below = math.nextafter(edge, -math.inf)
        follows = below == before or len(repr(below)) + 2 < len(repr(edge))
        return Bound(number(below if follows else edge), follows)


def bound_at(edges: Sequence[float], place: int) -> Bound | None:
    """Return the bound for one of some edges, or None for a place beyond them."""
    if not 0 <= place < len(edges):
        return None
    return Bound.of(edges[place], edges[place - 1] if place else None)


def bounds_of(edges: Sequence[float]) -> list[Bound | None]:
    """Return the bounds of the ranges, with None for no bound at each end."""
    return [bound_at(edges, place) for place in range(-1, len(edges) + 1)]


@lru_cache(maxsize=16384)
def range_label(low: Bound | None, high: Bound | None) -> str:
    """Return a range in interval notation, such as "[1, 5)"."""
    if low and high:
        if low.text == high.text:
            return low.text
        opening = "(" if low.value_is_below else "["
        closing = "]" if high.value_is_below else ")"
        return f"{opening}{low.text}, {high.text}{closing}"
    if low:
        return f"{'>' if low.value_is_below else '≥'} {low.text}"
    if high:
        return f"{'≤' if high.value_is_below else '<'} {high.text}"
    return "any number"


def range_labels(edges: Sequence[float]) -> list[str]:
    """Return the label of each range between these edges, and of the two beyond them."""
    return [range_label(low, high) for low, high in pairwise(bounds_of(edges))]


def range_words(low: Bound | None, high: Bound | None) -> str:
    """Return a range as the subject of a sentence, such as "values below 5"."""
    if low and high:
        if low.text == high.text:
            return f"values of exactly {low.text}"
        start = f"above {low.text} and" if low.value_is_below else f"from {low.text}"
        short_of = "below" if low.value_is_below else "to under"
        return f"values {start} {'up to' if high.value_is_below else short_of} {high.text}"
    if low:
        return f"values above {low.text}" if low.value_is_below else f"values of {low.text} or more"
    if high:
        return f"values of {high.text} or less" if high.value_is_below else f"values below {high.text}"
    return "numbers"


def label_words(label: str, labels: Sequence[str]) -> str:
    """Return one of a feature's `labels` as the subject of a sentence."""
    is_number = label.lstrip("-").replace(".", "", 1).isdigit()
    return f"value {label}" if is_number else _shortened(label, labels)


def code_words(code: str) -> str:
    """Return a continuous feature's special code as the subject of a sentence."""
    return f"the code {code}"


def case_remark(known: str) -> str:
    """Return what a sentence adds about a new label that is a known one in another letter case."""
    return f" (it differs from {_shortened(known, [known])} only by case)"


def _shortened(label: str, labels: Sequence[str]) -> str:
    """Return a label on one line, cut so that it keeps what tells it from the others."""
    if len(label) > _LONGEST_LABEL:
        alike = [each for each in labels if each.startswith(label[: _LONGEST_LABEL // 2])]
        label = distinct(alike, _LONGEST_LABEL)[label]
    return " ".join(label.split())


def region_labels(columns: Sequence[str], joint: Joint) -> list[str]:
    """Return the label of each region of a joint feature."""
    return [region_label(columns, joint.axes, region) for region in joint.regions]


def region_label(columns: Sequence[str], axes: Sequence[Edges | Categories], region: Sequence[tuple[int, int]]) -> str:
    """Return a region as text, such as "x ≥ 1.2 with y < -0.4"."""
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
