"""However a table stores its times, each row lands in the window that it would in a file."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pyarrow as pa
import pytest

from driftmon.errors import SourceError
from driftmon.histograms.grids import Labels
from driftmon.sources.base import MemoryNotes, Scope
from driftmon.windows import HOUR, Calendar, to_instant
from tests.sources.sql.databases import STORED_TIMES, assert_same, requests_for, rows_by_window

# Both changes of the clocks in Berlin, and the last microsecond of each stretch.
MOMENTS = [
    first + timedelta(minutes=25 * step, microseconds=-(step % 2))
    for first in (datetime(2021, 3, 27, tzinfo=UTC), datetime(2021, 10, 30, tzinfo=UTC))
    for step in range(170)
]
CALENDARS = [
    Calendar("day", "Europe/Berlin"),
    Calendar(HOUR, "Europe/Berlin"),
    Calendar(90 * 60, "Europe/Berlin"),
    Calendar(15 * 60, "Asia/Kathmandu"),
    Calendar("month", "America/St_Johns"),
]
GRIDS = {"n": Labels("number")}


def load_times(database):
    times = {name: pa.array([*map(store, MOMENTS), None], kind) for name, (store, kind) in STORED_TIMES.items()}
    database.load({**times, "n": np.arange(len(MOMENTS) + 1)})


def forms_of(database, names=STORED_TIMES):
    """Every timestamp in ClickHouse has a zone."""
    return [name for name in names if (database.engine, name) != ("clickhouse", "unzoned")]


def test_every_form_of_time_gives_the_windows_of_a_file(any_database, subtests):
    load_times(any_database)
    for place, name in enumerate(forms_of(any_database)):
        # Which buckets a window needs is worked out alike for all engines, so only one takes every calendar.
        takes_all = any_database.engine == "sqlite" and name in ("zoned", "unzoned", "offsets", "american")
        for calendar in CALENDARS if takes_all else [CALENDARS[place % len(CALENDARS)]]:
            with subtests.test(f"{name} by {calendar}"):
                any_database.assert_agrees_with_file(Scope(time=name, calendar=calendar), GRIDS)


def test_rows_before_the_start_are_ignored_and_those_past_the_horizon_set_aside(database, subtests):
    load_times(database)
    start, horizon = to_instant(MOMENTS[30]) + 7, to_instant(MOMENTS[-30]) + 7
    for name in forms_of(database, ["zoned", "unzoned", "dates", "unix_ms", "stamps", "offsets"]):
        with subtests.test(name):
            scope = Scope(time=name, calendar=CALENDARS[0], start=start - 86400 * (name == "dates"), horizon=horizon)
            database.assert_agrees_with_file(scope, GRIDS)


def test_an_index_since_a_window_gives_that_and_later_ones_whole(database, subtests):
    load_times(database)
    since = to_instant(datetime(2021, 10, 31), "Europe/Berlin")
    for name in forms_of(database, sorted(STORED_TIMES.keys() - {"years"})):
        scope = Scope(time=name, calendar=CALENDARS[0])
        with subtests.test(name), database.file(scope, {}) as file, database.table(scope) as table:
            expected, index = rows_by_window(file.index()), table.index(since)
            assert {start for start in expected if start >= since} <= set(index.windows)
            assert rows_by_window(index).items() <= expected.items()
            assert index.oldest < since
            requests = requests_for(GRIDS, sorted(index.windows)[::2])
            wanted, found = file.count(requests, []).snapshots, table.count(requests, []).snapshots
            assert found.keys() == wanted.keys()
            for key, snapshot in found.items():
                assert_same(snapshot, wanted[key], key)


@pytest.mark.parametrize(("name", "pattern"), [("digits", "%Y%m%d"), ("stamps", "%Y%m%d%H%M%S"), ("unix_text", "%s")])
def test_a_time_format_is_obeyed(open_database, name, pattern):
    database = open_database("postgres")
    load_times(database)
    scope = Scope(time=name, time_format=pattern, calendar=CALENDARS[0], start=to_instant(MOMENTS[170]))
    database.assert_agrees_with_file(scope, GRIDS)


def test_unix_milliseconds_from_before_1973_give_the_windows_of_a_file(open_database):
    database = open_database("sqlite")
    database.load({"at": np.arange(-100, 4000, 7) * 86_400_000 + 5, "n": np.arange(586) % 3})
    for start in (None, 10**8 + 86_400, 2 * 10**8):
        database.assert_agrees_with_file(Scope(time="at", calendar=Calendar("month"), start=start), GRIDS)


def test_dates_that_do_not_sort_by_time_are_counted_over_years(database):
    days = [datetime(2019, 1, 1) + timedelta(days=day) for day in range(800)]
    database.load({"day": [f"{day:%d.%m.%Y}" for day in days], "n": np.arange(800) % 7})
    for window in ("year", "day"):
        database.assert_agrees_with_file(Scope(time="day", calendar=Calendar(window)), GRIDS)


def test_unreadable_times_are_set_aside_with_an_example(database):
    times = ["2024-02-28", " 2024-02-28", "2024-02-30", "2024-03-01 10:00", "", "soon", None, "2024-03-01"] * 2
    database.load({"at": times + ["2024-03-02"] * 50, "n": np.arange(66)})
    index, _ = database.assert_agrees_with_file(Scope(time="at", calendar=Calendar("month")), GRIDS)
    assert index.set_aside == [
        "Set aside 8 rows whose 'at' cannot be read as a time, such as '2024-02-30' in the table t."
    ]


@pytest.mark.parametrize(
    ("engine", "kind", "placeholders"),
    [
        ("postgres", "timestamptz", ["infinity", "-infinity", "0001-01-01 BC"]),
        ("duckdb", "timestamp", ["infinity", "-infinity", "0001-01-01"]),
        ("duckdb", "timestamp_ns", ["infinity"]),
        ("mariadb", "datetime", ["0000-00-00", "9999-12-31"]),
        ("mysql", "datetime(6)", ["0000-00-00", "9999-12-31"]),
        ("sqlite", "integer", ["", "never"]),
    ],
)
def test_placeholders_among_times_are_set_aside(open_database, engine, kind, placeholders):
    database = open_database(engine)
    good = ["1709251199"] * 5 if engine == "sqlite" else ["2024-02-29 23:59:59.999999"] * 5
    rows = ", ".join(f"('{value}')" for value in good + placeholders)
    lenient = ["SET sql_mode = ''"] * database.is_mysql
    database.execute(*lenient, f"CREATE TABLE t (happened {kind})", f"INSERT INTO t VALUES {rows}")
    for since in (None, to_instant(datetime(2024, 1, 1))):
        with database.table(Scope(time="happened", calendar=Calendar("day"))) as table:
            index = table.index(since)
        assert rows_by_window(index) == {to_instant(datetime(2024, 2, 29)): 5}
        assert since or f"Set aside {len(placeholders)} row" in index.set_aside[0]


def test_a_column_without_any_time_is_an_error(database):
    database.load({"at": ["red", "green"]})
    with (
        database.table(Scope(time="at", calendar=Calendar("day"))) as table,
        pytest.raises(SourceError, match="'green'"),
    ):
        table.index()


def test_the_order_of_day_and_month_is_settled_by_the_whole_column_and_remembered(open_database):
    database, notes = open_database("sqlite"), MemoryNotes()
    scope = Scope(time="at", calendar=Calendar("month"))
    database.load({"at": ["01/02/2024"] * 3000})
    with database.table(scope, notes) as table, pytest.raises(SourceError, match="time_format"):
        table.index()
    for change in ("INSERT INTO t VALUES ('13/02/2024')", "DELETE FROM t WHERE at LIKE '13%'"):
        database.execute(change)
        with database.table(scope, notes) as table:
            assert list(table.index().windows) == [to_instant(datetime(2024, 2, 1))]
