"""MySQL 8 and MariaDB, through PyMySQL."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime
from importlib import import_module
from typing import Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.columns import FLOATS, ColumnType, Expression, Select, SqlColumn
from driftmon.sources.sql.dialects.base import CONNECT_SECONDS, LOCK_SECONDS, PLAIN_NUMBER, Dialect, QueryRunner

_SECONDS_BEFORE_1970 = 62_167_219_200
_BOOLEAN = "1:1"


class MySqlDialect(Dialect):
    """Compares text as bytes, since every collation takes some different labels to be equal."""

    title = "MySQL"
    needs_self_check = False
    extra = "mysql"
    driver = "pymysql"
    backslash_escapes = True
    # A name is the protocol's code for the type, then the column's width.
    column_types: ClassVar[Mapping[str, ColumnType]] = {
        "(1|2|3|8|9|13|16):.*": ColumnType.INTEGER,
        "4:.*": ColumnType.FLOAT32,
        "5:.*": ColumnType.FLOAT64,
        "(0|246):.*": ColumnType.DECIMAL,
        "(10|14):.*": ColumnType.DATE,
        "12:.*": ColumnType.TIMESTAMP,
        "7:.*": ColumnType.INSTANT,
        "(15|253):.*": ColumnType.TEXT,
    }
    features_at_once = 64
    row_key = "_rowid"
    # A TIMESTAMP is shown on the session's clock. Other sessions keep their zone, which a `query` may rely on.
    before_instants = ("SET time_zone = '+00:00'",)

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        defaults = {"connect_timeout": str(CONNECT_SECONDS), "charset": "utf8mb4"}
        if math.isfinite(seconds):
            defaults["read_timeout"] = str(math.ceil(seconds) + CONNECT_SECONDS)
        options = {}
        if url.password and url.get_driver_name() == self.driver:
            # PyMySQL would send text as Latin-1, where other clients send UTF-8.
            options["password"] = url.password.encode()
        return sa.create_engine(url.set(query={**defaults, **url.query}), poolclass=sa.NullPool, connect_args=options)

    def begin(self, runner: QueryRunner) -> None:
        runner.execute("SET sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '')")
        runner.execute(f"SET lock_wait_timeout = CAST(LEAST(@@lock_wait_timeout, {LOCK_SECONDS}) AS UNSIGNED)")
        runner.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        runner.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")

    def time_limit(self, connection: Any, seconds: int) -> str:
        is_mariadb = "mariadb" in connection.get_server_info().lower()
        name = "max_statement_time" if is_mariadb else "max_execution_time"
        limit = seconds if is_mariadb else seconds * 1000
        shorter = f"IF(@@{name} > 0 AND @@{name} < {limit}, @@{name}, {limit})"
        # MySQL takes the IF for a decimal, which its setting refuses.
        return f"SET {name} = {shorter}" if is_mariadb else f"SET {name} = CAST({shorter} AS UNSIGNED)"

    def cursor(self, connection: Any) -> Any:
        package = type(connection).__module__.partition(".")[0]
        if package not in ("pymysql", "MySQLdb"):
            return connection.cursor()
        # The usual cursor of these two drivers holds a whole result in memory.
        return connection.cursor(import_module(f"{package}.cursors").SSCursor)

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        with closing(engine.raw_connection()) as other:
            other.cursor().execute(f"KILL QUERY {connection.thread_id():d}")

    def describe(self, runner: QueryRunner, query: Select) -> list[tuple[str, str]]:
        description = runner.execute(query.limit(0))
        return [(name, f"{code}:{width}") for name, code, _, width, *_ in description]

    def column(self, name: str, expression: Expression, type_name: str, known: ColumnType | None) -> SqlColumn:
        if type_name.startswith("16:"):
            # A BIT would arrive as bytes.
            return SqlColumn(name, expression + 0, ColumnType.INTEGER, declared_boolean=type_name == "16:1")
        if type_name == _BOOLEAN:
            return SqlColumn(name, expression, ColumnType.INTEGER, declared_boolean=True)
        return super().column(name, expression, type_name, known)

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.CHAR)

    def exact(self, text: Expression) -> Expression:
        # Even utf8mb4_bin ignores trailing spaces. The first cast turns a column's own encoding into UTF-8.
        return sa.type_coerce(sa.cast(self.as_text(text), sa.BINARY), sa.String)

    def trim(self, text: Expression) -> Expression:
        return sa.func.regexp_replace(self.as_text(text), "^[[:space:]]+|[[:space:]]+$", "")

    def remove_matches(self, text: Expression, pattern: str) -> Expression:
        return sa.func.regexp_replace(text, f"(?-i){pattern}", "")

    def after_digits(self, text: Expression) -> Expression:
        return sa.func.regexp_replace(text, "^[0-9:.]+", "")

    def is_number(self, text: Expression) -> Expression:
        return text.regexp_match(PLAIN_NUMBER)

    def as_double(self, value: Expression) -> Expression:
        return value.op("+", precedence=7, return_type=sa.Double)(self.double(0.0))

    def without_nan(self, number: Expression) -> Expression:
        # It has none.
        return number

    def search(self, number: Expression, edges: Sequence[float]) -> Expression:
        if not edges:
            return super().search(number, edges)
        return sa.func.nullif(sa.func.interval(number, *map(self.double, edges)), -1)

    def seconds(self, time: Expression, column_type: ColumnType) -> Expression:
        return sa.func.to_seconds(time) - _SECONDS_BEFORE_1970

    def moment(self, clock: datetime, column_type: ColumnType) -> Expression:
        return super().moment(clock, ColumnType.TIMESTAMP if column_type is ColumnType.INSTANT else column_type)

    def in_join_order(self, query: Select) -> Select:
        return query.prefix_with("STRAIGHT_JOIN")

    def row_hash(self, columns: Sequence[SqlColumn]) -> Expression:
        # A FLOAT would be written with six digits.
        values = [self.as_double(each.expression) if each.type in FLOATS else each.expression for each in columns]
        # Bytes join whatever their encodings, and QUOTE tells null from text.
        return sa.func.crc32(sa.func.concat(*(sa.func.quote(sa.cast(value, sa.BINARY)) for value in values)))

    def thin(self, rows: Select, share: float) -> Select:
        return rows.where(sa.func.rand(0) < share)
