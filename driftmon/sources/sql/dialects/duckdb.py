"""DuckDB: a database file, or in memory for a query that reads other files."""

from collections.abc import Mapping, Sequence
from typing import Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.columns import ColumnType, Expression, Select, SqlColumn
from driftmon.sources.sql.dialects.base import PLAIN_NUMBER, Dialect, QueryRunner, padding_characters


class DuckDbDialect(Dialect):
    """Opens the file read-only, in this process."""

    title = "DuckDB"
    needs_self_check = False
    extra = "duckdb"
    is_file = True
    column_types: ClassVar[Mapping[str, ColumnType]] = {
        r".*\[\d*\]": ColumnType.LIST,
        r"struct\(.*": ColumnType.STRUCT,
        "u?(tinyint|smallint|integer|bigint|hugeint)": ColumnType.INTEGER,
        "float": ColumnType.FLOAT32,
        "double": ColumnType.FLOAT64,
        "decimal.*": ColumnType.DECIMAL,
        "boolean": ColumnType.BOOLEAN,
        "varchar": ColumnType.TEXT,
        "date": ColumnType.DATE,
        "timestamp(_[mn]?s)?": ColumnType.TIMESTAMP,
        "timestamp with time zone": ColumnType.INSTANT,
    }
    features_at_once = 64
    has_grouping_sets = True
    any_order = None

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        on_disk = not (url.database or ":memory:").startswith(":memory:")
        # Left on, a query could make DuckDB download code.
        options = {"read_only": on_disk, "config": {"autoinstall_known_extensions": False}}
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)

    def begin(self, runner: QueryRunner) -> None:
        runner.execute("SET enable_progress_bar = false")
        runner.execute("BEGIN TRANSACTION READ ONLY")

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        connection.interrupt()

    def describe(self, runner: QueryRunner, query: Select) -> list[tuple[str, str]]:
        return [(name, str(type_name)) for name, type_name, *_ in runner.execute(query.limit(0))]

    def duration_seconds(self, value: Expression, type_name: str) -> Expression | None:
        return sa.func.epoch(value) if type_name == "INTERVAL" else None

    def members(self, struct: str) -> str:
        return f"unnest({struct})"

    def list_length(self, items: Expression) -> Expression:
        return sa.func.len(items)

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.Text)

    def exact(self, text: Expression) -> Expression:
        return sa.collate(text, "C")

    def trim(self, text: Expression) -> Expression:
        return sa.func.trim(text, padding_characters())

    def remove_matches(self, text: Expression, pattern: str) -> Expression:
        return sa.func.regexp_replace(text, pattern, "", "g")

    def is_number(self, text: Expression) -> Expression:
        return sa.func.regexp_matches(text, PLAIN_NUMBER)

    def without_nan(self, number: Expression) -> Expression:
        return sa.case((~sa.func.isnan(number), number))

    def seconds(self, time: Expression, column_type: ColumnType) -> Expression:
        return sa.func.epoch(time)

    def row_hash(self, columns: Sequence[SqlColumn]) -> Expression:
        # Text is hashed as its collation sees it.
        values = [self.exact(each.expression) if each.type is ColumnType.TEXT else each.expression for each in columns]
        return sa.func.hash(*values)

    def scatter(self, runner: QueryRunner, table: str, rows: int) -> str:
        ((total,),) = runner.rows(f"SELECT count(*) FROM {table}")
        return f"{table} TABLESAMPLE SYSTEM ({100 * rows / max(total, rows):.9f} PERCENT) REPEATABLE (0)"
