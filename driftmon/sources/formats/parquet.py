"""Parquet: a row group is decoded one column at a time, and a huge one in slices."""

import threading
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import count, islice

import pyarrow as pa
import pyarrow.parquet as pq

from driftmon.sources.formats.base import PLACES, Decoded, Part, TableFile, WholePart, leaf
from driftmon.sources.formats.headers import check_width
from driftmon.sources.formats.limits import MB
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import is_list, is_text

# Most writers' row groups are no larger than this.
_MOST_ROWS = 1 << 20
_LARGEST_COLUMN = 128 * MB
# Each part and each column read has a fixed cost, so small row groups are joined and a small file is read whole.
_JOINED_ROWS = 1 << 17
_FEW_ROWS = 5000
_SLICE_CELLS = 4_000_000
_SLICE_BYTES = 64 * MB
_GLIMPSE_CELLS = 8_000_000


@dataclass
class _Stretch:
    """Row groups that make one part or, if `slice_rows` is set, a row group that makes several."""

    groups: list[int]
    rows: int
    size: int
    slice_rows: int


@dataclass
class _Groups:
    index: int
    rows: int
    file: "Parquet"
    groups: list[int]

    def column(self, name: str) -> pa.Array:
        return self.file.read_column(self.groups, name)


class Parquet(TableFile):
    def __init__(self, file: StoredFile) -> None:
        self._file = file
        self._marks = DecimalMarks(file, {})
        self._threads = threading.local()
        with file.reading("Parquet"):
            source = file.seekable()
            # One request serves a small file, where S3 would otherwise get one for each column.
            self._source = pa.BufferReader(source.read_at(source.size(), 0)) if source.size() <= MB else source
            self._plain = _open(self._source)
            self._metadata = self._plain.metadata
            self._leaves = dict(_leaves(self._plain.schema_arrow, ()))
        check_width(len(self._leaves), file.path)
        self._paths = {".".join(path): path for path in self._leaves}
        self.columns = list(self._paths)
        self.rows = self._metadata.num_rows

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        if 0 < self._metadata.num_rows <= _FEW_ROWS and self._source.size() <= MB:
            if only is None or 0 in only:
                yield WholePart(0, partial(self._read_whole, columns))
            return
        indexes = count()
        for stretch in self._stretches():
            own = list(islice(indexes, -(-stretch.rows // (stretch.slice_rows or stretch.rows))))
            wanted = [index for index in own if only is None or index in only]
            if wanted and not stretch.slice_rows:
                yield _Groups(own[0], stretch.rows, self, stretch.groups)
            elif wanted:
                slices = self._slices(stretch.groups, columns, stretch.slice_rows)
                for index, table in zip(range(own[0], wanted[-1] + 1), slices, strict=False):
                    if only is None or index in only:
                        yield WholePart(index, partial(self._decode, table, columns))

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        if self._metadata.num_rows * len(columns) <= _GLIMPSE_CELLS:
            yield from self.parts(columns)
            return
        stretches = self._stretches()
        places = sorted({(len(stretches) - 1) * place // (PLACES - 1) for place in range(PLACES)})
        rows = max(_GLIMPSE_CELLS // len(columns) // len(places), 1)
        for place in places:
            stretch = stretches[place]
            for table in islice(self._slices(stretch.groups, columns, min(rows, stretch.slice_rows or rows)), 1):
                yield WholePart(place, partial(self._decode, table, columns))

    def read_column(self, groups: list[int], name: str) -> pa.Array:
        with self._file.reading("Parquet"):
            if not hasattr(self._threads, "reader"):
                self._threads.reader = self._reader()
            return self._leaf(self._threads.reader.read_row_groups(groups, [name], use_threads=False), name)

    def _read_whole(self, columns: Sequence[str]) -> Decoded:
        with self._file.reading("Parquet"):
            return self._decode(self._plain.read(list(dict.fromkeys(columns)), use_threads=False), columns)

    def _reader(self, buffer_size: int = 0) -> pq.ParquetFile:
        """Without a buffer, a row group's column is read in one go."""
        texts = [".".join(path) for path, kind in self._leaves.items() if is_text(kind)]
        return _open(self._source, metadata=self._metadata, read_dictionary=texts, buffer_size=buffer_size)

    def _stretches(self) -> list[_Stretch]:
        stretches: list[_Stretch] = []
        for number in range(self._metadata.num_row_groups):
            group = self._metadata.row_group(number)
            stretch = _Stretch([number], group.num_rows, group.total_byte_size, _slice_rows(group))
            last = stretches[-1] if stretches else None
            if last and _go_together(last, stretch):
                last.groups.append(number)
                last.rows += stretch.rows
                last.size += stretch.size
            elif stretch.rows:
                stretches.append(stretch)
        return stretches

    def _slices(self, groups: list[int], columns: Sequence[str], rows: int) -> Iterator[pa.Table]:
        with self._file.reading("Parquet"):
            for batch in self._reader(MB).iter_batches(rows, groups, list(dict.fromkeys(columns))):
                yield pa.Table.from_batches([batch])

    def _decode(self, table: pa.Table, columns: Sequence[str]) -> Decoded:
        return table.num_rows, {name: self._leaf(table, name) for name in columns}

    def _leaf(self, table: pa.Table, name: str) -> pa.Array:
        array = leaf(table, self._paths[name])
        return self._marks.settle(name, array.storage if isinstance(array, pa.ExtensionArray) else array)


def _open(source: pa.NativeFile, **options: object) -> pq.ParquetFile:
    # Buffering ahead holds the whole file in memory. In nanoseconds, Spark's times past 2262 would wrap around.
    return pq.ParquetFile(source, pre_buffer=False, coerce_int96_timestamp_unit="us", **options)


def _go_together(first: _Stretch, second: _Stretch) -> bool:
    small = first.rows + second.rows <= _JOINED_ROWS and first.size + second.size <= _LARGEST_COLUMN
    return small and not first.slice_rows and not second.slice_rows


def _leaves(fields: pa.Schema | pa.StructType, above: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], pa.DataType]]:
    """The columns of single values and of lists of them. Maps and lists of records are no features."""
    for field in fields:
        path, kind = (*above, field.name), field.type
        if pa.types.is_struct(kind):
            yield from _leaves(kind, path)
        elif not pa.types.is_nested(kind.value_type if is_list(kind) else kind):
            yield path, kind


def _slice_rows(group: pq.RowGroupMetaData) -> int:
    """How many rows of a row group to decode at a time; 0 for all."""
    sizes = (group.column(place).total_uncompressed_size for place in range(group.num_columns))
    if group.num_rows <= _MOST_ROWS and (group.total_byte_size <= _LARGEST_COLUMN or max(sizes) <= _LARGEST_COLUMN):
        return 0
    by_bytes = group.num_rows * _SLICE_BYTES // max(group.total_byte_size, 1)
    return int(max(min(_SLICE_CELLS // group.num_columns, by_bytes, _MOST_ROWS), 1))


read = Parquet
