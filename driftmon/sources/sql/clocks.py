"""The ways in which a column holds time: as timestamps or dates, as numbers, or as text.

SQL never reads a time as Python does. It only orders a column's values and puts those that lie close together in a
bucket. Python reads the first and last of each bucket, and so learns which values belong to which window.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.base import Notes
from driftmon.sources.sql.dialects.portable import bisect
from driftmon.sources.sql.fields import NUMBERS, TEXTS, TIMES, Expression, Field, Storage
from driftmon.sources.sql.notation import FIRST_UNIX_SECOND, Notation, notation_of
from driftmon.sources.sql.numbers import as_numbers
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.values import constant, to_arrow
from driftmon.values.times import TimeForm, infer_form, read_times
from driftmon.windows import DAY, EARLIEST, HOUR, to_moment

_EPOCH = datetime.fromisoformat("1970-01-01")


class Clock:
    """Orders rows by the column's own values."""

    # For a column that grows evenly with time, so that arithmetic finds its windows: its units to a second.
    per_second: int | None = None

    def __init__(self, field: Field, relation: Relation, zone: str, form: TimeForm) -> None:
        self.field, self.zone, self.form, self._dialect = field, zone, form, relation.dialect
        # What rows are ordered and filtered by.
        self.position = field.column

    def fetched(self, position: Expression) -> Expression:
        return position

    def constant(self, value: Any) -> Expression:
        return constant(value, self._dialect)

    def between(self, first: Any, last: Any) -> Expression:
        return sa.and_(self.position >= self.constant(first), self.position <= self.constant(last))

    def bucket(self, seconds: int) -> list[Expression]:
        """What rows are grouped by, so that a group spans no more than about so long."""
        return [self.position]

    def untangled(self) -> "Clock":
        """The same clock, in an order in which no bucket's values lie among another's."""
        raise SourceError(f"The column {self.field.name!r} mixes kinds of time. Convert it in a `query`.")

    def earlier(self, instant: int) -> tuple[Expression, Expression] | None:
        """Constants `[low, high)` of the bare column, between which every value is a time before this instant."""
        return None

    def array(self, values: Sequence[Any]) -> pa.Array:
        return to_arrow(self.field, values)

    def instants(self, values: Sequence[Any]) -> list[int | None]:
        instants, readable = read_times(self.array(values), self.form, self.zone)
        if readable is None:
            return list(instants.tolist())
        return [instant if is_read else None for instant, is_read in zip(instants.tolist(), readable, strict=True)]

    def _earliest_clock(self, instant: int) -> datetime:
        """The lowest time on the zone's clocks that is read as this instant or later, a skipped hour included."""
        offsets = [to_moment(instant - back, self.zone).utcoffset() or timedelta() for back in (0, 2 * HOUR)]
        return _EPOCH + timedelta(seconds=instant) + min(offsets)


class TimestampClock(Clock):
    """Its values are fetched as seconds, since drivers cannot read 'infinity' or the year 0."""

    per_second = 1

    def fetched(self, position: Expression) -> Expression:
        return self._dialect.seconds(position, self.field.storage)

    def constant(self, value: Any) -> Expression:
        return self._dialect.moment(_EPOCH + timedelta(seconds=math.floor(value)), self.field.storage)

    def between(self, first: Any, last: Any) -> Expression:
        if self.field.storage is Storage.DATE:
            return super().between(first, last)
        return sa.and_(self.position >= self.constant(first), self.position < self.constant(last + 1))

    def bucket(self, seconds: int) -> list[Expression]:
        is_date = self.field.storage is Storage.DATE
        return [self.position if is_date else self._dialect.quotient(self.fetched(self.position), seconds)]

    def earlier(self, instant: int) -> tuple[Expression, Expression]:
        is_zoned = self.field.storage is Storage.INSTANT
        high = instant if is_zoned else (self._earliest_clock(instant) - _EPOCH).total_seconds()
        return self.constant(EARLIEST + DAY), self.constant(high)

    def array(self, values: Sequence[Any]) -> pa.Array:
        # Rounding to microseconds could carry a time into the next second.
        return super().array(np.floor(np.array(values, dtype=np.float64)).tolist())


