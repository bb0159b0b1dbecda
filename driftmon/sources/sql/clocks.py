"""The ways in which a column holds time: as timestamps or dates, as numbers, or as text.

SQL never reads a time as Python does. It only orders a column's values and puts those that lie close together in a
bucket. Python reads the first and last of each bucket, and so learns which values belong to which window.
"""

import math
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.base import Notes
from driftmon.sources.numbers import read_numbers
from driftmon.sources.sql.dialects.portable import bisect
from driftmon.sources.sql.fields import NUMBERS, TEXTS, TIMES, Expression, Field, Storage
from driftmon.sources.sql.numbers import as_numbers
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.values import constant, to_arrow
from driftmon.sources.times import TimeForm, UnclearDates, infer_form, read_times
from driftmon.windows import DAY, EARLIEST, HOUR, to_moment

_NOTE = "time"
_EPOCH = datetime.fromisoformat("1970-01-01")
# Unix times begin in 1973, in each of their units.
_FIRST_UNIX_SECOND = 10**8
_STAMP = "YYYYMMDDhhmmss"
_YEAR_FIRST = re.compile(r"\d{4}([-/.]?)\d\d\1\d\d")


@dataclass(frozen=True)
class Spelling:
    """What the first values of a column of numbers or text show. It is kept as a note."""

    storage: str
    form: TimeForm
    is_text: bool
    # How many of a Unix time's units make a second.
    per_second: int = 1
    # What stands between year, month and day, in text that begins with those and so sorts by date.
    separator: str | None = None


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
        found: list[int | None] = (instants if readable is None else np.where(readable, instants, None)).tolist()  # type: ignore[call-overload]
        return found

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
    def __init__(self, field: Field, relation: Relation, zone: str, spelling: Spelling) -> None:
        super().__init__(field, relation, zone, spelling.form)
        unit = "Unix" if spelling.form.pattern == "%s" else spelling.form.unit or ""
        self.per_second = spelling.per_second if unit == "Unix" else None
        self._digits = len(unit) if unit == "year" or _STAMP.startswith(unit) else 0
        self._is_text = spelling.is_text
        if spelling.is_text:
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
            return self.constant(_FIRST_UNIX_SECOND * self.per_second), self.constant(instant * self.per_second)
        high = f"{self._earliest_clock(instant):%Y%m%d%H%M%S}"[: self._digits]
        return self.constant(10 ** (self._digits - 1)), self.constant(int(high))


class TextClock(Clock):
    """Times that differ only in their minutes and seconds share a bucket, however the rest is written."""

    def __init__(self, field: Field, relation: Relation, zone: str, spelling: Spelling, notes: Notes) -> None:
        super().__init__(field, relation, zone, spelling.form)
        self._spelling, self._notes, self._place = spelling, notes, _place(field, relation)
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
        if (mark := self._spelling.separator) is None:
            return None
        # The text may be written in any zone.
        day = to_moment(instant - DAY)
        return sa.literal(f"1000{mark}01{mark}01"), sa.literal(f"{day:%Y}{mark}{day:%m}{mark}{day:%d}")

    def array(self, values: Sequence[Any]) -> pa.Array:
        array = super().array([value and value.partition("|")[2] for value in values] if self._ending_leads else values)
        if self.form == TimeForm() and self._spelling.separator is None:
            # Whether the day or the month leads may show only in the whole column, which a census reads.
            self.form = infer_form([array], None, self._place)
            self._notes.write({_NOTE: asdict(replace(self._spelling, form=self.form))} if self.form.order else {})
        return array


def clock_of(field: Field, relation: Relation, zone: str, time_format: str | None, notes: Notes) -> Clock:
    if field.storage is Storage.INSTANT:
        for statement in relation.dialect.before_instants:
            relation.session.execute(statement)
    if field.storage in TIMES:
        return TimestampClock(field, relation, zone, TimeForm())
    if field.storage not in NUMBERS | TEXTS:
        raise SourceError(f"{_place(field, relation)} holds no times. Check `time`.")
    spelling = _noted(notes, field, time_format) or _infer(field, relation, time_format, notes)
    has_seconds = spelling.form.pattern == "%s" or spelling.form.unit in (
        "Unix",
        "spreadsheet days",
        _STAMP,
        _STAMP[:-2],
    )
    if spelling.is_text and not has_seconds:
        return TextClock(field, relation, zone, spelling, notes)
    return NumberClock(field, relation, zone, spelling)


def _noted(notes: Notes, field: Field, time_format: str | None) -> Spelling | None:
    note = notes.read().get(_NOTE)
    if note is None or (note["storage"], note["form"]["pattern"]) != (field.storage.name, time_format):
        return None
    return Spelling(**{**note, "form": TimeForm(**note["form"])})


def _infer(field: Field, relation: Relation, time_format: str | None, notes: Notes) -> Spelling:
    values = [value for value in relation.first_values(field) if value != ""]
    array, form = to_arrow(field, values), TimeForm()
    with suppress(UnclearDates):
        form = infer_form([array], time_format, _place(field, relation))
    texts = [value for value in values if isinstance(value, str)]
    is_text = 2 * len(texts) > len(values) if field.storage is Storage.MIXED and values else field.storage in TEXTS
    numbers = np.sort(np.nan_to_num(read_numbers(array).values))
    usual = numbers[len(numbers) // 2] if values else 0
    per_second = max(scale for scale in (1, 10**3, 10**6, 10**9) if scale == 1 or usual >= _FIRST_UNIX_SECOND * scale)
    spelling = Spelling(field.storage.name, form, is_text, per_second, _separator(texts, time_format))
    if form.unit or form.order or spelling.separator is not None:
        notes.write({_NOTE: asdict(spelling)})
    return spelling


def _separator(texts: Sequence[str], time_format: str | None) -> str | None:
    marks = {match[1] if (match := _YEAR_FIRST.match(text)) else None for text in texts if text[:1].isdigit()}
    mark = marks.pop() if len(marks) == 1 else None
    return mark if time_format is None or time_format.startswith(f"%Y{mark}%m{mark}%d") else None


def _place(field: Field, relation: Relation) -> str:
    return f"{field.name!r} in {relation.place}"
