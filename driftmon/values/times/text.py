"""Date text to instants, a column at a time."""

import re
from collections.abc import Callable
from functools import cached_property

import numpy as np
import pyarrow as pa

from driftmon.arrays import Flags, Ints
from driftmon.values.arrow import to_numpy
from driftmon.values.times.days import days_since_1970, monday_of_week
from driftmon.values.times.layouts import DateLayout, layout_of, month_of
from driftmon.values.times.zones import offset_of
from driftmon.windows import DAY, HOUR, local_to_instants

DAY_FIRST = "day first"
MONTH_FIRST = "month first"
_TO_SHAPE = bytes.maketrans(b"012345678", b"9" * 9)
# As in strptime, 68 is 2068 and 69 is 1969.
_PIVOT = 69


def order_of(pattern: str) -> str | None:
    """Return the order of day and month in a `strptime` pattern, unless it lacks one or begins with the year."""
    day, month = (re.search(f"%-?{letter}", pattern) for letter in "dm")
    if not (day and month) or re.match("%[yY]", pattern):
        return None
    return DAY_FIRST if day.start() < month.start() else MONTH_FIRST


class DateText:
    """Trimmed text without nulls, taken apart into the fields of dates."""

    def __init__(self, text: pa.Array, pattern: str | None) -> None:
        self.text = text
        _, offsets, data = text.buffers()
        raw = data.to_pybytes() if data else b""
        buffers = [None, offsets, pa.py_buffer(raw.translate(_TO_SHAPE))]
        shapes = pa.Array.from_buffers(pa.string(), len(text), buffers, offset=text.offset).dictionary_encode()
        self._bytes = np.frombuffer(raw or b"0", np.uint8)
        self._starts = np.frombuffer(offsets, np.int32, len(text), text.offset * 4).astype(np.intp)
        self._shapes = to_numpy(shapes.indices).astype(np.intp)
        self._layouts = [layout_of(shape, pattern) or DateLayout() for shape in shapes.dictionary.to_pylist()]

    def instants(self, order: str | None, zone: str) -> tuple[Ints, Flags]:
        """Return the instants, and which rows are times. Without an order, 03/04 is none, though 04/04 is."""
        days, is_date = self.days(order)
        seconds, is_clock = self._seconds()
        offsets, is_zone = self._offsets(zone)
        readable = is_date & is_clock & is_zone
        clock = np.where(readable, days * DAY + seconds, 0)
        zoned = self._by_shape(lambda layout: "zone" in layout.words or "sign" in layout.words) > 0
        return np.where(zoned, clock - offsets, local_to_instants(clock, zone)), readable

    @cached_property
    def fits(self) -> dict[str, Flags]:
        """For each order, the rows that are dates in it and would mean something else, or nothing, in the other."""
        if not self._has("first").any():
            return dict.fromkeys((DAY_FIRST, MONTH_FIRST), np.zeros(len(self.text), np.bool_))
        differ = self._field("first") != self._field("middle")
        return {order: differ & self.days(order)[1] for order in (DAY_FIRST, MONTH_FIRST)}

    def year_may_lead(self) -> bool:
        """Return whether dates like 24/03/30 may begin with their year: they can, and it varies less than their end."""
        rows = self._has("first") & self._has("short_year")
        if not rows.any():
            return False
        first, middle, last = (self._field(name)[rows] for name in ("first", "middle", "short_year"))
        possible = days_since_1970(2000 + first, middle, last)[1].all() and first.min() > 12
        return bool(possible and len(np.unique(first)) < len(np.unique(last)))

    def _by_shape(self, read: Callable[[DateLayout], int]) -> Ints:
        return np.array([read(layout) for layout in self._layouts], np.int64)[self._shapes]

    def _has(self, name: str) -> Flags:
        return np.array([name in layout.spans for layout in self._layouts], np.bool_)[self._shapes]

    def _field(self, name: str, default: int = 0) -> Ints:
        """Return the number that each row has in a field, or `default` where it has no such field."""
        spans = np.array([layout.spans.get(name, (0, 0)) for layout in self._layouts], np.intp).reshape(-1, 2)
        lengths = spans[:, 1] - spans[:, 0]
        if not lengths.any():
            return np.full(len(self.text), default)
        values = np.where(lengths == 0, default, 0)[self._shapes]
        ends = self._starts + spans[:, 1][self._shapes]
        for place in range(lengths.max()):
            digits = self._bytes.take(ends - (place + 1), mode="clip") - np.uint8(ord("0"))
            values += digits * np.where(place < lengths, 10**place, 0)[self._shapes]
        return values

    def days(self, order: str | None) -> tuple[Ints, Flags]:
        """Return the dates as days since 1970, and which rows have one."""
        year = self._field("year")
        if (short := self._has("short_year")).any():
            years_since_pivot = (self._field("short_year") - _PIVOT) % 100
            year += short * (1900 + _PIVOT + years_since_pivot)
        named = self._by_shape(lambda layout: month_of(layout.words.get("month_name", "jan")) - 1)
        month = self._field("month", 1) + named + 3 * (self._field("quarter", 1) - 1)
        # 2023/24 is a school year, which counts for the year that it starts in.
        month[(month > 12) & (month == (year + 1) % 100) & ~self._has("day")] = 1
        day = self._field("day", 1)
        known = year > 0
        if (unordered := self._has("first")).any():
            first = self._field("first")
            middle = self._field("middle")
            day = np.where(unordered, first if order == DAY_FIRST else middle, day)
            month = np.where(unordered, middle if order == DAY_FIRST else first, month)
            known &= (first == middle) | (order is not None)
        days, exists = days_since_1970(year, month, day)
        if (weekly := self._has("week")).any():
            days[weekly], exists[weekly] = monday_of_week(year[weekly], self._field("week")[weekly])
        return days, known & exists

    def _seconds(self) -> tuple[Ints, Flags]:
        """Return the times of day in seconds, and which are possible."""
        hour, minute, second = (self._field(name) for name in ("hour", "minute", "second"))
        half = self._by_shape(lambda layout: "ap".find(layout.words.get("half", "-")))
        hour = np.where((half >= 0) & (hour <= 12), hour % 12 + 12 * half, hour)
        # A leap second stays in its minute.
        seconds = hour * HOUR + minute * 60 + np.minimum(second, 59)
        return seconds, (seconds <= DAY) & (minute < 60) & (second <= 60)

    def _offsets(self, zone: str) -> tuple[Ints, Flags]:
        """Return the written zones as seconds ahead of UTC, and which are known."""

        def named(layout: DateLayout) -> int:
            offset = 0 if "sign" in layout.words else offset_of(layout.words.get("zone", "utc"), zone)
            return DAY if offset is None else offset

        sign = self._by_shape(lambda layout: -1 if layout.words.get("sign") == "-" else 1)
        offsets = self._by_shape(named) + sign * (self._field("zone_hour") * HOUR + self._field("zone_minute") * 60)
        return offsets, np.abs(offsets) < DAY
