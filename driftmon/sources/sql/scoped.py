"""The rows of a table that a monitor reads, and the columns that say when each is and how much it counts for."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.base import Notes, Scope
from driftmon.sources.sql.buckets import TimeBuckets
from driftmon.sources.sql.clocks import clock_of
from driftmon.sources.sql.fields import TEXTS, Expression, Field, Select, Storage
from driftmon.sources.sql.matching import is_stored_as, where_condition
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.values import decoded, fetched
from driftmon.windows import DAY, EARLIEST

_LONGEST_EXAMPLE = 60
_MOST_STORED_SPELLINGS = 500


class Scoped:
    """Raises at once for a column that the scope names and the table lacks."""

    def __init__(self, relation: Relation, scope: Scope, notes: Notes) -> None:
        self.relation, self.scope, self._notes = relation, scope, notes
        self.session, self.dialect = relation.session, relation.dialect
        self._time = self._plain(scope.time) if scope.time else None
        self.segment_by = [self._plain(name) for name in scope.segment_by]
        self.weight = self._plain(scope.weight) if scope.weight else None
        self.count = self._plain(scope.count) if scope.count else None
        self._where = [(self._plain(name), values) for name, values in relation.config.where.items()]
        self.conditions = [where_condition(field, values, self.dialect) for field, values in self._where]

    @cached_property
    def time_buckets(self) -> TimeBuckets | None:
        """None without `time`."""
        scope = self.scope
        if self._time is None or scope.calendar is None:
            return None
        clock = clock_of(self._time, self.relation, scope.calendar.zone, scope.time_format, self._notes)
        return TimeBuckets(self.relation, clock, scope.calendar, scope.start, scope.horizon)

    def select(self, *columns: Expression) -> Select:
        return self.relation.select(*columns).where(*self.conditions)

    def not_before(self, instant: int | None) -> list[Expression]:
        """Leaves out earlier rows, as far as an index can. Unreadable times stay, to be reported."""
        if self.time_buckets is None or instant is None or instant < EARLIEST + 7 * DAY:
            return []
        clock = self.time_buckets.clock
        if (earlier := clock.earlier(instant)) is None:
            return []
        column = clock.field.column
        return [sa.or_(column >= earlier[1], column < earlier[0], column.is_(None))]

    def where_as_stored(self, conditions: Sequence[Expression]) -> list[Expression]:
        """`where` trims text, which no index serves. Under these conditions, the values that it keeps can be named."""
        fields = [field for field, _ in self._where if field.storage in TEXTS]
        if not fields:
            return []
        kept = self.select(*(fetched(field, self.dialect) for field in fields)).where(*conditions)
        rows = self.session.rows(kept.distinct().limit(_MOST_STORED_SPELLINGS))
        if len(rows) == _MOST_STORED_SPELLINGS:
            return []
        return [is_stored_as(field, [row[at] for row in rows], self.dialect) for at, field in enumerate(fields)]

    def example(self, value: Any) -> str:
        """How a message shows a value that was set aside."""
        return "" if value is None else f"{str(decoded(value))[:_LONGEST_EXAMPLE]!r} in {self.relation.place}"

    def _plain(self, name: str) -> Field:
        field = self.relation.require(name)
        if field.storage is Storage.LIST:
            raise SourceError(f"The column {name!r} of {self.relation.place} holds lists, so it can only be a feature.")
        return field
