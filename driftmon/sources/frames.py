"""A pandas DataFrame as a source."""

from __future__ import annotations

from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import pandas as pd
import pyarrow as pa

from driftmon.deadline import Deadline
from driftmon.errors import SourceError
from driftmon.histograms.samples import Sample
from driftmon.sources.base import Column, CountRequest, Counts, Scope, SegmentKey, SourceIndex
from driftmon.sources.counting.contents import IndexedTable, index_of
from driftmon.sources.counting.count import count
from driftmon.sources.counting.indexing import form_of, index_tables
from driftmon.sources.counting.sampling import sample_indexed
from driftmon.sources.counting.tables import InputTable
from driftmon.sources.formats.base import Part, TableFile, one_array
from driftmon.values.arrow import value_type

_PLACE = "the data frame"
_PART_ROWS = 1 << 18


class Frame:
    """A `Source` whose rows are those of a data frame."""

    def __init__(self, frame: pd.DataFrame, scope: Scope, deadline: Deadline | None = None) -> None:
        self._rows = _FrameRows(frame)
        self._scope = scope
        self.deadline = deadline or Deadline()

    def columns(self) -> list[str]:
        """Return the names of all columns, a record's fields as `a.b`."""
        return self._rows.columns

    def index(self, since: int | None = None) -> SourceIndex:
        """Return the frame's windows and segments."""
        return index_of([IndexedTable(_PLACE, "", self._table.contents)], self._scope, _PLACE)

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> Sample:
        """Return a sample of the frame, or of these windows."""
        return sample_indexed([self._table], columns, windows, self.deadline)

    def count(self, requests: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Counts:
        """Count the requested features."""
        return count([self._table], self._scope, requests, segments, self.deadline)

    def close(self) -> None:
        """Do nothing, since the frame belongs to the caller."""

    @cached_property
    def _table(self) -> InputTable:
        table = InputTable(_PLACE, lambda: self._rows, self._scope)
        (indexed,) = index_tables([replace(table, form=form_of([table], self.deadline))], self.deadline)
        return indexed


class _FrameRows(TableFile):
    def __init__(self, frame: pd.DataFrame) -> None:
        self.columns = [
            ".".join(filter(None, map(str, name))) if isinstance(name, tuple) else str(name) for name in frame
        ]
        self._series = {name: frame.iloc[:, place] for place, name in enumerate(self.columns)}
        if len(self._series) < len(self.columns):
            twice = next(name for name in self.columns if self.columns.count(name) > 1)
            raise SourceError(f"The data frame has two columns named {twice!r}. Rename or drop one.")
        for name, series in list(self._series.items()):
            if _holds_records(series):
                self._series |= _fields(name, self._series.pop(name))
        self.columns = list(self._series)
        self._length = len(frame)

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        for index, first in enumerate(range(0, self._length, _PART_ROWS)):
            if only is None or index in only:
                yield _Slice(index, min(_PART_ROWS, self._length - first), self._series)

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        return self.parts(columns)


def _holds_records(series: pd.Series[Any]) -> bool:
    return series.dtype == object and isinstance(next(iter(series.dropna().head(1)), None), dict)


def _fields(name: str, records: pd.Series[Any]) -> dict[str, pd.Series[Any]]:
    """Return each field of a column of records, named as a struct's fields are in a file."""
    flat = pd.json_normalize([each if isinstance(each, dict) else {} for each in records])
    return {f"{name}.{field}": flat[field] for field in flat.columns}


@dataclass
class _Slice:
    index: int
    rows: int
    series: dict[str, pd.Series[Any]]

    def column(self, name: str) -> pa.Array:
        values = self.series[name].iloc[self.index * _PART_ROWS : (self.index + 1) * _PART_ROWS]
        try:
            array = pa.array(values)
        except (pa.ArrowException, TypeError, OverflowError):
            array = None
        if array is None or isinstance(value_type(array), pa.BaseExtensionType):
            # Mixed objects, periods and the like are read as the text that pandas would save them as.
            array = pa.array(values.astype(object).map(str, na_action="ignore"), pa.string(), from_pandas=True)
        return one_array(array) if isinstance(array, pa.ChunkedArray) else array
