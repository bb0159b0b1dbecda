"""A database that is dead, hung or forbidding gives a sentence, and is never written to."""

import os
import signal
import socket
import sys
import threading
from dataclasses import replace

import pytest
import sqlalchemy as sa

from driftmon.deadline import Deadline
from driftmon.errors import SourceError, Stopped, TimedOut
from driftmon.sources.base import Scope
from driftmon.windows import Calendar
from tests.project import eventually
from tests.servers import free_port
from tests.sources.sql.databases import Database

ENDLESS = {
    "sqlite": "WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n) SELECT i AS endless FROM n",
    "duckdb": "SELECT i AS endless FROM range(10000000000000) n(i) WHERE hash(i) = 1",
    "postgres": "SELECT 1 AS endless FROM pg_sleep(600)",
    "mariadb": "SELECT seq AS endless FROM seq_1_to_9 WHERE sleep(600 + seq) = 0",
    "mysql": "SELECT n AS endless FROM JSON_TABLE('[1]', '$[*]' COLUMNS (n INT PATH '$')) j WHERE sleep(600 + n) = 0",
    "clickhouse": "SELECT number AS endless FROM system.numbers WHERE sipHash64(number) = 1",
    "spark": "SELECT id AS endless FROM range(10000000000000) WHERE xxhash64(id) = 1",
    "trino": "SELECT orderkey AS endless FROM tpch.sf100000.lineitem WHERE quantity < 0",
}
RUNNING = {
    "postgres": "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'PgSleep'",
    "mariadb": "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
    "mysql": "SELECT 1 FROM information_schema.processlist WHERE state = 'User sleep'",
    "clickhouse": "SELECT 1 FROM system.processes WHERE startsWith(query, '/* driftmon')",
    "trino": "SELECT 1 FROM system.runtime.queries WHERE state = 'RUNNING' AND source = 'driftmon'",
}


def failure_of(database, **source):
    with pytest.raises(SourceError) as raised, database.table(**source) as table:
        table.index()
    assert "\n" not in str(raised.value)
    return str(raised.value)


def at(url):
    return Database("", url, None)


def is_idle(database):
    has_threads = any(thread.name == "driftmon-sql" for thread in threading.enumerate())
    return not has_threads and not (database.engine in RUNNING and database.execute(RUNNING[database.engine]))


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "mysql", "mariadb", "trino"])
def test_a_dead_database_is_named_without_its_secrets(scheme):
    port = free_port()
    message = failure_of(at(f"{scheme}://reader:hunter2@127.0.0.1:{port}/shop"))
    assert f"at 127.0.0.1:{port}/shop cannot be reached" in message
    assert "hunter2" not in message


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://u:hunter2@hunter3@127.0.0.1:{}/d",
        "postgresql://u:hunter2/d{}",
        "postgresql://127.0.0.1:{}?sslmode=x&password=hunter2",
    ],
)
def test_a_faulty_url_shows_no_part_of_its_password(url):
    assert "hunter" not in failure_of(at(url.format(free_port())))


@pytest.mark.parametrize("engine", ["postgres", "mariadb", "mysql"])
def test_a_password_is_taken_as_typed_and_a_wrong_one_is_named(open_database, engine):
    database, password = open_database(engine), "p@ss:/w%40rd #?ü€"
    url = sa.make_url(database.url)
    user = f"reader_{url.database}"
    database.load({"x": [1]})
    database.load({"x": [1]}, "private")
    if engine == "postgres":
        database.execute(f"CREATE USER {user} PASSWORD '{password}'", f"GRANT SELECT ON t TO {user}")
    else:
        account = f"{user}@localhost"
        database.execute(f"CREATE USER {account} IDENTIFIED BY '{password}'", f"GRANT SELECT ON t TO {account}")
        # Without TLS, a first login to MySQL needs RSA.
        url = url.update_query_dict({"ssl_disabled": "true"})
    reader = replace(database, url=str(url.set(drivername=engine, username=user)))
    with reader.table(password=password) as table:
        assert table.index().windows
    assert "denied access" in failure_of(reader, table="private", password=password)
    message = failure_of(reader, password="hunter2")
    assert "refused the user or password" in message
    assert "hunter2" not in message


def test_a_missing_table_or_column_is_named(database):
    database.load({"happened": [2024]})
    assert "has no such table" in (message := failure_of(database, table="passwords"))
    assert "passwords" in message
    for source in (
        {"scope": Scope(time="hapened", calendar=Calendar("day"))},
        {"scope": Scope(segment_by=("hapened",))},
        {"scope": Scope(weight="hapened")},
        {"where": {"hapened": ("1",)}},
    ):
        assert failure_of(database, **source) == "The table t has no column 'hapened'. Did you mean 'happened'?"


def test_a_missing_driver_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "pymysql", None)
    assert 'pip install ".[mysql]"' in failure_of(at(f"mysql://127.0.0.1:{free_port()}/d"))
    assert "The driver for unheard URLs is not installed" in failure_of(at("unheard://127.0.0.1/d"))


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_missing_file_is_not_created(open_database, engine, tmp_path):
    assert "source.db does not exist" in failure_of(open_database(engine))
    assert not list(tmp_path.iterdir())


