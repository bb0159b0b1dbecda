"""Whether driftmon itself is well: the line that every page carries, and the states that only a daemon can know."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from driftmon import queries
from driftmon.config import Monitor
from driftmon.formatting import command, distinct
from driftmon.pages.wording import NAME_LENGTH
from driftmon.queries import MonitorStatus, ProcessStatus
from driftmon.queries.present import STATE_ORDER
from driftmon.queries.process import RunFailures, Undelivered, undelivered
from driftmon.schedules import next_run
from driftmon.store import Store
from driftmon.store.catalog import Health


@dataclass(frozen=True)
class ShownMonitor:
    """A monitor's settings beside its status."""

    settings: Monitor
    status: MonitorStatus
    failures: RunFailures | None
    # None in a report, which cannot know whether a daemon runs.
    next_run: float | None

    @property
    def name(self) -> str:
        """The monitor's name."""
        return self.settings.name

    @property
    def last_success(self) -> float | None:
        """When a run last got through."""
        return self.status.health.last_success if self.status.health else None

    @cached_property
    def feature_names(self) -> dict[str, str]:
        """Each feature's name as a list shows it."""
        features = self.status.contents.features if self.status.contents else []
        return distinct([feature.name for feature in features], NAME_LENGTH)


@dataclass(frozen=True)
class HealthLine:
    """What a page says of the process that serves it, and of the runs of the monitors that it is about."""

    now: float
    process: ProcessStatus
    monitors: Sequence[ShownMonitor]
    undelivered: Sequence[Undelivered]

    @property
    def last_run(self) -> float | None:
        """When a run of any of the monitors last got through."""
        return max(filter(None, (each.last_success for each in self.monitors)), default=None)

    @property
    def next_run(self) -> float | None:
        """When any of the monitors next runs."""
        return min(filter(None, (each.next_run for each in self.monitors)), default=None)

    @property
    def newest_data(self) -> str | None:
        """The name of the latest of the monitors' current windows."""
        windows = [each.status.window for each in self.monitors if each.status.window]
        return max(windows, key=lambda window: window.start).name if windows else None

    def command(self, *words: str) -> str:
        """Return a command for this daemon's configuration, to be pasted."""
        return command(self.process.config_path, *words)


def health_line(store: Store, monitors: Sequence[Monitor], process: ProcessStatus | None) -> HealthLine:
    """Return the health of some monitors, as a daemon sees it or, without its `process`, as the store has it."""
    now = time.time()
    statuses = queries.status(store, [monitor.name for monitor in monitors])
    shown = [_shown(monitor, status, process, now) for monitor, status in zip(monitors, statuses, strict=True)]
    process = process or ProcessStatus()
    return HealthLine(now, process, shown, undelivered(store, process))


def _shown(monitor: Monitor, status: MonitorStatus, process: ProcessStatus | None, now: float) -> ShownMonitor:
    stored = _stored_failures(status.health)
    if process is None:
        return ShownMonitor(monitor, status, stored, None)
    # The store remembers across restarts, but hears of no run that could not write to it.
    failures = max(
        filter(None, [stored, process.failures.get(monitor.name)]),
        key=lambda each: (each.runs, each.last),
        default=None,
    )
    states = [status.state]
    if failures or process.store_error:
        states.append("failing")
    last_success = status.health and status.health.last_success
    if last_success and _next_run(monitor, last_success) + monitor.timeout < now:
        states.append("overdue")
    status = replace(status, state=min(states, key=STATE_ORDER.index))
    return ShownMonitor(monitor, status, failures, _next_run(monitor, now))


def _stored_failures(health: Health | None) -> RunFailures | None:
    if health is None or health.error is None:
        return None
    return RunFailures(health.error, health.failures_in_a_row, 0, 0)


def _next_run(monitor: Monitor, after: float) -> float:
    return next_run(monitor.name, monitor.runs_every, monitor.timezone, after)
