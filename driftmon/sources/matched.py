"""A source that is asked for columns by the names that they have in the source it is compared with."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

from driftmon.sources.base import Column, CountRequest, Counts, SegmentKey, Source
from driftmon.sources.names import find_column, match_sources, namesakes

if TYPE_CHECKING:
    from driftmon.histograms.samples import Sample

_MOST_LISTED = 20


class MatchedSource:
    """One side of a comparison, read under the other side's names. Where a match is in doubt, it has no such column."""

    def __init__(self, source: Source, other_names: Callable[[], Collection[str]]) -> None:
        """`other_names` is called only if a column is asked for."""
        self.deadline = source.deadline
        self.columns = source.columns
        self.index = source.index
        self.close = source.close
        self._source = source
        self._other_names = other_names

    @cached_property
    def matches(self) -> dict[str, str]:
        """Its own name for each of the other side's columns that it has. Use it after `index`."""
        return match_sources(self._other_names(), self.columns())

    @property
    def spare_columns(self) -> list[str]:
        """Those of its columns that match none of the other side's."""
        matched = set(self.matches.values())
        return [name for name in self.columns() if name not in matched]

    def has(self, name: str) -> bool:
        """Return whether it has a column for a name of either side."""
        return name in self.matches or (self._may_have((name,)) and find_column([name], self.columns()) is not None)

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> "Sample":
        """Return a sample, whose columns go by the names that they were asked for by."""
        return self._source.sample([self._with_own_name(each) for each in columns if self._may_have(each)], windows)

    def count(self, requests: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Counts:
        """Count the requested features whose columns it has."""
        own = [
            replace(request, columns=tuple(map(self._with_own_name, request.columns)))
            for request in requests
            if all(map(self._may_have, request.columns))
        ]
        return self._source.count(own, segments)

    def _with_own_name(self, column: Column) -> Column:
        own = self.matches.get(column[0], column[0])
        return column if own in column else (*column, own)

    def _may_have(self, column: Column) -> bool:
        """Return False for a column that the source could only guess at, not knowing of its namesake."""
        return column[0] in self.matches or column[0] not in self._namesakes or len(column) > 1

    @cached_property
    def _namesakes(self) -> frozenset[str]:
        return namesakes([self._other_names()])


def own_segment_by(segment_by: Sequence[str], own: Collection[str], other: Collection[str]) -> tuple[str, ...]:
    """Return one side's names for the `segment_by` columns, which may be the other's, or none if it lacks any."""
    matches = match_sources(other, own)
    found = [name if find_column([name], own) else matches.get(name) for name in segment_by]
    return tuple(filter(None, found)) if all(found) else ()


def no_match(names: Sequence[str], spare: Sequence[str], place: str) -> str:
    """Return the sentences for columns that the other side lacks, with those of its own that match nothing."""
    sentence = f"{place} has no column for {_listed(names)}."
    return f"{sentence} Its unmatched columns are {_listed(spare)}." if spare else sentence


def _listed(names: Sequence[str]) -> str:
    shown = ", ".join(map(repr, names[:_MOST_LISTED]))
    return f"{shown} and {len(names) - _MOST_LISTED:,} more" if len(names) > _MOST_LISTED else shown
