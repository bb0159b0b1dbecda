"""When a monitor's schedule next comes round."""

import hashlib

from driftmon.windows import to_moment


def next_run(monitor: str, schedule: int | str, zone: str, after: float) -> float:
    """Return the first instant past `after`, on an interval of so many seconds or on five-field cron."""
    if isinstance(schedule, str):
        from cronsim import CronSim

        # In the hour that the clocks repeat, cronsim can begin with a time from the first pass.
        moments = CronSim(schedule, to_moment(after, zone))
        return next(instant for moment in moments if (instant := moment.timestamp()) > after)
    # Its name gives each monitor a place in the interval, which no restart, reload or other monitor moves.
    # Whole sixty-fourths of a second are exact both as floats and as microseconds.
    offset = int.from_bytes(hashlib.sha256(monitor.encode()).digest()[:8]) % (schedule * 64) / 64
    return ((after - offset) // schedule + 1) * schedule + offset
