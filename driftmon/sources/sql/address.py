"""Where a database is: its URL made ready to connect with, and how to speak of it without giving away a secret."""

from pathlib import Path
from urllib.parse import quote

import sqlalchemy as sa

from driftmon.config import SqlSource
from driftmon.errors import SourceError
from driftmon.sources.sql.dialects import DIALECTS, StandardDialect

# Any other option of a URL may be a secret: drivers take passwords, tokens and keys under many names.
_PUBLIC_OPTIONS = frozenset({"charset", "connect_timeout", "dbname", "host", "mode", "port", "sslmode", "uri", "user"})
_SHORTEST_SECRET_OPTION = 6


class DatabaseAddress:
    """A source's URL and dialect. Its text names the database in messages."""

    def __init__(self, config: SqlSource) -> None:
        url = _parse(config.url.get_secret_value())
        backend, _, driver = url.drivername.partition("+")
        backend = "postgresql" if backend == "postgres" else backend
        self.dialect = DIALECTS.get(backend, StandardDialect)()
        driver = driver or self.dialect.driver or ""
        self.url = url.set(drivername=f"{backend}+{driver}" if driver else backend)
        if config.password is not None:
            self.url = self.url.set(password=config.password.get_secret_value())

    def __str__(self) -> str:
        if self.dialect.is_file:
            return f"{self.dialect.title} at {self.url.database or ':memory:'}"
        port = f":{self.url.port}" if self.url.port else ""
        return f"{self.dialect.title} at {self.url.host or 'localhost'}{port}/{self.url.database or ''}".rstrip("/")

    @property
    def is_missing_file(self) -> bool:
        """Return whether the URL names a file that is not there, which connecting might create."""
        name = self.url.database or ":memory:"
        return self.dialect.is_file and not name.startswith((":memory:", "file:", "md:")) and not Path(name).exists()

    def without_secrets(self, text: str) -> str:
        """Return text with the password, and each option that may be a secret, masked."""
        options = [values for name, values in self.url.normalized_query.items() if name not in _PUBLIC_OPTIONS]
        secrets = [value for values in options for value in values if len(value) >= _SHORTEST_SECRET_OPTION]
        secrets += [*self.url.normalized_query.get("password", ()), self.url.password or ""]
        for secret in sorted(filter(None, secrets), key=len, reverse=True):
            text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return text


def _parse(text: str) -> sa.URL:
    advice = "Write it like postgresql://user@host:5432/database, and put a password with punctuation in `password`."
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        raise SourceError(f"The source's `url` cannot be read. {advice}") from None
    # An @ in a password would pass the rest of it off as the host, which errors then show.
    if url.password and text.partition(f"://{url.username}:")[2].count("@") > 1 + str(url.query.values()).count("@"):
        raise SourceError(f"The source's `url` has more than one @. {advice}")
    return url
