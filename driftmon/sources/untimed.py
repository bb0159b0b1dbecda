"""A source that is read without `time`: all its rows are one window."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from driftmon.errors import SourceError
from driftmon.sources.base import WHOLE, Column, CountRequest, Counts, Recheck, SegmentKey, Source, SourceIndex

if TYPE_CHECKING:
    from driftmon.histograms.samples import Sample


class UntimedSource:
    """Gives a source's rows as the window that starts `now` or, while they are unchanged, as the one last stored.

    `last` is the start and the stamp of that window, if there is one.
    """

    def __init__(self, source: Source, now: int, last: tuple[int, str] | None) -> None:
        self.deadline = source.deadline
        self.columns = source.columns
        self.close = source.close
        self._source = source
        self._window = now
        self._last = last

    def index(
        self, since: int | None = None, recheck: Recheck | None = None, also: Collection[int] = ()
    ) -> SourceIndex:
        """Return what the source holds now, as one window."""
        index = self._source.index()
        if WHOLE not in index.windows:
            raise SourceError(" ".join(["The source has no rows to take a snapshot of.", *index.set_aside]))
        contents = index.windows[WHOLE]
        if self._last is not None:
            start, stamp = self._last
            self._window = start if stamp == contents.stamp else max(self._window, start + 1)
        return replace(index, windows={self._window: contents}, oldest=None)

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> "Sample":
        """Return a sample of all rows."""
        sample = self._source.sample(columns)
        return replace(sample, windows=sample.windows * 0 + self._window)

    def count(self, requests: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Counts:
        """Count all rows."""
        counts = self._source.count([replace(request, windows=frozenset([WHOLE])) for request in requests], segments)
        return replace(counts, snapshots={(name, self._window): each for (name, _), each in counts.snapshots.items()})
