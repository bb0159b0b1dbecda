"""A source whose rows each stand for several, under `count`: its samples must stand for them too."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from driftmon.sources.base import Column, Source

if TYPE_CHECKING:
    from driftmon.histograms.samples import Sample


class CountedSource:
    """A source whose samples repeat each row as often as its `count` column says."""

    def __init__(self, source: Source, count: str) -> None:
        self.deadline = source.deadline
        self.columns = source.columns
        self.index = source.index
        self.count = source.count
        self.close = source.close
        self._source = source
        self._count = count

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> "Sample":
        """Return a sample in which each row is repeated by its count."""
        sample = self._source.sample(list(dict.fromkeys([*columns, (self._count,)])), windows)
        counts = sample.columns.get(self._count)
        wanted = {names[0]: sample.columns[names[0]] for names in columns if names[0] in sample.columns}
        return replace(sample, columns=wanted).repeated(counts.numbers) if counts else sample
