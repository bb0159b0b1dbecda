"""One read-only connection, whose every call ends when the deadline does."""

import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from functools import cached_property, partial
from typing import Any, TypeVar

import sqlalchemy as sa

from driftmon.deadline import Deadline
from driftmon.errors import SourceError, TimedOut
from driftmon.sources.sql.address import DatabaseAddress
from driftmon.sources.sql.columns import Row, Select
from driftmon.sources.sql.dialects.base import CONNECT_SECONDS
from driftmon.sources.sql.failures import explain
from driftmon.sources.sql.self_check import find_wrong_answer

_Answer = TypeVar("_Answer")
_POLL_SECONDS = 0.05
# How long a database gets to cancel a statement or close, before the run goes on without waiting for it.
_CLOSING_SECONDS = 2
# The server's own limit is renewed once it would outlast the deadline by this much.
_SLACK_SECONDS = 5


class Session:
    """Runs statements, and connects for the first.

    A driver that waits for a hung server cannot be interrupted, so each call is made on a thread of its own.
    """

    def __init__(self, address: DatabaseAddress, deadline: Deadline) -> None:
        self.address = address
        self.dialect = address.dialect
        self._deadline = deadline
        self._connection: Any = None
        self._cursor: Any = None
        self._worker: threading.Thread | None = None
        self._renew_limit_at = math.inf
        # What `driftmon sql` shows: the queries for rows, but no housekeeping.
        self.sent: list[str] = []

    @cached_property
    def _engine(self) -> sa.Engine:
        if self.address.is_missing_file:
            raise SourceError(f"{self.address} does not exist. Check the path in `url`.")
        return self._wait(partial(self.dialect.create_engine, self.address.url, self._deadline.remaining))

    @cached_property
    def compiler(self) -> sa.Dialect:
        """Return what renders statements and quotes names."""
        return self.dialect.compiler(self._engine)

    def render(self, statement: Select | str) -> str:
        """Return a statement with its values quoted in place, so that people can read and run it too."""
        if isinstance(statement, str):
            return statement
        return str(statement.compile(dialect=self.compiler, compile_kwargs={"literal_binds": True}))

    def execute(self, statement: Select | str) -> Sequence[Row]:
        """Run a statement whose rows are not wanted, and describe its columns as DB-API does."""
        sql = self._prepare(statement)
        return self._wait(partial(self._execute, sql))

    def chunks(self, statement: Select | str) -> Iterator[Sequence[Row]]:
        """Run a query and yield its rows in chunks, which must be read to the end before the next statement."""
        sql = self._prepare(statement)
        if not isinstance(statement, str):
            self.sent.append(sql)
        stream = self.dialect.stream(self._cursor, sql)
        while chunk := self._wait(partial(next, stream, ())):
            yield chunk

    def rows(self, statement: Select | str) -> list[Row]:
        """Run a query and return its rows."""
        return [row for chunk in self.chunks(statement) for row in chunk]

    def table_names(self) -> list[str]:
        """Return the database's tables and views, in order, as a source's `table` would name them."""
        names = self.dialect.table_names(self)
        if names is None:
            names = self._wait(partial(_inspect_tables, self._engine))
        return sorted(names)

    def close(self) -> None:
        """Disconnect, without waiting long for a server that does not answer."""
        _in_background(partial(self._disconnect, self._worker)).join(_CLOSING_SECONDS)

    def _prepare(self, statement: Select | str) -> str:
        """Connect and renew the server's time limit where needed, and return the statement's text."""
        if self._cursor is None:
            self._wait(partial(self._connect, self._engine), CONNECT_SECONDS + _CLOSING_SECONDS)
            self.dialect.begin(self)
            if self.dialect.needs_self_check:
                self._check_dialect()
            self._renew_limit_at = 0 if math.isfinite(self._deadline.remaining) else math.inf
        if time.monotonic() >= self._renew_limit_at:
            self._renew_limit_at = time.monotonic() + _SLACK_SECONDS
            seconds = max(math.ceil(self._deadline.remaining), 0) + 1
            if limit := self.dialect.time_limit(self._connection.dbapi_connection, seconds):
                self.execute(limit)
        return self.render(statement)

    def _check_dialect(self) -> None:
        if wrong := find_wrong_answer(self.dialect, self._try):
            raise SourceError(
                f"{self.address} ({self.address.url.drivername}) gives a wrong answer for {wrong}."
                " Its counts could be wrong too, so driftmon cannot monitor it without a dialect that suits it."
            )

    def _try(self, query: Select) -> Row:
        """Return a query's one row. A failure leaves the connection usable."""
        try:
            return self.rows(self.render(query))[0]
        except SourceError:
            with suppress(SourceError):
                self._wait(self._connection.rollback)
            raise

    def _connect(self, engine: sa.Engine) -> None:
        self._connection = engine.raw_connection()
        self._cursor = self.dialect.cursor(self._connection.dbapi_connection)

    def _execute(self, sql: str) -> Sequence[Row]:
        self._cursor.execute(sql)
        description: Sequence[Row] = self._cursor.description or ()
        if description:
            self._cursor.fetchall()
        return description

    def _disconnect(self, worker: threading.Thread | None) -> None:
        if worker:
            worker.join()
        if self._connection is not None:
            # Unlike `close`, this tries no rollback first, which a dropped connection would fail with a traceback.
            self._connection.invalidate()

    def _wait(self, call: Callable[[], _Answer], patience: float = math.inf) -> _Answer:
        """Make a call to the driver, and cancel it at the deadline or after `patience` seconds."""
        self._deadline.check()
        answer: Future[_Answer] = Future()
        worker = _in_background(partial(_call_into, answer, call))
        self._worker = worker
        give_up = time.monotonic() + patience
        try:
            while worker.is_alive():
                worker.join(_POLL_SECONDS)
                self._deadline.check()
                if time.monotonic() > give_up:
                    raise SourceError(f"{self.address} does not answer. Check that it is running, and not overloaded.")
        except TimedOut as error:
            raise TimedOut(f"{self.address} had not answered. {error}") from None
        finally:
            self._cancel(worker)
        try:
            return answer.result()
        except Exception as error:
            raise explain(error, self.address) from None

    def _cancel(self, worker: threading.Thread) -> None:
        """Cancel the worker's statement, unless it has finished."""
        if self._cursor is not None and worker.is_alive():
            cancel = partial(self.dialect.cancel, self._engine, self._connection.dbapi_connection, self._cursor)
            _in_background(cancel).join(_CLOSING_SECONDS)


def _inspect_tables(engine: sa.Engine) -> list[str]:
    inspector = sa.inspect(engine)
    names = {*inspector.get_table_names(), *inspector.get_view_names()}
    # A bare dot would part a schema from its table.
    return ['"{}"'.format(name.replace('"', '""')) if "." in name else name for name in names]


def _call_into(answer: Future[_Answer], call: Callable[[], _Answer]) -> None:
    try:
        answer.set_result(call())
    except Exception as error:
        answer.set_exception(error)


def _in_background(call: Callable[[], None]) -> threading.Thread:
    def quietly() -> None:
        # Cancelling and closing fail when the database is gone, and the run has reported that already.
        with suppress(Exception):
            call()

    thread = threading.Thread(target=quietly, name="driftmon-sql", daemon=True)
    thread.start()
    return thread
