"""What a run asks of a table that it has read before, or that changes while it reads."""

from datetime import datetime, timedelta

import pytest

from driftmon.histograms.grids import Edges, Labels
from driftmon.sources.base import Scope
from driftmon.windows import DAY, Calendar, to_instant
from tests.sources.sql.databases import requests_for

FIRST = datetime(2024, 1, 1)
BY_DAY = Scope(time="at", calendar=Calendar("day"))


def days(*numbers):
    return {"at": [FIRST + timedelta(days=number) for number in numbers], "x": [1.0] * len(numbers)}


def start_of(day):
    return to_instant(FIRST) + day * DAY


def test_a_table_without_time_is_always_due(open_database):
    database = open_database("sqlite")
    database.load(days(0))
    with database.table() as table:
        assert table.index().windows != table.index().windows


def test_the_oldest_window_is_exact_once_older_rows_have_aged_out(database):
    database.load(days(4, 5, 6))
    with database.table(BY_DAY) as table:
        assert table.index(start_of(3)).oldest == start_of(4)
        assert table.index(start_of(5)).oldest == start_of(4)


@pytest.mark.parametrize("engine", ["sqlite", "postgres", "mariadb", "mysql"])
def test_all_queries_of_a_run_see_the_same_rows(open_database, engine):
    database = open_database(engine)
    if engine == "sqlite":
        database.execute("PRAGMA journal_mode = WAL")
    database.load(days(0))
    with database.table(BY_DAY) as table:
        windows = table.index().windows
        database.insert(days(0, 0))
        (snapshot,) = table.count(requests_for({"x": Labels()}, windows), []).snapshots.values()
    assert snapshot.rows.tolist() == [1]


def test_a_run_does_not_lock_out_the_writers_of_a_sqlite_file(open_database):
    database = open_database("sqlite")
    database.load(days(0))
    with database.table(BY_DAY) as table:
        table.index()
        database.insert(days(1))
    assert database.execute("SELECT count(*) FROM t") == [(2,)]


@pytest.mark.parametrize(
    ("engine", "moment", "explain", "scan"),
    [
        ("sqlite", "datetime('2024-01-01', (i * 5) || ' minutes')", "EXPLAIN QUERY PLAN", "SCAN t"),
        ("sqlite", "1704067200 + i * 300", "EXPLAIN QUERY PLAN", "SCAN t"),
        ("postgres", "timestamptz '2024-01-01Z' + i * interval '5 minutes'", "EXPLAIN", "Seq Scan"),
        ("postgres", "date '2024-01-01' + (i / 288)::int", "EXPLAIN", "Seq Scan"),
        ("mariadb", "TIMESTAMP '2024-01-01 00:00:00' + INTERVAL 5 * i MINUTE", "EXPLAIN", "'t', 'ALL'"),
        ("mysql", "TIMESTAMP '2024-01-01 00:00:00' + INTERVAL 5 * i MINUTE", "EXPLAIN FORMAT=TREE", "Table scan on t "),
    ],
)
def test_an_index_on_time_serves_a_run_after_the_first(open_database, engine, moment, explain, scan):
    database = open_database(engine)
    database.fill(100 * 288, f"{moment} AS at, i % 7 AS x")
    database.execute("CREATE INDEX by_time ON t (at)", "ANALYZE TABLE t" if database.is_mysql else "ANALYZE t")
    with database.table(Scope(time="at", calendar=Calendar("day", "Europe/Berlin"), segment_by=("x",))) as table:
        index = table.index(start_of(97))
        statements = table.statements(requests_for([("x", Labels()), ("x", Edges((1.0,)))], index.windows), [])
    grouping = [statement for statement in statements if "GROUP BY" in statement]
    assert len(grouping) == 4
    for statement in grouping:
        assert scan not in str(database.execute(f"{explain} {statement}")).replace("SCAN totalled", "")


def test_postgres_runs_a_backfill_in_parallel_and_counts_it_right(open_database):
    database = open_database("postgres")
    names = [f"x{place}" for place in range(7)]
    features = ", ".join(f"i % {place + 2} AS {name}" for place, name in enumerate(names))
    database.fill(252_000, f"timestamp '2024-01-01' + i * interval '0.1 seconds' AS at, {features}")
    database.execute("ANALYZE t")
    with database.table(BY_DAY) as table:
        requests = requests_for(dict.fromkeys(names, Edges((1.0,))), table.index().windows)
        statements = table.statements(requests, [])
        snapshots = table.count(requests, []).snapshots.values()
    assert [snapshot.counts[0, 0] for snapshot in snapshots] == [252_000 / divisor for divisor in range(2, 9)]
    for statement in (statements[0], statements[-1]):
        assert "Parallel" in str(database.execute(f"EXPLAIN {statement}"))
