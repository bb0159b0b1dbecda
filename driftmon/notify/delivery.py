"""Delivering one route's messages on a thread of its own: at least once, in order, with backoff."""

import logging
import threading
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from driftmon.alerts.alert import Alert, Message
from driftmon.alerts.stored import decode_alert, firing_alerts
from driftmon.config import Config
from driftmon.errors import DriftmonError
from driftmon.notify.receivers import AmbiguousDeliveryError, DeliveryError, PermanentDeliveryError, Route
from driftmon.schedules import next_run
from driftmon.store import Store
from driftmon.store import outbox as stored
from driftmon.store.outbox import StoredMessage

log = logging.getLogger(__name__)

FIRST_PAUSE_SECONDS = 1.0
LONGEST_PAUSE_SECONDS = 60.0
REMIND_SECONDS = 60.0
# Alertmanager keeps an alert for this long beyond the monitor's next three runs.
GRACE_SECONDS = 300
# So many ambiguous messages in a row are put down to the receiver's settings.
_MOST_AMBIGUOUS = 5


@dataclass
class DeliveryStats:
    """How many tries at delivery have succeeded and failed, by receiver, since the process began."""

    delivered: Counter[str] = field(default_factory=Counter)
    failed: Counter[str] = field(default_factory=Counter)
    # By route, why its last try failed, or None if it did not.
    errors: dict[str, str | None] = field(default_factory=dict)


class DeliveryWorker:
    """Sends the messages that wait for one route, and reminds Alertmanager of what still fires."""

    def __init__(self, store: Store, route: Route, config: Config, stats: DeliveryStats) -> None:
        self._store = store
        self.route = route
        self._config = config
        self._stats = stats
        self.last_activity = time.monotonic()
        self._error: str | None = None
        self._refusal: str | None = None
        self._pause = self._retry_at = self._remind_at = 0.0
        # Delivered, but not yet removed: a full disk must not make a receiver hear the same thing again and again.
        self._arrived: set[int] = set()
        self._stopped = self._finishing = False
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._work, name=f"receiver {route.name}", daemon=True)
        self._thread.start()

    def configure(self, route: Route, config: Config) -> None:
        """Take new settings, and try them at once, since they may be the cure."""
        if config is not self._config:
            self.route = route
            self._config = config
            self._pause = self._retry_at = self._remind_at = 0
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

    def problems(self) -> list[str]:
        """Return a sentence for messages that still wait, and one for the last that was set aside."""
        error = "It did not finish its answer." if self._thread.is_alive() else self._error
        waiting = [f"Messages for {self.route.name} wait for the next run. {error}"] if error else []
        return waiting + ([self._refusal] if self._refusal else [])

    def _work(self) -> None:
        while True:
            self._wake.clear()
            if self._stopped:
                return
            last_round = self._finishing
            if last_round or time.monotonic() >= self._retry_at:
                self._try_round(remind=last_round or time.monotonic() >= self._remind_at)
            if last_round or (self._finishing and self._error):
                return
            self._wake.wait((self._retry_at if self._error else self._remind_at) - time.monotonic())

    def _try_round(self, remind: bool) -> None:
        try:
            self._deliver_waiting()
            if remind:
                self._remind()
                self._remind_at = time.monotonic() + REMIND_SECONDS
        except Exception as error:
            self._back_off(error)
        else:
            if self._error:
                log.info("Delivery to %s works again.", self.route.name)
            self._error = None
            self._pause = 0
        self._stats.errors[self.route.name] = self._error

    def _back_off(self, error: Exception) -> None:
        self._error = str(error)
        self._pause = min(max(FIRST_PAUSE_SECONDS, 2 * self._pause), LONGEST_PAUSE_SECONDS)
        self._retry_at = time.monotonic() + self._pause
        if not (self._finishing or self._stopped):
            unforeseen = None if isinstance(error, DriftmonError) else error
            line = "Delivery to %s failed. %s Nothing is lost; the next try is in %gs."
            log.warning(line, self.route.name, error, self._pause, exc_info=unforeseen)

    def _deliver_waiting(self) -> None:
        while not self._stopped:
            with self._store.read() as db:
                waiting = stored.oldest_waiting(db, self.route.name)
            if not waiting:
                return
            self._deliver_in_order(waiting)

    def _deliver_in_order(self, waiting: Sequence[StoredMessage]) -> None:
        """Deliver messages. One that gets an ambiguous answer waits until a later one proves the settings right."""
        ambiguous: list[tuple[StoredMessage, AmbiguousDeliveryError]] = []
        for message in waiting:
            if self._stopped or len(ambiguous) == _MOST_AMBIGUOUS:
                break
            try:
                called = message.id in self._arrived or self._deliver(message)
            except PermanentDeliveryError as refusal:
                self._set_aside(message, refusal)
            except AmbiguousDeliveryError as error:
                ambiguous.append((message, error))
            else:
                while called and ambiguous:
                    self._set_aside(*ambiguous.pop())
                if not ambiguous:
                    self._remove(message)
        if ambiguous:
            raise ambiguous[0][1]

    def _deliver(self, message: StoredMessage) -> bool:
        """Send one message, and return whether the receiver was called."""
        firing = self._firing(monitor=message.monitor).get(message.monitor, [])
        if called := self._send(message.monitor, [decode_alert(each) for each in message.notices], firing):
            self._arrived.add(message.id)
            self._stats.delivered[self.route.receiver.name] += 1
            log.info("Delivered a message about %s to %s.", message.monitor, self.route.name)
        return called

    def _remove(self, message: StoredMessage) -> None:
        with self._store.write() as db:
            stored.remove(db, message)
        self._arrived.discard(message.id)

    def _set_aside(self, message: StoredMessage, refusal: DeliveryError) -> None:
        with self._store.write() as db:
            stored.set_aside(db, message, str(refusal))
        self._refusal = f"A message about {message.monitor} was refused by {self.route.name} and set aside. {refusal}"
        log.error("%s", self._refusal)

    def _remind(self) -> None:
        """Tell Alertmanager again what fires, since it ends alerts that it does not hear of again."""
        if self.route.kind != "alertmanager":
            return
        config = self._config
        told = {each.name for each in config.monitors if self.route.receiver in config.receivers_of(each)}
        for monitor, firing in self._firing().items():
            wanted = [alert for alert in firing if self.route.wants(alert)]
            if wanted and monitor in told and not self._stopped:
                try:
                    self._send(monitor, wanted, firing)
                except PermanentDeliveryError as refusal:
                    log.error("%s refused the alerts of %s. %s", self.route.name, monitor, refusal)

    def _firing(self, **only: str) -> dict[str, list[Alert]]:
        by_monitor: dict[str, list[Alert]] = {}
        with self._store.read() as db:
            for alert in firing_alerts(db, **only):
                by_monitor.setdefault(alert.monitor, []).append(alert)
        return by_monitor

    def _send(self, monitor: str, alerts: Sequence[Alert], firing: Sequence[Alert]) -> bool:
        self.last_activity = time.monotonic()
        try:
            return self.route.send(Message(monitor, alerts, firing, self._config.base_url, self._expiry(monitor)))
        except DeliveryError:
            self._stats.failed[self.route.receiver.name] += 1
            raise

    def _expiry(self, name: str) -> float:
        """Return when Alertmanager may take a monitor's alerts to be over, unless it is told again."""
        instant = time.time()
        for monitor in (each for each in self._config.monitors if each.name == name):
            # The next run can be a moment away, so three whole schedules end with the fourth.
            for _ in range(4):
                instant = next_run(name, monitor.runs_every, monitor.timezone, instant)
        return instant + GRACE_SECONDS
