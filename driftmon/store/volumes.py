"""Volumes in the store: each closed window's rows, beside the number that was expected."""

from collections.abc import Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from driftmon.results import Volume
from driftmon.store import tables
from driftmon.store.records import upsert

_TABLE = tables.volumes
_COLUMNS = ("window_start", "rows", "expected_rows", "status")
_VOLUMES = sa.select(*(_TABLE.c[name] for name in _COLUMNS))


@dataclass
class VolumesUpdate:
    """Volumes that a run judged, or judged again."""

    history_id: int
    volumes: Sequence[Volume]

    def save(self, db: sa.Connection) -> None:
        """Store them."""
        rows = [dict(zip(_COLUMNS, volume, strict=True), history_id=self.history_id) for volume in self.volumes]
        upsert(db, _TABLE, rows)


def read_volumes(db: sa.Connection, history_id: int, span: range | None = None) -> dict[int, Volume]:
    """Return a history's volumes by window, oldest first: all, or those of the windows that start in a span."""
    query = _VOLUMES.where(_TABLE.c.history_id == history_id)
    if span is not None:
        query = query.where(_TABLE.c.window_start >= span.start, _TABLE.c.window_start < span.stop)
    return {row.window_start: Volume(*row) for row in db.execute(query.order_by(_TABLE.c.window_start))}


def read_newest_volume(db: sa.Connection, monitor: str) -> Volume | None:
    """Return the volume of a monitor's newest closed window, if it has any."""
    histories = tables.histories
    shown = sa.select(histories.c.id).where(histories.c.monitor == monitor, histories.c.shown).scalar_subquery()
    query = _VOLUMES.where(_TABLE.c.history_id == shown).order_by(_TABLE.c.window_start.desc()).limit(1)
    row = db.execute(query).first()
    return Volume(*row) if row else None
