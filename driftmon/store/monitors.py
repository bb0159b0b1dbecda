"""All that the store holds under one monitor's name: finding, renaming and deleting it.

A table is reached through its column `monitor`, `history_id` or `feature_id`, so a new table needs no entry here.
"""

import sqlalchemy as sa

from driftmon.store import tables


def names(db: sa.Connection) -> list[str]:
    """Return the names of the monitors that have run."""
    return sorted(db.scalars(sa.union(sa.select(tables.monitors.c.name), sa.select(tables.histories.c.monitor))))


def count_rows(db: sa.Connection, table: sa.Table, monitor: str) -> int:
    """Return how many of a table's rows belong to a monitor."""
    return db.scalar(sa.select(sa.func.count()).select_from(table).where(_belongs_to(table, monitor))) or 0


def rename(db: sa.Connection, old: str, new: str) -> None:
    """Move all of a monitor to a name that has not run. Messages keep the name that they were written under."""
    delete(db, new)
    db.execute(tables.monitors.update().where(tables.monitors.c.name == old).values(name=new))
    for table in tables.metadata.tables.values():
        if "monitor" in table.c and table is not tables.outbox:
            db.execute(table.update().where(table.c.monitor == old).values(monitor=new))


def delete(db: sa.Connection, monitor: str) -> None:
    """Delete all of a monitor but the messages that still wait, among which may be an all-clear."""
    owners = (tables.features, tables.histories)
    # The owners go last, since the other tables' rows are found through them.
    for table in (*(each for each in tables.metadata.tables.values() if each not in owners), *owners):
        statement = table.delete().where(_belongs_to(table, monitor))
        db.execute(statement.where(table.c.refusal.is_not(None)) if table is tables.outbox else statement)


def _belongs_to(table: sa.Table, monitor: str) -> sa.ColumnElement[bool]:
    if table is tables.monitors:
        return table.c.name == monitor
    if "monitor" in table.c:
        return table.c.monitor == monitor
    if "history_id" in table.c:
        return table.c.history_id.in_(_ids(tables.histories, monitor))
    return table.c.feature_id.in_(_ids(tables.features, monitor))


def _ids(table: sa.Table, monitor: str) -> sa.Select[int]:
    return sa.select(table.c.id).where(_belongs_to(table, monitor))
