"""A table in memory as a source: a pandas or polars DataFrame, or anything else that speaks Arrow."""

import sys
from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

import pyarrow as pa

from driftmon.deadline import Deadline
from driftmon.errors import SourceError
from driftmon.histograms.samples import Sample
from driftmon.sources.base import Column, CountRequest, Counts, Recheck, Scope, SegmentKey, SourceIndex
from driftmon.sources.counting.contents import IndexedTable, index_of
from driftmon.sources.counting.count import count
from driftmon.sources.counting.indexing import form_of, index_tables
from driftmon.sources.counting.sampling import sample_indexed
from driftmon.sources.counting.tables import InputTable
from driftmon.sources.formats.arrow import ArrowTable, check_distinct
from driftmon.sources.formats.base import TableFile

_PLACE = "the data frame"


class Frame:
    """A `Source` whose rows are those of a data frame."""

    def __init__(self, rows: TableFile, scope: Scope, deadline: Deadline | None = None) -> None:
        self._rows = rows
        self._scope = scope
        self.deadline = deadline or Deadline()

    def columns(self) -> list[str]:
        """Return the names of all columns, a record's fields as `a.b`."""
        return self._rows.columns

    def index(
        self, since: int | None = None, recheck: Recheck | None = None, also: Collection[int] = ()
    ) -> SourceIndex:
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


def table_of(data: object) -> TableFile | None:
    """Return a pandas DataFrame or an Arrow stream as a table, and None for anything else. A stream is read once."""
    # Whoever has a DataFrame has imported pandas, and nobody else need wait for it.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.DataFrame):
        from driftmon.sources.formats.data_frames import DataFrameTable

        return DataFrameTable(data)
    try:
        stream = pa.RecordBatchReader.from_stream(data)
    except (TypeError, pa.ArrowInvalid) as error:
        # A single column speaks Arrow too, but has no schema.
        if not (hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema")):
            return None
        raise SourceError(f"The {type(data).__name__} has a column of a type that Arrow cannot read: {error}") from None
    check_distinct(stream.schema.names)
    return ArrowTable(stream.read_all())
