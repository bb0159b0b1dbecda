"""Naming a table or pasting a query, and the columns that they have."""

from datetime import datetime

import pytest
import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.histograms.grids import Choices, Edges, Labels
from driftmon.sources.base import WHOLE, Scope
from driftmon.sources.sql.relation import one_statement
from driftmon.windows import Calendar, to_instant
from tests.sources.sql.databases import requests_for


def labels_in(table, column):
    (snapshot,) = table.count(requests_for({column: Labels()}, table.index().windows), []).snapshots.values()
    return dict(zip(snapshot.labels, snapshot.counts[0], strict=False))


@pytest.mark.parametrize(
    "query",
    [
        "SELECT v FROM t WHERE v LIKE '%:x;%' AND v <> '%(a)s ? %%' ;  -- the end; really\n/* ; */ ;\n",
        "-- it's the kept ones\nWITH kept AS (SELECT v FROM t WHERE v <> 'b')\nSELECT * FROM kept ORDER BY v -- last",
    ],
    ids=["punctuation", "cte"],
)
def test_a_query_runs_as_it_was_pasted(database, query):
    database.load({"v": ["a :x;", "b", "a :x;"]})
    with database.table(query=query) as table:
        assert labels_in(table, "v") == {"a :x;": 2}


@pytest.mark.parametrize(
    ("query", "backslash_escapes"),
    [
        ("SELECT $$;$$, $a$ $$; $a$, E'\\';', '\\'", False),
        ("SELECT 'it''s; -- fine' AS \";\"", False),
        ("SELECT 'it\\'s;' AS `;` # it's; fine\nFROM t", True),
    ],
)
def test_a_semicolon_in_quotes_or_a_comment_ends_nothing(query, backslash_escapes):
    assert one_statement(f"{query};", backslash_escapes) == query


def test_two_statements_are_refused():
    with pytest.raises(SourceError, match="more than one statement"):
        one_statement("SELECT 1; DROP TABLE t", False)


def test_a_table_may_have_a_schema_and_any_name(database):
    odd = {"mariadb": "my t; 100%", "mysql": "my t; 100%", "spark": "1st"}.get(database.engine, 'my "t"; 100%')
    database.load({"Fruit Name": ["fig"]}, odd)
    database.load({"Fruit Name": ["fig"]}, "order")
    own = sa.make_url(database.url).database
    schema = {"postgres": "public", "sqlite": "main", "duckdb": "main"}.get(database.engine, own.replace("/", "."))
    for name in (odd, f"{schema}.order", f"{schema}.{database.quote(odd)}"):
        with database.table(table=name) as table:
            assert labels_in(table, "fruit name") == {"fig": 1}
    with database.table() as table:
        names = table.table_names()
    assert len(names) == 2
    for name in names:
        with database.table(table=name) as table:
            assert labels_in(table, "fruit name") == {"fig": 1}


@pytest.mark.parametrize(
    ("engine", "setup", "value"),
    [
        ("duckdb", "SELECT 1", "{'city': 'Oslo', 'geo': {'lat': 59.9}}"),
        ("trino", "SELECT 1", "CAST(ROW('Oslo', ROW(59.9)) AS ROW(city VARCHAR, geo ROW(lat DOUBLE)))"),
        (
            "postgres",
            "CREATE TYPE geo AS (lat float8); CREATE TYPE home AS (city text, geo geo)",
            "ROW('Oslo', ROW(59.9))::home",
        ),
        ("clickhouse", "SELECT 1", "CAST(('Oslo', tuple(59.9)) AS Tuple(city String, geo Tuple(lat Float64)))"),
        ("spark", "SELECT 1", "named_struct('city', 'Oslo', 'geo', named_struct('lat', 59.9D))"),
    ],
    ids=["duckdb", "trino", "postgres", "clickhouse", "spark"],
)
def test_the_fields_of_a_struct_are_columns(open_database, engine, setup, value):
    database = open_database(engine)
    database.execute(setup)
    database.create_as("t", f"SELECT {value} AS home")
    with database.table() as table:
        assert table.columns() == ["home.city", "home.geo.lat"]
        assert labels_in(table, "home.geo.lat") == {"59.9": 1}


