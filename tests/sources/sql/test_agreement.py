"""A table gives the counts of a file with the same rows, on every engine."""

import math
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from driftmon.histograms.grids import Categories, Choices, Edges, Joint, Labels, around
from driftmon.sources.base import WHOLE, Scope
from driftmon.windows import Calendar
from tests.sources.sql.databases import DECIMAL, INSTANT, pick, requests_for

ODD_NAME = 'price "net"; 100% :x %(y)s ?'
EDGES = Edges((-1.0, *around(0.0), *around(0.1), 0.7, 1.0, 2.5, 1000.0, 1e300))
TEXTS = [
    "a",
    "A",
    "a ",
    " a",
    "\ta\n",
    "é",
    "e\u0301",
    "e",
    "it's",
    "b\\",
    "50%",
    ":x",
    "😀",
    "NA",
    "1",
    "1.0",
    "",
    " ",
]
NUMBER_TEXTS = ["0.1", " 0.7 ", "2.50", "2.5", "1e3", "-1", "1,234.5", "$5", "70%", "inf", "NA", "null", "", "n/a", "x"]


def every_kind_of_column(database, rows=1500):
    rng = np.random.default_rng(5)
    odd_floats = [math.nan] * database.has_nan + [math.inf, -math.inf] * (not database.is_mysql)
    floats = [0.0, 0.1, 0.3, 0.7, 1.0, 2.5, -1.0, -7.25, *odd_floats]
    first = datetime(2021, 10, 30, tzinfo=UTC)
    return {
        "at": pick(rng, [first + timedelta(minutes=15 * step) for step in range(3 * 96)], rows, INSTANT),
        ODD_NAME: pick(rng, [*floats, math.nextafter(0.1, 1), math.nextafter(0.7, 0), 1e301], rows),
        "narrow": pick(rng, floats, rows, pa.float32()),
        "whole": pick(rng, [-1, 0, 1, 2, 1000, 2**53 + 1], rows),
        "money": pick(rng, map(Decimal, ["0.10", "0.70", "1.00", "2.50", "1000"]), rows, DECIMAL),
        "flag": pick(rng, [True, False], rows),
        "text": pick(rng, [*TEXTS, "(missing)", "(other)"], rows),
        "numerals": pick(rng, NUMBER_TEXTS, rows),
        "truth": pick(rng, ["true", "TRUE", "False", "false "], rows),
        "day": pick(rng, [date(2020, 2, 29), date(1969, 12, 31)], rows),
        "clubs": pick(rng, ["Chess", "Chess; Go", "Go;Arts; crafts", "", *(f"own {n};Go" for n in range(3))], rows),
        "shop": pick(rng, ["x", "x", "x", "x ", "X", "y", "y", ""], rows),
        "weight": pick(rng, [0.5, 1.0, 1.25, 3.0, 0.0, 1e-200, -1.0, *odd_floats[:2]], rows),
        "times": pick(rng, [1, 1, 2, 5, 0, -2], rows),
    }


REGIONS = (((0, 1), (0, 3)), ((1, 3), (0, 1)), ((1, 3), (1, 3)))
GRIDS = [
    *((name, EDGES) for name in (ODD_NAME, "narrow", "whole", "money", "flag", "numerals", "day")),
    *((name, Labels("number")) for name in (ODD_NAME, "narrow", "whole", "money", "numerals")),
    *((name, Labels("boolean")) for name in ("flag", "truth")),
    *((name, Labels()) for name in ("text", "day")),
    ("clubs", Choices((";",), ("Arts; crafts",))),
    (("narrow", "money"), Joint((Edges((0.1, 0.7)), Edges((0.7, 2.5))), REGIONS)),
    (("text", "numerals"), Joint((Categories(("a", "é", "1", "it's", "b\\")), Edges((0.7, 5.0))))),
    (("numerals", "narrow"), Joint((Categories(("2.5", "0.7"), "number"), Categories(("0.1", "1"), "number")))),
    (("flag", "truth", "day"), Joint((*[Categories(("true",), "boolean")] * 2, Categories(("2020-02-29",))))),
]
BY_DAY = {"time": "at", "calendar": Calendar("day", "Europe/Berlin")}


@pytest.mark.parametrize(
    "scope",
    [Scope(**BY_DAY, segment_by=("shop",)), Scope(segment_by=("flag", "money"), weight="weight", count="times")],
    ids=["by day and shop", "weighted"],
)
def test_a_file_and_every_engine_give_the_same_counts(database, scope):
    # Only beyond 50,000 rows is a sample thinned. Engines that are slow to fill have that in test_sampling.py.
    is_large = database.engine in ("clickhouse", "spark", "duckdb")
    database.load(every_kind_of_column(database), doublings=6 * is_large)
    index, counts = database.assert_agrees_with_file(scope, GRIDS)
    assert len(counts.snapshots) == len(GRIDS) * len(index.windows)
    with database.table(scope) as table:
        table.index()
        sample = table.sample([(name,) for name in table.columns()])
    kinds = [sample.columns[name].kind for name in ("at", "narrow", "money", "flag", "text", "day")]
    assert kinds == ["time", "number", "number", "boolean", "text", "time"]


