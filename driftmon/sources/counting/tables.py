"""Tables to be read: which of their parts, and by which names their columns go."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from driftmon.deadline import Deadline
from driftmon.errors import SourceError
from driftmon.sources.arrow import from_numpy, from_texts
from driftmon.sources.base import Column, Scope
from driftmon.sources.counting.contents import Contents, Extent
from driftmon.sources.counting.workers import in_order
from driftmon.sources.formats.base import Part, TableFile
from driftmon.sources.names import find_column, no_such_column
from driftmon.sources.times import TimeForm


@dataclass(frozen=True)
class Table:
    # What messages call it.
    place: str
    open: Callable[[], TableFile]
    scope: Scope
    where: Mapping[str, Sequence[str | None]] = field(default_factory=dict)
    # Columns that a path gives one value for all rows. They hide any that the table has by those names.
    constants: Mapping[str, str | None] = field(default_factory=dict)
    form: TimeForm | None = None
    contents: Contents = field(default_factory=Contents)


class OpenTable:
    """A table opened for `columns`, and for those that decide which rows are in scope."""

    def __init__(self, table: Table, columns: Iterable[Column] = ()) -> None:
        self.table = table
        self._file = table.open()
        scope = table.scope
        deciding = [(name,) for name in (scope.time, *table.where) if name]
        self._names = {column: self._find(column) for column in (*deciding, *columns)}
        self._read = [*dict.fromkeys(name for name in self._names.values() if name and name not in table.constants)]
        # A file with nothing in it, such as a log that has just begun, cannot be blamed for the columns it lacks.
        for name in (scope.time, *table.where, scope.weight, scope.count) if self._file.columns else ():
            if name and self._find((name,)) is None:
                raise SourceError(no_such_column(name, self.columns, table.place))

    @property
    def columns(self) -> list[str]:
        own = [name for name in self._file.columns if not find_column([name], self.table.constants)]
        return [*dict.fromkeys([*own, *self._read, *self.table.constants])]

    def has(self, column: Column) -> bool:
        return self._names.get(column) is not None

    def parts(self, only: Collection[int] | None = None) -> Iterator["Stretch"]:
        return (Stretch(self, part) for part in self._file.parts(self._read, only))

    def glimpse(self) -> Iterator["Stretch"]:
        return (Stretch(self, part) for part in self._file.glimpse(self._read))

    def read(self, part: Part, column: Column) -> pa.Array:
        """All missing values, if the table lacks the column."""
        name = self._names.get(column)
        if name is not None and name not in self.table.constants:
            return part.column(name)
        value = None if name is None else self.table.constants[name]
        return pa.DictionaryArray.from_arrays(from_numpy(np.zeros(part.rows, np.int8)), from_texts([value]), safe=False)

    def _find(self, column: Column) -> str | None:
        return find_column(column, self.table.constants) or self._file.find(column)


@dataclass(frozen=True)
class Stretch:
    """A part, with the table that it is of."""

    source: OpenTable
    part: Part

    def column(self, column: Column) -> pa.Array:
        return self.source.read(self.part, column)


# Tables, each with the indexes of the parts to read.
Plan = Sequence[tuple[Table, set[int]]]


def parts_in(tables: Iterable[Table], windows: Collection[int]) -> Plan:
    """The parts that may have rows in these windows."""
    starts = sorted(windows)

    def overlaps(extent: Extent) -> bool:
        place = bisect_left(starts, extent.first)
        return place < len(starts) and starts[place] <= extent.last

    holders = [table for table in tables if any(start in windows for start in table.contents.windows)]
    return [(table, {extent.part for extent in table.contents.extents if overlaps(extent)}) for table in holders]


def stretches(plan: Plan, columns: Sequence[Column], deadline: Deadline) -> Iterator[Stretch]:
    # Tables are opened ahead of their turn, which hides the wait for a remote one.
    for source, parts in in_order(lambda step: (OpenTable(step[0], columns), step[1]), plan, deadline):
        yield from source.parts(parts)
