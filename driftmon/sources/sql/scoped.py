"""The rows of a table that a monitor reads, and the columns that say when each is and how much it counts for."""

from functools import cached_property
from typing import Any

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.base import Notes, Scope
from driftmon.sources.sql.buckets import TimeBuckets
from driftmon.sources.sql.columns import TEXTS, ColumnType, Expression, Select, SqlColumn
from driftmon.sources.sql.fetched import decoded
from driftmon.sources.sql.matching import where_condition
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.time_columns import time_column
from driftmon.windows import EARLIEST, WEEK

_LONGEST_EXAMPLE = 60


class ScopedRows:
    """A relation under a monitor's scope and `where`. Raises at once for a column that they name and it lacks."""

    def __init__(self, relation: Relation, scope: Scope, notes: Notes) -> None:
        self.relation = relation
        self.scope = scope
        self.session = relation.session
        self.dialect = relation.dialect
        self._notes = notes
        self._time = self._single_valued(scope.time) if scope.time else None
        self.segment_by = [self._single_valued(name) for name in scope.segment_by]
        self.weight = self._single_valued(scope.weight) if scope.weight else None
        self.count = self._single_valued(scope.count) if scope.count else None
        where = [(self._single_valued(name), values) for name, values in relation.config.where.items()]
        self.conditions = [where_condition(column, values, self.dialect) for column, values in where]
        # `conditions` trim text, which no index serves. These can be served, but hold only where no value is padded.
        # Text beyond ASCII is left out, since a column's own encoding may refuse it.
        self.bare_conditions = [
            where_condition(column, values, self.dialect, bare=True)
            for column, values in where
            if column.type in TEXTS and all((value or "").isascii() for value in values)
        ]

    @cached_property
    def time_buckets(self) -> TimeBuckets | None:
        """Return what puts the rows in windows, or None without `time`."""
        scope = self.scope
        if self._time is None or scope.calendar is None:
            return None
        times = time_column(self._time, self.relation, scope.calendar.zone, scope.time_format, self._notes)
        return TimeBuckets(self.relation, times, scope.calendar, scope.start, scope.horizon)

    def select(self, *columns: Expression) -> Select:
        """Return a query for these expressions, from the rows that `where` keeps."""
        return self.relation.select(*columns).where(*self.conditions)

    def not_before(self, instant: int | None) -> list[Expression]:
        """Return a filter that leaves out earlier rows, if an index can. Unreadable times stay, to be reported."""
        if self.time_buckets is None or instant is None or instant < EARLIEST + WEEK:
            return []
        times = self.time_buckets.times
        if not times.sorts_by_time:
            return []
        stored = times.column.expression
        return [sa.or_(stored >= times.floor(instant), stored < times.lowest(), stored.is_(None))]

    def example(self, value: Any) -> str:
        """Return how a message shows a value that was set aside."""
        if value is None:
            return ""
        return f"{str(decoded(value))[:_LONGEST_EXAMPLE]!r} in {self.relation.place}"

    def _single_valued(self, name: str) -> SqlColumn:
        column = self.relation.require(name)
        if column.type is ColumnType.LIST:
            raise SourceError(f"The column {name!r} of {self.relation.place} holds lists, so it can only be a feature.")
        return column
