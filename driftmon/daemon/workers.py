"""Running monitors on threads: `workers` at a time, none twice at once, and none for ever."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

import sqlalchemy as sa

from driftmon.config import Config, Monitor
from driftmon.deadline import Deadline, Progress
from driftmon.errors import Stopped
from driftmon.run import runner
from driftmon.run.runner import RunReport
from driftmon.store import Store

# A run ends by itself at its first check past `timeout`. It has this long to get there, or a tenth of `timeout`.
GRACE_SECONDS = 5.0
# Each abandoned thread keeps its memory and connections, so a monitor may leave only so many behind.
MOST_STUCK = 3


@dataclass(eq=False)
class _Run:
    monitor: Monitor
    deadline: Deadline
    abandoned: threading.Event = field(default_factory=threading.Event)

    @property
    def overdue(self) -> bool:
        return -self.deadline.remaining > max(GRACE_SECONDS, self.monitor.timeout / 10)

    def guard(self, db: sa.Connection) -> None:
        """Refuse the writes of an abandoned run. A thread cannot be killed, and must not write over a later run."""
        if self.abandoned.is_set():
            raise Stopped("The run was abandoned at its timeout.")


class Workers:
    """Runs monitors as they are submitted, and calls `finished` with each run's report."""

    def __init__(
        self,
        store: Store,
        config: Config,
        finished: Callable[[RunReport], None],
        progress: Callable[[str], Progress] | None = None,
    ) -> None:
        self._store = store
        self._config = config
        self._finished = finished
        self._progress = progress
        self._changed = threading.Condition()
        # In the order of asking, each with whether its source is to be read.
        self._waiting: dict[str, bool] = {}
        self._running: dict[str, _Run] = {}
        self._stuck: set[_Run] = set()
        self._stopped = False

    @property
    def running(self) -> set[str]:
        """The names of the monitors that are running."""
        with self._changed:
            return set(self._running)

    def configure(self, config: Config) -> None:
        """Put a configuration in force, and ask the runs of changed or removed monitors to stop."""
        with self._changed:
            self._config = config
            monitors = {monitor.name: monitor for monitor in config.monitors}
            self._waiting = {name: read for name, read in self._waiting.items() if name in monitors}
            for name, run in self._running.items():
                if monitors.get(name) != run.monitor:
                    run.deadline.stop.set()
            self._start_waiting()

    def submit(self, monitor: str, read_source: bool = True) -> None:
        """Ask for a run. However often a monitor is asked for while it waits or runs, one more run answers them all."""
        with self._changed:
            if not self._stopped and any(each.name == monitor for each in self._config.monitors):
                self._waiting[monitor] = read_source or self._waiting.get(monitor, False)
                self._start_waiting()

    def abandon_overdue(self) -> None:
        """Record as failed the runs that are well past their timeout, and free their workers."""
        with self._changed:
            overdue = [run for run in self._running.values() if run.overdue and run not in self._stuck]
            for run in overdue:
                run.abandoned.set()
                self._stuck.add(run)
        for run in overdue:
            message = (
                f"The run was still waiting after its timeout of {run.monitor.timeout}s, and was abandoned. "
                "Check that the source answers, or raise `timeout`."
            )
            self._end(run, self._fail(run.monitor, message))

    def stop(self) -> None:
        """Start no further run, and ask those under way to end."""
        with self._changed:
            self._stopped = True
            self._waiting.clear()
            for run in self._running.values():
                run.deadline.stop.set()

    def join(self, until: float) -> bool:
        """Return whether nothing runs or waits by that moment of the monotonic clock."""
        with self._changed:
            return self._changed.wait_for(lambda: not self._running, until - time.monotonic())

    def _start_waiting(self) -> None:
        while len(self._running) < self._config.workers:
            name = next((name for name in self._waiting if name not in self._running), None)
            if name is None:
                return
            monitor = self._config.monitor(name)
            deadline = Deadline(monitor.timeout, progress=self._progress(name) if self._progress else None)
            run = _Run(monitor, deadline)
            self._running[name] = run
            arguments = (run, self._config, self._waiting.pop(name))
            threading.Thread(target=self._work, args=arguments, name=f"monitor {name}", daemon=True).start()

    def _work(self, run: _Run, config: Config, read_source: bool) -> None:
        outcome = self._outcome(run, config, read_source)
        with self._changed:
            if run.abandoned.is_set():
                self._stuck.discard(run)
            else:
                self._end(run, outcome)

    def _outcome(self, run: _Run, config: Config, read_source: bool) -> RunReport:
        with self._changed:
            stuck = sum(each.monitor == run.monitor for each in self._stuck)
        if stuck >= MOST_STUCK:
            message = f"{stuck} abandoned runs still wait for the source. Make it answer, or restart driftmon."
            return self._fail(run.monitor, message)
        store = self._store.guarded(run.guard)
        return runner.run_monitor(store, config, run.monitor, run.deadline, read_source=read_source)

    def _fail(self, monitor: Monitor, message: str) -> RunReport:
        alerts = runner.record_failure(self._store, self._config, monitor, message)
        return RunReport(monitor.name, error=message, alerts=alerts)

    def _end(self, run: _Run, outcome: RunReport) -> None:
        with self._changed:
            del self._running[run.monitor.name]
            run.deadline.progress("done", 1, 1)
            self._finished(outcome)
            self._start_waiting()
            self._changed.notify_all()
