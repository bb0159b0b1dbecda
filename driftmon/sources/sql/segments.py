"""The segments that a table has rows in."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import sqlalchemy as sa

from driftmon.sources.arrivals import MOST_SEGMENTS, Arrival, in_order_of_arrival
from driftmon.sources.base import SegmentKey
from driftmon.sources.segments import first_arrivals
from driftmon.sources.sql.columns import Expression, Row, Select
from driftmon.sources.sql.expressions import as_label, as_value
from driftmon.sources.sql.fetched import to_arrow
from driftmon.sources.sql.indexing import TableIndex
from driftmon.sources.sql.matching import MOST_SPELLINGS, DistinctValues, LabelMatcher
from driftmon.sources.sql.scoped import ScopedRows
from driftmon.sources.sql.selections import WindowSelection
from driftmon.values.labels import encode


class TableSegments(Sequence[SegmentKey]):
    """The segments in order of arrival. They take a scan, so they are found on first use, while the source is open."""

    def __init__(self, scoped: ScopedRows, index: TableIndex) -> None:
        self._scoped = scoped
        self._index = index

    def __getitem__(self, place: Any) -> Any:
        return self._keys[place]

    def __len__(self) -> int:
        return len(self._keys)

    def matchers(self) -> list[LabelMatcher]:
        """Return a matcher for each `segment_by` column, which knows how its labels are spelt in the table."""
        are_all = all(len(rows) < MOST_SPELLINGS for rows in self._answers)
        matchers = []
        for place, column in enumerate(self._scoped.segment_by, 2):
            values = dict.fromkeys(row[place] for rows in self._answers for row in rows)
            seen = DistinctValues(list(values), are_all)
            matchers.append(LabelMatcher(column, self._scoped.dialect, "boolean", seen))
        return matchers

    @cached_property
    def _keys(self) -> list[SegmentKey]:
        arrivals = [arrival for rows in self._answers if rows for arrival in self._arrivals(rows)]
        return [arrival.key for arrival in in_order_of_arrival(arrivals, MOST_SEGMENTS)]

    @cached_property
    def _answers(self) -> list[list[Row]]:
        if not self._scoped.segment_by:
            return []
        selections = self._index.selections(self._index.source_index.windows)
        return [self._scoped.session.rows(self._statement(selection)) for selection in selections]

    def _statement(self, selection: WindowSelection) -> Select:
        """Select the first combinations of values to arrive: the first window of each, its rows there, its values."""
        dialect = self._scoped.dialect
        columns = {f"segment_{index}": column for index, column in enumerate(self._scoped.segment_by)}

        def labels_in(rows: sa.Subquery) -> list[Expression]:
            return [as_label(rows.c[name], column.type, dialect) for name, column in columns.items()]

        values = (as_value(column, dialect).label(name) for name, column in columns.items())
        each_row = self._scoped.select(dialect.as_integer(selection.number).label("window_number"), *values)
        rows = dialect.subquery(each_row.where(*selection.conditions), "each_row")
        visit = sa.func.row_number().over(partition_by=list(rows.c[1:]), order_by=rows.c.window_number)
        grouped = sa.select(*rows.c, sa.func.count().label("row_count"), visit.label("visit")).group_by(*rows.c)
        groups = grouped.subquery("visits")
        size = sa.func.sum(groups.c.row_count).over(partition_by=[groups.c.window_number, *labels_in(groups)])
        firsts = sa.select(groups, size.label("label_rows")).where(groups.c.visit == 1).subquery("firsts")
        window_start = selection.start_of(firsts.c.window_number).label("window_start")
        order = [firsts.c.window_number, firsts.c.label_rows.desc(), *labels_in(firsts)]
        return sa.select(window_start, *firsts.c["row_count", *columns]).order_by(*order).limit(MOST_SPELLINGS)

    def _arrivals(self, rows: Sequence[Row]) -> list[Arrival]:
        windows, counts, *values = zip(*rows, strict=True)
        starts, places = np.unique(np.array(windows, dtype=np.int64), return_inverse=True)
        columns = [
            encode(to_arrow(column, own, booleans=True))
            for column, own in zip(self._scoped.segment_by, values, strict=True)
        ]
        return first_arrivals(columns, starts, places, MOST_SPELLINGS, np.array(counts, dtype=np.float64))
