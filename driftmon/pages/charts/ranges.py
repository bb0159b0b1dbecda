"""Putting the windows of a continuous feature on the same ranges, since each has bins of its own."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from math import inf
from typing import NamedTuple

from driftmon.pages.charts.bins import Shares, raw_shares
from driftmon.results import Detail
from driftmon.scoring.labels import range_labels

FIFTHS = [f"{name} fifth" for name in ("Lowest", "Second", "Middle", "Fourth", "Highest")]
# An edge is common if this part of the windows have it.
_NEARLY_ALL = 0.99

# One window's shares by label, with None for a range that its bins do not line up with.
Histogram = dict[str, Shares | None]


class _Range(NamedTuple):
    low: float
    high: float
    shares: Shares


def on_common_ranges(details: Sequence[Detail]) -> list[Histogram]:
    """Return each window's shares between the edges that all have or, with too few, in fifths of its baseline."""
    seen = Counter(edge for detail in details for edge in detail.edges)
    common = sorted(edge for edge, windows in seen.items() if windows >= _NEARLY_ALL * len(details))
    enough = len(common) >= min(3, max(len(detail.edges) for detail in details))
    labels = range_labels(common)
    histograms = []
    for detail in details:
        # What is left after the ranges are taken out is special codes and missing values.
        rest = raw_shares(detail)
        bounds = pairwise([-inf, *detail.edges, inf])
        ranges = [
            _Range(low, high, rest.pop(label))
            for label, (low, high) in zip(range_labels(detail.edges), bounds, strict=True)
            if label in rest
        ]
        joined = zip(labels, _between(ranges, common), strict=True) if enough else _in_fifths(ranges)
        histograms.append({**dict(joined), **rest})
    return histograms


def _between(ranges: list[_Range], edges: list[float]) -> list[Shares | None]:
    """Return the shares between `edges`, with None on either side of an edge that one of the ranges straddles."""
    parts: list[list[Shares]] = [[] for _ in range(len(edges) + 1)]
    straddled: set[int] = set()
    for low, high, shares in ranges:
        first = bisect_right(edges, low)
        last = bisect_left(edges, high)
        parts[first].append(shares)
        if last > first:
            straddled.update(range(first, last + 1))
    return [None if place in straddled else _total(part) for place, part in enumerate(parts)]


def _in_fifths(ranges: list[_Range]) -> list[tuple[str, Shares | None]]:
    parts: list[list[Shares]] = [[] for _ in FIFTHS]
    below = 0.0
    total = sum(each.shares.baseline for each in ranges) or 1
    for *_, shares in ranges:
        parts[min(int(5 * (below + shares.baseline / 2) / total), 4)].append(shares)
        below += shares.baseline
    return [(label, _total(part)) for label, part in zip(FIFTHS, parts, strict=True)]


def _total(parts: list[Shares]) -> Shares:
    return Shares(sum(part.current for part in parts), sum(part.baseline for part in parts))
