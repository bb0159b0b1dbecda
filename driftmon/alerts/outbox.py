"""The outbox: messages wait in the store until their receiver has them."""

from collections.abc import Sequence
from dataclasses import asdict

import sqlalchemy as sa

from driftmon.alerts.notices import Notice
from driftmon.config import Receiver
from driftmon.store.tables import outbox


def enqueue(
    db: sa.Connection, receivers: Sequence[Receiver], monitor: str, notices: Sequence[Notice], now: float
) -> None:
    """One message for each receiver that wants any of the notices, in the transaction that changes their alerts."""
    for receiver in receivers:
        wanted = [
            each for each in notices if "critical" in each.labels["severity"] or receiver.min_severity == "warning"
        ]
        if wanted:
            message = {"receiver": receiver.name, "monitor": monitor, "created": now}
            db.execute(outbox.insert(), {**message, "notices": [asdict(notice) for notice in wanted]})
