"""A column of any type to instants, in a known form."""

import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Flags, Floats, Ints
from driftmon.values.arrow import from_numpy, is_null, is_number, is_text, to_numpy, value_type
from driftmon.values.numbers import read_numbers
from driftmon.values.times.counts import read_counts, unit_of
from driftmon.values.times.forms import TimeForm, settle_order
from driftmon.values.times.layouts import compile_pattern
from driftmon.values.times.text import DAY_FIRST, MONTH_FIRST, DateText
from driftmon.windows import DAY, EARLIEST, local_to_instants, to_instant

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
# Just inside what `datetime` holds in every zone; 9999-12-31 is a placeholder anyway.
_LATEST = to_instant(datetime.fromisoformat("9998-01-01"))
_VERSION = r"^[1-9]\d?\.[1-9]\d?\.\d\d$"
_TIME_NAME = re.compile(
    r"(?:^|[^a-z])(?:year|yr|date|day|dt|ds|month|period|time|ts|epoch|created|updated|jahr|datum|année|año|fecha)"
    r"(?:$|[^a-z])|timestamp|datetime|yyyy|_at$"
)


def read_times(array: pa.Array, form: TimeForm, zone: str) -> tuple[Ints, Flags | None]:
    """Return instants, and which rows have one (None if all do). The others hold 0."""
    instants, readable = _read(array, form, zone)
    if readable.all() and (not len(instants) or EARLIEST <= instants.min() <= instants.max() <= _LATEST):
        return instants, None
    readable = readable & (instants >= EARLIEST) & (instants <= _LATEST)
    return np.where(readable, instants, 0), readable


def looks_like_times(array: pa.Array, name: str = "") -> bool:
    """Return whether nearly all values are times. Numbers count only under a name that says so: 2024 may be a price."""
    kind = value_type(array)
    if not (is_text(kind) or is_number(kind)):
        return bool(pa.types.is_timestamp(kind) or pa.types.is_date(kind))
    values = array.drop_null()
    values = values.take(from_numpy(np.arange(0, len(values), len(values) // 500 + 1))).cast(kind)
    numbers = read_numbers(values)
    is_count = np.isfinite(numbers.values)
    named = bool(_TIME_NAME.search(re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()))
    if numbers.text is None or is_count.sum() > numbers.text.sum():
        return named and _nearly_all(_read_numbers(numbers.values[is_count], None, "UTC")[1])
    dates = DateText(_trimmed(values.filter(from_numpy(numbers.text))), None)
    readable = dates.instants(DAY_FIRST, "UTC")[1] | dates.instants(MONTH_FIRST, "UTC")[1]
    if not named:
        readable &= ~to_numpy(pc.match_substring_regex(dates.text, _VERSION))
    return _nearly_all(readable)


def _nearly_all(flags: Flags) -> bool:
    return bool(flags.sum() > 0.8 * len(flags))


def _trimmed(array: pa.Array) -> pa.Array:
    return pc.utf8_trim_whitespace(array.cast(pa.string()))


def _read(array: pa.Array, form: TimeForm, zone: str) -> tuple[Ints, Flags]:
    kind = array.type
    readable = ~is_null(array)
    if array.null_count or not len(array):
        instants = np.zeros(len(array), np.int64)
        if readable.any():
            instants[readable], readable[readable] = _read(array.drop_null(), form, zone)
        return instants, readable
    if pa.types.is_dictionary(kind):
        # Only the entries in use are read, since the others are no evidence of the order of day and month.
        used = array.indices.dictionary_encode()
        instants, readable = _read(array.dictionary.take(used.dictionary), form, zone)
        return instants[to_numpy(used.indices)], readable[to_numpy(used.indices)]
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return _read_typed(array, zone), readable
    if is_number(kind) and form.pattern in (None, "%s"):
        return _read_numbers(_as_floats(array), form.unit, zone)
    if is_number(kind) or is_text(kind):
        return _read_text(array.cast(pa.string()), form, zone)
    return np.zeros(len(array), np.int64), ~readable


def _read_typed(array: pa.Array, zone: str) -> Ints:
    counts = to_numpy(array).astype(np.int64, copy=False)
    if pa.types.is_date32(array.type):
        seconds = counts * DAY
    else:
        seconds = counts // _PER_SECOND[getattr(array.type, "unit", "ms")]
    if getattr(array.type, "tz", None) or zone == "UTC":
        return seconds
    return local_to_instants(seconds.clip(EARLIEST - 2 * DAY, _LATEST + 2 * DAY), zone)


def _as_floats(array: pa.Array) -> Floats:
    if array.type != pa.int64():
        return read_numbers(array).values
    # A float would round a day's last nanosecond into the next day, so each is moved to the middle of its second.
    counts = to_numpy(array)
    return np.where(counts >= 10**17, counts // 10**9 * 10**9 + 10**9 // 2, counts).astype(np.float64)


def _read_numbers(numbers: Floats, unit: str | None, zone: str) -> tuple[Ints, Flags]:
    if unit:
        instants, readable = read_counts(numbers, unit, zone)
        if readable.any():
            return instants, readable
    # Another file of the source may count in another unit.
    return read_counts(numbers, unit_of(numbers) or "year", zone)


def _read_text(text: pa.Array, form: TimeForm, zone: str) -> tuple[Ints, Flags]:
    if not form.pattern or form.pattern.startswith("%Y-%m-%d"):
        for kind in (pa.timestamp("ns"), pa.timestamp("ns", "UTC")):
            with suppress(pa.ArrowInvalid):
                text[:16].cast(kind)
                return _read_typed(text.cast(kind), zone), np.ones(len(text), np.bool_)
    encoded = text.dictionary_encode()
    rows = to_numpy(encoded.indices)
    instants, readable = _read_distinct(_trimmed(encoded.dictionary), np.bincount(rows), form, zone)
    return instants[rows], readable[rows]


def _read_distinct(text: pa.Array, rows: Ints, form: TimeForm, zone: str) -> tuple[Ints, Flags]:
    if form.pattern and form.pattern != "%s" and not compile_pattern(form.pattern):
        return _read_by_strptime(text, form.pattern, zone)
    dates = DateText(text, form.pattern)
    order = form.order if form.pattern else settle_order(dates, form.order)
    instants, readable = dates.instants(order, zone)
    # A stray number among dates is a slip rather than a year.
    if form.unit or 2 * rows[readable].sum() < rows.sum():
        unread = ~readable
        numbers = read_numbers(text.filter(from_numpy(unread))).values
        instants[unread], readable[unread] = _read_numbers(numbers, form.unit, zone)
    return instants, readable


def _read_by_strptime(text: pa.Array, pattern: str, zone: str) -> tuple[Ints, Flags]:
    instants = np.zeros(len(text), np.int64)
    readable = np.zeros(len(text), np.bool_)
    for row, value in enumerate(text.to_pylist()):
        with suppress(ValueError, OverflowError, re.error):
            instants[row] = to_instant(datetime.strptime(value, pattern), zone)  # noqa: DTZ007
            readable[row] = True
    return instants, readable
