"""Finding each segment's first windows, for a `first` baseline."""

from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from driftmon.histograms.snapshots import Snapshot
from driftmon.scoring.baselines import RECENT, Timeline, skip_sparse_start
from driftmon.scoring.rules import FEWEST_ROWS

_WINDOWS_A_READ = 128


class Pins(NamedTuple):
    """One feature's first windows."""

    by_segment: dict[int, list[int]]
    # Those that are pinned for good, since a later window has closed. By "count/segment", as they are stored.
    lasting: dict[str, list[int]]


def find_pins(
    count: int,
    segments: Sequence[int],
    stored: Mapping[str, list[int]],
    timeline: Timeline,
    counted: Callable[[], Collection[int]],
    load: Callable[[Collection[int]], Mapping[int, Snapshot]],
) -> Pins:
    """Return the first `count` windows of each segment that has so many, starting from the `stored` pins.

    `counted` reads the windows that the feature has snapshots of, and `load` reads snapshots.
    """
    pins = Pins({}, dict(stored))
    usable = set(timeline.usable)
    for segment in segments:
        pinned = stored.get(f"{count}/{segment}")
        if pinned and all(window in usable and segment in timeline.segments[window] for window in pinned):
            pins.by_segment[segment] = pinned
    unpinned = [segment for segment in segments if segment not in pins.by_segment]
    with_snapshots = counted() if unpinned else ()
    windows = [window for window in timeline.established if window in with_snapshots] if unpinned else []
    early = {
        segment: list(islice((window for window in windows if segment in timeline.segments[window]), count + RECENT))
        for segment in unpinned
    }
    rows = _rows_by_segment(sorted(set().union(*early.values())), load)
    for segment in unpinned:
        sizes = {window: rows.get(window, {}).get(segment, 0) for window in early[segment]}
        filled = skip_sparse_start({window: size for window, size in sizes.items() if size})
        first = filled[:count]
        if len(first) == count:
            pins.by_segment[segment] = first
        # First windows too small to judge by may yet turn out to be strays.
        closed_needed = 1 if all(sizes[window] >= FEWEST_ROWS for window in first) else RECENT
        if sum(window not in timeline.provisional for window in filled[count:]) >= closed_needed:
            pins.lasting[f"{count}/{segment}"] = first
    return pins


def _rows_by_segment(
    windows: Sequence[int], load: Callable[[Collection[int]], Mapping[int, Snapshot]]
) -> dict[int, dict[int, float]]:
    """Return each window's rows by segment, reading a few snapshots at a time."""
    return {
        window: dict(zip(each.segments.tolist(), each.rows.tolist(), strict=True))
        for at in range(0, len(windows), _WINDOWS_A_READ)
        for window, each in load(windows[at : at + _WINDOWS_A_READ]).items()
    }
