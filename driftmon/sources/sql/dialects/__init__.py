"""What differs between databases. A new one is a subclass of `Dialect` and an entry here."""

from driftmon.sources.sql.dialects.base import Dialect, StandardDialect
from driftmon.sources.sql.dialects.clickhouse import ChdbDialect, ClickHouseDialect
from driftmon.sources.sql.dialects.duckdb import DuckDbDialect
from driftmon.sources.sql.dialects.mysql import MySqlDialect
from driftmon.sources.sql.dialects.postgresql import PostgreSqlDialect
from driftmon.sources.sql.dialects.spark import SparkDialect
from driftmon.sources.sql.dialects.sqlite import SqliteDialect
from driftmon.sources.sql.dialects.trino import TrinoDialect

__all__ = ["DIALECTS", "Dialect", "StandardDialect"]

# By the start of the URL. Any other database gets `StandardDialect`.
DIALECTS: dict[str, type[Dialect]] = {
    "chdb": ChdbDialect,
    "clickhousedb": ClickHouseDialect,
    "duckdb": DuckDbDialect,
    "hive": SparkDialect,
    "mariadb": MySqlDialect,
    "mysql": MySqlDialect,
    "postgresql": PostgreSqlDialect,
    "sqlite": SqliteDialect,
    "trino": TrinoDialect,
}
