"""Trino."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.columns import TIMES, ColumnType, Expression, Select, SqlColumn
from driftmon.sources.sql.dialects.base import (
    CONNECT_SECONDS,
    PADDING,
    PLAIN_NUMBER,
    Dialect,
    QueryRunner,
)


class TrinoDialect(Dialect):
    """Has no transaction, so the queries of one run may see different rows."""

    title = "Trino"
    needs_self_check = False
    extra = "trino"
    column_types: ClassVar[Mapping[str, ColumnType]] = {
        r"array\(.*": ColumnType.LIST,
        r"row\(.*": ColumnType.STRUCT,
        "tinyint|smallint|integer|bigint": ColumnType.INTEGER,
        "real": ColumnType.FLOAT32,
        "double": ColumnType.FLOAT64,
        "decimal.*": ColumnType.DECIMAL,
        "boolean": ColumnType.BOOLEAN,
        "varchar.*": ColumnType.TEXT,
        "date": ColumnType.DATE,
        "timestamp.* with time zone": ColumnType.INSTANT,
        "timestamp.*": ColumnType.TIMESTAMP,
    }
    features_at_once = 32
    has_grouping_sets = True

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        # The driver would use HTTPS on port 443 alone, and a secret must never travel without it.
        signs_in = url.password or "access_token" in url.query
        secure = {"http_scheme": "https"} if signs_in and "allow_insecure_auth" not in url.query else {}
        named = url.set(username=url.username or "driftmon", query={"source": "driftmon", **url.query})
        options = {"request_timeout": (CONNECT_SECONDS, 3 * CONNECT_SECONDS), **secure}
        return sa.create_engine(named, poolclass=sa.NullPool, connect_args=options)

    def time_limit(self, connection: Any, seconds: int) -> str:
        return f"SET SESSION query_max_run_time = '{seconds}s'"

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        cursor.cancel()

    def describe(self, runner: QueryRunner, query: Select) -> list[tuple[str, str]]:
        return [(name, type_name) for name, type_name, *_ in runner.execute(query.limit(0))]

    def column(self, name: str, expression: Expression, type_name: str, known: ColumnType | None) -> SqlColumn:
        if type_name.startswith(("map", "json")):
            expression = sa.func.json_format(sa.cast(expression, sa.JSON))
        elif type_name == "varbinary":
            expression = sa.func.from_utf8(expression)
        return super().column(name, expression, type_name, known)

    def duration_seconds(self, value: Expression, type_name: str) -> Expression | None:
        if type_name.lower() != "interval day to second":
            return None
        return sa.func.to_milliseconds(value).op("/", precedence=8)(self.double(1000.0))

    def members(self, struct: str) -> str:
        # A bare name before .* would be taken for a table's.
        return f"coalesce({struct}, NULL).*"

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.VARCHAR)

    def trim(self, text: Expression) -> Expression:
        return sa.func.trim(text, sa.func.concat(*map(sa.func.chr, PADDING)))

    def length(self, text: Expression) -> Expression:
        return sa.func.length(text)

    def remove_matches(self, text: Expression, pattern: str) -> Expression:
        return sa.func.regexp_replace(text, pattern, "")

    def is_number(self, text: Expression) -> Expression:
        return sa.func.regexp_like(text, PLAIN_NUMBER)

    def without_nan(self, number: Expression) -> Expression:
        return sa.case((~sa.func.is_nan(number), number))

    def search(self, number: Expression, edges: Sequence[float]) -> Expression:
        if not edges:
            return super().search(number, edges)
        # An ARRAY[…] takes no more than 254 items.
        array = f"CAST(split('{','.join(map(repr, edges))}', ',') AS ARRAY(DOUBLE))"
        return sa.func.width_bucket(number, sa.literal_column(array))

    def seconds(self, time: Expression, column_type: ColumnType) -> Expression:
        if column_type is ColumnType.DATE:
            time = sa.cast(time, sa.TIMESTAMP)
        # Cut to seconds first, or a double would round the last nanosecond of a day into the next.
        time = sa.func.date_trunc("second", time)
        if column_type is not ColumnType.INSTANT:
            time = sa.func.with_timezone(time, "UTC")
        return sa.func.to_unixtime(time)

    def row_hash(self, columns: Sequence[SqlColumn]) -> Expression:
        # JSON takes no time with a zone.
        values = [self.as_text(each.expression) if each.type in TIMES else each.expression for each in columns]
        return sa.func.crc32(sa.func.to_utf8(sa.func.json_format(sa.cast(sa.func.row(*values), sa.JSON))))

    def thin(self, rows: Select, share: float) -> Select:
        # Numbering the rows would send them all through one worker.
        return rows.where(sa.func.random() < share)
