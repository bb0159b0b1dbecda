"""The rows to count, a batch at a time. Small files are gathered, since each batch costs the same for each feature."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby

import numpy as np
import pyarrow as pa

from driftmon.arrays import Floats
from driftmon.deadline import Deadline
from driftmon.sources.base import Column
from driftmon.sources.counting.contents import HEAVIEST, SetAside
from driftmon.sources.counting.rows import Rows, rows_in_scope
from driftmon.sources.counting.tables import InputTable, TablePart, for_each
from driftmon.values.arrow import decoded
from driftmon.values.numbers import read_numbers

_GATHERED_VALUES = 1_000_000
_GATHERED_TABLES = 256


@dataclass(frozen=True, eq=False)
class RowBatch:
    """Rows in the windows due whose weight and count are usable."""

    rows: Rows
    # What each row adds to each of a layout's sums; None for 1.
    amounts: list[Floats | None]
    # By the column that was unusable.
    set_aside: list[tuple[str, SetAside]]
    # The windows that had rows, usable or not.
    starts: list[int]
    parts: int = 1


@dataclass(frozen=True)
class _Loaded:
    """Columns in memory, with no file left open."""

    table: InputTable
    # Only those that the table has.
    columns: Mapping[Column, pa.Array]
    length: int

    def has(self, column: Column) -> bool:
        return column in self.columns

    def column(self, column: Column) -> pa.Array:
        return self.columns[column] if self.has(column) else pa.nulls(self.length)


def batches(
    tables: Sequence[InputTable], columns: Sequence[Column], windows: frozenset[int], deadline: Deadline
) -> Iterator[Callable[[], RowBatch]]:
    """Yield a loader for each batch. The thread that will count a batch calls it, and so does the decoding."""

    def opened(table: InputTable) -> Iterable[RowBatch | TablePart]:
        parts = table.open_parts(columns)
        if not table.is_small or len(table.contents.extents) > 1:
            return parts
        return [_loaded(_batch(part, windows), columns) for part in parts]

    found = chain.from_iterable(for_each(opened, tables, deadline))
    for _, alike in groupby(found, lambda each: isinstance(each, RowBatch) and _types(each.rows, columns)):
        small: list[RowBatch] = []
        rows = 0
        for each in alike:
            if isinstance(each, TablePart):
                yield partial(_batch, each, windows)
                continue
            small.append(each)
            rows += len(each.rows)
            if len(small) == _GATHERED_TABLES or rows * len(columns) >= _GATHERED_VALUES:
                yield partial(_gathered, small, columns)
                small = []
                rows = 0
        if small:
            yield partial(_gathered, small, columns)


def _batch(part: TablePart, windows: frozenset[int]) -> RowBatch:
    """Return the part's rows in these windows, with what each adds to the sums."""
    rows = rows_in_scope(part)[0].within(windows)
    scope = part.table.scope
    factors = {name: read_numbers(rows.column((name,))).values for name in (scope.count, scope.weight) if name}
    starts = rows.starts[rows.by_window > 0].tolist()
    if not factors:
        return RowBatch(rows, [None], [], starts)
    kept = np.ones(len(rows), dtype=np.bool_)
    set_aside = []
    for name, values in factors.items():
        unusable = kept & ~((values >= 0) & (values <= HEAVIEST))
        if unusable.any():
            set_aside.append((name, rows.unusable(name, unusable)))
            kept &= ~unusable
    if scope.count:
        kept &= factors[scope.count] > 0
    count = factors[scope.count][kept] if scope.count else None
    weight = factors[scope.weight][kept] if scope.weight else None
    if weight is None:
        return RowBatch(rows.keeping(kept), [count], set_aside, starts)
    total = weight if count is None else count * weight
    return RowBatch(rows.keeping(kept), [count, total, total * weight], set_aside, starts)


def _loaded(batch: RowBatch, columns: Sequence[Column]) -> RowBatch:
    """Return the batch with its columns in memory, so that its file may be closed."""
    rows = batch.rows
    arrays = {column: decoded(rows.column(column)) for column in columns if rows.origin.has(column)}
    return replace(batch, rows=Rows(_Loaded(rows.origin.table, arrays, len(rows)), None, rows.starts, rows.windows))


def _types(rows: Rows, columns: Sequence[Column]) -> list[pa.DataType | None]:
    return [rows.column(column).type if rows.origin.has(column) else None for column in columns]


def _gathered(small: Sequence[RowBatch], columns: Sequence[Column]) -> RowBatch:
    """Join small batches, whose columns have the same types, into one."""
    origin = small[0].rows.origin
    arrays = {
        column: pa.concat_arrays([batch.rows.column(column) for batch in small])
        for column in filter(origin.has, columns)
    }
    starts, windows = np.unique(
        np.concatenate([each.rows.starts[each.rows.windows] for each in small]), return_inverse=True
    )
    amounts = zip(*(batch.amounts for batch in small), strict=True)
    return RowBatch(
        Rows(_Loaded(origin.table, arrays, len(windows)), None, starts, windows),
        [None if each[0] is None else np.concatenate(each) for each in amounts],
        [found for batch in small for found in batch.set_aside],
        [start for batch in small for start in batch.starts],
        len(small),
    )
