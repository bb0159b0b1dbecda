"""Opening the store, and its two kinds of transaction."""

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from typing import Self

import sqlalchemy as sa

from driftmon.errors import StoreError
from driftmon.store.backends import backend_of
from driftmon.store.schema import is_current, migrate

# Called as a writing transaction begins. It raises to refuse the write.
Guard = Callable[[sa.Connection], None]


class Store:
    """The database that holds all that driftmon knows, upgraded to this release's format. Threads may share it.

    Without `create`, a SQLite file that is not there yet reads as an empty store.
    """

    def __init__(self, url: str, *, create: bool = True) -> None:
        self._url = url
        self.backend = backend_of(url)
        self.name = self.backend.name
        self.engine = self.backend.open(create)
        # How many transactions have failed, by "read" and "write".
        self.failures = Counter[str]()
        # SQLite has one writer at a time, and its own way to wait is to sleep and try again.
        self._turn = threading.Lock() if self.engine.name == "sqlite" else nullcontext()
        self._guards: tuple[Guard, ...] = ()
        try:
            self._bring_up_to_date()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[Callable[[str], "Store"], tuple[str]]:
        """Let another process be given the store, which it then opens for itself."""
        return partial(Store, create=False), (self._url,)

    def close(self) -> None:
        """Close its connections."""
        self.engine.dispose()

    @contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """Open a transaction that sees the store as it was at one moment, and never waits for a writer."""
        with self.explained("read"), self.engine.connect() as db:
            self.backend.begin_reading(db)
            yield db

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        """Open a transaction that is committed whole or not at all."""
        with self.explained("write"), self._turn, self.engine.begin() as db:
            self.backend.begin_writing(db)
            for guard in self._guards:
                guard(db)
            yield db

    def guarded(self, guard: Guard) -> Self:
        """Return the same store, for a writer that can lose its right to write."""
        # `copy` would go through `__reduce__`, and open it again.
        view = object.__new__(type(self))
        vars(view).update(vars(self))
        view._guards = (*self._guards, guard)
        return view

    @contextmanager
    def explained(self, doing: str) -> Iterator[None]:
        """Turn the database's errors into sentences."""
        try:
            yield
        except sa.exc.DBAPIError as error:
            self.failures[doing] += 1
            # Later lines quote the statement and its rows.
            cause = str(error.orig).partition("\n")[0].rstrip(". ")
            advice = self.backend.advice(error.orig or error)
            raise StoreError(f"The store {self.name} cannot be used: {cause}. {advice}") from None

    def _bring_up_to_date(self) -> None:
        with self.explained("read"), self.backend.read_only(self.engine).connect() as db:
            current = is_current(db)
        if not current:
            with self.write() as db:
                self.backend.wait_for_other_migrations(db)
                if not is_current(db):
                    migrate(db)
        self.backend.allow_concurrent_reads(self.engine)
