"""A database without a dialect of its own is tried on constants before it is believed."""

import pytest
import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.sql.dialects import DIALECTS, Dialect
from driftmon.sources.sql.self_check import find_wrong_answer


@pytest.mark.parametrize("engine", ["portable", "postgres", "mariadb", "clickhouse", "spark"])
def test_a_dialect_that_suits_its_database_answers_all_in_one_query(open_database, engine):
    with open_database(engine).table(query="SELECT 1 AS x") as table:
        table.columns()
        session = table._session
        for statement in session.dialect.before_instants:
            session.execute(statement)
        asked = []

        def ask(query):
            asked.append(query)
            return session._try(query)

        assert find_wrong_answer(session.dialect, ask) is None
    assert len(asked) == 1


@pytest.mark.parametrize(
    ("engine", "scheme", "named"), [("mariadb", "mysql", "telling a from A"), ("spark", "hive", "text in quotes")]
)
def test_a_database_that_reads_standard_sql_otherwise_is_refused(open_database, monkeypatch, engine, scheme, named):
    monkeypatch.delitem(DIALECTS, scheme)
    with (
        open_database(engine).table() as table,
        pytest.raises(SourceError, match=f"{scheme}.* wrong answer for {named}"),
    ):
        table.columns()


def test_a_rejected_expression_hides_no_wrong_answer_and_is_none_itself(open_database, monkeypatch):
    database = open_database("portable")
    database.load({"x": [1]})
    monkeypatch.setattr(Dialect, "length", lambda _, text: sa.func.no_such_function(text))
    with database.table() as table:
        assert table.index().windows

    monkeypatch.setattr(Dialect, "without_nan", lambda _, number: number)
    with database.table() as table, pytest.raises(SourceError, match="wrong answer for NaN"):
        table.index()


def test_a_column_that_ignores_case_is_refused_where_standard_sql_cannot_help_it(open_database):
    database = open_database("portable")
    database.execute(
        "CREATE COLLATION caseless (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
        "CREATE TABLE t (plain text, loose text COLLATE caseless)",
        "INSERT INTO t VALUES ('a', 'a')",
    )
    with database.table() as table:
        assert table.sample([("plain",)]).columns
        with pytest.raises(SourceError, match="'loose' in the table t ignores letter case"):
            table.sample([("loose",)])
