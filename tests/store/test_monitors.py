"""Deleting a monitor reaches every table, and no other monitor's rows."""

import sqlalchemy as sa

from driftmon.config import load
from driftmon.store import Store, monitors, tables
from tests.project import AFTER, BEFORE, FRUIT, answers


def every_row(store):
    with store.read() as db:
        return {name: db.execute(sa.select(table)).all() for name, table in tables.metadata.tables.items()}


def test_deleting_a_monitor_leaves_the_store_as_if_it_had_never_run(project):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: AFTER}))
    project.configure(FRUIT, {**FRUIT, "name": "other"})
    project.cli("run", "--once", "--monitor", "fruit")
    with Store(load(project.config).store.get_secret_value()) as store:
        before = every_row(store)
        project.cli("run", "--once", "--monitor", "other")
        project.cli("accept", "other")
        with store.write() as db:
            monitors.delete(db, "other")
        assert every_row(store) == before
