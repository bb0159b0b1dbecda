"""The calendar: which window an instant lies in. Instants are whole seconds since 1970, UTC."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from zoneinfo import ZoneInfo

if TYPE_CHECKING:
    from driftmon.arrays import Ints

HOUR = 3600
DAY = 24 * HOUR
WEEK = 7 * DAY
YEAR = 365 * DAY
# Nominal lengths, for defaults that are stated in windows.
LENGTHS = {"year": YEAR, "quarter": 92 * DAY, "month": 31 * DAY, "week": WEEK, "day": DAY}
_MONTHS = {"year": 12, "quarter": 3, "month": 1}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Earlier times are placeholders such as 0001-01-01, and sources set them aside as unreadable.
EARLIEST = int((datetime(1000, 1, 1, tzinfo=UTC) - _EPOCH).total_seconds())


def to_moment(instant: float, zone: str = "UTC") -> datetime:
    """Return an instant as a time on a zone's clocks."""
    # Not fromtimestamp, which refuses times before 1970 on Windows.
    return (_EPOCH + timedelta(seconds=instant)).astimezone(ZoneInfo(zone))


def to_instant(moment: datetime, zone: str = "UTC") -> int:
    """Return a moment's instant. One without a zone is read in `zone`: a repeated hour's first, or after a skip."""
    aware = moment if moment.tzinfo else moment.replace(tzinfo=ZoneInfo(zone))
    return (aware - _EPOCH) // timedelta(seconds=1)


@lru_cache(maxsize=1024)
def to_iso(instant: float) -> str:
    """Return an instant in ISO 8601, in UTC."""
    return to_moment(int(instant)).isoformat().replace("+00:00", "Z")


