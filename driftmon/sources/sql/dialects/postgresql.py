"""PostgreSQL, through psycopg."""

from __future__ import annotations

import socket
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import TYPE_CHECKING, Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.dialects.portable import CHUNK_ROWS, CONNECT_SECONDS, PADDING, PLAIN_NUMBER, Dialect
from driftmon.sources.sql.fields import Expression, Field, Row, Select, Storage

if TYPE_CHECKING:
    from driftmon.sources.sql.session import Session

# The keepalives notice a server that vanished in the middle of a query within two minutes.
_DEFAULTS = {
    "application_name": "driftmon",
    "client_encoding": "utf8",
    "connect_timeout": str(CONNECT_SECONDS),
    "keepalives_idle": "30",
    "keepalives_interval": "10",
}


class PostgreSql(Dialect):
    title = "PostgreSQL"
    extra = "postgres"
    driver = "psycopg"
    storages: ClassVar[Mapping[str, Storage]] = {
        "int[248]": Storage.INTEGER,
        "float4": Storage.FLOAT32,
        "float8": Storage.FLOAT64,
        "numeric|money": Storage.DECIMAL,
        "bool": Storage.BOOLEAN,
        "text|varchar": Storage.TEXT,
        "date": Storage.DATE,
        "timestamp": Storage.TIMESTAMP,
        "timestamptz": Storage.INSTANT,
        "array": Storage.LIST,
        "composite": Storage.STRUCT,
    }
    # Every scan reads whole rows, so features share one. The limit keeps its hash table small.
    features_at_once = 16

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        # A prepared statement would fail behind PgBouncer.
        options = {"prepare_threshold": None} if url.get_driver_name() == "psycopg" else {}
        return sa.create_engine(url.set(query={**_DEFAULTS, **url.query}), poolclass=sa.NullPool, connect_args=options)

    def begin(self, session: Session) -> None:
        # The driver has begun the transaction. All settings end with it, so that a pooled connection keeps none.
        session.execute(
            "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY;"
            " SET LOCAL standard_conforming_strings = on; SET LOCAL extra_float_digits = 3"
        )
        # Compiling a long CASE takes longer than running it, and a scan that joins another midway changes the sample.
        session.execute(
            "SELECT set_config(name, 'off', true) FROM pg_settings WHERE name IN ('jit', 'synchronize_seqscans')"
        )

    def time_limit(self, connection: Any, seconds: int) -> str:
        shorter = f"least(nullif(setting::int, 0), {min(seconds * 1000, 2**31 - 1)})::text"
        return f"SELECT set_config(name, {shorter}, true) FROM pg_settings WHERE name = 'statement_timeout'"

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
            connection.cancel_safe(timeout=1) if hasattr(connection, "cancel_safe") else connection.cancel()
        finally:
            # If the server is hung, only the end of the socket frees the thread that waits for it.
            with socket.socket(fileno=socket.dup(connection.fileno())) as link:
                link.shutdown(socket.SHUT_RDWR)

    def type_names(self, session: Session, columns: Select, description: Sequence[Row]) -> list[str]:
        codes = ", ".join({str(int(column[1])) for column in description})
        names = "CASE typcategory WHEN 'A' THEN 'array' WHEN 'C' THEN 'composite' ELSE typname END"
        types = session.rows(f"SELECT oid, {names} FROM pg_type WHERE oid IN ({codes})")
        by_code = {row[0]: row[1] for row in types}
        return [by_code[column[1]] for column in description]

    def field(self, name: str, column: Expression, type_name: str, storage: Storage | None) -> Field:
        casts: dict[str, Any] = {"array": sa.ARRAY(sa.Text()), "money": sa.Numeric()}
        return super().field(
            name, sa.cast(column, casts[type_name]) if type_name in casts else column, type_name, storage
        )

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.Text)

    def exact(self, text: Expression) -> Expression:
        return sa.collate(text, "C")

    def trim(self, text: Expression) -> Expression:
        return sa.func.btrim(text, sa.literal_column(" || ".join(f"chr({code})" for code in PADDING)))

    def is_number(self, text: Expression) -> Expression:
        return self.exact(text).regexp_match(PLAIN_NUMBER)

    def without_nan(self, number: Expression) -> Expression:
        return sa.func.nullif(number, sa.literal_column("'NaN'"))

    def search(self, number: Expression, edges: Sequence[float]) -> Expression:
        return sa.func.width_bucket(number, sa.literal_column(f"'{{{','.join(map(repr, edges))}}}'::float8[]"))

    def seconds(self, time: Expression, storage: Storage) -> Expression:
        # EXTRACT gives a numeric, which is several times slower to work with.
        return sa.func.date_part("epoch", time)

    def few_valued(self, key: Expression) -> Expression:
        # A subquery with a volatile function is not merged into its caller. The planner then takes its column to have
        # 200 values, and so groups in parallel and without sorting; and the key is worked out once for all features.
        return sa.case((sa.func.clock_timestamp().is_not(None), key))

    def stack(self, rows: Select, keys: Mapping[str, Sequence[Expression]], places: int) -> Select:
        if all(len(own) == 1 for own in keys.values()):
            return super().stack(rows, keys, places)
        each = rows.add_columns(*(_array(own).label(name) for name, own in keys.items())).subquery("each_row")
        place = sa.func.unnest(_array([sa.literal(place) for place in range(places)]))
        return sa.select(
            (each.c.slot * places + place if places > 1 else each.c.slot).label("slot"),
            *(sa.func.unnest(column).label(column.name) if column.name in keys else column for column in each.c[1:]),
        )

    def thin(self, rows: Select, share: float) -> Select:
        # The subquery runs once, before the first random number is drawn.
        return rows.where(sa.literal_column(f"(SELECT {share!r}::float8 FROM setseed(0))") > sa.func.random())

    def scatter(self, session: Session, table: str, rows: int) -> str | None:
        kinds: Select = sa.select(sa.column("relkind")).select_from(sa.table("pg_class"))
        ((kind,),) = session.rows(kinds.where(sa.column("oid") == sa.func.to_regclass(table)))
        if kind not in "rmp":
            return None
        ((plans,),) = session.rows(f"EXPLAIN (FORMAT JSON) SELECT FROM {table}")
        percent = 100 * rows / max(plans[0]["Plan"]["Plan Rows"], rows)
        return f"{table} TABLESAMPLE SYSTEM ({percent:.9f}) REPEATABLE (0)"


def _array(values: Sequence[Expression]) -> Expression:
    from sqlalchemy.dialects.postgresql import array

    return array(values)
