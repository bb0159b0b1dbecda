"""What a daemon does while it holds the store's lock: schedule, run and deliver."""

import logging
import time
from collections.abc import Sequence

from driftmon.config import Config, Monitor
from driftmon.daemon import memory
from driftmon.daemon.scheduler import Scheduler
from driftmon.daemon.workers import Workers
from driftmon.notify.delivery import DeliveryStats
from driftmon.notify.outbox import Delivery
from driftmon.queries import RunFailures
from driftmon.run.monitors import retire_monitors
from driftmon.run.runner import RunReport
from driftmon.state.monitors import FORGET
from driftmon.store import catalog
from driftmon.store.lock import Lock
from driftmon.store.mutes import Mute, mutes

log = logging.getLogger(__name__)

_MOST_CHANGES_LOGGED = 10


class Leader:
    """The scheduler, workers and delivery of the process that holds the store's lock."""

    def __init__(self, lock: Lock, config: Config, monitors: Sequence[Monitor], stats: DeliveryStats) -> None:
        self.lock = lock
        self._delivery = Delivery(lock.store, stats, is_daemon=True)
        self._workers = Workers(lock.store, config, self._finished)
        self.scheduler = Scheduler(self._workers.submit)
        self._requests_seen: set[int] = set()
        self._ended_mutes: list[Mute] = []
        self._failures: dict[str, RunFailures] = {}
        self._has_worked = False
        self._config = config
        self.configure(config, monitors)

    @property
    def failures(self) -> dict[str, RunFailures]:
        """The failed runs of each monitor whose last run failed."""
        return {name: failures for name in self._names if (failures := self._failures.get(name))}

    def configure(self, config: Config, monitors: Sequence[Monitor]) -> None:
        """Put a configuration in force, and run the monitors that it adds or changes."""
        before = self._config
        self._config = config
        self._names = {monitor.name for monitor in monitors}
        self._cleaned_up = False
        self._yet_to_run = set(self._names)
        self._delivery.configure(config)
        self._workers.configure(config)
        self.scheduler.configure(monitors)
        # A run tells a new receiver of what fires already.
        for monitor in monitors:
            if before.receivers_of(monitor) != config.receivers_of(monitor):
                self._workers.submit(monitor.name)

    def tick(self) -> None:
        """Do the periodic work, about twice a second. What a store that is down leaves undone, the next call does."""
        self._workers.supervise()
        # A removed monitor's last run could otherwise fire an alert that nothing would resolve.
        if not self._cleaned_up and self._workers.running <= self._names:
            retire_monitors(self.lock.store, self._config)
            self._delivery.set_aside_unconfigured()
            self._delivery.wake()
            self._delivery.prepare()
            self._cleaned_up = True
        self._take_requests()
        self._end_mutes()
        if self._has_worked:
            self._has_worked = False
            memory.release_unused()

    def stop(self) -> None:
        """Begin nothing new, and ask runs to end at their next check."""
        self._workers.stop()
        self._delivery.stop()

    def resign(self, seconds: float) -> bool:
        """Give up the lock, and return whether every run and delivery had ended within so many seconds."""
        until = time.monotonic() + seconds
        self.stop()
        self.scheduler.stop()
        ended = [self._workers.join(until), self._delivery.join(until)]
        self.lock.release()
        return all(ended)

    def _take_requests(self) -> None:
        """Start one run for each new request. If that fails, the request waits for the schedule."""
        with self.lock.store.read() as db:
            requests = catalog.requests.find(db)
        for request in requests:
            if request.id in self._requests_seen:
                continue
            if request.monitor in self._names:
                self._workers.submit(request.monitor, read_source=request.action not in ("judge", FORGET))
            elif request.action == FORGET:
                self._cleaned_up = False
        self._requests_seen = {request.id for request in requests}

    def _end_mutes(self) -> None:
        """Start one run for each mute that has ended, which sends the alerts that it covered."""
        now = time.time()
        with self.lock.store.read() as db:
            ended = [mute for mute in mutes.find(db) if mute.until <= now]
        for mute in ended:
            if mute not in self._ended_mutes and mute.monitor in self._names:
                self._workers.submit(mute.monitor, read_source=False)
        self._ended_mutes = ended

    def _finished(self, report: RunReport) -> None:
        is_first = report.monitor in self._yet_to_run
        self._yet_to_run.discard(report.monitor)
        _log_report(report, is_first)
        self._note_failure(report)
        self._has_worked |= bool(report.windows or report.results or report.error)
        self._delivery.wake()

    def _note_failure(self, report: RunReport) -> None:
        if report.error is None:
            self._failures.pop(report.monitor, None)
            return
        now = time.time()
        earlier = self._failures.get(report.monitor, RunFailures("", 0, now, now))
        self._failures[report.monitor] = RunFailures(report.error, earlier.runs + 1, earlier.first, now)


def _log_report(report: RunReport, is_first: bool) -> None:
    """Log what a run stored and which alerts it changed. A run that found nothing new gets no line."""
    name = report.monitor
    if report.results or (report.windows and (is_first or report.unfinished)):
        rest = " The next run goes on from there." if report.unfinished else ""
        log.info("%s: windows counted: %d; results stored: %d.%s", name, report.windows, report.results, rest)
    if report.error:
        log.error("%s: %s", name, report.error)
    for alert in report.alerts[:_MOST_CHANGES_LOGGED]:
        summary = alert.headline.removeprefix(f"{name}: ")
        if alert.firing:
            log.warning("%s: %s fires. %s", name, alert.kind.alertname, summary)
        else:
            log.info("%s: %s is resolved (%s). It was: %s", name, alert.kind.alertname, alert.reason, summary)
    if len(report.alerts) > _MOST_CHANGES_LOGGED:
        log.warning("%s: in all, %d alerts changed.", name, len(report.alerts))
