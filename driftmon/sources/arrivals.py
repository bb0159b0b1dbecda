"""The order in which segments arrive, which decides those that are named and those that are pooled."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from driftmon.sources.base import SegmentKey
from driftmon.values.spellings import TWINS

# So many combinations are named, and the rest are pooled.
MOST_SEGMENTS = 100


class Arrival(NamedTuple):
    """The first appearance of a combination of `segment_by` labels."""

    key: SegmentKey
    # The first window that the combination has rows in, and how many it has there.
    window: int
    rows: int


def in_order_of_arrival(arrivals: Iterable[Arrival], most: int) -> list[Arrival]:
    """Merge the arrivals of several parts, and return the first `most`: by window, largest first, then by label."""
    earliest: dict[SegmentKey, tuple[int, int]] = {}
    for key, window, rows in arrivals:
        first, earlier_rows = earliest.get(key, (window, 0))
        if window < first:
            earliest[key] = window, rows
        elif window == first:
            earliest[key] = window, rows + earlier_rows
    ordered = sorted((window, -rows, key) for key, (window, rows) in earliest.items())
    return [Arrival(key, window, -rows) for window, rows, key in ordered[:most]]


def new_segments(known: Sequence[SegmentKey], arrived: Iterable[SegmentKey]) -> list[SegmentKey]:
    """Return the arrivals that are new, as far as there is room. Where a column has had true, its 1 is spelt so too.

    >>> new_segments([("true", "web")], [("1", "web"), ("1", "app")])
    [('true', 'app')]
    """
    segments = dict.fromkeys(known)
    seen = {each for key in known for each in enumerate(key)}

    def respelt(place: int, label: str) -> str:
        twin = TWINS.get(label, label)
        return twin if (place, twin) in seen and (place, label) not in seen else label

    for arrival in arrived:
        key = tuple(respelt(place, label) for place, label in enumerate(arrival))
        segments[key] = None
        seen.update(enumerate(key))
    return list(segments)[len(known) : MOST_SEGMENTS]
