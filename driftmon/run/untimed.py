"""A monitor without `time`: all of its source is one window, the second in which the run began."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from driftmon.errors import SourceError
from driftmon.sources.base import WHOLE, Column, CountRequest, Counts, SegmentKey, Source, SourceIndex
from driftmon.state.monitor_state import MonitorState

if TYPE_CHECKING:
    from driftmon.histograms.samples import Sample


class UntimedSource:
    """Passes a source's one window off as a new one or, while its files are unchanged, as the newest stored."""

    def __init__(self, source: Source, state: MonitorState) -> None:
        self.deadline, self.columns, self.close = source.deadline, source.columns, source.close
        self._source, self._state, self._window = source, state, int(state.now)

    def index(self, since: int | None = None) -> SourceIndex:
        source_index, newest = self._source.index(), self._state.newest
        if WHOLE not in source_index.windows:
            raise SourceError(" ".join(["The source has no rows to take a snapshot of.", *source_index.set_aside]))
        if newest is not None:
            unchanged = self._state.windows[newest].stamp == source_index.windows[WHOLE].stamp
            self._window = newest if unchanged else max(self._window, newest + 1)
        return replace(source_index, windows={self._window: source_index.windows[WHOLE]}, oldest=None)

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> "Sample":
        sample = self._source.sample(columns)
        return replace(sample, windows=sample.windows * 0 + self._window)

    def count(self, tallies: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Counts:
        counts = self._source.count([replace(tally, windows=frozenset([WHOLE])) for tally in tallies], segments)
        return replace(counts, snapshots={(name, self._window): each for (name, _), each in counts.snapshots.items()})
