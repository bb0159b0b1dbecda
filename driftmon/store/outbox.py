"""Messages in the store: those that wait for a receiver, and those that were set aside."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import sqlalchemy as sa

from driftmon.store import tables
from driftmon.store.records import Records


@dataclass
class StoredMessage:
    """One message for one route."""

    id: int
    # The name of a route: of one of a receiver's URLs.
    receiver: str
    monitor: str
    created: float
    notices: list[dict[str, Any]]
    # Why it was set aside.
    refusal: str | None = None
    # Digests of the recipients that have it already, where its route has several.
    reached: list[str] = field(default_factory=list)


class Backlog(NamedTuple):
    """How many messages a route has in the outbox."""

    pending: int = 0
    set_aside: int = 0


messages = Records(tables.outbox, StoredMessage)

_table = tables.outbox
_WAITING = _table.c.refusal.is_(None)
_NEXT = (
    sa.select(_table)
    .where(_WAITING, _table.c.receiver == sa.bindparam("route"), _table.c.id > sa.bindparam("after"))
    .order_by(_table.c.id)
    .limit(20)
)
_COUNTS = sa.select(_table.c.receiver, sa.func.count(), sa.func.count(_table.c.refusal)).group_by(_table.c.receiver)


def waiting_after(db: sa.Connection, route: str, after: int) -> list[StoredMessage]:
    """Return the next few messages that wait for a route, oldest first, whose ids are above `after`."""
    return [StoredMessage(**row._mapping) for row in db.execute(_NEXT, {"route": route, "after": after}).all()]


def backlogs(db: sa.Connection) -> dict[str, Backlog]:
    """Return the backlog of each route that has any messages."""
    return {route: Backlog(every - refused, refused) for route, every, refused in db.execute(_COUNTS).all()}


def waiting_since(db: sa.Connection) -> dict[str, float]:
    """Return, by route, when the oldest message that waits was made."""
    oldest = sa.select(_table.c.receiver, sa.func.min(_table.c.created)).where(_WAITING).group_by(_table.c.receiver)
    return {row[0]: row[1] for row in db.execute(oldest).all()}


def remove(db: sa.Connection, message: StoredMessage) -> None:
    """Delete a message."""
    db.execute(_table.delete().where(_table.c.id == message.id))


def set_aside_all(db: sa.Connection, routes: Collection[str], why: str) -> None:
    """Set aside every message that waits for these routes."""
    db.execute(_table.update().where(_WAITING, _table.c.receiver.in_(routes)).values(refusal=why))
