"""Every released format of the store opens whole, and the migrations lead to the tables that the code uses.

`formats/NNNN` holds a store that was filled in that format, with its configuration and what `history` then printed.
"""

import gzip
import json
import shutil
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from pytest import approx

from driftmon import queries
from driftmon.store import Store
from driftmon.store.backends import backend_of
from driftmon.store.schema import VERSION_TABLE, migrate, run_migrations
from driftmon.store.tables import metadata
from tests.project import AFTER, BEFORE, FRUIT, answers


def figures(results):
    """What was stored; summaries are worked out on reading, and may be reworded."""
    return [
        {key: value for key, value in each.items() if key not in ("summary", "bins", "measures")} for each in results
    ]


def with_keys_of(earlier, value):
    """Leaves out the fields that later releases added, at any depth."""
    if isinstance(earlier, dict):
        return {key: with_keys_of(each, value[key]) for key, each in earlier.items()}
    if isinstance(earlier, list):
        return [with_keys_of(*pair) for pair in zip(earlier, value, strict=True)]
    return value


@pytest.fixture(params=["0001"])
def old(request, project):
    shutil.copytree(Path(__file__).with_name("formats") / request.param, project.folder, dirs_exist_ok=True)
    for packed in project.folder.glob("*.gz"):
        packed.with_suffix("").write_bytes(gzip.decompress(packed.read_bytes()))
    return project


def test_a_store_of_each_format_opens_whole(old):
    then = json.loads((old.folder / "history.json").read_text(encoding="utf-8"))["results"]
    now = with_keys_of(then, old.results("history", "--revisions"))
    assert figures(now) == figures(then)
    assert [each["bins"] for each in now] == [[approx(each) for each in result["bins"]] for result in then]
    with Store(f"sqlite:///{old.folder / 'driftmon.db'}") as store:
        assert [each.note for each in queries.acceptances(store, "shop")] == ["a new supplier"]
        assert {each.feature for each in queries.firing(store)} >= {"fruit"}


def test_its_snapshots_still_give_its_scores_without_the_source(old):
    stored = {
        (each["feature"], str(each["segment"]), each["window_start"]): each["kl"] for each in old.results("history")
    }
    scored = {
        (each["feature"], str(each["segment"]), each["window_start"]): each["kl"]
        for each in old.results("backtest", "shop")
    }
    assert scored == approx(stored)


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    return request.getfixturevalue("postgres") if request.param == "postgres" else f"sqlite:///{tmp_path / 'new.db'}"


def shape_of(db):
    """Every table and view, with all that the database can tell of them."""
    found = sa.inspect(db)
    return {
        name: (
            {each["name"]: (str(each["type"]), each["nullable"], each["default"]) for each in found.get_columns(name)},
            found.get_pk_constraint(name)["constrained_columns"],
            found.get_indexes(name),
            found.get_unique_constraints(name),
            found.get_table_options(name) if db.dialect.name == "sqlite" else {},
        )
        for name in found.get_table_names() + found.get_view_names()
    }


def test_a_new_store_is_what_the_migrations_make(url):
    engine = backend_of(url).open(create=True)
    with engine.connect() as db:
        backend_of(url).begin_writing(db)
        run_migrations(db)
        migrate(db)
        assert compare_metadata(MigrationContext.configure(db, opts={"version_table": VERSION_TABLE}), metadata) == []
        migrated = shape_of(db)
        db.rollback()
        assert shape_of(db) == {}
    engine.dispose()
    with Store(url) as store, store.read() as db:
        assert shape_of(db) == migrated
        assert MigrationContext.configure(db, opts={"version_table": VERSION_TABLE}).get_current_revision() == "0002"


def test_the_views_show_what_history_does_through_late_rows_and_retention(project, url):
    odd = {'it\'s "odd"\\': 30, "nul\0": 5}
    project.configure({**FRUIT, "source": "fruit.parquet", "retention": "400d"}, store=url)
    for years in ({2020: BEFORE, 2021: BEFORE, 2022: BEFORE}, {2020: BEFORE, 2021: BEFORE, 2022: AFTER, 2023: odd}):
        project.write("fruit.parquet", answers(years))
        results = project.run()
    with Store(url) as store, store.read() as db:
        rows = db.execute(sa.text("SELECT segment, status, kl FROM driftmon_results ORDER BY window_start")).all()
        bins = db.execute(
            sa.text("SELECT label, contribution FROM driftmon_bins ORDER BY window_start, position")
        ).all()
    assert len(results) == 2 and rows == [("all", "drift", each["kl"]) for each in results]
    shown = [
        (each["label"].replace("\0", "\ufffd"), approx(each["contribution"]))
        for result in results
        for each in result["bins"]
    ]
    assert [tuple(each) for each in bins] == shown
