"""Durations, moments, windows, zones and schedules, as people type them."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from fractions import Fraction
from typing import Annotated, Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator

from driftmon.config.values import suggest
from driftmon.errors import DriftmonError
from driftmon.windows import DAY, HOUR, LENGTHS, WEEK, YEAR

Seconds = int
WindowName = Literal["year", "quarter", "month", "week", "day"]

_LONGEST = 500 * YEAR
_UNITS = {
    spelling: seconds
    for spellings, seconds in {
        "s sec secs second seconds": 1,
        "m min mins minute minutes": 60,
        "h hr hrs hour hours": HOUR,
        "d day days": DAY,
        "w week weeks": WEEK,
        "mo month months": LENGTHS["month"],
        "y year years": YEAR,
    }.items()
    for spelling in spellings.split()
}
_AMOUNT = r"([0-9]{1,12}(?:\.[0-9]{1,6})?) ?([a-zA-Z]+) ?"
_MOMENT = re.compile(r"(\d{4})(?:-?Q([1-4])|[-/](\d\d?)(?:[-/](\d\d?)(?:[T ](\d.*))?)?)?", re.ASCII | re.IGNORECASE)
_CRON_WORDS = {"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0", "@monthly": "0 0 1 * *"}
_NOT_A_MOMENT = "is not a year, month, date or time, such as 2024, 2024-03, 2024-03-31 or 2024-03-31 14:00."


def parse_moment(text: str, *, end: bool = False) -> datetime:
    """Return the first second of a year, quarter, month or day (with `end`, the last), or a time.

    It has a zone only if one was typed.
    """
    try:
        return _last_moment(text) if end else _first_moment(text)
    except ValueError as error:
        raise DriftmonError(f"{text!r} {error}") from None


def parse_duration(text: str) -> Seconds:
    """Return the seconds, at least one, in text such as `90m` or `2d`."""
    try:
        return _interval(text)
    except ValueError as error:
        raise DriftmonError(f"{text!r} {error}") from None


def _duration(given: Any) -> Seconds:
    """Return the seconds in text such as `90s` or `1h 30m`."""
    if isinstance(given, int) and given >= 0:
        return given
    text = given.strip() if isinstance(given, str) else ""
    if text == "0":
        return 0
    amounts = re.findall(_AMOUNT, text) if re.fullmatch(f"(?:{_AMOUNT}){{1,7}}", text) else []
    if not amounts or any(unit.lower() not in _UNITS for _, unit in amounts):
        raise ValueError("is not a duration, such as 30s, 5m, 12h, 7d or 1y.")
    if any(unit == "M" for _, unit in amounts):
        raise ValueError("could be minutes or months. Write m or mo.")
    seconds = sum(Fraction(amount) * _UNITS[unit.lower()] for amount, unit in amounts)
    if seconds % 1 or seconds > _LONGEST:
        raise ValueError(f"must be a whole number of seconds, and at most {_LONGEST // YEAR} years.")
    return int(seconds)


def _interval(given: Any) -> Seconds:
    if seconds := _duration(given):
        return seconds
    raise ValueError("must be at least 1s.")


def _period(given: Any) -> tuple[datetime, datetime]:
    """Return the first and the last second of what was typed."""
    if isinstance(given, datetime):
        return given, given
    match = _MOMENT.fullmatch(given.strip()) if isinstance(given, str) else None
    if not match or not 1000 < int(match[1]) < 9000:
        raise ValueError(_NOT_A_MOMENT)
    year, quarter, month, day, clock = match.groups()
    first_month = int(quarter) * 3 - 2 if quarter else int(month or 1)
    try:
        first = datetime(int(year), first_month, int(day or 1))  # noqa: DTZ001
        if clock:
            return _period(datetime.fromisoformat(f"{first.date()}T{_iso_clock(clock)}"))
    except ValueError:
        raise ValueError(_NOT_A_MOMENT) from None
    if day:
        following = first + timedelta(days=1)
    elif month or quarter:
        following = _months_later(first, 3 if quarter else 1)
    else:
        following = _months_later(first, 12)
    return first, following - timedelta(seconds=1)


def _iso_clock(clock: str) -> str:
    """Return a time of day as ISO 8601 writes it: `9:30 UTC` becomes `09:30Z`."""
    clock = re.sub(r" UTC$", "Z", clock.upper())
    return re.sub(r"^(?=\d:)", "0", clock)


def _months_later(moment: datetime, months: int) -> datetime:
    years, month = divmod(moment.month - 1 + months, 12)
    return moment.replace(year=moment.year + years, month=month + 1)


def _first_moment(given: Any) -> datetime:
    return _period(given)[0]


def _last_moment(given: Any) -> datetime:
    return _period(given)[1]


def _read_with(given: Any, readers: list[Callable[[Any], Any]], complaint: str) -> Any:
    """Return what the first reader that takes the value makes of it, or raise the complaint."""
    for read in readers:
        try:
            return read(given)
        except ValueError:
            continue
    raise ValueError(complaint)


def _start(given: Any) -> Any:
    return _read_with(
        given, [_first_moment, _duration], "is neither a date, such as 2024-03-31, nor a duration, such as 90d."
    )


def _staleness(given: Any) -> Any:
    if given == "never":
        return given
    return _read_with(given, [_interval], "is neither a duration, such as 2d, nor `never`.")


def _window(given: Any) -> Any:
    """Return a calendar window's name, or the seconds of a part of a day."""
    named = {**LENGTHS, "hour": HOUR}
    if isinstance(given, str) and given.lower() in named:
        return HOUR if given.lower() == "hour" else given.lower()
    choices = "Use year, quarter, month, week, day, hour, or a part of a day such as 15m."
    seconds = _read_with(given, [_interval], "is not a window." + suggest(given, named, choices))
    by_length = {DAY: "day", WEEK: "week", YEAR: "year"}
    if seconds not in by_length and DAY % seconds:
        raise ValueError(f"does not divide a day evenly. {choices}")
    return by_length.get(seconds, seconds)


