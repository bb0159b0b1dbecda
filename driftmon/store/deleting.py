"""Deleting history, which only `retention` and `run --recount` ask for."""

from collections.abc import Collection

import sqlalchemy as sa

from driftmon.store import tables

_RESULTS = (tables.results, tables.details, tables.revisions)


def delete_windows(db: sa.Connection, history_id: int, feature_ids: Collection[int], windows: Collection[int]) -> None:
    """Delete windows with their snapshots and results. A baseline source's snapshots stay."""
    if not windows:
        return
    # Spelt out, since a list parameter cannot go in a statement that is run for many rows.
    features = [sa.literal_column(str(int(each)), sa.Integer) for each in feature_ids]
    owned: dict[sa.Table, sa.ColumnElement[bool]] = {table: table.c.feature_id.in_(features) for table in _RESULTS}
    owned[tables.snapshots] = tables.snapshots.c.feature_id.in_(features) & ~tables.snapshots.c.reference
    owned[tables.windows] = tables.windows.c.history_id == history_id
    owned[tables.volumes] = tables.volumes.c.history_id == history_id
    starts = [{"start": start} for start in windows]
    for table, is_owned in owned.items():
        db.execute(table.delete().where(is_owned, table.c.window_start == sa.bindparam("start")), starts)
    # A window that the source skipped has a volume and nothing else.
    volumes = tables.volumes
    db.execute(volumes.delete().where(owned[volumes], volumes.c.rows == 0, volumes.c.window_start < max(windows)))


def delete_results_before(db: sa.Connection, feature_ids: Collection[int], start: int) -> None:
    """Delete these features' results in the windows before an instant."""
    for table in _RESULTS:
        db.execute(table.delete().where(table.c.feature_id.in_(feature_ids), table.c.window_start < start))


def delete_reference(db: sa.Connection, feature_ids: Collection[int]) -> None:
    """Delete these features' snapshots of a baseline source."""
    table = tables.snapshots
    db.execute(table.delete().where(table.c.feature_id.in_(feature_ids), table.c.reference))