class NumberClock(Clock):
    def __init__(self, field: Field, relation: Relation, zone: str, notation: Notation) -> None:
        super().__init__(field, relation, zone, notation.form)
        self.per_second, self._digits, self._is_text = notation.per_second, notation.digits, notation.is_text
        if notation.is_text:
            self.position = as_numbers(field, relation).number

    def bucket(self, seconds: int) -> list[Expression]:
        kept_digits = 8 if seconds >= DAY else 10 if seconds >= HOUR else 12 if seconds >= 60 else 14
        divisor = seconds * self.per_second if self.per_second else 10 ** max(self._digits - kept_digits, 0)
        if divisor == 1 and self._digits:
            return [self.position]
        bucket = self._dialect.quotient(self.position, divisor)
        if self.field.storage is Storage.MIXED:
            return [sa.case((self._dialect.is_number(self.position), bucket))]
        return [bucket]

    def earlier(self, instant: int) -> tuple[Expression, Expression] | None:
        if self._is_text or not (self.per_second or self._digits):
            return None
        if self.per_second:
            return self.constant(FIRST_UNIX_SECOND * self.per_second), self.constant(instant * self.per_second)
        high = f"{self._earliest_clock(instant):%Y%m%d%H%M%S}"[: self._digits]
        return self.constant(10 ** (self._digits - 1)), self.constant(int(high))


class TextClock(Clock):
    """Times that differ only in their minutes and seconds share a bucket, however the rest is written."""

    def __init__(self, field: Field, relation: Relation, zone: str, notation: Notation, notes: Notes) -> None:
        super().__init__(field, relation, zone, notation.form)
        self._notation, self._notes, self._place = notation, notes, relation.place_of(field)
        self.position = self._dialect.exact(field.column)
        self._colon = self._dialect.position(field.column, ":")
        # A zone, or AM or PM.
        self._ending = self._dialect.after_digits(sa.func.substr(field.column, self._colon + 1))
        self._ending_leads = False

    def bucket(self, seconds: int) -> list[Expression]:
        text, colon, exact = self.field.column, self._colon, self._dialect.exact
        up_to = colon + (0 if seconds >= 60 else len("mm:ss"))
        head = sa.case((colon > 0, sa.func.substr(text, 1, up_to)), else_=text)
        if not 60 <= seconds < HOUR:
            return [exact(head), exact(self._ending)]
        step = math.gcd(seconds, HOUR) // 60 or 1
        minutes = [sa.literal(f"{minute:02}") for minute in range(0, 60, step)]
        return [exact(head), exact(self._ending), bisect(sa.func.substr(text, colon + 1, 2), minutes[1:], minutes)]

    def untangled(self) -> Clock:
        if self._ending_leads:
            return super().untangled()
        self._ending_leads = True
        ending = sa.type_coerce(sa.func.replace(self._ending, "|", "/"), sa.String)
        self.position = self._dialect.exact(sa.Grouping(ending + "|" + sa.type_coerce(self.field.column, sa.String)))
        return self

    def earlier(self, instant: int) -> tuple[Expression, Expression] | None:
        if (mark := self._notation.separator) is None:
            return None
        # The text may be written in any zone.
        day = to_moment(instant - DAY)
        return sa.literal(f"1000{mark}01{mark}01"), sa.literal(f"{day:%Y}{mark}{day:%m}{mark}{day:%d}")

    def array(self, values: Sequence[Any]) -> pa.Array:
        array = super().array([value and value.partition("|")[2] for value in values] if self._ending_leads else values)
        if self.form == TimeForm() and self._notation.separator is None:
            # Whether the day or the month leads may show only in the whole column, which a census reads.
            self.form = infer_form([array], None, self._place)
            replace(self._notation, form=self.form).note(self._notes)
        return array


def clock_of(field: Field, relation: Relation, zone: str, time_format: str | None, notes: Notes) -> Clock:
    if field.storage is Storage.INSTANT:
        for statement in relation.dialect.before_instants:
            relation.session.execute(statement)
            relation.session.sent.append(statement)
    if field.storage in TIMES:
        return TimestampClock(field, relation, zone, TimeForm())
    if field.storage not in NUMBERS | TEXTS:
        raise SourceError(f"The column {relation.place_of(field)} holds no times. Check `time`.")
    notation = notation_of(field, relation, time_format, notes)
    if notation.is_numeric:
        return NumberClock(field, relation, zone, notation)
    return TextClock(field, relation, zone, notation, notes)
