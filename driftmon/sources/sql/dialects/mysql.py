"""MySQL 8 and MariaDB, through PyMySQL."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from datetime import datetime
from importlib import import_module
from typing import TYPE_CHECKING, Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.dialects.portable import CONNECT_SECONDS, PLAIN_NUMBER, Dialect
from driftmon.sources.sql.fields import Expression, Field, Row, Select, Storage

if TYPE_CHECKING:
    from driftmon.sources.sql.session import Session

_SECONDS_BEFORE_1970 = 62_167_219_200
_BOOLEAN = "1:1"


class MySql(Dialect):
    title = "MySQL"
    extra = "mysql"
    driver = "pymysql"
    backslash_escapes = True
    # A name is the protocol's code for the type, then the column's width.
    storages: ClassVar[Mapping[str, Storage]] = {
        "(1|2|3|8|9|13|16):.*": Storage.INTEGER,
        "4:.*": Storage.FLOAT32,
        "5:.*": Storage.FLOAT64,
        "(0|246):.*": Storage.DECIMAL,
        "(10|14):.*": Storage.DATE,
        "12:.*": Storage.TIMESTAMP,
        "7:.*": Storage.INSTANT,
        "(15|253):.*": Storage.TEXT,
    }
    row_key = "_rowid"
    # A TIMESTAMP is shown on the session's clock. Other sessions keep their zone, which a `query` may rely on.
    before_instants = ("SET time_zone = '+00:00'",)

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        defaults = {"connect_timeout": str(CONNECT_SECONDS), "charset": "utf8mb4"}
        if math.isfinite(seconds):
            defaults["read_timeout"] = str(math.ceil(seconds) + CONNECT_SECONDS)
        # PyMySQL would send text as Latin-1, where other clients send UTF-8.
        options = {"password": url.password.encode()} if url.password and url.get_driver_name() == self.driver else {}
        return sa.create_engine(url.set(query={**defaults, **url.query}), poolclass=sa.NullPool, connect_args=options)

    def begin(self, session: Session) -> None:
        session.execute("SET sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', '')")
        session.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
        session.execute("START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY")

    def time_limit(self, connection: Any, seconds: int) -> str:
        is_mariadb = "mariadb" in connection.get_server_info().lower()
        name, limit = ("max_statement_time", seconds) if is_mariadb else ("max_execution_time", seconds * 1000)
        return f"SET {name} = IF(@@{name} > 0 AND @@{name} < {limit}, @@{name}, {limit})"

    def cursor(self, connection: Any) -> Any:
        package = type(connection).__module__.partition(".")[0]
        # The usual cursor of these two drivers holds a whole result in memory.
        streaming = [import_module(f"{package}.cursors").SSCursor] if package in ("pymysql", "MySQLdb") else []
        return connection.cursor(*streaming)

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        with closing(engine.raw_connection()) as other:
            other.cursor().execute(f"KILL QUERY {connection.thread_id():d}")

    def type_names(self, session: Session, columns: Select, description: Sequence[Row]) -> list[str]:
        return [f"{column[1]}:{column[3]}" for column in description]

    def field(self, name: str, column: Expression, type_name: str, storage: Storage | None) -> Field:
        if type_name.startswith("16:"):
            # A BIT would arrive as bytes.
            return Field(name, column + 0, Storage.INTEGER, flag=type_name == "16:1")
        if type_name == _BOOLEAN:
            return Field(name, column, Storage.INTEGER, flag=True)
        return super().field(name, column, type_name, storage)

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.CHAR)

    def exact(self, text: Expression) -> Expression:
        # Even utf8mb4_bin ignores trailing spaces. The first cast turns a column's own encoding into UTF-8.
        return sa.type_coerce(sa.cast(self.as_text(text), sa.BINARY), sa.String)

    def trim(self, text: Expression) -> Expression:
        return sa.func.regexp_replace(self.as_text(text), "^[[:space:]]+|[[:space:]]+$", "")

    def after_digits(self, text: Expression) -> Expression:
        return sa.func.regexp_replace(text, "^[0-9:.]+", "")

    def is_number(self, text: Expression) -> Expression:
        return text.regexp_match(PLAIN_NUMBER)

    def as_double(self, value: Expression) -> Expression:
        return value.op("+", precedence=7, return_type=sa.Double)(self.double(0.0))

    def search(self, number: Expression, edges: Sequence[float]) -> Expression:
        if not edges:
            return super().search(number, edges)
        return sa.func.nullif(sa.func.interval(number, *map(self.double, edges)), -1)

    def seconds(self, time: Expression, storage: Storage) -> Expression:
        return sa.func.to_seconds(time) - _SECONDS_BEFORE_1970

    def moment(self, clock: datetime, storage: Storage) -> Expression:
        return super().moment(clock, Storage.TIMESTAMP if storage is Storage.INSTANT else storage)

    def thin(self, rows: Select, share: float) -> Select:
        return rows.where(sa.func.rand(0) < share)
