"""Storing a monitor's alerts, with the messages that tell of them and its health.

These work by the monitor's name alone, since a run may fail, or a monitor be removed, with no state to open.
"""

from collections.abc import Iterable

import sqlalchemy as sa

from driftmon.store import Store, catalog, outbox
from driftmon.store.alerts import StoredAlert, save_alerts
from driftmon.store.catalog import Health
from driftmon.store.outbox import StoredMessage


def read_health(store: Store, monitor: str) -> Health:
    """Return how a monitor's runs have gone; a blank record if it has never run."""
    with store.read() as db:
        found = catalog.healths.find(db, name=monitor)
    return found[0] if found else Health(monitor)


def record_alerts(
    store: Store, alerts: Iterable[StoredAlert], messages: Iterable[StoredMessage], health: Health
) -> None:
    """Store changed alerts, their messages and the monitor's health in one transaction."""
    with store.write() as db:
        write_alerts(db, alerts, messages, health)


def write_alerts(
    db: sa.Connection, alerts: Iterable[StoredAlert], messages: Iterable[StoredMessage], health: Health
) -> None:
    """Do what `record_alerts` does, inside a transaction that is already open."""
    save_alerts(db, alerts)
    for message in messages:
        outbox.messages.add(db, message)
    catalog.healths.save(db, [health])
