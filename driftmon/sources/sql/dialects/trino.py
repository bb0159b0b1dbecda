"""Trino."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.dialects.portable import CONNECT_SECONDS, PADDING, PLAIN_NUMBER, Dialect
from driftmon.sources.sql.fields import Expression, Field, Row, Select, Storage

if TYPE_CHECKING:
    from driftmon.sources.sql.session import Session


class Trino(Dialect):
    title = "Trino"
    extra = "trino"
    storages: ClassVar[Mapping[str, Storage]] = {
        r"array\(.*": Storage.LIST,
        r"row\(.*": Storage.STRUCT,
        "tinyint|smallint|integer|bigint": Storage.INTEGER,
        "real": Storage.FLOAT32,
        "double": Storage.FLOAT64,
        "decimal.*": Storage.DECIMAL,
        "boolean": Storage.BOOLEAN,
        "varchar.*": Storage.TEXT,
        "date": Storage.DATE,
        "timestamp.* with time zone": Storage.INSTANT,
        "timestamp.*": Storage.TIMESTAMP,
    }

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

    def type_names(self, session: Session, columns: Select, description: Sequence[Row]) -> list[str]:
        return [column[1] for column in description]

    def field(self, name: str, column: Expression, type_name: str, storage: Storage | None) -> Field:
        if type_name.startswith(("map", "json")):
            column = sa.func.json_format(sa.cast(column, sa.JSON))
        elif type_name == "varbinary":
            column = sa.func.from_utf8(column)
        return super().field(name, column, type_name, storage)

    def members(self, struct: str) -> str:
        # A bare name before .* would be taken for a table's.
        return f"coalesce({struct}, NULL).*"

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.VARCHAR)

    def trim(self, text: Expression) -> Expression:
        return sa.func.trim(text, sa.func.concat(*map(sa.func.chr, PADDING)))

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

    def seconds(self, time: Expression, storage: Storage) -> Expression:
        # Cut to seconds first, or a double would round the last nanosecond of a day into the next.
        whole = sa.cast(time, sa.TIMESTAMP) if storage is Storage.DATE else sa.func.date_trunc("second", time)
        return sa.func.to_unixtime(whole if storage is Storage.INSTANT else sa.func.with_timezone(whole, "UTC"))

    def thin(self, rows: Select, share: float) -> Select:
        # Numbering the rows would send them all through one worker.
        return rows.where(sa.func.random() < share)
