"""A lake table's data file as the table shows it: under the present column names, and without deleted rows."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from pyarrow.fs import FileSystem

from driftmon.arrays import Ints
from driftmon.config import FileSource
from driftmon.sources.files.lake.base import LakeColumn, LakeFile
from driftmon.sources.formats.base import Part, TableFile
from driftmon.sources.formats.parquet import Parquet
from driftmon.sources.formats.renamed import RenamedFile
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import from_numpy


def open_live_rows(
    filesystem: FileSystem, file: LakeFile, columns: Mapping[str, LakeColumn], config: FileSource
) -> TableFile:
    """Open one of a table's files."""
    rows = _LiveRows(Parquet(StoredFile(filesystem, file.path, config, None)), file, columns)
    return RenamedFile(rows, config.rename) if config.rename else rows


class _LiveRows(TableFile):
    """The rows of one data file that are in the table. Columns that the table has dropped are none of its own."""

    def __init__(self, parquet: Parquet, file: LakeFile, columns: Mapping[str, LakeColumn]) -> None:
        self._parquet = parquet
        self._deleted: Ints | None = np.unique(file.deleted_rows()) if file.deletions else None
        by_id = parquet.columns_by_id()
        self._stored_names: dict[str, str] = {}
        for name, column in columns.items():
            if by_id and column.id is not None:
                found = by_id.get(column.id)
            else:
                found = parquet.find(column.stored_names, by_wording=False)
            if found:
                self._stored_names[name] = found
        self.columns = list(self._stored_names)

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield the file's parts. With deleted rows, all are passed through, to know where each begins."""
        stored = [self._stored_names[name] for name in columns]
        first = 0
        for part in self._parquet.parts(stored, only if self._deleted is None else None):
            if only is None or part.index in only:
                yield self._live(part, first)
            if self._deleted is not None:
                first += part.rows

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        """Yield parts from all over the file or, where rows are deleted, all of its parts."""
        if self._deleted is not None:
            return self.parts(columns)
        return (self._live(part, 0) for part in self._parquet.preview([self._stored_names[name] for name in columns]))

    def _live(self, part: Part, first: int) -> Part:
        """Return a part that begins with the file's row `first`, as the table shows it."""
        if self._deleted is None:
            return _LivePart(part.index, part, self._stored_names, None)
        start, end = np.searchsorted(self._deleted, [first, first + part.rows])
        is_live = np.ones(part.rows, np.bool_)
        is_live[self._deleted[start:end] - first] = False
        return _LivePart(part.index, part, self._stored_names, from_numpy(is_live))


@dataclass
class _LivePart:
    index: int
    part: Part
    stored_names: Mapping[str, str]
    # None if all rows are.
    is_live: pa.Array | None

    @property
    def rows(self) -> int:
        """The number of live rows."""
        return self.part.rows if self.is_live is None else int(self.is_live.true_count)

    def column(self, name: str) -> pa.Array:
        """Return a column's live rows."""
        column = self.part.column(self.stored_names[name])
        return column if self.is_live is None else column.filter(self.is_live)
