"""Arrow's tables as plain columns: for Parquet, and for any table that is already in memory."""

from collections import Counter
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import pyarrow as pa

from driftmon.errors import SourceError
from driftmon.sources.formats.base import Part, TableFile, leaf
from driftmon.values.arrow import is_list, is_number, is_text

FieldPath = tuple[str, ...]
PART_ROWS = 1 << 18


def leaves(fields: Iterable[pa.Field], above: FieldPath = ()) -> Iterator[tuple[FieldPath, pa.DataType]]:
    """Yield the columns of single values and of lists of them. Maps and lists of records are no features."""
    for field in fields:
        path = (*above, field.name)
        kind = field.type
        if pa.types.is_struct(kind):
            yield from leaves(kind, path)
        elif not pa.types.is_nested(kind.value_type if is_list(kind) else kind):
            yield path, kind


def type_name(kind: pa.DataType) -> str:
    """Return what a type holds, in the words of a `Schema`. Whole numbers become floats with their first gap."""
    if pa.types.is_dictionary(kind):
        return type_name(kind.value_type)
    if is_number(kind) or pa.types.is_boolean(kind) or pa.types.is_duration(kind):
        return "numbers"
    if pa.types.is_temporal(kind):
        return "times"
    if is_list(kind):
        return "lists"
    return "text" if is_text(_plain_type(kind)) else ""


def plain(array: pa.Array) -> pa.Array:
    """Return a column in a type that Arrow's functions all take, with bytes as text where they are UTF-8."""
    if isinstance(array, pa.ExtensionArray):
        return array.storage
    kind = _plain_type(array.type)
    if kind != array.type:
        with suppress(pa.ArrowInvalid):
            return array.cast(kind)
    return array.cast(pa.binary()) if pa.types.is_binary_view(array.type) else array


def _plain_type(kind: pa.DataType) -> pa.DataType:
    if pa.types.is_dictionary(kind):
        return pa.dictionary(pa.int32(), _plain_type(kind.value_type))
    if is_list(kind):
        item = _plain_type(kind.value_type)
        return kind if item == kind.value_type else pa.list_(item)
    return pa.string() if kind in (pa.string_view(), pa.binary_view(), pa.binary(), pa.large_binary()) else kind


def check_distinct(names: Iterable[str]) -> None:
    """Refuse a data frame that has a name twice."""
    for name, uses in Counter(names).items():
        if uses > 1:
            raise SourceError(f"The data frame has two columns named {name!r}. Rename or drop one.")


class ArrowTable(TableFile):
    """A table in memory."""

    def __init__(self, table: pa.Table) -> None:
        self._table = table
        self._paths = {".".join(path): path for path, _ in leaves(table.schema)}
        self.columns = list(self._paths)
        self.rows = table.num_rows

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield slices of the table, which copy nothing."""
        for index, first in enumerate(range(0, self._table.num_rows, PART_ROWS)):
            if only is None or index in only:
                rows = self._table.slice(first, PART_ROWS)
                yield _TableSlice(index, rows.num_rows, rows, self._paths)


@dataclass
class _TableSlice:
    index: int
    rows: int
    table: pa.Table
    paths: dict[str, FieldPath]

    def column(self, name: str) -> pa.Array:
        """Return the slice's part of a column."""
        return plain(leaf(self.table, self.paths[name]))
