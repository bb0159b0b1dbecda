"""Indexing tables: the form of their times, and which windows and segments they have rows in."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import pyarrow as pa

from driftmon.deadline import Deadline
from driftmon.sources.arrivals import MOST_SEGMENTS
from driftmon.sources.counting.contents import Extent, TableContents, no_readable_time
from driftmon.sources.counting.rows import rows_in_scope
from driftmon.sources.counting.tables import InputTable, OpenTable, TablePart, for_each
from driftmon.sources.counting.workers import in_order
from driftmon.sources.segments import first_arrivals
from driftmon.values.times import TimeForm, UnclearDates, infer_form

# Far more than are named, so that a segment which is large in the table is not lost by being small in a part.
_ARRIVALS_OF_A_PART = 20 * MOST_SEGMENTS
# A table's parts, or for a small one their contents already, and then the table itself to mark their end.
_Step = TablePart | TableContents | OpenTable


def form_of(tables: Sequence[InputTable], deadline: Deadline, preview: bool = False) -> TimeForm | None:
    """Infer the form of the times from the first table, and from the others only as far as it leaves a doubt."""
    scope = tables[0].scope
    if (time := scope.time) is None:
        return None

    def arrays() -> Iterator[pa.Array]:
        for table in tables:
            for part in OpenTable(table).preview() if preview else OpenTable(table).parts():
                deadline.check()
                yield part.column((time,))

    return infer_form(arrays(), scope.time_format, tables[0].place)


def index_tables(tables: Sequence[InputTable], deadline: Deadline) -> Iterator[InputTable]:
    """Yield each table with its contents, and with a form of its own if its times do not fit the one it came with."""
    left = list(tables)
    done = 0
    while left:
        for indexed in _index_while_forms_fit(left, deadline):
            done += 1
            yield indexed
        if done == len(tables):
            return
        indexed = _index_with_own_form(tables[done], [*tables[done + 1 :], *tables[:done]], deadline)
        done += 1
        yield indexed
        # A form that settled nothing gives way to one that does.
        left = [replace(table, form=indexed.form) if table.form == TimeForm() else table for table in tables[done:]]


def _index_while_forms_fit(tables: Sequence[InputTable], deadline: Deadline) -> Iterator[InputTable]:
    try:
        for table in _index(tables, deadline):
            if _times_are_foreign(table):
                return
            yield table
    except UnclearDates:
        return


def _index_with_own_form(table: InputTable, others: Sequence[InputTable], deadline: Deadline) -> InputTable:
    table = replace(table, form=form_of([table, *others], deadline))
    try:
        (indexed,) = _index([table], deadline)
    except UnclearDates as error:
        raise UnclearDates(f"{table.place}: {error}") from error
    if _times_are_foreign(indexed):
        raise no_readable_time(table.place, table.scope, indexed.contents.unreadable)
    return indexed


def _times_are_foreign(table: InputTable) -> bool:
    """Tell whether it has times and none can be read. A stray folder, as `latest` among dates, does not count."""
    unread = bool(table.contents.unreadable.example) and not table.contents.timed
    return unread and not table.constant([table.scope.time or ""])


def _index(tables: Sequence[InputTable], deadline: Deadline) -> Iterator[InputTable]:
    def opened(table: InputTable) -> Iterable[_Step]:
        source = OpenTable(table, [(name,) for name in table.scope.segment_by])
        parts: Iterable[_Step] = list(map(_contents, source.parts())) if table.is_small else source.parts()
        return chain(parts, [source])

    def looked_at(step: _Step) -> TableContents | OpenTable:
        return _contents(step) if isinstance(step, TablePart) else step

    steps = chain.from_iterable(for_each(opened, tables, deadline))
    parts: list[TableContents] = []
    for found in in_order(looked_at, steps, deadline, lambda step: not isinstance(step, TablePart)):
        if isinstance(found, TableContents):
            parts.append(found)
        else:
            contents = replace(TableContents.of_parts(found.columns, parts), codebook=found.codebook, types=found.types)
            yield replace(found.table, contents=contents)
            parts = []


def _contents(part: TablePart) -> TableContents:
    rows, report = rows_in_scope(part)
    if not len(rows):
        return report
    filled = np.flatnonzero(rows.by_window)
    starts = rows.starts[filled].tolist()
    columns = rows.segment_columns()
    return replace(
        report,
        windows=dict(zip(starts, rows.by_window[filled].tolist(), strict=True)),
        extents=[Extent(part.index, starts[0], starts[-1], len(rows))],
        arrivals=first_arrivals(columns, rows.starts, rows.windows, _ARRIVALS_OF_A_PART) if columns else (),
    )
