"""SQLite, in which any column can hold numbers and text."""

import marshal
import re
import zlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from driftmon.sources.sql.columns import ColumnType, Expression, Select, SqlColumn
from driftmon.sources.sql.dialects.base import LOCK_SECONDS, PADDING, Dialect, QueryRunner

# A function takes no more than 127 arguments.
_VALUES_A_CALL = 100


class SqliteDialect(Dialect):
    """Opens the file read-only, and goes by each value's own type rather than its column's."""

    title = "SQLite"
    needs_self_check = False
    is_file = True
    features_at_once = 64
    any_order = None
    row_key = "_rowid_"

    def create_engine(self, url: sa.URL, seconds: float) -> sa.Engine:
        name = url.database or ":memory:"
        uri = name if name.startswith("file:") or name == ":memory:" else Path(name).absolute().as_uri()
        url = url.set(database=uri)
        if uri != ":memory:":
            url = url.update_query_dict({"mode": "ro", "uri": "true"})
        options = {"check_same_thread": False, "isolation_level": None, "timeout": LOCK_SECONDS}
        return sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)

    def begin(self, runner: QueryRunner) -> None:
        # In any other mode, a transaction would lock the file's writers out for the whole run.
        if runner.rows("PRAGMA journal_mode")[0][0] == "wal":
            runner.execute("BEGIN")

    def cursor(self, connection: Any) -> Any:
        connection.create_function("driftmon_hash", -1, _hash, deterministic=True)
        connection.create_function("driftmon_remove", 2, _remove_matches, deterministic=True)
        return connection.cursor()

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        connection.interrupt()

    def describe(self, runner: QueryRunner, query: Select) -> list[tuple[str, str]]:
        # The driver hides declared types, but those of a view show. A temporary one never touches the file.
        runner.execute(f"CREATE TEMP VIEW driftmon_columns AS {runner.render(query)}")
        columns = runner.rows("SELECT name, type FROM pragma_table_info('driftmon_columns')")
        return [(name, type_name) for name, type_name in columns]

    def column(self, name: str, expression: Expression, type_name: str, known: ColumnType | None) -> SqlColumn:
        return SqlColumn(name, expression, ColumnType.MIXED, declared_boolean="bool" in type_name.lower())

    def as_text(self, value: Expression) -> Expression:
        return sa.cast(value, sa.Text)

    def exact(self, text: Expression) -> Expression:
        return sa.collate(text, "binary")

    def trim(self, text: Expression) -> Expression:
        return sa.func.trim(text, sa.func.char(*PADDING))

    def length(self, text: Expression) -> Expression:
        return sa.func.length(text)

    def remove_matches(self, text: Expression, pattern: str) -> Expression:
        return sa.func.driftmon_remove(text, pattern)

    def regex_character(self, code_point: int) -> str:
        return rf"\u{code_point:04X}"

    def position(self, text: Expression, character: str) -> Expression:
        return sa.func.instr(text, character)

    def is_number(self, text: Expression) -> Expression:
        # A cast makes a number of anything, but a comparison converts text only if all of it is a number.
        return sa.cast(text, sa.Numeric) == text

    def without_nan(self, number: Expression) -> Expression:
        # It has none.
        return number

    def double(self, number: float) -> Expression:
        # Older releases can miss the last bit of a number that is written with the fewest digits.
        return sa.literal_column(f"{number:.17g}")

    def quotient(self, number: Expression, divisor: int) -> Expression:
        # Not every build has floor().
        return sa.cast(number.op("/", precedence=8)(divisor), sa.Integer)

    def subquery(self, rows: Select, name: str) -> sa.FromClause:
        # A subquery with an OFFSET is never merged into its caller. As a CTE it does not nest, which SQLite limits.
        return rows.limit(-1).offset(0).cte(name)

    def row_hash(self, columns: Sequence[SqlColumn]) -> Expression:
        row_hash: Expression = sa.literal(0)
        for first in range(0, len(columns), _VALUES_A_CALL):
            values = [_text_as_bytes(column.expression) for column in columns[first : first + _VALUES_A_CALL]]
            row_hash = sa.func.driftmon_hash(row_hash, *values)
        return row_hash


def _text_as_bytes(value: Expression) -> Expression:
    """Spare the driver the decoding of text, which fails where it is not UTF-8."""
    return sa.case((sa.func.typeof(value) == "text", sa.cast(value, sa.BLOB)), else_=value)


def _hash(*values: Any) -> int:
    # Version 2 writes equal values alike, whether or not they are one object.
    return zlib.crc32(marshal.dumps(values, 2))


def _remove_matches(text: str | None, pattern: str) -> str | None:
    return text and re.sub(pattern, "", text)
