"""Saying when each monitor is due, through APScheduler."""

import time
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler
from apscheduler.triggers.base import BaseTrigger

from driftmon.config import Monitor
from driftmon.schedules import next_run

# A wall clock that gains or loses more than this between two looks was set, or the machine slept.
JUMP_SECONDS = 5.0


class _Trigger(BaseTrigger):  # type: ignore[misc]
    """Fires on a monitor's schedule. APScheduler's own cron departs from crontabs, in numbering weekdays for one."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        """Return the next time after now, so that one run stands for all that were missed."""
        monitor = self._monitor
        due = next_run(monitor.name, monitor.runs_every, monitor.timezone, now.timestamp())
        return datetime.fromtimestamp(due, UTC)


class Scheduler:
    """Calls `due` with a monitor's name when it is new or changed, and then on its schedule. `due` must not block."""

    def __init__(self, due: Callable[[str], None]) -> None:
        self._due = due
        self._monitors: dict[str, Monitor] = {}
        # This executor calls a job on the scheduler's own thread. Without the default, a late job would be dropped.
        self._scheduler = BackgroundScheduler(
            timezone=UTC, executors={"default": DebugExecutor()}, job_defaults={"misfire_grace_time": None}
        )
        self._scheduler.start()

    def configure(self, monitors: Iterable[Monitor]) -> None:
        """Schedule these monitors and no others."""
        before = self._monitors
        self._monitors = {monitor.name: monitor for monitor in monitors}
        for name in before.keys() - self._monitors.keys():
            self._scheduler.remove_job(name)
        for name, monitor in self._monitors.items():
            if before.get(name) != monitor:
                self._scheduler.add_job(self._due, _Trigger(monitor), [name], id=name, replace_existing=True)
                self._due(name)

    def follow_clock(self) -> None:
        """Reschedule after a jump of the clock: what was passed over runs now, and nothing waits for the old time."""
        now = datetime.fromtimestamp(time.time(), UTC)
        for job in self._scheduler.get_jobs():
            job.modify(next_run_time=min(job.next_run_time, job.trigger.get_next_fire_time(None, now)))

    def stop(self) -> None:
        """Stop the scheduler's thread."""
        self._scheduler.shutdown(wait=False)


class ClockWatch:
    """Notices jumps of the wall clock by holding it against the monotonic one."""

    def __init__(self) -> None:
        self.jumps = 0
        self._lead = time.time() - time.monotonic()

    def jump(self) -> float:
        """Return the seconds jumped since the last call: negative if backwards, and 0 if too few to matter."""
        before = self._lead
        self._lead = time.time() - time.monotonic()
        if abs(self._lead - before) <= JUMP_SECONDS:
            return 0
        self.jumps += 1
        return self._lead - before
