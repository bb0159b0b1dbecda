"""How a column of numbers or text writes its times, inferred once from its first values and kept as a note."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass

import numpy as np

from driftmon.sources.base import Notes
from driftmon.sources.sql.fields import TEXTS, Field, Storage
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.values import to_arrow
from driftmon.values.numbers import read_numbers
from driftmon.values.times import TimeForm, UnclearDates, infer_form

_NOTE = "time"
# Unix times begin in 1973, in each of their units.
FIRST_UNIX_SECOND = 10**8
_STAMP, _STAMP_PATTERN = "YYYYMMDDhhmmss", "%Y%m%d%H%M%S"
_YEAR_FIRST = re.compile(r"\d{4}([-/.]?)\d\d\1\d\d")


@dataclass(frozen=True)
class Notation:
    storage: str
    form: TimeForm
    is_text: bool
    # For Unix times, how many of their units make a second.
    per_second: int | None
    # For text that begins with year, month and day, and so sorts by date, what stands between them.
    separator: str | None

    @property
    def digits(self) -> int:
        """For times written as the first digits of YYYYMMDDhhmmss, how many; else 0."""
        if pattern := self.form.pattern:
            return len(pattern) + 2 if _STAMP_PATTERN.startswith(pattern) else 0
        unit = "YYYY" if self.form.unit == "year" else self.form.unit or ""
        return len(unit) if _STAMP.startswith(unit) else 0

    @property
    def is_numeric(self) -> bool:
        """Whether to read it as numbers. Text is cast only where it has too many distinct values to group by."""
        is_fine = self.per_second or self.digits > len("YYYYMMDDhh") or self.form.unit == "spreadsheet days"
        return bool(is_fine) or not self.is_text

    def note(self, notes: Notes) -> None:
        """Only once it is settled: an empty or ambiguous column is looked at again."""
        if self.form != TimeForm() or self.separator is not None:
            notes.write({_NOTE: asdict(self)})


def notation_of(field: Field, relation: Relation, time_format: str | None, notes: Notes) -> Notation:
    note = notes.read().get(_NOTE)
    if note and (note["storage"], note["form"]["pattern"]) == (field.storage.name, time_format):
        return Notation(**{**note, "form": TimeForm(**note["form"])})
    values = [value for value in relation.first_values(field) if value != ""]
    array, form = to_arrow(field, values), TimeForm()
    with suppress(UnclearDates):
        form = infer_form([array], time_format, relation.place_of(field))
    texts = [value for value in values if isinstance(value, str)]
    is_text = 2 * len(texts) > len(values) if field.storage is Storage.MIXED and values else field.storage in TEXTS
    is_unix = form.unit == "Unix" or form.pattern == "%s"
    per_second = _units_of_a_second(read_numbers(array).values.tolist()) if is_unix else None
    notation = Notation(field.storage.name, form, is_text, per_second, _separator(texts, time_format))
    if values:
        notation.note(notes)
    return notation


def _units_of_a_second(numbers: Sequence[float]) -> int:
    usual = np.median(np.nan_to_num(numbers or [0]))
    return max((scale for scale in (10**3, 10**6, 10**9) if usual >= FIRST_UNIX_SECOND * scale), default=1)


def _separator(texts: Sequence[str], time_format: str | None) -> str | None:
    marks = {match[1] if (match := _YEAR_FIRST.match(text)) else None for text in texts if text[:1].isdigit()}
    mark = marks.pop() if len(marks) == 1 else None
    return mark if time_format is None or time_format.startswith(f"%Y{mark}%m{mark}%d") else None