UUID = "123e4567-e89b-12d3-a456-426614174000"
RARE_TYPES = {
    "postgres": {
        f"'{UUID}'::uuid": UUID,
        "'12.5'::money": "12.5",
        "'ab'::char(5)": "ab",
        "'{\"a\": 1}'::json": '{"a": 1}',
        "'NaN'::numeric": None,
        "12345678901234567890123::numeric": "12345678901234567890123",
        "'infinity'::date": None,
        "'2024-01-02 03:04:05+09'::timestamptz": "2024-01-01 18:04:05",
        "'10:30'::time": "10:30:00",
    },
    "duckdb": {
        f"'{UUID}'::uuid": UUID,
        "'b'::ENUM('a', 'b')": "b",
        "MAP {'a': 1}": "{a=1}",
        "'ab'::BLOB": "ab",
        "18446744073709551615::UBIGINT": "18446744073709551615",
        "'2024-01-02 03:04:05.25'::TIMESTAMP_NS": "2024-01-02 03:04:05.25",
    },
    "mariadb": {
        "CONVERT('é' USING latin1)": "é",
        "CAST(18446744073709551615 AS UNSIGNED)": "18446744073709551615",
        "CAST('10:30' AS TIME)": "10:30:00",
        "CAST('ab' AS BINARY)": "ab",
    },
    "clickhouse": {
        f"toUUID('{UUID}')": UUID,
        "CAST('b' AS Enum('a', 'b'))": "b",
        "CAST('ab' AS LowCardinality(Nullable(String)))": "ab",
        "toFixedString('ab', 5)": "ab",
        "map('a', 1)": "{'a':1}",
        "(1, 2)": "(1,2)",
        "toIPv4('10.0.0.1')": "10.0.0.1",
        "toUInt64(18446744073709551615)": "18446744073709551615",
        "toDate('2024-01-02')": "2024-01-02",
        "toDateTime('2024-01-02 03:04:05', 'Asia/Tokyo')": "2024-01-01 18:04:05",
    },
    "spark": {
        "map('a', 1)": "{a -> 1}",
        "X'6162'": "ab",
        "CAST('ab' AS CHAR(5))": "ab",
        "'Ab' COLLATE UTF8_LCASE": "Ab",
        "TIMESTAMP_NTZ '2024-01-02 03:04:05.25'": "2024-01-02 03:04:05.25",
    },
    "sqlite": {"x'6162'": "ab", "1e-7": "1e-7"},
    "trino": {
        f"UUID '{UUID}'": UUID,
        "MAP(ARRAY['a'], ARRAY[1])": '{"a":1}',
        "JSON '[1]'": "[1]",
        "X'6162'": "ab",
        "CAST('ab' AS CHAR(5))": "ab",
        "TIMESTAMP '2024-01-02 03:04:05 Asia/Tokyo'": "2024-01-01 18:04:05",
    },
}


def test_a_column_of_any_type_can_be_sampled_and_counted(database):
    types = RARE_TYPES["mariadb" if database.is_mysql else database.engine]
    names = [f"c{place}" for place in range(len(types))]
    database.create_as("t", f"SELECT {', '.join(map(' AS '.join, zip(types, names, strict=True)))}")
    with database.table() as table:
        assert list(table.sample([(name,) for name in names]).columns) == names
        assert [next(iter(labels_in(table, name)), None) for name in names] == list(types.values())


@pytest.mark.parametrize(
    ("engine", "interval"),
    [("postgres", "'90' MINUTE"), ("duckdb", "'90' MINUTE"), ("trino", "'90' MINUTE"), ("spark", "90 MINUTES")],
)
def test_an_interval_is_a_number_of_seconds(open_database, engine, interval):
    database = open_database(engine)
    database.load({"x": [1]})
    with database.table(query=f"SELECT INTERVAL {interval} AS wait") as table:
        assert table.sample([("wait",)]).columns["wait"].numbers.tolist() == [5400]
        grids = [("wait", Edges((5400.0, 5401.0))), ("wait", Labels("number"))]
        binned, labelled = table.count(requests_for(grids, [WHOLE]), []).snapshots.values()
    assert binned.counts.tolist() == [[0, 1, 0, 0, 0]]
    assert labelled.labels == ("5400",)


def test_columns_may_have_the_names_that_queries_use_themselves(database):
    names = ["moment", "slot", "input_0", "column_0", "segment_0", "row_weight"]
    database.load({"moment": [datetime(2024, 1, 1), datetime(2024, 1, 2)]} | {name: [1, 2] for name in names[1:]})
    scope = Scope(time="moment", calendar=Calendar("day"), segment_by=("segment_0",), weight="row_weight")
    database.assert_agrees_with_file(scope, dict.fromkeys(names[1:], Edges((1.5,))), {"slot": ("1", "2")})


def test_text_is_never_taken_for_a_variable_or_an_escape(database):
    labels = ("${env:HOME}", "%%", "%s", "{a:String}", "\\'", "?", "a\nb")
    database.load({"a.b.c `\\": [*labels, "other"]})
    _, counts = database.assert_agrees_with_file(Scope(), {"a.b.c `\\": Labels()}, {"a.b.c `\\": labels})
    assert [snapshot.rows[0] for snapshot in counts.snapshots.values()] == [len(labels)]


@pytest.mark.parametrize("engine", ["mariadb", "mysql"])
def test_a_mysql_boolean_that_holds_ratings_is_a_number(open_database, engine):
    database = open_database(engine)
    database.execute(
        "CREATE TABLE t (yes BOOLEAN, stars TINYINT(1), bit BIT(1), size ENUM('S', 'L'), made YEAR)",
        "INSERT INTO t VALUES (1, 1, 1, 'S', 2020), (0, 5, 0, 'L', 2021)",
    )
    with database.table() as table:
        kinds = [column.kind for column in table.sample([(name,) for name in table.columns()]).columns.values()]
    assert kinds == ["boolean", "number", "boolean", "text", "number"]


