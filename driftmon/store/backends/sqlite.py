"""What is particular to a store in a SQLite file."""

import os
import sqlite3
from contextlib import suppress
from pathlib import Path

import sqlalchemy as sa

from driftmon.errors import StoreError
from driftmon.store.backends.base import Backend

BUSY_SECONDS = 15

_WRITABLE = "Check that this user may write to the file and to its folder."
_ADVICE = {
    sqlite3.SQLITE_BUSY: "Another program is in the middle of writing to it: end that program's transaction.",
    sqlite3.SQLITE_FULL: "Free some space on its disk. Nothing is lost: the next run goes on from the last one.",
    sqlite3.SQLITE_IOERR: "Check that its disk is sound, local and not full.",
    sqlite3.SQLITE_READONLY: _WRITABLE,
    sqlite3.SQLITE_CANTOPEN: _WRITABLE,
    sqlite3.SQLITE_CORRUPT: "Restore a backup, or move the file away to count everything afresh.",
    sqlite3.SQLITE_NOTADB: "Name another `store` or, if this was one, restore a backup.",
}


class SqliteBackend(Backend):
    """A store in a SQLite file."""

    def __init__(self, url: sa.URL) -> None:
        self.name = url.database or ""
        self.path = Path(self.name).resolve()

    def open(self, create: bool) -> sa.Engine:
        # The driver's own transactions leave out reads and changes of schema, so they are turned off.
        options = {"isolation_level": None, "timeout": BUSY_SECONDS, "check_same_thread": False}
        if not create and not self.path.exists():
            return sa.create_engine("sqlite://", poolclass=sa.StaticPool, connect_args=options)
        if not self.path.parent.is_dir():
            raise StoreError(f"The store's folder {self.path.parent} does not exist. Make it, or name another `store`.")
        if self.path.exists() and not os.access(self.path.parent, os.W_OK):
            return self._read_only_engine()
        engine = sa.create_engine(
            sa.URL.create("sqlite", database=str(self.path)), connect_args=options, max_overflow=-1
        )
        sa.event.listen(engine, "connect", _set_up_connection)
        return engine

    def read_only(self, engine: sa.Engine) -> sa.Engine:
        # The last connection to close folds a log that a killed writer left into the file, unless it is read-only.
        if engine.url.database is None or not self._has_log():
            return engine
        return self._read_only_engine()

    def wait_for_other_migrations(self, db: sa.Connection) -> None:
        """A writing transaction has waited for them already."""

    def allow_concurrent_reads(self, engine: sa.Engine) -> None:
        # Where another process is making the same change, one is enough; a read-only file needs none.
        with suppress(sa.exc.OperationalError), engine.connect() as db:
            db.exec_driver_sql("PRAGMA journal_mode = WAL")

    def begin_reading(self, db: sa.Connection) -> None:
        db.exec_driver_sql("BEGIN")

    def begin_writing(self, db: sa.Connection) -> None:
        # A transaction that reads first would fail at once on meeting another writer, rather than wait.
        db.exec_driver_sql("BEGIN IMMEDIATE")

    def advice(self, error: BaseException) -> str:
        if "already exists" in str(error):
            return "The file holds another program's tables: give the store a file of its own."
        # The low byte of an extended code is its primary code.
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        return _ADVICE.get(code, "If the file was removed or edited, restore a backup and start driftmon again.")

    def _has_log(self) -> bool:
        return Path(f"{self.path}-wal").exists()

    def _read_only_engine(self) -> sa.Engine:
        def connect() -> sqlite3.Connection:
            # Without a log no writer is at work, and SQLite would make one just to read, unless told `immutable`.
            mode = "mode=ro" if self._has_log() else "mode=ro&immutable=1"
            return sqlite3.connect(f"{self.path.as_uri()}?{mode}", BUSY_SECONDS, isolation_level=None, uri=True)

        return sa.create_engine("sqlite://", poolclass=sa.NullPool, creator=connect)


def _set_up_connection(connection: sqlite3.Connection, _: object) -> None:
    # This holds only for a new file. Rows of a kilobyte or two waste a fifth of the usual pages, which are 4 KB.
    connection.execute("PRAGMA page_size = 16384")
    connection.execute("PRAGMA synchronous = NORMAL")
