"""Renaming and deleting a monitor reach every table, and no other monitor's rows."""

import pytest
import sqlalchemy as sa

from driftmon.config import load
from driftmon.store import Store, tables
from tests.project import AFTER, BEFORE, FRUIT, answers


def every_row(store):
    with store.read() as db:
        return {name: db.execute(sa.select(table)).all() for name, table in tables.metadata.tables.items()}


@pytest.mark.parametrize("backend", ["sqlite", "postgres"])
def test_a_monitor_that_is_renamed_and_forgotten_leaves_the_store_as_if_it_had_never_run(project, request, backend):
    url = request.getfixturevalue("postgres") if backend == "postgres" else "sqlite:///store.db"
    project.write("fruit.csv", answers({2023: BEFORE, 2024: AFTER}))
    project.configure(FRUIT, {**FRUIT, "name": "other"}, store=url)
    project.cli("run", "--once", "--monitor", "fruit")
    with Store(load(project.config).store.get_secret_value()) as store:
        before = every_row(store)
        project.cli("run", "--once", "--monitor", "other")
        project.cli("accept", "other")
        project.cli("mute", "other", "--for", "1h")
        project.configure(FRUIT, {**FRUIT, "name": "renamed"}, store=url)
        project.cli("rename", "other", "renamed")
        assert "is muted" in project.cli("status", "renamed").out
        project.cli("forget", "renamed", "--yes")
        assert every_row(store) == before
