"""The ways in which a column holds time: as timestamps or dates, as numbers, or as text.

SQL never reads a time as Python does. It only orders a column's values and puts those that lie close together in a
bucket. Python reads the first and last of each bucket, and so learns which values belong to which window.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.base import Notes
from driftmon.sources.sql.columns import NUMBERS, TEXTS, TIMES, ColumnType, Expression, SqlColumn
from driftmon.sources.sql.dialects.base import bisect
from driftmon.sources.sql.expressions import as_numbers, constant
from driftmon.sources.sql.fetched import to_arrow
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.time_notation import FIRST_UNIX_SECOND, TimeNotation, notation_of
from driftmon.values.times import TimeForm, infer_form, read_times
from driftmon.windows import DAY, EARLIEST, HOUR, to_moment

_EPOCH = datetime.fromisoformat("1970-01-01")
# How many of the digits YYYYMMDDhhmmss tell apart spans of at least so many seconds.
_DIGITS_OF_A_SPAN = ((DAY, 8), (HOUR, 10), (60, 12), (1, 14))


class SqlTimeColumn(ABC):
    """A monitor's `time` column: how to order, group and filter its values, and how to read those that are fetched."""

    # For a column that grows evenly with time, so that arithmetic finds its windows: its units to a second.
    per_second: int | None = None
    # Whether the bare column can be filtered by `lowest`, `floor` and `ceiling`.
    sorts_by_time = True

    def __init__(self, column: SqlColumn, relation: Relation, zone: str, form: TimeForm) -> None:
        self.column = column
        self.zone = zone
        self.form = form
        self._dialect = relation.dialect
        # What rows are ordered and filtered by.
        self.position = column.expression

    @abstractmethod
    def bucket(self, seconds: int) -> list[Expression]:
        """Return what rows are grouped by, so that a group spans no more than about so long."""

    @abstractmethod
    def lowest(self) -> Expression:
        """Return the constant below which the bare column holds no readable time."""

    @abstractmethod
    def floor(self, instant: int) -> Expression:
        """Return a constant below which the bare column holds only times before this instant."""

    @abstractmethod
    def ceiling(self, instant: int) -> Expression:
        """Return a constant above which the bare column holds no time before this instant."""

    def fetched(self, position: Expression) -> Expression:
        """Return what to select for a position."""
        return position

    def constant(self, value: Any) -> Expression:
        """Return the position that a fetched value stands for."""
        return constant(value, self._dialect)

    def between(self, first: Any, last: Any) -> Expression:
        """Test whether a row lies from one fetched value to another."""
        return sa.and_(self.position >= self.constant(first), self.position <= self.constant(last))

    def reorder(self) -> None:
        """Change to an order in which no bucket's values lie among another's, or raise if there is none."""
        raise SourceError(f"The column {self.column.name!r} mixes kinds of time. Convert it in a `query`.")

    def instants(self, values: Sequence[Any]) -> list[int | None]:
        """Read fetched values as instants, or as None where they are no times."""
        array = self._array(values)
        instants, readable = read_times(array, self.form, self.zone)
        if readable is None:
            return list(instants.tolist())
        return [instant if is_read else None for instant, is_read in zip(instants.tolist(), readable, strict=True)]

    def _array(self, values: Sequence[Any]) -> pa.Array:
        return to_arrow(self.column, values)

    def _local_times(self, instant: int) -> list[datetime]:
        """Return what the zone's clocks show at an instant, under the offsets of now and of before a recent change."""
        offsets = [to_moment(instant - back, self.zone).utcoffset() or timedelta() for back in (0, 2 * HOUR)]
        return [_EPOCH + timedelta(seconds=instant) + offset for offset in offsets]


class TimestampColumn(SqlTimeColumn):
    """Dates and timestamps. They are fetched as seconds, since drivers cannot read 'infinity' or the year 0."""

    per_second = 1

    def bucket(self, seconds: int) -> list[Expression]:
        if self.column.type is ColumnType.DATE:
            return [self.position]
        return [self._dialect.time_bucket(self.position, self.column.type, seconds)]

    def lowest(self) -> Expression:
        return self.constant(EARLIEST + DAY)

    def floor(self, instant: int) -> Expression:
        return self.constant(min(self._stored_seconds(instant)))

    def ceiling(self, instant: int) -> Expression:
        is_date = self.column.type is ColumnType.DATE
        return self.constant(max(self._stored_seconds(instant - 1 if is_date else instant)))

    def fetched(self, position: Expression) -> Expression:
        return self._dialect.seconds(position, self.column.type)

    def constant(self, value: Any) -> Expression:
        return self._dialect.moment(_EPOCH + timedelta(seconds=math.floor(value)), self.column.type)

    def between(self, first: Any, last: Any) -> Expression:
        if self.column.type is ColumnType.DATE:
            return super().between(first, last)
        return sa.and_(self.position >= self.constant(first), self.position < self.constant(last + 1))

    def _array(self, values: Sequence[Any]) -> pa.Array:
        # Rounding to microseconds could carry a time into the next second.
        return super()._array(np.floor(np.array(values, dtype=np.float64)).tolist())

    def _stored_seconds(self, instant: int) -> list[float]:
        if self.column.type is ColumnType.INSTANT:
            return [instant]
        return [(local - _EPOCH).total_seconds() for local in self._local_times(instant)]


