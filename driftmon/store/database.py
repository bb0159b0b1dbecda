"""Opening the store, and its two kinds of transaction."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any, Self

import sqlalchemy as sa

from driftmon.errors import StoreError
from driftmon.store.schema import is_current, migrate

BUSY_SECONDS = 15


class Store:
    """Safe to share between threads. Without `create`, a SQLite file that is not there yet reads as an empty store."""

    def __init__(self, url: str, *, create: bool = True) -> None:
        self.url = sa.make_url(url)
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.name = self.url.database if self.is_sqlite else f"{self.url.host}/{self.url.database}"
        self._turn = threading.Lock() if self.is_sqlite else nullcontext()
        with self._explained():
            self.engine = self._sqlite(create) if self.is_sqlite else sa.create_engine(self.url, pool_pre_ping=True)
        with self.read() as db:
            current = is_current(db)
        if not current:
            with self.write() as db:
                migrate(db)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """Sees the store as it was at one moment, and never waits for a writer."""
        with self._explained(), self.engine.connect() as db:
            if self.is_sqlite:
                db.exec_driver_sql("BEGIN")
            else:
                db.execution_options(isolation_level="REPEATABLE READ")
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self._explained(), self._turn, self.engine.begin() as db:
            if self.is_sqlite:
                # A transaction that reads first would fail at once on meeting another writer, rather than wait.
                db.exec_driver_sql("BEGIN IMMEDIATE")
            yield db

    def _sqlite(self, create: bool) -> sa.Engine:
        options = {"isolation_level": None, "timeout": BUSY_SECONDS}
        if not create and not Path(self.url.database or "").exists():
            return sa.create_engine("sqlite://", poolclass=sa.StaticPool, connect_args=options)
        engine = sa.create_engine(self.url, connect_args=options)

        @sa.event.listens_for(engine, "connect")
        def prepare(connection: Any, _: object) -> None:
            connection.execute("PRAGMA journal_mode = WAL")
            connection.execute("PRAGMA synchronous = NORMAL")

        return engine

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sa.exc.DBAPIError as error:
            raise StoreError(f"The store {self.name} cannot be used: {error.orig}") from None
