"""Alerts in the store: those that fire, and those with something to remember."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Protocol

import sqlalchemy as sa

from driftmon.store import tables
from driftmon.store.records import Records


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


class CheckRecord(Protocol):
    """Something that a check worked out, which is stored in the same transaction as its alerts."""

    def save(self, db: sa.Connection) -> None:
        """Store it."""


alerts = Records(tables.alerts, StoredAlert)


def save_alerts(db: sa.Connection, changed: Iterable[StoredAlert]) -> None:
    """Store changed alerts. One that neither fires nor remembers anything loses its row."""
    changed = list(changed)
    alerts.save(db, [alert for alert in changed if alert.state or alert.notice])
    alerts.remove(db, [alert for alert in changed if not alert.state and not alert.notice])


def read_firing(db: sa.Connection, **about: str) -> list[dict[str, Any]]:
    """Return the encoded alerts that fire: all, or those `about` one monitor or feature."""
    table = tables.alerts
    query = sa.select(table.c.notice).where(table.c.notice.is_not(None)).order_by(*table.primary_key)
    return list(db.scalars(query.filter_by(**about)))
