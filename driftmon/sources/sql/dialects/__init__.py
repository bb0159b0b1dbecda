"""What differs between databases. A new one is a subclass of `Dialect` and an entry here."""

from driftmon.sources.sql.dialects.duckdb import DuckDb
from driftmon.sources.sql.dialects.mysql import MySql
from driftmon.sources.sql.dialects.portable import Dialect
from driftmon.sources.sql.dialects.postgresql import PostgreSql
from driftmon.sources.sql.dialects.sqlite import Sqlite
from driftmon.sources.sql.dialects.trino import Trino

__all__ = ["DIALECTS", "Dialect"]

# By the start of the URL. Any other database gets the portable form, `Dialect` itself.
DIALECTS: dict[str, type[Dialect]] = {
    "duckdb": DuckDb,
    "mariadb": MySql,
    "mysql": MySql,
    "postgresql": PostgreSql,
    "sqlite": Sqlite,
    "trino": Trino,
}
