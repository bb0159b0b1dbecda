"""Renaming and deleting a whole monitor, each in one transaction with the messages that end its alerts."""

from collections.abc import Iterable
from dataclasses import replace

from driftmon.state.alerts import write_alerts
from driftmon.store import Store, catalog, monitors, outbox
from driftmon.store.alerts import StoredAlert
from driftmon.store.catalog import Health, Request
from driftmon.store.outbox import StoredMessage

FORGET = "forget"


def request_forgetting(store: Store, monitor: str) -> None:
    """Ask whoever holds the store's lock next to delete a monitor."""
    with store.write() as db:
        catalog.requests.add(db, Request(0, monitor, FORGET))


def record_deletion(store: Store, monitor: str, messages: Iterable[StoredMessage]) -> None:
    """Delete all that the store holds of a monitor, and leave these messages."""
    with store.write() as db:
        monitors.delete(db, monitor)
        for message in messages:
            outbox.messages.add(db, message)


def record_renaming(
    store: Store, health: Health, new: str, alerts: Iterable[StoredAlert], messages: Iterable[StoredMessage]
) -> None:
    """Move a monitor to a new name, with its `alerts` as they read under that name."""
    with store.write() as db:
        monitors.rename(db, health.name, new)
        # No receiver has heard of the new name, so the next run tells each of all that fires.
        write_alerts(db, alerts, messages, replace(health, name=new, receivers=[]))
        histories = catalog.histories.find(db, monitor=new)
        catalog.histories.save(db, [replace(history, judged_under="") for history in histories])
