"""DuckDB: a database file, or in memory for a query that reads other files."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.dialects.portable import PADDING, PLAIN_NUMBER, Dialect
from driftmon.sources.sql.fields import Expression, Row, Select, Storage

if TYPE_CHECKING:
    from driftmon.sources.sql.session import Session


class DuckDb(Dialect):
    title = "DuckDB"
    extra = "duckdb"
    is_file = True
    storages: ClassVar[Mapping[str, Storage]] = {
        r".*\[\d*\]": Storage.LIST,
        r"struct\(.*": Storage.STRUCT,
        "u?(tinyint|smallint|integer|bigint|hugeint)": Storage.INTEGER,
        "float": Storage.FLOAT32,
        "double": Storage.FLOAT64,
        "decimal.*": Storage.DECIMAL,
        "boolean": Storage.BOOLEAN,
        "varchar": Storage.TEXT,
        "date": Storage.DATE,
        "timestamp(_[mn]?s)?": Storage.TIMESTAMP,
        "timestamp with time zone": Storage.INSTANT,
    }

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        on_disk = not (url.database or ":memory:").startswith(":memory:")
        # Left on, a query could make DuckDB download code.
        options = {"read_only": on_disk, "config": {"autoinstall_known_extensions": False}}
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)

    def begin(self, session: Session) -> None:
        session.execute("SET enable_progress_bar = false")
        session.execute("BEGIN TRANSACTION READ ONLY")

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        connection.interrupt()

    def type_names(self, session: Session, columns: Select, description: Sequence[Row]) -> list[str]:
        return [str(column[1]) for column in description]

    def members(self, struct: str) -> str:
        return f"unnest({struct})"

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.Text)

    def exact(self, text: Expression) -> Expression:
        return sa.collate(text, "C")

    def trim(self, text: Expression) -> Expression:
        return sa.func.trim(text, sa.literal_column(" || ".join(f"chr({code})" for code in PADDING)))

    def is_number(self, text: Expression) -> Expression:
        return sa.func.regexp_matches(text, PLAIN_NUMBER)

    def without_nan(self, number: Expression) -> Expression:
        return sa.case((~sa.func.isnan(number), number))

    def seconds(self, time: Expression, storage: Storage) -> Expression:
        return sa.func.epoch(time)

    def scatter(self, session: Session, table: str, rows: int) -> str:
        ((total,),) = session.rows(f"SELECT count(*) FROM {table}")
        return f"{table} TABLESAMPLE SYSTEM ({100 * rows / max(total, rows):.9f} PERCENT) REPEATABLE (0)"
