"""A monitor's windows in order, and which of them baselines and `usual` may draw on."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from statistics import median_high

from driftmon.windows import Calendar

# `usual` learns from so many recent windows, and a segment with gaps looks so much further back for a moving baseline.
RECENT = 28


@dataclass(frozen=True)
class Timeline:
    """A monitor's windows, each known by its start."""

    calendar: Calendar
    # The size of each window that has rows, oldest first.
    rows: Mapping[int, int]
    # For every stored window, the numbers of its segments with rows.
    segments: Mapping[int, Collection[int]]
    provisional: Collection[int] = ()
    # Windows that are scored, but that are in no baseline and teach `usual` nothing.
    excluded: Collection[int] = ()

    @cached_property
    def windows(self) -> list[int]:
        """Every window that has rows, oldest first."""
        return list(self.rows)

    @cached_property
    def usable(self) -> list[int]:
        """The windows that baselines and `usual` may draw on, oldest first."""
        return [window for window in self.rows if window not in self.excluded]

    @cached_property
    def established(self) -> list[int]:
        """The usable windows, without the sparse ones with which a source may begin."""
        return skip_sparse_start({window: self.rows[window] for window in self.usable})

    def before(self, instant: int, most: int) -> list[int]:
        """Return the last usable windows that start before an instant, oldest first."""
        end = bisect_left(self.usable, instant)
        return self.usable[max(0, end - most) : end]

    def between(self, first: int, last: int) -> list[int]:
        """Return the usable windows that start from `first` to `last`, both included."""
        return self.usable[bisect_left(self.usable, first) : bisect_right(self.usable, last)]


def skip_sparse_start(rows: Mapping[int, float]) -> list[int]:
    """Return the windows from the first that has at least a tenth of the usual rows."""
    # Mistyped dates leave many windows of a row or two, which say nothing of the usual size.
    sizes = [size for size in rows.values() if size > 2]
    usual = median_high(sizes[:RECENT] or [0])
    return list(dropwhile(lambda window: rows[window] < usual / 10, rows))
