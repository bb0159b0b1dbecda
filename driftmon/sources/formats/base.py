"""What every format gives: named columns, in parts that any thread can decode."""

from __future__ import annotations

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Protocol

from driftmon.sources.names import find_column

if TYPE_CHECKING:
    import pyarrow as pa

# A glimpse looks at about so many places in a file.
PLACES = 16
# A number of rows, and their columns by name.
Decoded = tuple[int, Mapping[str, "pa.Array"]]


class Part(Protocol):
    """A stretch of rows. It is decoded when `rows` or a column is first asked for, by the thread that asks."""

    # The same whichever columns are read.
    index: int

    @property
    def rows(self) -> int: ...

    def column(self, name: str) -> pa.Array: ...


class TableFile(ABC):
    # A struct's fields are named like `a.b`.
    columns: list[str]
    # None where only reading the file would tell.
    rows: int | None = None

    def find(self, names: Sequence[str]) -> str | None:
        """The file's own name for a column, given its name and former names."""
        return find_column(names, self.columns)

    @abstractmethod
    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """All rows in order, or those of the parts with these indexes."""

    @abstractmethod
    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        """Parts from all over the file, in a time that does not grow with it. A small file is given whole."""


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
        return self._contents()[0]

    def column(self, name: str) -> pa.Array:
        return self._contents()[1][name]

    def _contents(self) -> Decoded:
        with self._lock:
            self._decoded = self._decoded or self._decode()
            return self._decoded


def one_array(column: pa.ChunkedArray) -> pa.Array:
    """Without the copy that `combine_chunks` makes even of a single chunk."""
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def leaf(table: pa.Table, path: Sequence[str]) -> pa.Array:
    """A column, or a field within a column of structs."""
    array = one_array(table.column(table.schema.get_all_field_indices(path[0])[0]))
    for field in path[1:]:
        # Unlike `field`, `flatten` makes the fields of a null struct null.
        array = array.flatten()[array.type.get_field_index(field)]
    return array
