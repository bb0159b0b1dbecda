"""Running monitors on threads: `workers` at work at a time, none twice at once, and none for ever."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import sqlalchemy as sa

from driftmon.config import Config, Monitor, SqlSource
from driftmon.deadline import Deadline, Progress
from driftmon.errors import Stopped
from driftmon.run import runner
from driftmon.run.runner import RunReport
from driftmon.store import Store

# A run ends by itself at its first check past `timeout`. It has this long to get there, or a tenth of `timeout`.
GRACE_SECONDS = 5.0
# Each abandoned thread keeps its memory and connections, so a monitor may leave only so many behind.
MOST_STUCK = 3
# A run is taken to be waiting for its source once the process has used under this share of a core for so long.
IDLE_SECONDS = 2.0
_IDLE_SHARE = 0.25
# So many times `workers` runs may use one database, waiting or not, so that a slow one is not piled upon.
_RUNS_A_WORKER = 4


class _Usage(NamedTuple):
    """A moment of the monotonic clock, and the processor time that the process had used by then."""

    moment: float
    processor: float

    @staticmethod
    def now() -> "_Usage":
        return _Usage(time.monotonic(), time.process_time())


@dataclass(eq=False)
class _Run:
    monitor: Monitor
    deadline: Deadline
    abandoned: threading.Event = field(default_factory=threading.Event)
    started: float = field(default_factory=time.monotonic)
    # Whether it was found waiting for its source, and so gave up its worker.
    is_idle: bool = False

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
        self._usage = _Usage.now()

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

    def supervise(self) -> None:
        """Free the workers of runs that only wait, and fail those well past their timeout. Call it often."""
        self._free_idle_workers()
        self._abandon_overdue()

    def _free_idle_workers(self) -> None:
        """Let other monitors run while the process does nothing but wait, as for a locked table or a hung mount."""
        before = self._usage
        now = _Usage.now()
        seconds = now.moment - before.moment
        if seconds < IDLE_SECONDS:
            return
        self._usage = now
        if now.processor - before.processor < _IDLE_SHARE * seconds:
            with self._changed:
                for run in self._running.values():
                    run.is_idle |= now.moment - run.started > seconds / 2
                self._start_waiting()

    def _abandon_overdue(self) -> None:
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
        while monitor := self._next_monitor():
            name = monitor.name
            deadline = Deadline(monitor.timeout, progress=self._progress(name) if self._progress else None)
            run = _Run(monitor, deadline)
            self._running[name] = run
            arguments = (run, self._config, self._waiting.pop(name))
            threading.Thread(target=self._work, args=arguments, name=f"monitor {name}", daemon=True).start()

    def _next_monitor(self) -> Monitor | None:
        """Return the monitor to start now, if a worker is free. Those of a source that is not answering go last."""
        runs = self._running.values()
        if sum(not run.is_idle for run in runs) >= self._config.workers:
            return None
        in_use = Counter(_server(run.monitor) for run in runs)
        slow = {_server(run.monitor) for run in runs if run.is_idle}
        monitors = {monitor.name: monitor for monitor in self._config.monitors}
        due = [monitors[name] for name in self._waiting if name not in self._running]
        allowed = [monitor for monitor in due if in_use[_server(monitor)] < _RUNS_A_WORKER * self._config.workers]
        return min(allowed, key=lambda monitor: _server(monitor) in slow, default=None)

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


def _server(monitor: Monitor) -> object:
    """Return what is equal for the monitors that read one database, or one path."""
    source = monitor.source
    return source.url if isinstance(source, SqlSource) else source.path
