"""The daemon from start to stop: it serves HTTP, follows its configuration, and leads whenever it can."""

import logging
import os
import queue
import signal
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from driftmon import web
from driftmon.daemon import memory
from driftmon.daemon.leader import Leader
from driftmon.daemon.metrics import Metrics
from driftmon.daemon.reloading import LiveConfig
from driftmon.daemon.scheduler import ClockWatch
from driftmon.errors import DriftmonError, StoreError
from driftmon.notify.delivery import DeliveryStats
from driftmon.queries import ProcessStatus
from driftmon.store import Store, lock

log = logging.getLogger(__name__)

TICK_SECONDS = 0.5
# Runs and deliveries get the first to end in, and the process ends by the second whatever happens.
_RESIGN_SECONDS = 8.0
_EXIT_SECONDS = 9.0
# Windows has no SIGHUP, and has SIGBREAK for Ctrl-Break.
_SIGNALS = [each for each in signal.Signals if each.name in ("SIGTERM", "SIGINT", "SIGBREAK", "SIGHUP")]


def run_until_signalled(config_path: Path, monitors: Sequence[str]) -> None:
    """Serve and run monitors until a signal asks the process to stop. SIGHUP reloads instead."""
    memory.share_one_heap()
    # A request gives up the interpreter at each read and write, and waits this long for a busy run to hand it back.
    sys.setswitchinterval(0.001)
    with _caught_signals() as signals:
        config = LiveConfig(config_path, monitors)
        with Store(config.current.store.get_secret_value()) as store:
            daemon = Daemon(store, config)
            metrics = Metrics(store, lambda: config.current, daemon.status)
            warming = metrics.refresh()
            app = web.create_app(
                store,
                lambda: config.current,
                metrics.render,
                lambda: daemon.ready and not warming.is_alive(),
                daemon.status,
            )
            with web.Server(app, config.current.address):
                log.info("Serving on http://%s, with the store %s.", config.current.listen, store.name)
                daemon.start()
                while _next_signal(signals).name == "SIGHUP":
                    config.ask_for_reload()
                log.info("Stopping.")
                last_resort = threading.Timer(_EXIT_SECONDS, _leave_at_once)
                last_resort.daemon = True
                last_resort.start()
                daemon.stop()
        last_resort.cancel()


class Daemon:
    """Leads or stands by, on a thread that does all the waiting on the store, so that a signal is always heard."""

    def __init__(self, store: Store, config: LiveConfig) -> None:
        self._store = store
        self._config = config
        self.ready = False
        self._store_error: str | None = None
        self._leader: Leader | None = None
        self._stats = DeliveryStats()
        self._clock = ClockWatch()
        self._last_logged = ""
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._work, name="daemon", daemon=True)

    def start(self) -> None:
        """Start the daemon's thread."""
        self._thread.start()

    def stop(self) -> None:
        """Stop runs and deliveries, give up the lock, and wait for the thread."""
        self._stopping.set()
        if leader := self._leader:
            leader.stop()
        self._thread.join()

    def status(self) -> ProcessStatus:
        """Return what only this process knows of its health."""
        leader = self._leader
        return ProcessStatus(
            leader=leader is not None,
            config_path=str(self._config.path),
            reload_error=self._config.error,
            store_error=self._store_error,
            failures=leader.failures if leader else {},
            deliveries=self._stats,
            clock_jumps=self._clock.jumps,
        )

    def _work(self) -> None:
        while not self._stopping.is_set():
            try:
                self._follow_changes()
                self._lead_or_stand_by()
                self.ready = True
                self._store_error = None
            except Exception as error:
                self.ready = False
                self._store_error = str(error) if isinstance(error, StoreError) else None
                self._log_once(logging.ERROR, str(error), None if isinstance(error, DriftmonError) else error)
            self._stopping.wait(TICK_SECONDS)
        self.ready = False
        self._resign(_RESIGN_SECONDS)

    def _follow_changes(self) -> None:
        if self._config.reload_if_due() and self._leader:
            self._leader.configure(self._config.current, self._config.monitors)
        if jump := self._clock.jump():
            direction = "forward" if jump > 0 else "back"
            log.warning("The clock jumped %s by %.0fs. Schedules follow the new time.", direction, abs(jump))
            if self._leader:
                self._leader.scheduler.follow_clock()

    def _lead_or_stand_by(self) -> None:
        if self._leader and not self._leader.lock.held:
            self._log_once(logging.WARNING, "Lost the store's lock, along with the connection that held it.")
            self._resign(TICK_SECONDS)
        if not self._leader:
            try:
                held = lock.acquire(self._store, "driftmon run")
            except lock.Held as taken:
                self._log_once(logging.INFO, f"Standing by and serving reads: {taken.holder} runs the monitors.")
                return
            self._leader = Leader(held, self._config.current, self._config.monitors, self._stats)
        self._leader.tick()
        self._log_once(logging.INFO, "This process holds the store's lock, and runs the monitors.")

    def _resign(self, seconds: float) -> None:
        leader = self._leader
        self._leader = None
        if leader and not leader.resign(seconds):
            log.warning("A run or delivery was left unfinished. Whoever holds the lock next takes it up.")

    def _log_once(self, level: int, news: str, unforeseen: Exception | None = None) -> None:
        if news != self._last_logged:
            self._last_logged = news
            log.log(level, "%s", news, exc_info=unforeseen)


@contextmanager
def _caught_signals() -> Iterator["queue.SimpleQueue[int]"]:
    # A handler interrupts the main thread anywhere, and this queue is the one thing that is safe to touch there.
    caught: queue.SimpleQueue[int] = queue.SimpleQueue()
    before = {each: signal.signal(each, lambda number, _: caught.put(number)) for each in _SIGNALS}
    try:
        yield caught
    finally:
        for each, handler in before.items():
            signal.signal(each, handler)


def _next_signal(caught: "queue.SimpleQueue[int]") -> signal.Signals:
    while True:
        # A wait without a limit is not interrupted on Windows, nor when the signal lands on another thread.
        with suppress(queue.Empty):
            return signal.Signals(caught.get(timeout=TICK_SECONDS))


def _leave_at_once() -> None:
    """End the process without cleaning up. That is as safe as a kill, which the store is built for."""
    log.warning("The store or a client did not answer in time. Leaving without it.")
    os._exit(0)