@dataclass(frozen=True)
class Calendar:
    """Windows of a named length, or of so many seconds that divide a day, on the clocks of a zone."""

    window: str | int
    zone: str = "UTC"

    @property
    def length(self) -> int:
        """A window's nominal length, in seconds."""
        return self.window if isinstance(self.window, int) else LENGTHS[self.window]

    def start_of(self, instant: int) -> int:
        """Return the start of the window that holds the instant."""
        bounds = _bounds_around(self, instant // DAY)
        return bounds[bisect_right(bounds, instant) - 1]

    def end_of(self, instant: int) -> int:
        """Return the end of the window that holds the instant."""
        bounds = _bounds_around(self, instant // DAY)
        return bounds[bisect_right(bounds, instant)]

    def bounds(self, instants: Ints) -> Ints:
        """Return ascending starts that include each instant's window: `searchsorted(..., "right") - 1` finds it."""
        import numpy as np

        first = int(instants.min()) // DAY
        last = int(instants.max()) // DAY
        # One stray time decades away must not cost every window in between.
        days = range(first, last + 1) if last - first < 64 else np.unique(instants // DAY).tolist()
        return np.array(sorted({bound for day in days for bound in _bounds_around(self, day)}), dtype=np.int64)

    def seasons_before(self, start: int, season: str, seasons: int) -> int:
        """Return the window at the same place on the clock and calendar, so many days, weeks or years earlier."""
        local = to_moment(start, self.zone).replace(tzinfo=None)
        if season != "year":
            earlier = local - timedelta(seconds=LENGTHS[season] * seasons)
        else:
            # A week is found by its middle, since its Monday's date falls in the week before in most years.
            local += timedelta(days=3 if self.window == "week" else 0)
            leap_day = (local.month, local.day) == (2, 29)
            earlier = local.replace(year=max(local.year - seasons, 2), day=local.day - leap_day)
        return self.start_of(to_instant(earlier, self.zone))

    def name(self, start: int) -> str:
        """Return the window as people call it: 2024, 2024-Q3, 2024-07, 2024-07-01 or 2024-07-01 13:00."""
        local = to_moment(start, self.zone)
        if self.window == "quarter":
            return f"{local.year}-Q{(local.month + 2) // 3}"
        if isinstance(self.window, int):
            return local.strftime("%Y-%m-%d %H:%M:%S" if self.window % 60 else "%Y-%m-%d %H:%M")
        return local.strftime({"year": "%Y", "month": "%Y-%m"}.get(self.window, "%Y-%m-%d"))


@lru_cache(maxsize=4096)
def _bounds_around(calendar: Calendar, utc_day: int) -> tuple[int, ...]:
    """Return every bound from before a UTC day until after it."""
    middle = _EPOCH.date() + timedelta(days=utc_day)
    days = [middle + timedelta(days=offset) for offset in range(-2, 3)]
    if isinstance(calendar.window, int):
        bounds = {bound for day in days for bound in _parts_of_day(day, calendar.window, calendar.zone)}
    else:
        firsts = {first for day in days for first in _first_days(day, calendar.window)}
        bounds = {to_instant(datetime.combine(first, time()), calendar.zone) for first in firsts}
    ordered = sorted(bounds)
    first = bisect_right(ordered, utc_day * DAY) - 1
    last = bisect_right(ordered, (utc_day + 1) * DAY)
    return tuple(ordered[first : last + 1])


def _first_days(day: date, window: str) -> tuple[date, date]:
    """Return the first day of the window that holds `day`, and of the next."""
    if window in _MONTHS:
        months = _MONTHS[window]
        first = (day.year * 12 + day.month - 1) // months * months
        return date(first // 12, first % 12 + 1, 1), date((first + months) // 12, (first + months) % 12 + 1, 1)
    start = day - timedelta(days=day.weekday() if window == "week" else 0)
    return start, start + timedelta(seconds=LENGTHS[window])


def _parts_of_day(day: date, length: int, zone: str) -> list[int]:
    midnight = datetime.combine(day, time())
    start = to_instant(midnight, zone)
    end = to_instant(midnight + timedelta(days=1), zone)
    if end - start == DAY:
        return list(range(start, end, length))
    clock = [midnight + timedelta(seconds=seconds) for seconds in range(0, DAY, length)]
    # When the clocks go back, a repeated hour has windows of its own; a longer window just lasts longer.
    repeats = [moment.replace(fold=1) for moment in clock] if length <= HOUR and end - start > DAY else []
    return [to_instant(moment, zone) for moment in clock + repeats]


def local_to_instants(clock_seconds: Ints, zone: str) -> Ints:
    """Turn seconds since 1970 on a zone's clocks into instants, by the rule of `to_instant`."""
    if zone == "UTC" or not len(clock_seconds):
        return clock_seconds
    import numpy as np

    quarter = HOUR // 4
    days = clock_seconds // DAY
    first = int(days.min())
    last = int(days.max())
    if last - first < 4096:
        distinct = np.arange(first, last + 1)
        place = days - first
    else:
        distinct, place = np.unique(days, return_inverse=True)
    opening = np.array([_offset(day * DAY, zone) for day in distinct.tolist()])
    closing = np.array([_offset(day * DAY + DAY - 1, zone) for day in distinct.tolist()])
    offsets: Ints = opening[place]
    changing = np.flatnonzero((opening != closing)[place])
    quarters, which = np.unique(clock_seconds[changing] // quarter, return_inverse=True)
    offsets[changing] = np.array([_offset(each * quarter, zone) for each in quarters.tolist()], dtype=np.int64)[which]
    return clock_seconds - offsets


@lru_cache(maxsize=16384)
def _offset(clock_seconds: int, zone: str) -> int:
    return clock_seconds - to_instant(_EPOCH.replace(tzinfo=None) + timedelta(seconds=clock_seconds), zone)


def event_in(events: Iterable[Sequence[Any]], start: int, end: int) -> str | None:
    """Return the name of the first event that overlaps a window. Each is a name, a first instant and a last."""
    return next((name for name, first, last in events if first < end and start <= last), None)