class NumericTimeColumn(SqlTimeColumn):
    """Unix times, years, numbers like 20240131, and a spreadsheet's days."""

    def __init__(self, column: SqlColumn, relation: Relation, zone: str, notation: TimeNotation) -> None:
        super().__init__(column, relation, zone, notation.form)
        self.per_second = notation.per_second
        self._digits = notation.digits
        self.sorts_by_time = not notation.is_text and bool(self.per_second or self._digits)
        if notation.is_text:
            self.position = as_numbers(column, relation).number

    def bucket(self, seconds: int) -> list[Expression]:
        if self.per_second:
            divisor = seconds * self.per_second
        else:
            kept_digits = next(digits for span, digits in _DIGITS_OF_A_SPAN if seconds >= span)
            divisor = 10 ** max(self._digits - kept_digits, 0)
        if divisor == 1 and self._digits:
            return [self.position]
        bucket = self._dialect.quotient(self.position, divisor)
        if self.column.type is ColumnType.MIXED:
            return [sa.case((self._dialect.is_number(self.position), bucket))]
        return [bucket]

    def lowest(self) -> Expression:
        return self.constant(FIRST_UNIX_SECOND * self.per_second if self.per_second else 10 ** (self._digits - 1))

    def floor(self, instant: int) -> Expression:
        return self.constant(min(self._stored_numbers(instant)))

    def ceiling(self, instant: int) -> Expression:
        return self.constant(max(self._stored_numbers(instant)))

    def _stored_numbers(self, instant: int) -> list[int]:
        if self.per_second:
            return [instant * self.per_second]
        return [int(f"{local:%Y%m%d%H%M%S}"[: self._digits]) for local in self._local_times(instant)]


class TextTimeColumn(SqlTimeColumn):
    """Times in text. Those that differ only in minutes and seconds share a bucket, however the rest is written."""

    def __init__(self, column: SqlColumn, relation: Relation, zone: str, notation: TimeNotation, notes: Notes) -> None:
        super().__init__(column, relation, zone, notation.form)
        self.sorts_by_time = notation.separator is not None
        self.position = self._dialect.exact(column.expression)
        self._notation = notation
        self._notes = notes
        self._place = relation.place_of(column)
        self._colon = self._dialect.position(column.expression, ":")
        # A zone, or AM or PM.
        self._ending = self._dialect.after_digits(self._dialect.substring(column.expression, self._colon + 1))
        self._ending_leads = False

    def bucket(self, seconds: int) -> list[Expression]:
        dialect = self._dialect
        text = self.column.expression
        head_length = self._colon if seconds >= 60 else self._colon + len("mm:ss")
        head = sa.case((self._colon > 0, dialect.substring(text, 1, head_length)), else_=text)
        keys = [dialect.exact(head), dialect.exact(self._ending)]
        if 60 <= seconds < HOUR:
            step = math.gcd(seconds, HOUR) // 60 or 1
            minutes = [sa.literal(f"{minute:02}") for minute in range(0, 60, step)]
            keys.append(bisect(dialect.substring(text, self._colon + 1, 2), minutes[1:], minutes))
        return keys

    def lowest(self) -> Expression:
        return self._date_text(datetime.fromisoformat("1000-01-01"))

    def floor(self, instant: int) -> Expression:
        # The text may be written in any zone.
        return self._date_text(to_moment(instant - DAY))

    def ceiling(self, instant: int) -> Expression:
        return self._date_text(to_moment(instant + 2 * DAY))

    def reorder(self) -> None:
        if self._ending_leads:
            super().reorder()
        self._ending_leads = True
        ending = sa.type_coerce(sa.func.replace(self._ending, "|", "/"), sa.String)
        text = sa.type_coerce(self.column.expression, sa.String)
        self.position = self._dialect.exact(sa.Grouping(ending + "|" + text))

    def _array(self, values: Sequence[Any]) -> pa.Array:
        if self._ending_leads:
            values = [value and value.partition("|")[2] for value in values]
        array = super()._array(values)
        if self.form == TimeForm() and not self.sorts_by_time:
            # Whether the day or the month leads may show only in the whole column, which an index reads.
            self.form = infer_form([array], None, self._place)
            replace(self._notation, form=self.form).save(self._notes)
        return array

    def _date_text(self, day: datetime) -> Expression:
        mark = self._notation.separator
        return sa.literal(f"{day:%Y}{mark}{day:%m}{mark}{day:%d}")


def time_column(
    column: SqlColumn, relation: Relation, zone: str, time_format: str | None, notes: Notes
) -> SqlTimeColumn:
    """Return the reader for a column, by its type and by how it writes its times."""
    if column.type is ColumnType.INSTANT:
        for statement in relation.dialect.before_instants:
            relation.session.execute(statement)
            relation.session.sent.append(statement)
    if column.type in TIMES:
        return TimestampColumn(column, relation, zone, TimeForm())
    if column.type not in NUMBERS | TEXTS:
        raise SourceError(f"The column {relation.place_of(column)} holds no times. Check `time`.")
    notation = notation_of(column, relation, time_format, notes)
    if notation.is_numeric:
        return NumericTimeColumn(column, relation, zone, notation)
    return TextTimeColumn(column, relation, zone, notation, notes)