def _schedule(given: Any) -> Seconds | str:
    """Return an interval's seconds, or a five-field cron expression."""
    fields = _CRON_WORDS.get(given, given).split() if isinstance(given, str) else []
    if len(fields) != 5:
        return int(
            _read_with(given, [_interval], 'is neither an interval, such as 5m, nor five-field cron: "0 6 * * *".')
        )
    from cronsim import CronSim, CronSimError

    try:
        CronSim(" ".join(fields), datetime.min)  # noqa: DTZ901
    except CronSimError as error:
        raise ValueError(f"is not valid cron: {str(error).lower()}.") from None
    return " ".join(fields)


def _zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = sorted(available_timezones())
        city = "/" + name.replace(" ", "_").casefold()
        meant = next((zone for zone in zones if zone.casefold().endswith(city)), name)
        raise ValueError("is not a time zone." + suggest(meant, zones, "Use a name like Europe/Paris.")) from None


def _time_format(pattern: str) -> str:
    if not set(re.findall("%(.?)", pattern)) & set("YyGFcxs"):
        raise ValueError('is not a strptime pattern with a year, such as "%d/%m/%Y %H:%M".')
    return pattern


Duration = Annotated[Seconds, BeforeValidator(_duration, json_schema_input_type=str)]
Interval = Annotated[Seconds, BeforeValidator(_interval, json_schema_input_type=str)]
Staleness = Annotated[
    Seconds | Literal["never"], BeforeValidator(_staleness, json_schema_input_type=Literal["never"] | str)
]
FirstMoment = Annotated[datetime, BeforeValidator(_first_moment, json_schema_input_type=str)]
LastMoment = Annotated[datetime, BeforeValidator(_last_moment, json_schema_input_type=str)]
Start = Annotated[datetime | Seconds, BeforeValidator(_start, json_schema_input_type=str)]
Window = Annotated[
    WindowName | Seconds, BeforeValidator(_window, json_schema_input_type=WindowName | Literal["hour"] | str)
]
Schedule = Annotated[Seconds | str, BeforeValidator(_schedule, json_schema_input_type=str)]
Zone = Annotated[str, AfterValidator(_zone)]
TimeFormat = Annotated[str, AfterValidator(_time_format)]
