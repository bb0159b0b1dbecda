"""What no single value can tell about a column of times, settled from many."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Flags, Floats
from driftmon.errors import SourceError
from driftmon.values.arrow import is_number, is_text, value_type
from driftmon.values.numbers import read_numbers
from driftmon.values.times.counts import may_be_short_dates, unit_of
from driftmon.values.times.text import DAY_FIRST, MONTH_FIRST, DateText, order_of

# So many values that show no doubt are enough; should a doubt arise later, `read_times` says so.
_ENOUGH = 1000
# So many different dates in the other order may be slips of the hand. They are set aside.
_MOST_SLIPS = 2
# Swapping a day and a month moves a date by at least so many days.
_LEAST_SWAP = 27


@dataclass(frozen=True)
class TimeForm:
    """How a column writes its times. Its fields are stored by name."""

    # The monitor's `time_format`.
    pattern: str | None = None
    # Of the day and month in 03/04/2024.
    order: str | None = None
    # What times that are plain numbers count.
    unit: str | None = None


class UnclearDates(SourceError):
    """The values can be read as times in two ways, such as with the day or with the month first."""


def infer_form(arrays: Iterable[pa.Array], time_format: str | None, place: str) -> TimeForm:
    """Infer the form from as few of a column's arrays as settle it. `place` names the file or table, for messages."""
    if time_format:
        return TimeForm(time_format, order_of(time_format))
    doubt: UnclearDates | None = None
    seen = 0
    for array in arrays:
        if not (is_text(value_type(array)) or is_number(value_type(array)) or pa.types.is_null(array.type)):
            break
        values = array.drop_null()
        seen += len(values)
        try:
            form = _form_of(values, f"{place}: ")
        except UnclearDates as error:
            doubt = doubt or error
            continue
        if form.order or form.unit:
            return form
        if seen >= _ENOUGH and not doubt:
            break
    if doubt:
        raise doubt
    return TimeForm()


def _form_of(values: pa.Array, place: str) -> TimeForm:
    if is_number(values.type):
        return _form_of_numbers(read_numbers(values).values, place)
    text = pc.utf8_trim_whitespace(values.cast(pa.string()))
    if order := settle_order(DateText(text.unique(), None), None, place):
        return TimeForm(order=order)
    numbers = read_numbers(text[:_ENOUGH]).values
    return _form_of_numbers(numbers, place) if 2 * np.isfinite(numbers).sum() > len(numbers) else TimeForm()


def _form_of_numbers(numbers: Floats, place: str) -> TimeForm:
    unit = unit_of(numbers)
    if unit == "YYYYMM" and may_be_short_dates(numbers):
        raise _unclear(
            f"{place}it is unclear whether the year has two digits or four",
            f"{np.nanmax(numbers):.0f}",
            ("%y%m%d", "%Y%m"),
        )
    return TimeForm(unit=unit)


def settle_order(dates: DateText, known: str | None, place: str = "") -> str | None:
    """Return the order of day and month, or None if it makes no difference. A few slips do not overturn the rest."""
    by_day = dates.fits[DAY_FIRST]
    by_month = dates.fits[MONTH_FIRST]
    proofs = {DAY_FIRST: by_day & ~by_month, MONTH_FIRST: by_month & ~by_day}
    order = known or max(proofs, key=lambda each: proofs[each].sum())
    other = MONTH_FIRST if order == DAY_FIRST else DAY_FIRST
    support = dates.fits[order].sum() if known else proofs[order].sum()
    if proofs[other].sum() > min(_MOST_SLIPS, support / 20):
        fault = f"{_example(dates, proofs[other])!r} has its {other}, but other dates have their {order}."
        raise UnclearDates(f"{place}{fault} Write them alike, or set `time_format` to set such rows aside.")
    if not (by_day | by_month).any():
        return known
    if (turn := _turn_of_order(dates, order, other)) is not None:
        fault = f"the dates from {dates.text[turn].as_py()!r} on follow the earlier ones only with their {other}"
        raise UnclearDates(f"{place}{fault}, but those have their {order}. Write them alike, or set `time_format`.")
    if known:
        return known
    if dates.year_may_lead():
        example = _example(dates, by_day | by_month)
        choices = ("%y/%m/%d", "%d/%m/%y")
        raise _unclear(f"{place}it is unclear whether the year comes first or last", example, choices)
    if not proofs[order].any():
        example = _example(dates, by_day)
        choices = ("%d/%m/%Y", "%m/%d/%Y")
        raise _unclear(f"{place}it is unclear whether the day or the month comes first", example, choices)
    return order


def _turn_of_order(dates: DateText, order: str, other: str) -> int | None:
    """Return where dates that ran day by day jump, if in the other order they run on from there to the end."""
    days, is_date = dates.days(order)
    swapped, is_swapped_date = dates.days(other)
    rows = np.flatnonzero(is_date | is_swapped_date)
    jumps = np.flatnonzero(np.abs(np.diff(days[rows])) >= _LEAST_SWAP) + 1
    if not len(jumps):
        return None
    before, after = np.split(rows, jumps[:1])
    steps = np.diff(swapped[after], prepend=days[before[-1]])
    runs_on = is_swapped_date[after].all() and 0 <= steps.min() <= steps.max() <= 7
    is_proven = (is_date & ~is_swapped_date)[before].any()
    return int(after[0]) if runs_on and is_proven else None


def _example(dates: DateText, rows: Flags) -> str:
    return str(dates.text[int(rows.argmax())].as_py())


def _unclear(doubt: str, example: str, patterns: tuple[str, str]) -> UnclearDates:
    mark = next((each for each in example if each in "./-"), "/")
    first, second = (pattern.replace("/", mark) for pattern in patterns)
    return UnclearDates(f'{doubt} in dates such as {example!r}. Set `time_format` to "{first}" or "{second}".')
