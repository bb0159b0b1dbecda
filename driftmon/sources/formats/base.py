"""What every format gives: named columns, in parts that any thread can decode."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Protocol

from driftmon.histograms.codebook import NO_CODEBOOK, Codebook
from driftmon.sources.base import Schema
from driftmon.sources.names import ColumnNames

if TYPE_CHECKING:
    import pyarrow as pa

# A preview looks at about so many places in a file.
PLACES = 16
# A number of rows, and their columns by name.
Decoded = tuple[int, Mapping[str, "pa.Array"]]
# By extension, Arrow's name for a compression.
_COMPRESSIONS = {"gz": "gzip", "gzip": "gzip", "bz2": "bz2", "zst": "zstd"}


class FileName(NamedTuple):
    """The parts of a name such as `sales.csv.gz`."""

    stem: str
    # In lower case and with its dot; empty if there is none.
    extension: str
    compression: str | None


def split_name(path: str) -> FileName:
    """Take the last name of a path apart."""
    stem, *suffixes = path.rpartition("/")[2].split(".")
    compression = _COMPRESSIONS.get(suffixes[-1].lower()) if suffixes else None
    if compression:
        suffixes.pop()
    extension = f".{suffixes.pop().lower()}" if suffixes else ""
    return FileName(".".join([stem, *suffixes]), extension, compression)


class Part(Protocol):
    """Some consecutive rows. They are decoded when `rows` or a column is first asked for, by the thread that asks."""

    # The same whichever columns are read.
    index: int

    @property
    def rows(self) -> int:
        """The number of rows."""

    def column(self, name: str) -> pa.Array:
        """Return one of the columns that the part was asked for with."""


class TableFile(ABC):
    """An open file, as a table."""

    # A struct's fields are named like `a.b`.
    columns: list[str]
    # None where only reading the file would tell.
    rows: int | None = None
    codebook: Codebook = NO_CODEBOOK
    _index: ColumnNames | None = None

    def find(self, names: Sequence[str], *, by_wording: bool = True) -> str | None:
        """Return the file's own name for a column, given its name and former names."""
        # A JSON file may gain columns as it is searched.
        if self._index is None or len(self._index) != len(self.columns):
            self._index = ColumnNames(self.columns)
        return self._index.find(names, by_wording=by_wording)

    def types(self) -> Schema:
        """Return what its columns are declared to hold. Text and workbooks declare nothing."""
        return {}

    @abstractmethod
    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield all rows in order, or those of the parts with these indexes."""

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        """Yield parts from all over the file, in a time that does not grow with it. One in memory is given whole."""
        return self.parts(columns)


class WholePart:
    """A part whose columns can only be decoded together."""

    def __init__(self, index: int, decode: Callable[[], Decoded]) -> None:
        self.index = index
        self._decode = decode
        self._decoded: Decoded | None = None
        # Not cached_property, whose lock is shared by all instances before Python 3.12.
        self._lock = threading.Lock()

    @property
    def rows(self) -> int:
        """The number of rows."""
        return self._contents()[0]

    def column(self, name: str) -> pa.Array:
        """Return a column, after decoding all of them if this is the first."""
        return self._contents()[1][name]

    def _contents(self) -> Decoded:
        with self._lock:
            self._decoded = self._decoded or self._decode()
            return self._decoded


def one_array(column: pa.ChunkedArray) -> pa.Array:
    """Join a column's chunks, without the copy that `combine_chunks` makes even of a single one."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def leaf(table: pa.Table, path: Sequence[str]) -> pa.Array:
    """Return a column, or a field within a column of structs."""
    array = one_array(table.column(table.schema.get_all_field_indices(path[0])[0]))
    for field in path[1:]:
        # Unlike `field`, `flatten` makes the fields of a null struct null.
        array = array.flatten()[array.type.get_field_index(field)]
    return array
