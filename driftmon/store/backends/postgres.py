"""What is particular to a store in PostgreSQL."""

from collections.abc import Callable
from typing import Any

import sqlalchemy as sa

from driftmon.errors import StoreError
from driftmon.store.backends.base import Backend

# The first of the two numbers that name an advisory lock. The letters are "drf" and a digit.
MIGRATING, LEADING, WRITING, TERM = range(0x64726630, 0x64726634)

# Left to the system, a server that vanishes is noticed after hours. The URL's own parameters overrule these.
_CONNECTION = {
    "application_name": "driftmon",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "5",
    "keepalives_interval": "2",
    "keepalives_count": "3",
    "tcp_user_timeout": "10000",
}

# By SQLSTATE, or by its first two characters, which are its class.
_ADVICE = {
    "25006": "It is a standby or is set to read-only: name the primary server.",
    "3F000": "Create the schema that the role's search_path names.",
    "42501": "Grant the role the right to create and change tables in its schema.",
    "42P01": "If its tables were dropped, restore a backup and start driftmon again.",
    "42P07": "The schema holds another program's tables: give the store a database or schema of its own.",
    "53": "Give the server more disk space, memory or connections. Nothing is lost meanwhile.",
    "55P03": "Another session holds a lock on its tables: end that session's transaction.",
    "XX": "The database is damaged: restore a backup.",
}

# A code point that Unicode sets aside for a program's internal use.
_NUL_STAND_IN = "\ufdd0"


class _Text(sa.Text):
    """PostgreSQL's text cannot hold NUL, which a label in someone's data can."""

    render_bind_cast = True

    def bind_processor(self, dialect: sa.Dialect) -> Callable[[str | None], Any]:
        return lambda text: text and text.replace("\0", _NUL_STAND_IN)

    def result_processor(self, dialect: sa.Dialect, coltype: object) -> Callable[[str | None], Any]:
        return lambda text: text and text.replace(_NUL_STAND_IN, "\0")


class PostgresBackend(Backend):
    """A store in a PostgreSQL database or schema."""

    def __init__(self, url: sa.URL) -> None:
        if "@" in f"{url.host}{url.database}":
            raise StoreError("The store's URL has more than one @. Write an @ in its password as %40.")
        self.name = f"{url.host or 'localhost'}/{url.database or ''}"
        self._url = url.set(drivername="postgresql+psycopg", query={**_CONNECTION, **url.query})

    def open(self, create: bool) -> sa.Engine:
        try:
            engine = sa.create_engine(self._url, pool_pre_ping=True, max_overflow=-1)
        except ImportError:
            raise StoreError(
                'A store in PostgreSQL needs its driver. In driftmon\'s checkout, run: pip install ".[postgres]"'
            ) from None
        engine.dialect.colspecs = {**engine.dialect.colspecs, sa.Text: _Text}
        sa.event.listen(engine, "connect", _limit_waiting)
        return engine

    def wait_for_other_migrations(self, db: sa.Connection) -> None:
        db.execute(sa.select(sa.func.pg_advisory_xact_lock(MIGRATING, 0)))

    def allow_concurrent_reads(self, engine: sa.Engine) -> None:
        """Readers and writers pass each other as it is."""

    def begin_reading(self, db: sa.Connection) -> None:
        db.execution_options(isolation_level="REPEATABLE READ")

    def begin_writing(self, db: sa.Connection) -> None:
        """The driver begins a transaction with its first statement."""

    def advice(self, error: BaseException) -> str:
        state = getattr(error, "sqlstate", None) or ""
        unreachable = "Check that the server is up, and the host, database, user and password in `store`."
        return _ADVICE.get(state) or _ADVICE.get(state[:2], unreachable)


def _limit_waiting(connection: Any, _: object) -> None:
    connection.execute("SET lock_timeout = '15s'")
    connection.commit()
