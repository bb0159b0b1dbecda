"""Counts, shares and times as people read them, the same in the terminal, in messages and on pages."""

from driftmon.windows import DAY, HOUR, to_moment


def counted(count: float, noun: str = "") -> str:
    """Return a count with its noun, as in "1 row" or "1,200 rows"."""
    plural = "s" if noun and count != 1 else ""
    return f"{count:,.0f} {noun}{plural}".strip()


def percent(share: float) -> str:
    """Return a share as a percentage with one decimal. Only nothing reads 0%, and only everything 100%."""
    if 0 < share < 0.0005:
        return "<0.1%"
    if 0.9995 <= share < 1:
        return ">99.9%"
    return f"{share:.0%}" if share in (0, 1) else f"{share:.1%}"


def clock(instant: float, zone: str = "UTC") -> str:
    """Return an instant to the minute, with its zone."""
    return to_moment(instant, zone).strftime("%Y-%m-%d %H:%M %Z")


def duration(seconds: float) -> str:
    """Return a length of time in its largest whole unit, as in "3 hours"."""
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", 60)):
        if seconds >= length:
            return counted(seconds // length, unit)
    return counted(int(seconds), "second")


def ago(seconds: float) -> str:
    """Return an age, as in "3 hours ago", or "just now" within a minute."""
    return f"{duration(seconds)} ago" if seconds >= 60 else "just now"
