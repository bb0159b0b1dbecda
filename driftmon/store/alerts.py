"""Alerts in the store: those that fire, and those with something to remember."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from driftmon.store import tables
from driftmon.store.records import Records, remove


@dataclass
class StoredAlert:
    """An alert's row: `state` is what its check remembers, and `notice` the encoded alert while it fires."""

    monitor: str
    name: str
    # Empty where the alert is about a whole monitor.
    feature: str = ""
    segment: str = ""
    state: dict[str, Any] | None = None
    notice: dict[str, Any] | None = None


alerts = Records(tables.alerts, StoredAlert)


def save_alerts(db: sa.Connection, changed: Iterable[StoredAlert]) -> None:
    """Store changed alerts. One that neither fires nor remembers anything loses its row."""
    kept = []
    gone = []
    for alert in changed:
        if alert.state or alert.notice:
            kept.append(alert)
        else:
            gone.append({key.name: getattr(alert, key.name) for key in tables.alerts.primary_key})
    alerts.save(db, kept)
    remove(db, tables.alerts, gone)


def read_firing(db: sa.Connection, **about: str) -> list[dict[str, Any]]:
    """Return the encoded alerts that fire: all, or those `about` one monitor or feature."""
    table = tables.alerts
    query = sa.select(table.c.notice).where(table.c.notice.is_not(None)).order_by(*table.primary_key)
    return list(db.scalars(query.filter_by(**about)))
