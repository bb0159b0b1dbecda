"""A store opens, or says why not, on SQLite and on PostgreSQL."""

import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
import sqlalchemy as sa

from driftmon.errors import StoreError
from driftmon.store import Store, catalog
from driftmon.store.backends import sqlite
from tests.servers import execute, free_port


@pytest.fixture
def path(tmp_path):
    return tmp_path / "store.db"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, path):
    return f"sqlite:///{path}" if request.param == "sqlite" else request.getfixturevalue("postgres")


def save(store, *names, error=None):
    with store.write() as db:
        catalog.healths.save(db, [catalog.Health(name, error=error) for name in names])


def names(store):
    with store.read() as db:
        return [health.name for health in catalog.healths.find(db)]


def refusal(url):
    with pytest.raises(StoreError) as caught:
        Store(url)
    return str(caught.value)


def test_what_was_written_is_there_on_the_next_opening(url):
    with Store(url) as store:
        save(store, "fruit")
    with Store(url) as store:
        assert names(store) == ["fruit"]


def test_a_write_that_fails_half_way_leaves_nothing(url):
    with Store(url) as store:
        with pytest.raises(ZeroDivisionError), store.write() as db:
            catalog.healths.save(db, [catalog.Health("fruit")])
            raise ZeroDivisionError
        assert names(store) == []


def test_a_read_sees_one_moment_and_holds_up_no_writer(url):
    with Store(url) as store, store.read() as db:
        assert catalog.healths.find(db) == []
        save(store, "fruit")
        assert catalog.healths.find(db) == []
        assert names(store) == ["fruit"]


def test_many_threads_write_at_once(url):
    with Store(url) as store, ThreadPoolExecutor(20) as threads:
        list(threads.map(lambda number: save(store, str(number)), range(60)))
        assert len(names(store)) == 60


def test_text_with_nul_comes_back_and_can_be_looked_up(url):
    with Store(url) as store:
        save(store, "a\0b", "ab", error="\0")
        with store.read() as db:
            assert catalog.healths.find(db, name="a\0b") == [catalog.Health("a\0b", error="\0")]


def test_processes_that_create_one_store_at_once_all_open_it(url):
    program = (
        "import sys, psycopg; from driftmon.store import Store\nprint(flush=True); input(); Store(sys.argv[1]).close()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    processes = [subprocess.Popen([sys.executable, "-c", program, url], bufsize=0, **pipes) for _ in range(3)]
    for process in processes:
        process.stdout.readline()
    for process in processes:
        process.stdin.write(b"\n")
    for process in processes:
        process.communicate()
    assert [process.returncode for process in processes] == [0, 0, 0]


def test_a_newer_store_is_refused(url):
    Store(url).close()
    execute(url, "UPDATE driftmon_format SET version_num = '9999'")
    assert "newer release" in refusal(url)
    assert execute(url, "SELECT version_num FROM driftmon_format") == [("9999",)]


@pytest.mark.parametrize("journal", ["DELETE", "WAL", "WAL left by a kill"])
def test_a_newer_file_keeps_every_byte(path, journal):
    original = path.with_name("original.db")
    Store(f"sqlite:///{original}").close()
    with closing(sqlite3.connect(original, isolation_level=None)) as db:
        db.execute(f"PRAGMA journal_mode = {journal.split()[0]}")
        db.execute("UPDATE driftmon_format SET version_num = '9999'")
        if "kill" in journal:
            shutil.copy(f"{original}-wal", f"{path}-wal")
        else:
            db.close()
        shutil.copy(original, path)
    before = {file: file.read_bytes() for file in path.parent.glob("store.db*")}
    assert "newer release" in refusal(f"sqlite:///{path}")
    assert {file: file.read_bytes() for file in before} == before


def test_another_programs_tables_are_left_as_they_are(url):
    execute(url, "CREATE TABLE results (mine TEXT)")
    assert "another program's tables" in refusal(url)
    engine = sa.create_engine(url, poolclass=sa.NullPool)
    assert sa.inspect(engine).get_table_names() == ["results"]


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ("mysql://me:hunter2@127.0.0.1/db", "not in mysql"),
        ("hunter2", "cannot be read"),
        ("postgresql://me:x@127.0.0.1:hunter2/db", "cannot be read"),
        ("postgresql://me:x@hunter2@127.0.0.1/db", "%40"),
        ("postgresql://me:hunter2@127.0.0.1:{port}/db", "Check that the server is up"),
        ("postgres://me@127.0.0.1:{port}/db?password=hunter2", "Check that the server is up"),
        ("sqlite://", "names no file"),
        ("sqlite:///{folder}/absent/store.db", "absent does not exist"),
        ("sqlite:///{folder}", "may write to the file"),
    ],
)
def test_a_url_that_cannot_work_gets_a_sentence_without_its_secret(tmp_path, given, said):
    sentence = refusal(given.format(port=free_port(), folder=tmp_path))
    assert said in sentence
    assert "hunter2" not in sentence