def test_a_feature_whose_column_is_absent_gets_no_snapshot(database):
    database.load({"old": ["a"]})
    with database.table() as table:
        (request,) = requests_for({"gone": Labels()}, [WHOLE])
        renamed = type(request)("renamed", (("new", "old"),), Labels(), request.windows)
        assert list(table.count([request, renamed], []).snapshots) == [("renamed", WHOLE)]
        assert list(table.sample([("gone",), ("new", "old")]).columns) == ["new"]


def test_an_empty_table_has_no_windows(database):
    database.load({"at": ["2024-01-01"], "x": [1.5]})
    for scope in (Scope(), Scope(time="at", calendar=Calendar("day"), segment_by=("x",))):
        with database.table(scope, query="SELECT * FROM t WHERE x < 0") as table:
            index = table.index()
            assert (index.windows, index.oldest) == ({}, None)
            assert not len(table.sample([("x",)]).windows)


def test_too_many_answers_fail_that_feature_alone(open_database, monkeypatch):
    monkeypatch.setattr("driftmon.sources.sql.label_counts.MOST_ANSWERS", 10)
    database = open_database("sqlite")
    database.load({"remark": [f"remark {row}" for row in range(11)], "clubs": ["a;b"] * 11})
    with database.table() as table:
        counts = table.count(requests_for(dict.fromkeys(["remark", "clubs"], Choices((";",))), [WHOLE]), [])
    assert list(counts.snapshots) == [("clubs Choices", WHOLE)]
    assert "over 10 distinct answers" in counts.errors["remark Choices"]


def test_the_statements_of_a_run_can_be_run_by_hand(database):
    database.load({"at": [datetime(2024, 1, day) for day in (1, 2, 2)], "x": [1.0, 2.0, 2.5], "v": ["5%", ":a", ":a"]})
    scope = Scope(time="at", calendar=Calendar("day"), segment_by=("v",))
    with database.table(scope, where={"v": ("5%", ":a")}) as table:
        index = table.index()
        statements = table.statements(requests_for({"v": Labels(), "x": Edges((1.5,))}, index.windows), index.segments)
    *_, cells = [database.execute(statement) for statement in statements]
    assert sorted((window, code, rows) for code, window, _, *_, rows in cells) == [
        (to_instant(datetime(2024, 1, 1)), 0, 1),
        (to_instant(datetime(2024, 1, 2)), 1, 2),
    ]


@pytest.mark.parametrize("scope", [Scope(), Scope(time="at", calendar=Calendar("day"))])
def test_a_where_that_keeps_no_row_is_told_of(open_database, scope):
    database = open_database("sqlite")
    database.load({"at": [datetime(2024, 1, 1)], "status": ["paid"]})
    with database.table(scope, where={"status": ("Paid",)}) as table:
        assert "`where` keeps no row of the table t" in table.index().set_aside[0]
    with database.table(scope, where={"status": ("paid",)}) as table:
        assert not table.index(to_instant(datetime(2025, 1, 1))).set_aside


def test_partitions_serve_a_where_on_text_and_padded_values_are_kept(open_database):
    database = open_database("postgres")
    database.execute(
        "CREATE TABLE t (at date, tenant text) PARTITION BY LIST (tenant)",
        "CREATE TABLE ours PARTITION OF t FOR VALUES IN ('acme')",
        "CREATE TABLE theirs PARTITION OF t DEFAULT",
        "INSERT INTO t SELECT '2024-01-01', unnest(ARRAY['acme', 'acme', 'Acme', 'zed'])",
    )
    with database.table(Scope(time="at", calendar=Calendar("day")), where={"tenant": ("acme",)}) as table:
        assert labels_in(table, "tenant") == {"acme": 2}
        statements = table.statements(requests_for({"tenant": Labels()}, table.index().windows), [])
    index_plan, *plans = [str(database.execute(f"EXPLAIN {statement}")) for statement in statements]
    assert "theirs" in index_plan
    assert plans and not any("theirs" in plan for plan in plans)

    database.execute("INSERT INTO t VALUES ('2024-01-01', ' acme')")
    with database.table(Scope(time="at", calendar=Calendar("day")), where={"tenant": ("acme",)}) as table:
        assert labels_in(table, "tenant") == {"acme": 3}


def test_where_keeps_whatever_sqlite_stores_a_label_as(open_database):
    database = open_database("sqlite")
    database.execute("CREATE TABLE t (u, v)", "INSERT INTO t VALUES (1, 'a'), (1.0, x'61'), (' 1', 'a'), (2, 'a')")
    with database.table(where={"u": ("1",), "v": ("a",)}) as table:
        assert table.index().windows[WHOLE].rows == 3
