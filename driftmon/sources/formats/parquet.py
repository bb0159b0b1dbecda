"""Parquet: a row group is decoded one column at a time, and a huge one in slices."""

import math
import threading
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from itertools import count, islice

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from driftmon.sources.base import Schema
from driftmon.sources.formats.arrow import leaves, plain, type_name
from driftmon.sources.formats.base import PLACES, Decoded, Part, TableFile, WholePart, leaf
from driftmon.sources.formats.headers import check_width
from driftmon.sources.formats.limits import MB
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import from_numpy, is_list, is_null, is_text
from driftmon.windows import DAY

# Most writers' row groups are no larger than this.
_MOST_ROWS = 1 << 20
_LARGEST_COLUMN = 128 * MB
# Each part and each column read has a fixed cost, so small row groups are joined and a small file is read whole.
_JOINED_ROWS = 1 << 17
_FEW_ROWS = 5000
_SMALL_DICTIONARY = 50_000
_SLICE_CELLS = 4_000_000
_SLICE_BYTES = 64 * MB
_PREVIEW_CELLS = 8_000_000


@dataclass
class _GroupRange:
    """Row groups that make one part or, if `slice_rows` is set, a row group that makes several."""

    groups: list[int]
    rows: int
    size: int
    slice_rows: int


@dataclass
class _RowGroups:
    """A part whose columns are decoded one at a time."""

    index: int
    rows: int
    file: "Parquet"
    groups: list[int]

    def column(self, name: str) -> pa.Array:
        """Decode a column."""
        return self.file.read_column(self.groups, name)


class Parquet(TableFile):
    """A Parquet file, of which only the columns in use are read."""

    def __init__(self, file: StoredFile) -> None:
        self._file = file
        self._marks = DecimalMarks(file, {})
        self._threads = threading.local()
        with file.reading("Parquet"):
            source = file.seekable()
            # One request serves a small file, where S3 would otherwise get one for each column.
            self._source = pa.BufferReader(source.read_at(source.size(), 0)) if source.size() <= MB else source
            self._whole = _open(self._source)
            self._metadata = self._whole.metadata
            self._schema = self._whole.schema_arrow
            self._leaves = dict(leaves(self._schema))
        check_width(len(self._leaves), file.path)
        self._paths = {".".join(path): path for path in self._leaves}
        self.columns = list(self._paths)
        self.rows = self._metadata.num_rows
        self._in_utc = _utc_columns(self._metadata)
        self._intervals = {column.path for column in self._metadata.schema if column.converted_type == "INTERVAL"}

    def columns_by_id(self) -> dict[int, str]:
        """Return the names of the columns that have a field id, by which lake tables know them."""
        names = {}
        for name, path in self._paths.items():
            field = reduce(lambda struct, key: struct.type.field(key), path[1:], self._schema.field(path[0]))
            if field_id := (field.metadata or {}).get(b"PARQUET:field_id"):
                names[int(field_id)] = name
        return names

    def types(self) -> Schema:
        """Return what its columns are declared to hold."""
        return {name: type_name(self._leaves[path]) for name, path in self._paths.items()}

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield a small file as one part, and otherwise its row groups, joined or sliced to a handy size."""
        if 0 < self._metadata.num_rows <= _FEW_ROWS and self._source.size() <= MB:
            if only is None or 0 in only:
                yield WholePart(0, partial(self._read_whole, columns))
            return
        indexes = count()
        for span in self._spans():
            slice_count = math.ceil(span.rows / span.slice_rows) if span.slice_rows else 1
            own = list(islice(indexes, slice_count))
            wanted = [index for index in own if only is None or index in only]
            if wanted and not span.slice_rows:
                yield _RowGroups(own[0], span.rows, self, span.groups)
            elif wanted:
                slices = self._slices(span.groups, columns, span.slice_rows)
                for index, table in zip(range(own[0], wanted[-1] + 1), slices, strict=False):
                    if only is None or index in only:
                        yield WholePart(index, partial(self._decode, table, columns))

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        """Yield the first rows of row groups from all over the file."""
        if self._metadata.num_rows * len(columns) <= _PREVIEW_CELLS:
            yield from self.parts(columns)
            return
        spans = self._spans()
        places = sorted({(len(spans) - 1) * place // (PLACES - 1) for place in range(PLACES)})
        rows = max(_PREVIEW_CELLS // len(columns) // len(places), 1)
        for place in places:
            span = spans[place]
            for table in islice(self._slices(span.groups, columns, min(rows, span.slice_rows or rows)), 1):
                yield WholePart(place, partial(self._decode, table, columns))

    def read_column(self, groups: list[int], name: str) -> pa.Array:
        """Decode one column of some row groups, with the calling thread's own reader."""
        with self._file.reading("Parquet"):
            if not hasattr(self._threads, "reader"):
                self._threads.reader = self._reader()
            read = partial(self._threads.reader.read_row_groups, columns=[name], use_threads=False)
            # Decoding lists takes several times their size, so those go a row group at a time.
            steps = [[group] for group in groups] if is_list(self._leaves[self._paths[name]]) else [groups]
            return self._leaf(pa.concat_tables(map(read, steps)), name)

    def _read_whole(self, columns: Sequence[str]) -> Decoded:
        with self._file.reading("Parquet"):
            return self._decode(self._whole.read(list(dict.fromkeys(columns)), use_threads=False), columns)

    def _reader(self, buffer_size: int = 0) -> pq.ParquetFile:
        """Return a reader that gives labels as dictionaries. Without a buffer, it reads a column in one go."""
        texts = {".".join(path) for path, kind in self._leaves.items() if is_text(kind)}
        labels = [name for name in _stored_as_dictionaries(self._metadata) if name in texts]
        return _open(self._source, metadata=self._metadata, read_dictionary=labels, buffer_size=buffer_size)

    def _spans(self) -> list[_GroupRange]:
        spans: list[_GroupRange] = []
        for number in range(self._metadata.num_row_groups):
            group = self._metadata.row_group(number)
            span = _GroupRange([number], group.num_rows, group.total_byte_size, _slice_rows(group))
            last = spans[-1] if spans else None
            if last and _go_together(last, span):
                last.groups.append(number)
                last.rows += span.rows
                last.size += span.size
            elif span.rows:
                spans.append(span)
        return spans

    def _slices(self, groups: list[int], columns: Sequence[str], rows: int) -> Iterator[pa.Table]:
        with self._file.reading("Parquet"):
            for batch in self._reader(MB).iter_batches(rows, groups, list(dict.fromkeys(columns))):
                yield pa.Table.from_batches([batch])

    def _decode(self, table: pa.Table, columns: Sequence[str]) -> Decoded:
        return table.num_rows, {name: self._leaf(table, name) for name in columns}

    def _leaf(self, table: pa.Table, name: str) -> pa.Array:
        array = plain(leaf(table, self._paths[name]))
        if name in self._intervals:
            return _interval_seconds(array)
        if name in self._in_utc:
            return array.cast(pa.timestamp("us", "UTC"))
        return self._marks.settle(name, array)


