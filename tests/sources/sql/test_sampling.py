"""The sample is bounded, repeatable and from all over the table."""

import numpy as np
import pytest

from driftmon.histograms.samples import SAMPLE_ROWS
from driftmon.sources.base import Scope
from driftmon.windows import Calendar

ROWS = 120_000
COLUMNS = [("i",)]


def test_a_small_table_is_sampled_whole_within_its_scope(database):
    database.fill(300, "i, 2000 + i % 3 AS made, i % 2 AS odd")
    scope = Scope(time="made", calendar=Calendar("year"), start=978307200)
    with database.table(scope, where={"odd": ("1",)}) as table:
        before_index, windows = table.sample(COLUMNS), table.index().windows
        for sample in (before_index, table.sample(COLUMNS)):
            assert sorted(sample.columns["i"].numbers) == [i for i in range(300) if i % 2 and i % 3]
            assert set(sample.windows.tolist()) == set(windows)
        assert set(table.sample(COLUMNS, [max(windows)]).columns["i"].numbers % 3) == {2}


def test_a_large_table_is_sampled_evenly_and_alike_each_time(any_database):
    any_database.fill(ROWS, "i")
    with any_database.table() as table:
        table.index()
        first, second = (table.sample(COLUMNS).columns["i"].numbers.astype(int) for _ in range(2))
    assert SAMPLE_ROWS / 2 < len(first) <= SAMPLE_ROWS
    for groups in (first * 10 // ROWS, first % 2, first % 3, first % 7, first % 10):
        np.testing.assert_allclose(np.bincount(groups), len(first) / (groups.max() + 1), rtol=0.1)
    assert any_database.engine in ("trino", "clickhouse") or np.array_equal(first, second)


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres", "mariadb", "mysql"])
def test_without_an_index_a_huge_table_is_sampled_from_scattered_blocks(open_database, engine, monkeypatch):
    monkeypatch.setattr("driftmon.sources.sql.sampling._PREVIEW_ROWS", 40_000)
    database = open_database(engine)
    database.fill(ROWS, "i")
    if database.is_mysql:
        database.execute("ALTER TABLE t ADD PRIMARY KEY (i)")
    with database.table() as table:
        numbers = table.sample(COLUMNS).columns["i"].numbers
    assert len(numbers) < 40_000
    assert numbers.min() < ROWS / 3 < 2 * ROWS / 3 < numbers.max()


def test_without_an_index_a_huge_view_gives_its_first_rows(database, monkeypatch):
    monkeypatch.setattr("driftmon.sources.sql.sampling._PREVIEW_ROWS", 1000)
    database.fill(3000, "i")
    database.execute("CREATE VIEW v AS SELECT DISTINCT i FROM t")
    with database.table(table="v") as table:
        assert len(table.sample(COLUMNS).windows) == 1000
