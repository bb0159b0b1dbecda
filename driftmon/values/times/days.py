"""Calendar arithmetic on whole columns."""

import numpy as np

from driftmon.arrays import Flags, Ints


def days_since_1970(year: Ints, month: Ints | int, day: Ints | int) -> tuple[Ints, Flags]:
    """Return dates as days since 1970, and which of them exist."""
    first, following = (_first_day(year * 12 + month + step) for step in (-1, 0))
    days = first + day - 1
    return days, (month >= 1) & (month <= 12) & (days >= first) & (days < following)


def _first_day(months: Ints) -> Ints:
    # Years are counted from March, so that a leap day comes last.
    year, month = np.divmod(months - 2, 12)
    days: Ints = year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 - 719468
    return days


def monday_of_week(year: Ints, week: Ints) -> tuple[Ints, Flags]:
    """Return the Mondays of ISO weeks as days since 1970, and which weeks exist. The first holds 4 January."""
    fourth = _first_day(year * 12) + 3
    monday = fourth - (fourth + 3) % 7 + 7 * (week - 1)
    return monday, (week >= 1) & (monday + 3 < _first_day(year * 12 + 12))