def _open(source: pa.NativeFile, **options: object) -> pq.ParquetFile:
    # Buffering ahead holds the whole file in memory. In nanoseconds, Spark's times past 2262 would wrap around.
    return pq.ParquetFile(source, pre_buffer=False, coerce_int96_timestamp_unit="us", **options)


def _stored_as_dictionaries(metadata: pq.FileMetaData) -> Iterator[str]:
    """Yield the columns that take less room than their texts' lengths alone would. Identifiers and free text do not."""
    group = metadata.row_group(0)
    for column in map(group.column, range(group.num_columns)):
        if column.total_uncompressed_size <= 4 * group.num_rows + _SMALL_DICTIONARY:
            yield column.path_in_schema


def _utc_columns(metadata: pq.FileMetaData) -> set[str]:
    """Return the columns of INT96 times that Spark or Hive wrote. They are in UTC, though the file does not say so."""
    by_spark = b"org.apache.spark.version" in (metadata.metadata or {})
    if not by_spark and not (metadata.created_by or "").startswith("parquet-mr"):
        return set()
    return {column.path for column in metadata.schema if column.physical_type == "INT96"}


def _interval_seconds(intervals: pa.Array) -> pa.Array:
    """Return intervals as seconds, at 30 days a month. Arrow gives their months, days and milliseconds as bytes."""
    fields = np.frombuffer(intervals.buffers()[1], "<u4", 3 * len(intervals), 12 * intervals.offset).reshape(-1, 3)
    return from_numpy(fields[:, :2] @ [30.0 * DAY, DAY] + fields[:, 2] / 1000, is_null(intervals))


def _go_together(first: _GroupRange, second: _GroupRange) -> bool:
    small = first.rows + second.rows <= _JOINED_ROWS and first.size + second.size <= _LARGEST_COLUMN
    return small and not first.slice_rows and not second.slice_rows


def _slice_rows(group: pq.RowGroupMetaData) -> int:
    """Return how many rows of a row group to decode at a time, or 0 for all."""
    sizes = (group.column(place).total_uncompressed_size for place in range(group.num_columns))
    columns_fit = group.total_byte_size <= _LARGEST_COLUMN or max(sizes) <= _LARGEST_COLUMN
    if columns_fit and group.num_rows <= _MOST_ROWS:
        return 0
    by_bytes = group.num_rows * _SLICE_BYTES // max(group.total_byte_size, 1)
    return int(max(min(_SLICE_CELLS // group.num_columns, by_bytes, _MOST_ROWS), 1))


read = Parquet