def test_a_sqlite_file_may_have_any_name(tmp_path):
    database = at(sa.URL.create("sqlite", database=str(tmp_path / "50% #1 é?.db")).render_as_string())
    database.execute("CREATE TABLE t AS SELECT 1 AS x")
    with database.table() as table:
        assert table.columns() == ["x"]


@pytest.mark.parametrize("engine", ["postgres", "mariadb", "duckdb"])
def test_a_query_cannot_write(open_database, engine):
    database = open_database(engine)
    database.execute("CREATE SEQUENCE s")
    call = "nextval(s)" if engine == "mariadb" else "nextval('s')"
    message = failure_of(database, query=f"SELECT 1 AS x WHERE {call} > 0")
    assert "refused to write" in message
    assert database.execute(f"SELECT {call}") == [(1,)]


def test_a_query_cannot_write_to_mysql(open_database):
    database = open_database("mysql")
    database.load({"x": [1]})
    database.execute("CREATE FUNCTION f() RETURNS INT DETERMINISTIC BEGIN DELETE FROM t; RETURN 1; END")
    assert "refused to write" in failure_of(database, query="SELECT 1 AS x WHERE f() > 0")
    assert database.execute("SELECT x FROM t") == [(1,)]


@pytest.mark.parametrize(
    ("engine", "lock"), [("postgres", "LOCK t"), ("mariadb", "LOCK TABLES t WRITE"), ("mysql", "LOCK TABLES t WRITE")]
)
def test_a_locked_table_fails_the_run_long_before_its_timeout(open_database, engine, lock, monkeypatch):
    for module in ("postgresql", "mysql"):
        monkeypatch.setattr(f"driftmon.sources.sql.dialects.{module}.LOCK_SECONDS", 1)
    database = open_database(engine)
    database.load({"x": [1]})
    with sa.create_engine(database.url, poolclass=sa.NullPool).begin() as other:
        other.exec_driver_sql(lock)
        assert "is locked by another program" in failure_of(database, deadline=Deadline(60))


def test_the_deadline_ends_a_query_in_the_database_too(database):
    database.load({"x": [1]})
    with pytest.raises(TimedOut), database.table(query=ENDLESS[database.engine], deadline=Deadline(1)) as table:
        table.index()
    eventually(lambda: is_idle(database))


def test_a_stop_cancels_the_query_in_flight(database):
    database.load({"x": [1]})
    deadline = Deadline()
    with database.table(query=ENDLESS[database.engine], deadline=deadline) as table:
        table.columns()
        threading.Timer(0.5, deadline.stop.set).start()
        with pytest.raises(Stopped):
            table.index()
    eventually(lambda: is_idle(database))


@pytest.mark.parametrize("engine", ["postgres", "mariadb", "mysql", "trino", "clickhouse", "spark"])
def test_the_server_gives_up_even_if_it_is_never_told_to(open_database, engine, monkeypatch):
    monkeypatch.setattr("driftmon.sources.sql.session.Session._cancel", lambda *_: None)
    database = open_database(engine)
    with pytest.raises(TimedOut), database.table(query=ENDLESS[engine], deadline=Deadline(1)) as table:
        table.index()
    eventually(lambda: is_idle(database))


@pytest.mark.parametrize(
    ("engine", "option"),
    [
        ("postgres", "options=-cstatement_timeout%3D500"),
        ("mariadb", "init_command=SET+max_statement_time%3D0.5"),
        ("mysql", "init_command=SET+max_execution_time%3D500"),
    ],
)
def test_a_shorter_time_limit_of_the_database_is_kept(open_database, engine, option):
    limited = at(f"{open_database(engine).url}?{option}")
    assert "gave up at a time limit of its own" in failure_of(limited, query=ENDLESS[engine], deadline=Deadline(30))


@pytest.mark.parametrize("scheme", ["postgresql", "mysql"])
def test_a_server_that_never_greets_is_given_up_on(scheme, monkeypatch):
    monkeypatch.setattr("driftmon.sources.sql.session.CONNECT_SECONDS", 0)
    monkeypatch.setattr("driftmon.sources.sql.session._CLOSING_SECONDS", 0.5)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        assert "does not answer" in failure_of(at(f"{scheme}://u@127.0.0.1:{silent.getsockname()[1]}/d"))


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="A process cannot be frozen here")
def test_a_frozen_server_holds_neither_a_run_nor_a_thread(open_database):
    database, deadline = open_database("postgres"), Deadline()
    with database.table(query="SELECT 1 AS x", deadline=deadline) as table:
        table.columns()
        own = "application_name = 'driftmon' AND datname = current_database()"
        ((backend,),) = database.execute(f"SELECT pid FROM pg_stat_activity WHERE {own}")
        os.kill(backend, signal.SIGSTOP)
        try:
            threading.Timer(0.3, deadline.stop.set).start()
            with pytest.raises(Stopped):
                table.index()
            eventually(lambda: is_idle(database))
        finally:
            os.kill(backend, signal.SIGCONT)


@pytest.mark.parametrize("engine", ["postgres", "mariadb", "mysql"])
def test_a_dropped_connection_fails_one_run_and_not_the_next(open_database, engine, request):
    database = open_database(engine)
    database.load({"x": [1]})
    with database.table() as table:
        table.columns()
        request.getfixturevalue(f"{engine}_server").restart()
        with pytest.raises(SourceError, match="dropped the connection"):
            table.index()
    with database.table() as table:
        assert table.index().windows
