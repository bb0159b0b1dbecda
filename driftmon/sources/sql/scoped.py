"""The rows of a table that a monitor reads, and the columns that say when each is and how much it counts for."""

from functools import cached_property
from typing import Any

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.base import Notes, Scope
from driftmon.sources.sql.buckets import Survey
from driftmon.sources.sql.clocks import clock_of
from driftmon.sources.sql.fields import Expression, Field, Select, Storage
from driftmon.sources.sql.matching import where_condition
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.values import decoded
from driftmon.windows import DAY, EARLIEST

_LONGEST_EXAMPLE = 60


class Scoped:
    """Raises at once for a column that the scope names and the table lacks."""

    def __init__(self, relation: Relation, scope: Scope, notes: Notes) -> None:
        self.relation, self.scope, self._notes = relation, scope, notes
        self.session, self.dialect = relation.session, relation.dialect
        self._time = self._plain(scope.time) if scope.time else None
        self.segment_by = [self._plain(name) for name in scope.segment_by]
        self.weight = self._plain(scope.weight) if scope.weight else None
        self.count = self._plain(scope.count) if scope.count else None
        wanted = relation.config.where.items()
        self.conditions = [where_condition(self._plain(name), values, self.dialect) for name, values in wanted]

    @cached_property
    def survey(self) -> Survey | None:
        """None without `time`."""
        scope = self.scope
        if self._time is None or scope.calendar is None:
            return None
        clock = clock_of(self._time, self.relation, scope.calendar.zone, scope.time_format, self._notes)
        return Survey(self.relation, clock, scope.calendar, scope.start, scope.horizon)

    def select(self, *columns: Expression) -> Select:
        return self.relation.select(*columns).where(*self.conditions)

    def not_before(self, instant: int | None) -> list[Expression]:
        """Leaves out earlier rows, as far as an index can. Unreadable times stay, to be reported."""
        if self.survey is None or instant is None or instant < EARLIEST + 7 * DAY:
            return []
        clock = self.survey.clock
        if (earlier := clock.earlier(instant)) is None:
            return []
        column = clock.field.column
        return [sa.or_(column >= earlier[1], column < earlier[0], column.is_(None))]

    def example(self, value: Any) -> str:
        """How a message shows a value that was set aside."""
        return "" if value is None else f"{str(decoded(value))[:_LONGEST_EXAMPLE]!r} in {self.relation.place}"

    def _plain(self, name: str) -> Field:
        field = self.relation.require(name)
        if field.storage is Storage.LIST:
            raise SourceError(f"The column {name!r} of {self.relation.place} holds lists, so it can only be a feature.")
        return field
