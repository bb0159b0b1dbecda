"""The outbox: messages wait in the store until their receiver has them."""

import logging
import time
from collections.abc import Sequence

import sqlalchemy as sa

from driftmon.alerts.alert import Alert, AlertKind, Message
from driftmon.config import Config, Receiver
from driftmon.errors import DriftmonError
from driftmon.notify.delivery import GRACE_SECONDS, DeliveryWorker, Tries
from driftmon.notify.receivers import DeliveryError, routes_of
from driftmon.store import Store
from driftmon.store import outbox as stored

log = logging.getLogger(__name__)

TEST = AlertKind("DriftmonTest", state="test", badge="Test", rank=0, words="this is a test")

# A receiver can answer so slowly that no time-out of a single read is ever reached.
_PATIENCE_SECONDS = 60


def enqueue(
    db: sa.Connection, receivers: Sequence[Receiver], monitor: str, alerts: Sequence[Alert], now: float
) -> None:
    """One message for each receiver that wants any of the alerts, in the transaction that changes their alerts."""
    for route in (route for receiver in receivers for route in routes_of(receiver)):
        if wanted := [alert.encode() for alert in alerts if route.wants(alert)]:
            stored.messages.add(db, stored.StoredMessage(0, route.name, monitor, now, wanted))


def send_test(receiver: Receiver, base_url: str) -> None:
    """Sends to each of the receiver's URLs, whatever its `min_severity`, and raises if any did not take it."""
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
    """A courier for each route, kept in step with the configuration. Only the holder of the lock may have one."""

    def __init__(self, store: Store, tries: Tries) -> None:
        self._store, self._tries = store, tries
        self._couriers: dict[str, DeliveryWorker] = {}

    def configure(self, config: Config) -> None:
        routes = {route.name: route for receiver in config.receivers for route in routes_of(receiver)}
        for name in self._couriers.keys() - routes.keys():
            self._couriers[name].stop()
        self._couriers = {
            name: self._couriers.get(name) or DeliveryWorker(self._store, route, config, self._tries)
            for name, route in routes.items()
        }
        for name, courier in self._couriers.items():
            courier.configure(routes[name], config)

    def prepare(self) -> None:
        """So that the first alert neither waits for libraries nor is the first to find a URL wrong."""
        for name, courier in self._couriers.items():
            try:
                courier.route.prepare()
            except DeliveryError as error:
                self._tries.failed[courier.route.receiver.name] += 1
                log.error("Nothing can be delivered to %s. %s", name, error)

    def set_aside_strays(self) -> None:
        with self._store.read() as db:
            backlogs = stored.backlogs(db)
        strays = {name: each.pending for name, each in backlogs.items() if each.pending and name not in self._couriers}
        if strays:
            with self._store.write() as db:
                stored.set_aside_all(db, list(strays), "The receiver is no longer configured.")
        for name, pending in strays.items():
            log.warning("Set aside %d waiting for the receiver %s, which is no longer configured.", pending, name)

    def wake(self) -> None:
        for courier in self._couriers.values():
            courier.wake()

    def finish(self) -> list[str]:
        """Tries once more to deliver everything, and returns a sentence for each route that was left short."""
        for courier in self._couriers.values():
            courier.finish()
        for courier in self._couriers.values():
            while not courier.join(1) and time.monotonic() - courier.last_call < _PATIENCE_SECONDS:
                pass
        return [sentence for courier in self._couriers.values() for sentence in courier.shortfalls()]

    def stop(self) -> None:
        """No further message is begun."""
        for courier in self._couriers.values():
            courier.stop()

    def join(self, until: float) -> bool:
        """Whether the deliveries in flight have ended by that moment of the monotonic clock."""
        return all(courier.join(until - time.monotonic()) for courier in self._couriers.values())
