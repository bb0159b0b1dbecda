"""Tables to be read: which of their parts, and by which names their columns go."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np
import pyarrow as pa

from driftmon.deadline import Deadline
from driftmon.errors import SourceError
from driftmon.histograms.codebook import Codebook
from driftmon.sources.base import Column, Schema, Scope
from driftmon.sources.counting.contents import Extent, TableContents
from driftmon.sources.counting.workers import in_order
from driftmon.sources.formats.base import Part, TableFile
from driftmon.sources.names import find_column, namesakes, no_such_column
from driftmon.values.arrow import from_numpy, from_texts, is_null, to_numpy
from driftmon.values.times import TimeForm

Outcome = TypeVar("Outcome")


@dataclass(frozen=True)
class InputTable:
    """A file or frame to be read, with all that is known of it."""

    # What messages call it.
    place: str
    open: Callable[[], TableFile]
    scope: Scope
    where: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    # Columns that a path gives one value for all rows. They hide any that the table has by those names.
    constants: Mapping[str, str | None] = field(default_factory=dict)
    form: TimeForm | None = None
    contents: TableContents = field(default_factory=TableContents)
    # Whether opening it costs more than its rows do, and whether it is read over a network.
    is_small: bool = False
    is_remote: bool = False
    # Names that share their wording with another in some table of the source, and so are not matched by it.
    namesakes: frozenset[str] = frozenset()

    def with_extents(self, extents: Sequence[Extent]) -> "InputTable":
        """Return the table with only these of its parts."""
        return replace(self, contents=replace(self.contents, extents=sorted(extents)))

    def open_parts(self, columns: Iterable[Column]) -> Iterator["TablePart"]:
        """Open the table now, and return the parts that its extents name."""
        return OpenTable(self, columns).parts({extent.part for extent in self.contents.extents})

    def constant(self, names: Sequence[str]) -> str | None:
        """Return the path's own name for a column, if the path gives that column."""
        return find_column(names, self.constants, by_wording=False) if self.constants else None


class OpenTable:
    """A table opened for `columns`, and for those that decide which rows are in scope."""

    def __init__(self, table: InputTable, columns: Iterable[Column] = ()) -> None:
        self.table = table
        self._file = table.open()
        scope = table.scope
        deciding = [(name,) for name in (scope.time, *table.where) if name]
        wanted = [*deciding, *columns]
        self._ambiguous = table.namesakes | namesakes([[column[0] for column in wanted]])
        self._names = {column: self._find(column) for column in wanted}
        self._read = [*dict.fromkeys(name for name in self._names.values() if name and name not in table.constants)]
        # A file with nothing in it, such as a log that has just begun, cannot be blamed for the columns it lacks.
        for name in (scope.time, *table.where, scope.weight, scope.count) if self._file.columns else ():
            if name and self._find((name,)) is None:
                raise SourceError(no_such_column(name, self.columns, table.place))

    @property
    def columns(self) -> list[str]:
        """The names of the file's columns, then of those that its path gives."""
        own = [name for name in self._file.columns if not self.table.constant([name])]
        return [*dict.fromkeys([*own, *self._read, *self.table.constants])]

    @property
    def codebook(self) -> Codebook:
        """What the file says of its columns."""
        return self._file.codebook

    @property
    def types(self) -> Schema:
        """What the file declares that its columns hold."""
        return {name: kind for name, kind in self._file.types().items() if kind and not self.table.constant([name])}

    def parts(self, only: Collection[int] | None = None) -> Iterator["TablePart"]:
        """Yield the table's parts, or those with these numbers."""
        return (TablePart(self.table, self._names, part) for part in self._file.parts(self._read, only))

    def preview(self) -> Iterator["TablePart"]:
        """Yield the parts that can be had without reading the whole table."""
        return (TablePart(self.table, self._names, part) for part in self._file.preview(self._read))

    def _find(self, column: Column) -> str | None:
        return self.table.constant(column) or self._file.find(column, by_wording=column[0] not in self._ambiguous)


class TablePart:
    """A part of a table, whose columns go by the names that they are asked for by."""

    def __init__(self, table: InputTable, names: Mapping[Column, str | None], part: Part) -> None:
        self.table = table
        self.index = part.index
        self._names = names
        self._part = part
        # One column may be counted on several grids, and need not be decoded for each.
        self._latest: tuple[str, pa.Array] | None = None

    @property
    def rows(self) -> int:
        """The number of rows. Asking may parse the part, which is best left to the thread that works on it."""
        return self._part.rows

    @property
    def only_window(self) -> int | None:
        """The window that the index found every one of its rows in, if there is one."""
        extents = self.table.contents.extents
        place = bisect_left(extents, self.index, key=lambda extent: extent.part)
        for extent in extents[place : place + 1]:
            if extent == (self.index, extent.first, extent.first, self.rows):
                return extent.first
        return None

    def has(self, column: Column) -> bool:
        """Tell whether the table has the column."""
        return self._names.get(column) is not None

    def column(self, column: Column) -> pa.Array:
        """Return the column, or missing values if the table lacks it."""
        name = self._names.get(column)
        if name is None or name in self.table.constants:
            value = from_texts([name and self.table.constants[name]])
            return pa.DictionaryArray.from_arrays(from_numpy(np.zeros(self.rows, np.int8)), value, safe=False)
        if self._latest is None or self._latest[0] != name:
            self._latest = name, _in_seconds(self._part.column(name))
        return self._latest[1]


def _in_seconds(column: pa.Array) -> pa.Array:
    """Turn durations into numbers, which are the same whichever unit they are stored in."""
    if not pa.types.is_duration(column.type):
        return column
    return from_numpy(to_numpy(column).view(f"m8[{column.type.unit}]") / np.timedelta64(1, "s"), is_null(column))


def for_each(
    work: Callable[[InputTable], Outcome], tables: Sequence[InputTable], deadline: Deadline
) -> Iterator[Outcome]:
    """Yield the work's outcome for each table, in order. It works ahead, which hides the wait for a remote table."""
    remote = any(table.is_remote for table in tables)
    return in_order(work, tables, deadline, lambda table: table.is_small and not remote, waits=remote)


def tables_in_windows(tables: Iterable[InputTable], windows: Collection[int]) -> list[InputTable]:
    """Return the tables with rows in these windows, each with only the extents that overlap them."""
    starts = sorted(windows)

    def overlaps(extent: Extent) -> bool:
        place = bisect_left(starts, extent.first)
        return place < len(starts) and starts[place] <= extent.last

    holders = [table for table in tables if any(start in windows for start in table.contents.windows)]
    return [table.with_extents(list(filter(overlaps, table.contents.extents))) for table in holders]
