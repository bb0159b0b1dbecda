"""The databases that can hold a store, chosen by its URL."""

import sqlalchemy as sa

from driftmon.errors import StoreError
from driftmon.store.backends.base import Backend
from driftmon.store.backends.postgres import PostgresBackend
from driftmon.store.backends.sqlite import SqliteBackend

_FORMS = "Write `store` as sqlite:///driftmon.db or as postgresql://user:password@host/database."


def backend_of(text: str) -> Backend:
    """Return the backend for a store's URL."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise StoreError(f"The store's URL cannot be read. {_FORMS}") from None
    match url.get_backend_name():
        case "sqlite" if url.database in (None, "", ":memory:"):
            raise StoreError(f"The store's URL names no file, so nothing would be kept. {_FORMS}")
        case "sqlite":
            return SqliteBackend(url)
        case "postgresql" | "postgres":
            return PostgresBackend(url)
        case other:
            raise StoreError(f"A store can be kept in SQLite or PostgreSQL, but not in {other}. {_FORMS}")
