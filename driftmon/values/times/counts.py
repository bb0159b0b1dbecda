"""Times written as one number: years, dates run together, a spreadsheet's days, and Unix times."""

from collections.abc import Iterable

import numpy as np

from driftmon.arrays import Flags, Floats, Ints
from driftmon.values.times.days import days_since_1970
from driftmon.windows import DAY, local_to_instants

# The ranges do not overlap, so a column's size tells its unit. Unix times reach from 1973 to the year 5138.
_RANGES = {
    "year": (1000, 3000),
    "spreadsheet days": (30_000, 60_000),
    "YYYYMM": (1800e2, 2200e2),
    "YYYYMMDD": (1800e4, 2200e4),
    "Unix": (1e8, 1e20),
}
_STAMPS = {"YYYYMMDDhh": 1e6, "YYYYMMDDhhmm": 1e8, "YYYYMMDDhhmmss": 1e10}
# How many make a second. Before 1973 a Unix time's size does not tell its unit, so a whole column has one of these.
FINE_UNIX = {"Unix ms": 1e3, "Unix us": 1e6, "Unix ns": 1e9}
# In seconds, the year 2286.
_BEYOND_UNIX = 1e10
_SPREADSHEET_1970 = 25_569


def unit_of(numbers: Floats) -> str | None:
    """Return what most of these numbers count, if they can be times at all."""
    numbers = numbers[np.isfinite(numbers)]
    positive = numbers[numbers > 0]
    # Stamps come first: as Unix times, 2024030512 would lie in the 2030s, and 20240305120000 in 1970.
    return (
        _first_unit(positive, _STAMPS, 0.9) or _early_unix_unit(np.abs(numbers)) or _first_unit(positive, _RANGES, 0.5)
    )


def _first_unit(numbers: Floats, units: Iterable[str], least_share: float) -> str | None:
    """Return the first of the units in which more than a share of the numbers are times."""
    for unit in units:
        _, readable = read_counts(numbers, unit, "UTC")
        if readable.sum() > least_share * len(numbers):
            return unit
    return None


def _early_unix_unit(sizes: Floats) -> str | None:
    """Return the unit of Unix times of which several are so near 1970 that they would pass for a coarser unit."""
    for unit, per_second in FINE_UNIX.items():
        least = _BEYOND_UNIX * per_second / 1000
        early = sizes[(sizes >= least) & (sizes < 10 * least)]
        # One such value may be a placeholder.
        if len(early) and np.ptp(early) and least <= np.median(sizes) < 1000 * least:
            return unit
    return None


def may_be_short_dates(numbers: Floats) -> bool:
    """Return whether all numbers of six digits are dates if read as YYMMDD."""
    six_digits = numbers[(numbers >= 1e5) & (numbers < 1e6)]
    return bool(read_counts(six_digits + 20e6, "YYYYMMDD", "UTC")[1].all())


def read_counts(numbers: Floats, unit: str, zone: str) -> tuple[Ints, Flags]:
    """Return numbers of one unit as instants, and which of them are times."""
    if unit in FINE_UNIX:
        seconds = np.floor(numbers / FINE_UNIX[unit])
        readable = np.abs(seconds) < _BEYOND_UNIX
        return np.where(readable, seconds, 0).astype(np.int64), readable
    low, high = _RANGES.get(unit) or (1990 * _STAMPS[unit], 2100 * _STAMPS[unit])
    readable = (numbers >= low) & (numbers < high)
    numbers = np.where(readable, numbers, low)
    if unit == "Unix":
        # Seconds, milliseconds, microseconds and nanoseconds are told apart row by row, since logs mix them.
        scale = np.array([1, 1e3, 1e6, 1e9])[np.searchsorted([1e11, 1e14, 1e17], numbers, side="right")]
        return np.floor(numbers / scale).astype(np.int64), readable
    if unit == "spreadsheet days":
        return local_to_instants(np.rint((numbers - _SPREADSHEET_1970) * DAY).astype(np.int64), zone), readable
    clock, exists = _read_digits(numbers.astype(np.int64), 4 if unit == "year" else len(unit))
    return local_to_instants(clock, zone), readable & exists & (numbers == np.floor(numbers))


def _read_digits(numbers: Ints, digits: int) -> tuple[Ints, Flags]:
    """Read the first so many digits of YYYYMMDDhhmmss as seconds on the clock, and flag the times that exist."""
    scale = 10 ** (14 - digits)
    full = numbers * scale + 1_01_00_00_00 % scale
    month, day, hour, minute, second = (full // 100**place % 100 for place in (4, 3, 2, 1, 0))
    days, exists = days_since_1970(full // 10**10, month, day)
    clock = days * DAY + (hour * 60 + minute) * 60 + second
    return clock, exists & (hour < 24) & (minute < 60) & (second < 60)
