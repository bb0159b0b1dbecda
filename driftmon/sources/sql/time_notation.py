"""How a column of numbers or text writes its times, inferred once from its first values and kept as a note."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from driftmon.sources.base import Notes
from driftmon.sources.sql.columns import TEXTS, ColumnType, SqlColumn
from driftmon.sources.sql.fetched import to_arrow
from driftmon.sources.sql.relation import Relation
from driftmon.values.numbers import read_numbers
from driftmon.values.times import TimeForm, UnclearDates, infer_form
from driftmon.values.times.counts import FINE_UNIX

_NOTE = "time"
# Unix times begin in 1973, in each of their units.
FIRST_UNIX_SECOND = 10**8
_DIGITS = "YYYYMMDDhhmmss"
_DIGITS_PATTERN = "%Y%m%d%H%M%S"
_YEAR_FIRST = re.compile(r"\d{4}([-/.]?)\d\d\1\d\d")


@dataclass(frozen=True)
class TimeNotation:
    """What SQL must know of how a column writes its times."""

    column_type: ColumnType
    form: TimeForm
    is_text: bool
    # For Unix times, how many of their units make a second.
    per_second: int | None
    # For text that begins with year, month and day, and so sorts by date, what stands between them.
    separator: str | None

    @property
    def digits(self) -> int:
        """Return how many of the digits YYYYMMDDhhmmss a time is written as, or 0 if it is written otherwise."""
        if pattern := self.form.pattern:
            return len(pattern) + 2 if _DIGITS_PATTERN.startswith(pattern) else 0
        unit = "YYYY" if self.form.unit == "year" else self.form.unit
        return len(unit) if unit and _DIGITS.startswith(unit) else 0

    @property
    def is_numeric(self) -> bool:
        """Return whether to read it as numbers. Text is cast only where it has too many distinct values to group by."""
        has_many_values = self.per_second or self.digits > len("YYYYMMDDhh") or self.form.unit == "spreadsheet days"
        return bool(has_many_values) or not self.is_text

    def save(self, notes: Notes) -> None:
        """Keep it for later runs, once it is settled: an empty or ambiguous column is looked at again."""
        if self.form == TimeForm() and self.separator is None:
            return
        note = {
            "storage": self.column_type.value,
            "form": {"pattern": self.form.pattern, "order": self.form.order, "unit": self.form.unit},
            "is_text": self.is_text,
            "per_second": self.per_second,
            "separator": self.separator,
        }
        notes.write({_NOTE: note})

    @staticmethod
    def load(notes: Notes) -> "TimeNotation | None":
        """Return what an earlier run saved, if any did."""
        note = notes.read().get(_NOTE)
        if not note:
            return None
        form = TimeForm(pattern=note["form"]["pattern"], order=note["form"]["order"], unit=note["form"]["unit"])
        return TimeNotation(ColumnType(note["storage"]), form, note["is_text"], note["per_second"], note["separator"])


def notation_of(column: SqlColumn, relation: Relation, time_format: str | None, notes: Notes) -> TimeNotation:
    """Return the saved notation if it still applies, or else infer one."""
    saved = TimeNotation.load(notes)
    if saved and saved.column_type is column.type and saved.form.pattern == time_format:
        return saved
    values = [value for value in relation.first_values(column) if value != ""]
    array = to_arrow(column, values)
    form = TimeForm()
    with suppress(UnclearDates):
        form = infer_form([array], time_format, relation.place_of(column))
    texts = [value for value in values if isinstance(value, str)]
    is_text = column.type in TEXTS
    if column.type is ColumnType.MIXED and values:
        is_text = 2 * len(texts) > len(values)
    is_unix = (form.unit or "").startswith("Unix") or form.pattern == "%s"
    per_second = _units_of_a_second(form, read_numbers(array).values.tolist()) if is_unix else None
    notation = TimeNotation(column.type, form, is_text, per_second, _separator(texts, time_format))
    if values:
        notation.save(notes)
    return notation


def _units_of_a_second(form: TimeForm, numbers: Sequence[float]) -> int:
    if form.unit in FINE_UNIX:
        return int(FINE_UNIX[form.unit])
    usual = np.median(np.nan_to_num(numbers or [0]))
    return max((scale for scale in (10**3, 10**6, 10**9) if usual >= FIRST_UNIX_SECOND * scale), default=1)


def _separator(texts: Sequence[str], time_format: str | None) -> str | None:
    """Return what stands between year, month and day, if all dates begin with those three."""
    matches = (_YEAR_FIRST.match(text) for text in texts if text[:1].isdigit())
    marks = {match[1] if match else None for match in matches}
    mark = marks.pop() if len(marks) == 1 else None
    if time_format is None or time_format.startswith(f"%Y{mark}%m{mark}%d"):
        return mark
    return None
