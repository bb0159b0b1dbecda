"""The outbox: messages wait in the store until their receiver has them."""

import logging
import time

from driftmon.alerts.alert import Alert, AlertKind
from driftmon.config import Config, Receiver
from driftmon.errors import DriftmonError
from driftmon.notify.delivery import GRACE_SECONDS, DeliveryStats, DeliveryWorker
from driftmon.notify.message import Message
from driftmon.notify.receivers import DeliveryError, routes_of
from driftmon.store import Store
from driftmon.store import outbox as stored

log = logging.getLogger(__name__)

TEST = AlertKind("DriftmonTest", state="test", badge="Test", rank=0, words="this is a test")

# A receiver can answer so slowly that no time-out of a single read is ever reached.
_PATIENCE_SECONDS = 60


def send_test(receiver: Receiver, base_url: str) -> None:
    """Send a test to each of a receiver's URLs, whatever its `min_severity`, and raise if any did not take it."""
    summary = f"Alerts for the receiver {receiver.name} will arrive here. Nothing is wrong."
    alerts = [Alert(TEST, "driftmon", summary, time.time(), f"{base_url}/", severity=receiver.min_severity)]
    faults = []
    for route in routes_of(receiver):
        try:
            route.send(Message("driftmon", alerts, alerts, base_url, time.time() + GRACE_SECONDS))
        except DeliveryError as error:
            faults.append(f"The test did not reach {route.name}. {error}")
    if faults:
        raise DriftmonError("\n".join(faults))


class Delivery:
    """A worker for each route, kept in step with the configuration. Only the holder of the lock may have one."""

    def __init__(self, store: Store, stats: DeliveryStats, *, is_daemon: bool) -> None:
        self._is_daemon = is_daemon
        self._store = store
        self._stats = stats
        self._workers: dict[str, DeliveryWorker] = {}

    def configure(self, config: Config) -> None:
        """Start a worker for each new route, and stop those of routes that are gone."""
        routes = {route.name: route for receiver in config.receivers for route in routes_of(receiver)}
        for name in self._workers.keys() - routes.keys():
            self._workers[name].stop()
        workers = {}
        for name, route in routes.items():
            if name in self._workers:
                workers[name] = self._workers[name]
                workers[name].configure(route, config)
            else:
                workers[name] = DeliveryWorker(self._store, route, config, self._stats, is_daemon=self._is_daemon)
        self._workers = workers

    def prepare(self) -> None:
        """Load each route's library and check its URL, so that the first alert need do neither."""
        for name, worker in self._workers.items():
            try:
                worker.route.prepare()
            except DeliveryError as error:
                self._stats.failed[worker.route.receiver.name] += 1
                log.error("Nothing can be delivered to %s. %s", name, error)

    def set_aside_unconfigured(self) -> None:
        """Set aside the messages that wait for a receiver which is no longer configured."""
        with self._store.read() as db:
            backlogs = stored.backlogs(db)
        unconfigured = {
            name: each.pending for name, each in backlogs.items() if each.pending and name not in self._workers
        }
        if unconfigured:
            with self._store.write() as db:
                stored.set_aside_all(db, list(unconfigured), "The receiver is no longer configured.")
        for name, pending in unconfigured.items():
            log.warning("Set aside %d waiting for the receiver %s, which is no longer configured.", pending, name)

    def wake(self) -> None:
        """Make every worker look for new messages."""
        for worker in self._workers.values():
            worker.wake()

    def finish(self) -> list[str]:
        """Try once more to deliver everything, and return a sentence for each route that was left short."""
        for worker in self._workers.values():
            worker.finish()
        for worker in self._workers.values():
            while not worker.join(1) and time.monotonic() - worker.last_activity < _PATIENCE_SECONDS:
                pass
        return [sentence for worker in self._workers.values() if (sentence := worker.problem())]

    def stop(self) -> None:
        """Begin no further message."""
        for worker in self._workers.values():
            worker.stop()

    def join(self, until: float) -> bool:
        """Return whether the deliveries in flight have ended by that moment of the monotonic clock."""
        return all(worker.join(until - time.monotonic()) for worker in self._workers.values())
