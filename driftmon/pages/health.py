"""Whether driftmon itself is well: the line that every page carries, and the states that only a daemon can know."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.config import Monitor
from driftmon.formatting import command
from driftmon.pages.wording import list_names
from driftmon.queries import MonitorStatus, ProcessStatus
from driftmon.queries.alerts import mutes
from driftmon.queries.present import STATE_ORDER
from driftmon.queries.process import RunFailures, Undelivered, undelivered
from driftmon.results import Window
from driftmon.schedules import next_run
from driftmon.store import Store
from driftmon.store.catalog import Health
from driftmon.store.mutes import Mute, mute_of


@dataclass(frozen=True)
class ShownMonitor:
    """A monitor's settings beside its status."""

    settings: Monitor
    status: MonitorStatus
    failures: RunFailures | None
    # None in a report, which cannot know whether a daemon runs.
    next_run: float | None
    mutes: list[Mute]

    @property
    def name(self) -> str:
        """The monitor's name."""
        return self.settings.name

    @property
    def last_success(self) -> float | None:
        """When a run last got through."""
        return self.status.health.last_success if self.status.health else None

    def alerts_in(self, window: Window) -> list[Alert]:
        """Return the alerts that stand for a window: all in the current one, and elsewhere those that tell of it."""
        return [alert for alert in self.status.alerts if window == self.status.window or window.name == alert.window]

    def mute_of(self, feature: str) -> Mute | None:
        """Return the mute in force for a feature's alerts or, given no name, for the monitor's own."""
        return mute_of(self.mutes, self.name, feature)

    @cached_property
    def feature_names(self) -> dict[str, str]:
        """What each feature is called in a list, by its name."""
        features = self.status.contents.features if self.status.contents else []
        return list_names({feature.name: feature.title for feature in features})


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
    in_force = mutes(store)
    shown = []
    for monitor, status in zip(monitors, statuses, strict=True):
        own_mutes = [mute for mute in in_force if mute.monitor == monitor.name]
        stored = ShownMonitor(monitor, status, _stored_failures(status.health), None, own_mutes)
        shown.append(_as_process_sees_it(stored, process, now) if process else stored)
    process = process or ProcessStatus()
    return HealthLine(now, process, shown, undelivered(store, process))


def _as_process_sees_it(monitor: ShownMonitor, process: ProcessStatus, now: float) -> ShownMonitor:
    """Return a monitor with its next run, and with the troubles that the store cannot know of."""
    # The store remembers failures across restarts, but hears of no run that could not write to it.
    known = filter(None, [monitor.failures, process.failures.get(monitor.name)])
    failures = max(known, key=lambda each: (each.runs, each.last), default=None)
    states = [monitor.status.state]
    if failures or process.store_error:
        states.append("failing")
    settings = monitor.settings
    if monitor.last_success and _next_run(settings, monitor.last_success) + settings.timeout < now:
        states.append("overdue")
    status = replace(monitor.status, state=min(states, key=STATE_ORDER.index))
    return replace(monitor, status=status, failures=failures, next_run=_next_run(settings, now))


def _stored_failures(health: Health | None) -> RunFailures | None:
    if health is None or health.error is None:
        return None
    return RunFailures(health.error, health.failures_in_a_row, health.failing_since or 0, health.last_failure or 0)


def _next_run(monitor: Monitor, after: float) -> float:
    return next_run(monitor.name, monitor.runs_every, monitor.timezone, after)
