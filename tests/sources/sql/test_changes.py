"""A later run finds what changed in a table, in one scan."""

from datetime import datetime, timedelta

import pyarrow as pa
import pytest

from driftmon.sources.base import MemoryNotes, Recheck, Scope
from driftmon.windows import DAY, Calendar, to_instant
from tests.sources.sql.databases import DECIMAL, INSTANT, STORED_TIMES, rows_by_window

FIRST = datetime(2024, 1, 1)
BY_DAY = Scope(time="at", calendar=Calendar("day"), segment_by=("shop",))


def start_of(day):
    return to_instant(FIRST) + day * DAY


def days(*numbers):
    """Return two rows for each day."""
    times = [FIRST + timedelta(days=number) for number in numbers for _ in range(2)]
    pairs = len(numbers)
    return {"at": times, "x": [1.0, 2.0] * pairs, "y": ["a", None] * pairs, "shop": ["p", "q"] * pairs}


class Runs:
    """Indexes a table as one run after another would, with a `lookback` of four days."""

    def __init__(self, database, columns=(("x",), ("y",)), notes=None):
        self.database = database
        self.columns = columns
        self.notes = notes or MemoryNotes()
        self.stored = {}
        self.sent = []
        self.faults = []

    def due(self):
        """Return the days whose stamp is new."""
        since = max(self.stored) - 4 * DAY if self.stored else None
        recheck = Recheck(self.columns, 4 * DAY, {start: each.rows for start, each in self.stored.items()})
        with self.database.table(BY_DAY, self.notes) as table:
            index = table.index(since, recheck)
            windows = index.windows
            self.faults = index.faults
            self.sent = [statement for statement in table._session.sent if "count(" in statement.lower()]
        changed = [start for start, contents in windows.items() if self.stored.get(start) != contents]
        self.stored |= windows
        return [(start - start_of(0)) // DAY for start in changed]


def test_a_correction_within_the_lookback_is_due_and_nothing_else_is(database):
    rows = days(*range(8))
    database.load(rows)
    runs = Runs(database)
    assert runs.due() == list(range(8))
    assert runs.due() == []
    assert len(runs.sent) == 1

    rows["x"][6] = 1.0000000000000002
    rows["y"][8:10] = [None, "a"]
    rows["y"][10] = "A"
    rows["shop"][14] = "r"
    database.execute("DROP TABLE t")
    database.load(rows | {"unwatched": range(16)})
    assert runs.due() == [3, 4, 5, 7]
    assert runs.due() == []


def test_a_column_of_every_type_is_checksummed(database):
    kinds = {"f": pa.float32(), "d": DECIMAL, "b": pa.bool_(), "day": pa.date32(), "instant": INSTANT}
    values = {"f": [0.5, 0.7], "d": [1, 2], "b": [True, False], "day": [1, 2], "instant": [10**15, 2 * 10**15]}
    columns = {name: pa.array([values[name][0], None], kind) for name, kind in kinds.items()}
    database.load(days(0) | columns)
    runs = Runs(database, columns=None)
    assert runs.due() == [0]
    for name, kind in kinds.items():
        assert runs.due() == []
        columns[name] = pa.array([values[name][1], None], kind)
        database.execute("DROP TABLE t")
        database.load(days(0) | columns)
        assert runs.due() == [0], name


@pytest.mark.parametrize("engine", ["sqlite", "duckdb", "postgres", "mariadb"])
def test_a_correction_shows_among_hundreds_of_columns(open_database, engine):
    database = open_database(engine)
    database.load(days(0) | {f"c{place}": [place, 0] for place in range(300)})
    runs = Runs(database, columns=None)
    runs.due()
    database.execute("UPDATE t SET c7 = 1")
    assert runs.due() == [0]
    assert runs.due() == []


def test_without_a_hash_function_the_newest_three_windows_are_always_due(open_database):
    database = open_database("portable")
    database.load(days(*range(6)))
    runs = Runs(database)
    assert runs.due() == [0, 1, 2, 3, 4, 5]
    assert runs.due() == [3, 4, 5]
    database.insert(days(2, 6))
    assert runs.due() == [2, 4, 5, 6]


def test_the_stamps_that_0_1_0_noted_still_stand(open_database):
    database = open_database("sqlite")
    database.load(days(*range(6)))
    notes = MemoryNotes()
    notes.write({"stamps": {str(start_of(2)): "2 0123456789ab"}})
    with database.table(BY_DAY, notes) as table:
        windows = table.index(start_of(1), Recheck(None, 4 * DAY, {})).windows
    assert [windows[start_of(day)].stamp for day in (1, 2)] == ["2", "2 0123456789ab"]


def test_a_day_without_rows_or_with_few_is_found_when_it_is_filled_long_afterwards(database):
    database.load(days(*[1, 2, 4, 6, 7, 8, 9, 10, 11, 12] * 3, 5))
    runs = Runs(database)
    runs.due()
    assert runs.due() == []
    database.insert(days(0, 2, 3, 5, 13))
    assert runs.due() == [0, 3, 5, 13]
    assert len(runs.sent) == 1
    assert runs.due() == []


@pytest.mark.parametrize("broken", [None, "soon"])
def test_a_load_that_lost_its_times_is_a_fault_until_it_is_mended(open_database, broken):
    database = open_database("sqlite")
    database.load(days(*[*range(100)] * 10))
    runs = Runs(database)
    runs.due()
    database.insert(days(0) | {"at": [broken] * 2})
    runs.due()
    assert not runs.faults
    database.insert(days(*[0] * 15) | {"at": [broken] * 30})
    for _ in range(2):
        assert runs.due() == []
        assert "30 of 90 rows in the newest part of the table t" in runs.faults[0]
    database.execute("UPDATE t SET at = '2024-04-10 00:00:00' WHERE at IS NULL OR at = 'soon'")
    assert runs.due() == [100]
    assert not runs.faults


def test_many_unreadable_times_among_old_rows_stay_a_fault(open_database):
    database = open_database("sqlite")
    database.load(days(*range(10)))
    database.insert(days(*[0] * 10) | {"at": ["2023-02-30"] * 20})
    runs = Runs(database)
    for _ in range(2):
        runs.due()
        assert "20 of 40 rows in the table t" in runs.faults[0]


def test_of_very_many_gaps_each_is_looked_into_sooner_or_later(open_database):
    database = open_database("sqlite")
    database.load(days(*range(0, 50, 2)))
    runs = Runs(database)
    runs.due()
    database.insert(days(1))
    assert any(runs.due() == [1] for _ in range(100))


@pytest.mark.parametrize("name", sorted(STORED_TIMES.keys() - {"years"}))
def test_a_filled_gap_has_all_its_rows_however_times_are_stored(open_database, name):
    database = open_database("postgres")
    store, kind = STORED_TIMES[name]
    first = datetime.fromisoformat("2021-10-25T00:00Z")
    database.load({"at": pa.array([store(first + timedelta(minutes=30 * step)) for step in range(48 * 16)], kind)})
    scope = Scope(time="at", calendar=Calendar("day", "Europe/Berlin"))
    with database.file(scope, {}) as file:
        expected = rows_by_window(file.index())
    starts = sorted(expected)
    # The day on which the clocks go back, and one before it.
    stored = {start: rows for start, rows in expected.items() if start not in (starts[3], starts[6])}
    with database.table(scope) as table:
        found = rows_by_window(table.index(starts[-2], Recheck(None, DAY, stored)))
    assert found.items() <= expected.items()
    assert {starts[3], starts[6], starts[-1]} <= found.keys()
