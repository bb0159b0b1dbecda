"""One process at a time holds a store's lock, and only its writes count."""

import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest

from driftmon.errors import Stopped, StoreError
from driftmon.store import Store, catalog, lock
from tests.project import eventually
from tests.servers import Postgres, execute

HOLDER = """
import sys
from driftmon.store import Store, lock
lock.LEASE_SECONDS = float(sys.argv[2])
held = lock.acquire(Store(sys.argv[1]), "the other one")
print(flush=True)
input()
"""
END_THE_HOLDERS_SESSION = (
    "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name LIKE 'first (process%'"
)


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    return f"sqlite:///{tmp_path}/store.db" if request.param == "sqlite" else request.getfixturevalue("postgres")


@contextmanager
def other_holder(url, lease=lock.LEASE_SECONDS):
    command = [sys.executable, "-c", HOLDER, url, str(lease)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield process
        finally:
            process.kill()


def try_to_acquire(store):
    with suppress(lock.Held):
        return lock.acquire(store, "next")


def save(store, name):
    with store.write() as db:
        catalog.healths.save(db, [catalog.Health(name)])


def names(store):
    with store.read() as db:
        return [health.name for health in catalog.healths.find(db)]


def test_the_lock_says_who_holds_it_and_dies_with_that_process(url):
    with Store(url) as store, other_holder(url) as process:
        with pytest.raises(lock.Held, match=rf"the other one \(process {process.pid} on "):
            lock.acquire(store, "next")
        process.kill()
        with eventually(lambda: try_to_acquire(store)) as held:
            assert held.held


def test_a_released_lock_can_be_taken_at_once_and_its_old_holder_writes_no_more(url):
    with Store(url) as store:
        with lock.acquire(store, "first") as first:
            save(first.store, "in time")
            assert try_to_acquire(store) is None
        with lock.acquire(store, "second"), pytest.raises(Stopped):
            save(first.store, "too late")
        assert names(store) == ["in time"]


def test_others_can_still_leave_requests(url):
    with Store(url) as store, lock.acquire(store, "first"), Store(url) as other:
        save(other, "request")
        assert names(store) == ["request"]


def test_a_holder_whose_session_ended_is_refused_before_it_knows(postgres, monkeypatch):
    monkeypatch.setattr(lock, "LEASE_SECONDS", 600)
    with Store(postgres) as store, lock.acquire(store, "first") as first:
        execute(postgres, END_THE_HOLDERS_SESSION)
        assert first.held
        with pytest.raises(Stopped):
            save(first.store, "too late")
        assert (first.held, names(store)) == (False, [])


def test_taking_over_ends_the_old_holders_write_under_way(postgres):
    with Store(postgres) as store, lock.acquire(store, "first") as first:
        with pytest.raises(StoreError), first.store.write() as db:
            catalog.healths.save(db, [catalog.Health("too late")])
            execute(postgres, END_THE_HOLDERS_SESSION)
            with lock.acquire(store, "second") as second:
                save(second.store, "in time")
        assert names(store) == ["in time"]


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs a way to freeze a process")
def test_a_holder_keeps_the_lock_beyond_its_lease_unless_it_freezes(postgres):
    with Store(postgres) as store, other_holder(postgres, lease=1.5) as process:
        time.sleep(2)
        assert try_to_acquire(store) is None
        process.send_signal(signal.SIGSTOP)
        eventually(lambda: try_to_acquire(store)).release()


def test_a_holder_notices_a_restart_of_the_server_and_can_lead_again(postgres, postgres_server):
    with Store(postgres) as store, lock.acquire(store, "first") as first:
        postgres_server.restart()
        eventually(lambda: not first.held)
        with lock.acquire(store, "first") as again:
            save(again.store, "after")
        assert names(store) == ["after"]


def test_nobody_leads_on_a_standby_server():
    with Postgres() as server, Store(server.new_database()) as store:
        (server.folder / "data" / "standby.signal").touch()
        server.restart()
        assert names(store) == []
        with pytest.raises(lock.Held, match="primary server"):
            lock.acquire(store, "first")


def test_stores_in_two_schemas_have_a_lock_each(postgres):
    execute(postgres, "CREATE SCHEMA other")
    with (
        Store(postgres) as one,
        Store(f"{postgres}?options=-csearch_path%3Dother") as two,
        lock.acquire(one, "first") as first,
        lock.acquire(two, "second") as second,
    ):
        save(first.store, "one")
        save(second.store, "two")
        assert (names(one), names(two)) == (["one"], ["two"])


@pytest.mark.skipif(sys.platform == "win32", reason="Windows does not let an open file be removed")
def test_a_file_that_was_removed_under_its_holder_is_not_written_to_in_silence(tmp_path):
    with Store(f"sqlite:///{tmp_path}/store.db") as store, lock.acquire(store, "first") as held:
        save(held.store, "kept")
        (tmp_path / "store.db").unlink()
        with pytest.raises(StoreError, match="removed or replaced"):
            save(held.store, "lost")
