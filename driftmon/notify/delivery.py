"""Delivering one route's messages on a thread of its own: with backoff, and with reminders for Alertmanager."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from driftmon.alerts.alert import Alert
from driftmon.alerts.stored import decode_alert, firing_alerts
from driftmon.config import Config
from driftmon.errors import DriftmonError
from driftmon.notify.message import Message
from driftmon.notify.queue import RouteQueue
from driftmon.notify.receivers import DeliveryError, RefusedError, Route
from driftmon.schedules import next_run
from driftmon.state.alerts import read_health
from driftmon.store import Store
from driftmon.store.mutes import mute_of, mutes_in_force
from driftmon.store.outbox import StoredMessage
from driftmon.windows import DAY

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0
# A refused message holds up no other, so it can wait longer.
LONGEST_REFUSAL_PAUSE_SECONDS = 900.0
REMIND_SECONDS = 60.0
# Alertmanager keeps an alert for this long beyond the monitor's next three runs.
GRACE_SECONDS = 300
# It keeps one this long where nothing says when the next run is, so that a monthly job gives no false all-clear.
_UNSCHEDULED_SECONDS = 35 * DAY


@dataclass
class DeliveryStats:
    """How many tries at delivery have succeeded and failed, by receiver, since the process began."""

    delivered: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    # By route, why its last try failed, or None if it did not.
    errors: dict[str, str | None] = field(default_factory=dict)


@dataclass
class _Backoff:
    """When to try again, on the monotonic clock. The pause doubles with each failure."""

    longest: float
    pause: float = 0
    until: float = 0

    @property
    def is_over(self) -> bool:
        return time.monotonic() >= self.until

    def lengthen(self) -> None:
        self.pause = min(max(FIRST_PAUSE_SECONDS, 2 * self.pause), self.longest)
        self.until = time.monotonic() + self.pause

    def reset(self) -> None:
        self.pause = self.until = 0


class DeliveryWorker:
    """Sends the messages that wait for one route, and reminds Alertmanager of what still fires."""

    def __init__(self, store: Store, route: Route, config: Config, stats: DeliveryStats, *, is_daemon: bool) -> None:
        self._is_daemon = is_daemon
        self._store = store
        self.route = route
        self._config = config
        self._stats = stats
        self.last_activity = time.monotonic()
        self._queue = RouteQueue(store, route.name, self._deliver)
        # Why the last round was cut short.
        self._error: str | None = None
        self._outage = _Backoff(LONGEST_PAUSE_SECONDS)
        self._refused = _Backoff(LONGEST_REFUSAL_PAUSE_SECONDS)
        self._remind_at = 0.0
        self._stopped = False
        self._finishing = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._work, name=f"receiver {route.name}", daemon=True)
        self._thread.start()

    def configure(self, route: Route, config: Config) -> None:
        """Take new settings, and try them at once, since they may be the cure."""
        if config is not self._config:
            self.route = route
            self._config = config
            self._outage.reset()
            self._refused.reset()
            self._remind_at = 0
            self.wake()

    def wake(self) -> None:
        """Look for new messages now, unless a failed try is being waited out."""
        self._wake.set()

    def finish(self) -> None:
        """End after one more round."""
        self._finishing = True
        self.last_activity = time.monotonic()
        self.wake()

    def stop(self) -> None:
        """Begin no further message."""
        self._stopped = True
        self.wake()

    def join(self, seconds: float) -> bool:
        """Wait for the thread to end, and return whether it has."""
        self._thread.join(seconds)
        return not self._thread.is_alive()

    def problem(self) -> str | None:
        """Return a sentence if messages were left waiting."""
        error = "It did not finish its answer." if self._thread.is_alive() else self._error or self._queue.refusal
        return error and f"Messages for {self.route.name} wait for the next run. {error}"

    def _work(self) -> None:
        while True:
            self._wake.clear()
            if self._stopped:
                return
            last_round = self._finishing
            if last_round or self._outage.is_over:
                self._try_round(remind=last_round or time.monotonic() >= self._remind_at)
            if last_round or (self._finishing and self._error):
                return
            self._wake.wait(self._next_round() - time.monotonic())

    def _next_round(self) -> float:
        if self._error:
            return self._outage.until
        return min(self._remind_at, self._refused.until) if self._queue.refusal else self._remind_at

    def _try_round(self, remind: bool) -> None:
        retry_refused = self._refused.is_over
        try:
            self._queue.deliver(lambda: self._stopped, retry_refused=retry_refused)
            if remind:
                self._remind()
                self._remind_at = time.monotonic() + REMIND_SECONDS
        except Exception as error:
            self._error = str(error)
            self._back_off(self._outage, self._error, None if isinstance(error, DriftmonError) else error)
        else:
            self._error = None
            self._outage.reset()
            if not self._queue.refusal:
                self._refused.reset()
            elif retry_refused:
                self._back_off(self._refused, self._queue.refusal)
        trouble = self._error or self._queue.refusal
        if self._stats.errors.get(self.route.name) and not trouble:
            log.info("Delivery to %s works again.", self.route.name)
        self._stats.errors[self.route.name] = trouble

    def _back_off(self, backoff: _Backoff, sentence: str, unforeseen: Exception | None = None) -> None:
        backoff.lengthen()
        if not (self._finishing or self._stopped):
            line = "Delivery to %s failed. %s Nothing is lost; the next try is in %gs."
            log.warning(line, self.route.name, sentence, backoff.pause, exc_info=unforeseen)

    def _deliver(self, message: StoredMessage) -> bool:
        """Send a stored message, and return whether the receiver was called."""
        alerts = [decode_alert(each) for each in message.notices]
        was_called = self._send(message.monitor, alerts, message.reached)
        if was_called:
            self._stats.delivered[self.route.receiver.name] += 1
            log.info("Delivered a message about %s to %s.", message.monitor, self.route.name)
        return was_called

    def _remind(self) -> None:
        """Tell Alertmanager again what fires, since it ends alerts that it does not hear of again."""
        if self.route.kind != "alertmanager":
            return
        config = self._config
        told = {each.name for each in config.monitors if self.route.receiver in config.receivers_of(each)}
        wanted: dict[str, list[Alert]] = {}
        with self._store.read() as db:
            for alert in firing_alerts(db):
                if alert.monitor in told and self.route.wants(alert):
                    wanted.setdefault(alert.monitor, []).append(alert)
        for monitor, alerts in wanted.items():
            if self._stopped:
                return
            try:
                self._send(monitor, alerts)
            except RefusedError as refusal:
                log.error("%s refused the alerts of %s. %s", self.route.name, monitor, refusal)

    def _send(self, monitor: str, alerts: Sequence[Alert], reached: Collection[str] = ()) -> bool:
        """Send alerts, but for those that fire under a mute, and return whether the receiver was called."""
        self.last_activity = time.monotonic()
        with self._store.read() as db:
            mutes = mutes_in_force(db, monitor=monitor)
            firing = firing_alerts(db, monitor=monitor)
        alerts = [alert for alert in alerts if not (alert.firing and mute_of(mutes, monitor, alert.feature))]
        if not alerts:
            return False
        # The receiver will never hear these end, so they must not keep its incident open.
        withheld = set(read_health(self._store, monitor).withheld.get(self.route.receiver.name, ()))
        firing = [alert for alert in firing if alert.fingerprint not in withheld]
        message = Message(monitor, alerts, firing, self._config.base_url, self._expiry(monitor), reached)
        try:
            return self.route.send(message)
        except DeliveryError:
            self._stats.failed[self.route.receiver.name] += 1
            raise

    def _expiry(self, name: str) -> float:
        """Return when Alertmanager may take a monitor's alerts to be over, unless it is told again."""
        instant = time.time()
        for monitor in (each for each in self._config.monitors if each.name == name):
            if not (self._is_daemon or monitor.schedule):
                return instant + _UNSCHEDULED_SECONDS
            # The next run can be a moment away, so three whole schedules end with the fourth.
            for _ in range(4):
                instant = next_run(name, monitor.runs_every, monitor.timezone, instant)
        return instant + GRACE_SECONDS