def test_clickhouse_gives_the_same_counts_through_the_driver_of_chdb(open_database, clickhouse_folder):
    database = replace(open_database("clickhouse"), url=f"chdb:///{clickhouse_folder}")
    database.load(every_kind_of_column(database))
    database.assert_agrees_with_file(Scope(**BY_DAY, segment_by=("shop",), weight="weight"), GRIDS)


def test_the_portable_form_gives_the_same_counts(open_database):
    database = open_database("portable")
    # Standard SQL does not tell which floats have 32 bits.
    database.load(every_kind_of_column(database))
    grids = [(key, grid) for key, grid in GRIDS if "narrow" not in key]
    database.assert_agrees_with_file(Scope(**BY_DAY, segment_by=("shop",), count="times"), grids)


def test_where_keeps_the_rows_that_it_keeps_in_a_file(database):
    database.load(every_kind_of_column(database, 600))
    for where in [
        {"text": ("a", "é", "it's", "b\\", "50%", "1")},
        {"text": (None,), "flag": ("TRUE",)},
        {"truth": ("true",), "day": ("2020-02-29", "soon")},
        {"money": ("2.50", "1"), "narrow": ("0.7", None), "whole": ("1.0", "2", "x'; --")},
    ]:
        database.assert_agrees_with_file(Scope(), {"shop": Labels()}, where)


def test_lists_are_multiple_choice_answers(database_with_lists):
    database = database_with_lists
    answers = [[], ["Go"], ["Go", "Chess"], ["Chess", " Go", None], ["a,b", 'c"d']]
    clubs = pick(np.random.default_rng(1), answers, 200, pa.list_(pa.string()))
    # A list in ClickHouse cannot be null.
    database.load({"clubs": clubs.drop_null() if database.engine == "clickhouse" else clubs})
    database.assert_agrees_with_file(Scope(), [("clubs", Choices()), ("clubs", Labels()), ("clubs", EDGES)])


def test_a_window_whose_rows_all_count_for_nothing_has_an_empty_snapshot(database):
    database.load({"made": [2023, 2024, 2024], "x": [1.0, 2.0, 3.0], "times": [2, 0, -1]})
    scope = Scope(time="made", calendar=Calendar("year"), count="times")
    _, counts = database.assert_agrees_with_file(scope, [("x", EDGES), ("x", Labels("number"))])
    assert sorted(snapshot.rows[0] for snapshot in counts.snapshots.values()) == [0, 0, 2, 2]


def test_weights_and_counts_in_text_are_read_as_in_a_file(database):
    database.load({"x": list("abcde"), "w": ["0.5", "50%", "$2", "heavy", "1"], "n": ["1,200", "2", " 3", "4", "NA"]})
    _, counts = database.assert_agrees_with_file(Scope(weight="w", count="n"), {"x": Labels()})
    assert [snapshot.rows[0] for snapshot in counts.snapshots.values()] == [1205]


def test_more_edges_than_an_array_may_have_items_are_searched(database):
    database.load({"x": np.arange(-5, 600) / 2})
    database.assert_agrees_with_file(Scope(), [("x", Edges(tuple(map(float, range(290))))), (("x",), Edges(()))])


def test_decimal_commas_settle_what_an_unclear_number_means(database):
    database.load({"x": ["2,5", "1,234", "1.234", "1.234,5", "NA", "x"] * 200 + ["1.5", "1,234 €"]})
    with database.table() as table:
        request = next(iter(requests_for({"x": Edges((2.0, 3.0))}, table.index().windows)))
        (snapshot,) = table.count([request], []).snapshots.values()
    assert snapshot.counts.tolist() == [[202, 200, 400, 200, 200]]
    with database.table() as table:
        (snapshot,) = table.count(requests_for({"x": Labels("number")}, [WHOLE]), []).snapshots.values()
        sampled = table.sample([("x",)]).columns["x"].numbers
    assert snapshot.labels == ("1.234", "1.5", "1234", "1234.5", "2.5", "NA", "x")
    assert set(sampled[~np.isnan(sampled)]) == {1.234, 1.5, 1234, 1234.5, 2.5}


def test_thousands_of_labels_and_segments_are_cut_as_in_a_file(database):
    rng = np.random.default_rng(2)
    rows = 14_000
    ids = np.where(rng.random(rows) < 0.5, rng.zipf(1.3, rows), rng.integers(10**6, size=rows))
    users = np.concatenate([np.repeat(np.arange(100), np.arange(100) + 2), np.arange(100, 10**4)])[:rows]
    database.load(
        {
            "id": pa.array(ids, mask=rng.random(rows) < 0.001),
            "name": [f"{' ' * (row % 97 == 0)}n{each}" for row, each in enumerate(ids)],
            "who": [f"u{each}{' ' * (row % 50 == 0)}" for row, each in enumerate(users)],
        }
    )
    for scope in (Scope(), Scope(segment_by=("who",))):
        _, counts = database.assert_agrees_with_file(scope, {"id": Labels("number"), "name": Labels()})
        assert all(snapshot.cuts[0] >= 1 for snapshot in counts.snapshots.values())
