"""The lock that lets one process at a time run monitors and deliver for a store. It dies with its process."""

import os
import secrets
import socket
import threading
import time
import zlib
from abc import ABC, abstractmethod
from contextlib import suppress
from pathlib import Path
from typing import Self

import sqlalchemy as sa

from driftmon.errors import DriftmonError, Stopped, StoreError
from driftmon.store.backends.postgres import LEADING, TERM, WRITING
from driftmon.store.backends.sqlite import SqliteBackend
from driftmon.store.database import Store

# PostgreSQL drops a holder that has been silent for this long, so that another can take over.
LEASE_SECONDS = 10.0
_UNKNOWN_HOLDER = "another process"


class Held(DriftmonError):
    """Another process has the lock."""

    def __init__(self, store: Store, holder: str) -> None:
        super().__init__(
            f"The store {store.name} is locked by {holder}, which runs its monitors. Leave the work to it, or stop it."
        )
        self.holder = holder


class Lock(ABC):
    """One term of holding the lock. Its holder writes through `store`, which refuses once the term is over."""

    store: Store

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.release()

    @property
    @abstractmethod
    def held(self) -> bool:
        """Whether the term goes on."""

    @abstractmethod
    def release(self) -> None:
        """End the term."""

    def _guard(self, db: sa.Connection) -> None:
        if not self.held:
            raise Stopped("This process no longer holds the store's lock; the next holder goes on from here.")


def acquire(store: Store, purpose: str) -> Lock:
    """Take the store's lock, or raise `Held`. Those who find it taken are told `purpose`, such as "driftmon run"."""
    holder = f"{purpose} (process {os.getpid()} on {socket.gethostname()})"
    if isinstance(store.backend, SqliteBackend):
        return _FileLock(store, store.backend.path, holder)
    with store.explained("write"):
        return _AdvisoryLock(store, holder)


class _FileLock(Lock):
    def __init__(self, store: Store, path: Path, holder: str) -> None:
        import filelock

        self._lock = filelock.FileLock(f"{path}.lock", blocking=False, thread_local=False)
        # Windows lets nobody else read a locked file, so the holder's name has a file of its own.
        self._holder_file = Path(f"{path}.holder")
        self._path = path
        self._inode = _inode_of(path)
        try:
            self._lock.acquire()
        except filelock.Timeout:
            raise Held(store, self._read_holder() or _UNKNOWN_HOLDER) from None
        except OSError as error:
            raise StoreError(
                f"The store's lock {self._lock.lock_file} cannot be taken: {error.strerror}. "
                "Check that this user may write to that file and to its folder."
            ) from None
        with suppress(OSError):
            self._holder_file.write_text(holder, encoding="utf-8")
        self.store = store.guarded(self._guard)

    @property
    def held(self) -> bool:
        return self._lock.is_locked

    def release(self) -> None:
        if self.held:
            with suppress(OSError):
                self._holder_file.unlink()
            self._lock.release()

    def _guard(self, db: sa.Connection) -> None:
        super()._guard(db)
        # SQLite would go on writing to the file that it has open, which nobody can find again.
        if _inode_of(self._path) != self._inode:
            raise StoreError(f"The store {self._path} was removed or replaced while in use. Start driftmon again.")

    def _read_holder(self) -> str | None:
        with suppress(OSError):
            return self._holder_file.read_text(encoding="utf-8")
        return None


def _inode_of(path: Path) -> int | None:
    with suppress(OSError):
        return path.stat().st_ino
    return None


_HOLDERS = """
    FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND granted AND datname = current_database()
      AND classid = :kind AND objid = :place AND objsubid = 2
"""
_NAME_HOLDER = sa.text(f"SELECT application_name {_HOLDERS}")
_END_HOLDERS = sa.text(f"SELECT pg_terminate_backend(pid) {_HOLDERS} AND usename = session_user")
# A setting that the server does not know is passed over: idle_session_timeout came with PostgreSQL 14.
_SET = sa.text("SELECT set_config(name, :value, false) FROM pg_settings WHERE name = :name")


class _AdvisoryLock(Lock):
    """A lock in PostgreSQL, held by a session of its own, which the server can end without our knowing.

    So that session also holds a lock with a random number, TERM: a write that is able to share it knows that the
    session is gone. Writes under way share WRITING, by which the next holder finds and ends them.
    """

    def __init__(self, store: Store, holder: str) -> None:
        self._term = secrets.randbits(31)
        self._over = threading.Event()
        db = store.engine.connect().execution_options(isolation_level="AUTOCOMMIT")
        try:
            self._take(store, db, holder)
        except Held:
            db.close()
            raise
        except BaseException:
            db.invalidate()
            raise
        self._heard = time.monotonic()
        self._heartbeat = threading.Thread(target=self._beat, args=(db,), name="lock", daemon=True)
        self._heartbeat.start()
        self.store = store.guarded(self._guard)

    @property
    def held(self) -> bool:
        return not self._over.is_set() and time.monotonic() - self._heard < LEASE_SECONDS

    def release(self) -> None:
        self._over.set()
        self._heartbeat.join(1)

    def _take(self, store: Store, db: sa.Connection, holder: str) -> None:
        # A standby server has advisory locks of its own, which would let a second process lead.
        if db.scalar(sa.select(sa.func.pg_is_in_recovery())):
            raise Held(store, "a process on the primary server")
        # Advisory locks span a database, and each of its schemas can hold a store.
        self._place = zlib.crc32(str(db.scalar(sa.select(sa.func.current_schema()))).encode()) >> 1
        if not db.scalar(sa.select(sa.func.pg_try_advisory_lock(LEADING, self._place))):
            raise Held(store, db.scalar(_NAME_HOLDER, {"kind": LEADING, "place": self._place}) or _UNKNOWN_HOLDER)
        lease = str(int(LEASE_SECONDS * 1000))
        settings = {"idle_session_timeout": lease, "tcp_user_timeout": lease, "tcp_keepalives_idle": "4"}
        for name, value in {**settings, "tcp_keepalives_interval": "2", "application_name": holder}.items():
            db.execute(_SET, {"name": name, "value": value})
        db.execute(sa.select(sa.func.pg_advisory_lock(TERM, self._term)))
        db.execute(_END_HOLDERS, {"kind": WRITING, "place": self._place})
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(WRITING, self._place)))

    def _beat(self, db: sa.Connection) -> None:
        with suppress(sa.exc.DBAPIError):
            while not self._over.wait(LEASE_SECONDS / 10):
                db.exec_driver_sql("SELECT 1")
                self._heard = time.monotonic()
            # Closing would do, but the server takes a moment over that, and the next process may be here already.
            db.execute(sa.select(sa.func.pg_advisory_unlock_all()))
        self._over.set()
        db.invalidate()
        db.close()

    def _guard(self, db: sa.Connection) -> None:
        shared = sa.func.pg_advisory_xact_lock_shared(WRITING, self._place)
        _, session_gone = db.execute(
            sa.select(shared, sa.func.pg_try_advisory_xact_lock_shared(TERM, self._term))
        ).one()
        if session_gone:
            self._over.set()
        super()._guard(db)
