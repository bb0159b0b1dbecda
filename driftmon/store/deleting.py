"""Deleting history, which only `retention` and `run --recount` ask for."""

from collections.abc import Collection

import sqlalchemy as sa

from driftmon.store import tables

_RESULTS = (tables.results, tables.details, tables.revisions)


def delete_windows(db: sa.Connection, history_id: int, feature_ids: Collection[int], windows: Collection[int]) -> None:
    starts = [{"start": start} for start in windows]
    for table in (tables.windows, tables.snapshots, *_RESULTS):
        if table is tables.windows:
            mine = [table.c.history_id == history_id]
        else:
            # Spelt out, since a list parameter cannot go in a statement that is run for many rows.
            mine = [table.c.feature_id.in_([sa.literal_column(str(int(each))) for each in feature_ids])]
            mine += [sa.not_(table.c.reference)] if table is tables.snapshots else []
        db.execute(table.delete().where(*mine, table.c.window_start == sa.bindparam("start")), starts)


def delete_results_before(db: sa.Connection, feature_ids: Collection[int], start: int) -> None:
    for table in _RESULTS:
        db.execute(table.delete().where(table.c.feature_id.in_(feature_ids), table.c.window_start < start))


def delete_reference(db: sa.Connection, feature_ids: Collection[int]) -> None:
    table = tables.snapshots
    db.execute(table.delete().where(table.c.feature_id.in_(feature_ids), table.c.reference))