def test_a_missing_driver_says_how_to_install_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "psycopg", None)
    assert 'pip install ".[postgres]"' in refusal("postgresql://127.0.0.1/db")


def test_reading_a_store_that_is_not_there_creates_none(path):
    with Store(f"sqlite:///{path}", create=False) as store:
        assert names(store) == []
    assert list(path.parent.iterdir()) == []


def test_a_file_that_is_no_database_is_left_alone(path):
    path.write_text("year,fruit\n" * 100, encoding="utf-8")
    assert "Name another `store`" in refusal(f"sqlite:///{path}")
    assert path.read_text(encoding="utf-8") == "year,fruit\n" * 100


def test_a_file_that_was_cut_off_points_to_a_backup(path):
    Store(f"sqlite:///{path}").close()
    path.write_bytes(path.read_bytes()[:9000])
    assert "Restore a backup" in refusal(f"sqlite:///{path}")


def test_a_file_locked_by_another_program_says_so_and_recovers(path, monkeypatch):
    monkeypatch.setattr(sqlite, "BUSY_SECONDS", 0.05)
    with Store(f"sqlite:///{path}") as store:
        with closing(sqlite3.connect(path, isolation_level=None)) as other:
            other.execute("BEGIN IMMEDIATE")
            assert names(store) == []
            with pytest.raises(StoreError, match="end that program's transaction"):
                save(store, "fruit")
        save(store, "fruit")
        assert names(store) == ["fruit"]


@pytest.mark.parametrize(
    ("pragma", "said"), [("max_page_count = 1", "Free some space"), ("query_only = ON", "may write to the file")]
)
def test_a_full_or_read_only_file_says_so_and_loses_nothing(path, pragma, said):
    with Store(f"sqlite:///{path}") as store:
        save(store, "fruit")
        with store.engine.connect() as db:
            db.exec_driver_sql(f"PRAGMA {pragma}")
        with pytest.raises(StoreError, match=said):
            save(store, "large", error="x" * 100_000)
        assert (names(store), store.failures.total()) == (["fruit"], 1)


@pytest.mark.parametrize("scheme", ["postgres", "postgresql", "postgresql+psycopg2"])
def test_every_usual_spelling_of_a_postgres_url_opens(postgres, scheme):
    with Store(postgres.replace("postgresql+psycopg", scheme)) as store:
        assert names(store) == []


def test_a_wrong_password_is_named_as_the_cause_but_not_shown(postgres):
    sentence = refusal(postgres.replace("postgres@", "stranger:hunter2@"))
    assert "password authentication failed" in sentence
    assert "hunter2" not in sentence


def test_a_read_only_server_can_be_read_and_says_why_not_written(postgres):
    Store(postgres).close()
    with Store(f"{postgres}?options=-cdefault_transaction_read_only%3Don") as store:
        assert names(store) == []
        with pytest.raises(StoreError, match="name the primary server"):
            save(store, "fruit")


def test_a_store_works_again_once_its_server_is_back(postgres, postgres_server):
    with Store(postgres) as store:
        save(store, "before")
        with postgres_server.stopped(), pytest.raises(StoreError, match="Check that the server is up"):
            save(store, "during")
        save(store, "after")
        assert names(store) == ["after", "before"]


def test_a_store_in_a_folder_that_may_not_be_written_to_can_be_read(path, monkeypatch):
    with Store(f"sqlite:///{path}") as store:
        save(store, "m")
    # Root may write anywhere, so the folder's own mode would prove nothing.
    monkeypatch.setattr(sqlite.os, "access", lambda *_: False)
    with Store(f"sqlite:///{path}") as store:
        assert names(store) == ["m"]
        assert list(path.parent.iterdir()) == [path]
        with pytest.raises(StoreError, match="may write to the file and to its folder"):
            save(store, "n")
