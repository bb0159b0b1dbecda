"""PostgreSQL, through psycopg."""

import socket
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from itertools import islice
from typing import Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.columns import ColumnType, Expression, Row, Select, SqlColumn
from driftmon.sources.sql.dialects.base import (
    CHUNK_ROWS,
    CONNECT_SECONDS,
    LOCK_SECONDS,
    PLAIN_NUMBER,
    Dialect,
    QueryRunner,
    padding_characters,
)

# The keepalives notice a server that vanished in the middle of a query within two minutes.
_DEFAULTS = {
    "application_name": "driftmon",
    "client_encoding": "utf8",
    "connect_timeout": str(CONNECT_SECONDS),
    "keepalives_idle": "30",
    "keepalives_interval": "10",
}


class PostgreSqlDialect(Dialect):
    """Changes settings for its own transaction only, so that a pooled connection keeps none."""

    title = "PostgreSQL"
    needs_self_check = False
    extra = "postgres"
    driver = "psycopg"
    column_types: ClassVar[Mapping[str, ColumnType]] = {
        "int[248]": ColumnType.INTEGER,
        "float4": ColumnType.FLOAT32,
        "float8": ColumnType.FLOAT64,
        "numeric|money": ColumnType.DECIMAL,
        "bool": ColumnType.BOOLEAN,
        "text|varchar": ColumnType.TEXT,
        "date": ColumnType.DATE,
        "timestamp": ColumnType.TIMESTAMP,
        "timestamptz": ColumnType.INSTANT,
        "array": ColumnType.LIST,
        "composite": ColumnType.STRUCT,
    }
    features_at_once = 256
    has_grouping_sets = True
    # The planner runs no GROUPING SETS in parallel, but it does the parts of a UNION ALL.
    parallel_parts = 3
    # The server's major version, once connected.
    _version = 0

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        # A prepared statement would fail behind PgBouncer.
        options = {"prepare_threshold": None} if url.get_driver_name() == "psycopg" else {}
        return sa.create_engine(url.set(query={**_DEFAULTS, **url.query}), poolclass=sa.NullPool, connect_args=options)

    def begin(self, runner: QueryRunner) -> None:
        # The driver has begun the transaction.
        runner.execute(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;"
            " SET LOCAL standard_conforming_strings = on; SET LOCAL extra_float_digits = 3"
        )
        # Compiling a long CASE takes longer than running it, and a scan that joins another midway changes the sample.
        runner.execute(
            "SELECT set_config(name, 'off', true) FROM pg_settings WHERE name IN ('jit', 'synchronize_seqscans')"
        )
        # With less, the planner sorts the rows for some grouping sets, though their hash tables would be small.
        runner.execute(
            "SELECT set_config(name, greatest(setting::int, 32768)::text, true)"
            " FROM pg_settings WHERE name = 'work_mem'"
        )
        runner.execute(_lower("lock_timeout", LOCK_SECONDS))
        ((version,),) = runner.rows("SHOW server_version_num")
        self._version = int(version) // 10_000

    def time_limit(self, connection: Any, seconds: int) -> str:
        return _lower("statement_timeout", seconds)

    def stream(self, cursor: Any, sql: str) -> Iterator[Sequence[Row]]:
        if not hasattr(cursor, "stream"):
            yield from super().stream(cursor, sql)
            return
        from psycopg import capabilities

        # A server-side cursor would stream too, but PostgreSQL runs its query on one core.
        rows = cursor.stream(sql, size=CHUNK_ROWS if capabilities.has_stream_chunked() else 1)
        while chunk := list(islice(rows, CHUNK_ROWS)):
            yield chunk

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        try:
            if hasattr(connection, "cancel_safe"):
                connection.cancel_safe(timeout=1)
            else:
                connection.cancel()
        finally:
            # If the server is hung, only the end of the socket frees the thread that waits for it.
            with socket.socket(fileno=socket.dup(connection.fileno())) as link:
                link.shutdown(socket.SHUT_RDWR)

    def table_names(self, runner: QueryRunner) -> list[str]:
        # Of every schema that the role may read, and without the partitions of a table.
        tables = runner.rows(
            "SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace"
            " WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition"
            " AND n.nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')"
            " AND c.oid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')"
        )
        return [name for (name,) in tables]

    def describe(self, runner: QueryRunner, query: Select) -> list[tuple[str, str]]:
        description = runner.execute(query.limit(0))
        codes = ", ".join({str(int(column[1])) for column in description})
        names = "CASE typcategory WHEN 'A' THEN 'array' WHEN 'C' THEN 'composite' ELSE typname END"
        types = runner.rows(f"SELECT oid, {names} FROM pg_type WHERE oid IN ({codes})")
        by_code = {row[0]: row[1] for row in types}
        return [(column[0], by_code[column[1]]) for column in description]

    def column(self, name: str, expression: Expression, type_name: str, known: ColumnType | None) -> SqlColumn:
        if type_name == "array":
            expression = sa.cast(expression, sa.ARRAY(sa.Text()))
        elif type_name == "money":
            expression = sa.cast(expression, sa.Numeric)
        return super().column(name, expression, type_name, known)

    def duration_seconds(self, value: Expression, type_name: str) -> Expression | None:
        return sa.func.date_part("epoch", value) if type_name == "interval" else None

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.Text)

    def exact(self, text: Expression) -> Expression:
        return sa.collate(text, "C")

    def trim(self, text: Expression) -> Expression:
        return sa.func.btrim(text, padding_characters())

    def remove_matches(self, text: Expression, pattern: str) -> Expression:
        return sa.func.regexp_replace(self.exact(text), pattern, "", "g")

    def regex_character(self, code_point: int) -> str:
        return rf"\u{code_point:04X}"

    def is_number(self, text: Expression) -> Expression:
        return self.exact(text).regexp_match(PLAIN_NUMBER)

    def without_nan(self, number: Expression) -> Expression:
        return sa.func.nullif(number, sa.literal_column("'NaN'"))

    def search(self, number: Expression, edges: Sequence[float]) -> Expression:
        return sa.func.width_bucket(number, sa.literal_column(f"'{{{','.join(map(repr, edges))}}}'::float8[]"))

    def seconds(self, time: Expression, column_type: ColumnType) -> Expression:
        # EXTRACT gives a numeric, which is several times slower to work with.
        return sa.func.date_part("epoch", time)

    def time_bucket(self, time: Expression, column_type: ColumnType, seconds: int) -> Expression:
        if self._version < 14:
            return super().time_bucket(time, column_type, seconds)
        origin = self.moment(datetime.fromisoformat("1970-01-01"), column_type)
        return sa.func.date_bin(f"{seconds} seconds", time, origin)

    def subquery(self, rows: Select, name: str) -> sa.FromClause:
        # A subquery with an OFFSET is not merged into its caller. The planner then also takes each computed column to
        # have 200 values, and so groups by hashing, not by sorting.
        # Unquoted, the 0 would need a cast, and the planner would then rule out parallel workers.
        return rows.offset(sa.literal_column("'0'")).subquery(name)

    def row_hash(self, columns: Sequence[SqlColumn]) -> Expression | None:
        if self._version < 14:
            return None
        row = sa.func.row(*(column.expression for column in columns))
        # A record's hash is linear in its fields' hashes, so its sum would miss values that moved between rows.
        return sa.func.hashint8(sa.func.hash_record_extended(row, 0))

    def thin(self, rows: Select, share: float) -> Select:
        # The subquery runs once, before the first random number is drawn.
        return rows.where(sa.literal_column(f"(SELECT {share!r}::float8 FROM setseed(0))") > sa.func.random())

    def scatter(self, runner: QueryRunner, table: str, rows: int) -> str | None:
        kinds: Select = sa.select(sa.column("relkind")).select_from(sa.table("pg_class"))
        ((kind,),) = runner.rows(kinds.where(sa.column("oid") == sa.func.to_regclass(table)))
        if kind not in "rmp":
            return None
        ((plans,),) = runner.rows(f"EXPLAIN (FORMAT JSON) SELECT FROM {table}")
        percent = 100 * rows / max(plans[0]["Plan"]["Plan Rows"], rows)
        return f"{table} TABLESAMPLE SYSTEM ({percent:.9f}) REPEATABLE (0)"


def _lower(setting: str, seconds: int) -> str:
    """Return the statement that sets a time limit for this transaction, unless it is shorter already."""
    shorter = f"least(nullif(setting::int, 0), {min(seconds * 1000, 2**31 - 1)})::text"
    return f"SELECT set_config(name, {shorter}, true) FROM pg_settings WHERE name = '{setting}'"
