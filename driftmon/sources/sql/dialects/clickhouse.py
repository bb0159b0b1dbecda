"""ClickHouse: a server through clickhouse-connect, or in this process through chDB."""

import math
import re
import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from datetime import datetime
from typing import Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.columns import ColumnType, Expression, Row, Select, SqlColumn
from driftmon.sources.sql.dialects.backticks import BacktickCompiler
from driftmon.sources.sql.dialects.base import PADDING, Dialect, QueryRunner
from driftmon.windows import DAY

# Wrappers that leave a type's values as they are.
_WRAPPER = re.compile(r"(?:Nullable\(|LowCardinality\(|SimpleAggregateFunction\(\w+, )(.*)\)", re.DOTALL)
_JSON_NUMBER = r"^-?(0|[1-9][0-9]{0,14})([.][0-9]{1,30})?([eE][-+]?[0-9]{1,2})?$"
# The fields of a tuple are selected under this name and their own.
_MEMBER = "driftmon_member"
_FIRST_TIME = datetime.fromisoformat("1900-01-01")
_LAST_TIME = datetime.fromisoformat("2299-12-31")


class ClickHouseDialect(Dialect):
    """Depends on no setting, since a user under `readonly = 1` may change none."""

    title = "ClickHouse"
    extra: str | None = "clickhouse"
    backslash_escapes = True
    column_types: ClassVar[Mapping[str, ColumnType]] = {
        r"Array\(.*": ColumnType.LIST,
        # Only the fields of a tuple with names can be columns.
        r"Tuple\(\s*(\w+|`[^`]+`) .*": ColumnType.STRUCT,
        "U?Int(8|16|32)|Int64": ColumnType.INTEGER,
        # As with decimals, there may be no type that holds two of these.
        r"U?Int\d+|Decimal.*": ColumnType.DECIMAL,
        "B?Float(16|32)": ColumnType.FLOAT32,
        "Float64": ColumnType.FLOAT64,
        "Bool": ColumnType.BOOLEAN,
        "String": ColumnType.TEXT,
        "Date(32)?": ColumnType.DATE,
        "DateTime.*": ColumnType.INSTANT,
    }
    features_at_once = 64
    has_grouping_sets = True
    aliases_hide_columns = True

    def __init__(self) -> None:
        self._may_change_settings = False
        self._own_time_limit = math.inf
        # By this the queries of a session are found when they must be cancelled.
        self._comment = f"driftmon {secrets.token_hex(8)}"

    def compiler(self, engine: sa.Engine) -> sa.Dialect:
        return BacktickCompiler(escapes_names=True)

    def begin(self, runner: QueryRunner) -> None:
        ((readonly, limit),) = runner.rows("SELECT getSetting('readonly'), getSetting('max_execution_time')")
        self._may_change_settings = int(readonly) != 1
        self._own_time_limit = float(limit) or math.inf
        if not int(readonly):
            runner.execute("SET readonly = 2")

    def time_limit(self, connection: Any, seconds: int) -> str | None:
        if not self._may_change_settings:
            return None
        return f"SET max_execution_time = {min(seconds, self._own_time_limit)}"

    def stream(self, cursor: Any, sql: str) -> Iterator[Sequence[Row]]:
        if type(cursor).__module__.startswith("clickhouse_connect"):
            # This driver halves each pair of percent signs, even in a statement without parameters.
            sql = sql.replace("%", "%%")
        return super().stream(cursor, f"/* {self._comment} */ {sql}")

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        with closing(engine.raw_connection()) as other:
            other.cursor().execute(f"KILL QUERY WHERE startsWith(query, '/* {self._comment}') ASYNC")

    def table_names(self, runner: QueryRunner) -> list[str]:
        return [name for (name,) in runner.rows("SHOW TABLES NOT LIKE '.inner%'")]

    def describe(self, runner: QueryRunner, query: Select) -> list[tuple[str, str]]:
        columns = []
        for name, type_name, *_ in runner.rows(f"DESCRIBE ({runner.render(query)})"):
            while wrapped := _WRAPPER.fullmatch(type_name):
                type_name = wrapped[1]
            columns.append((name.removeprefix(f"{_MEMBER}."), type_name))
        return columns

    def members(self, struct: str) -> str:
        return f"untuple({struct}) AS {_MEMBER}"

    def list_length(self, items: Expression) -> Expression:
        return sa.func.length(items)

    def as_text(self, value: Expression) -> Expression:
        return sa.func.toString(value)

    def trim(self, text: Expression) -> Expression:
        padding = "".join(map(self.regex_character, PADDING))
        return self.remove_matches(text, f"^[{padding}]+|[{padding}]+$")

    def length(self, text: Expression) -> Expression:
        return sa.func.lengthUTF8(text)

    def substring(self, text: Expression, first: Expression | int, *length: Expression | int) -> Expression:
        return sa.func.substringUTF8(text, first, *length)

    def remove_matches(self, text: Expression, pattern: str) -> Expression:
        return sa.func.replaceRegexpAll(text, pattern, "")

    def position(self, text: Expression, character: str) -> Expression:
        return sa.func.positionUTF8(text, character)

    def after_digits(self, text: Expression) -> Expression:
        return sa.func.replaceRegexpOne(text, "^[0-9:.]+", "")

    def is_number(self, text: Expression) -> Expression:
        return sa.func.match(text, _JSON_NUMBER)

    def parse_number(self, text: Expression) -> Expression:
        # A cast from text may miss the nearest float, and so put 0.7 on the wrong side of an edge.
        return sa.func.JSONExtractFloat(text)

    def as_double(self, value: Expression) -> Expression:
        return sa.func.toFloat64(value)

    def as_integer(self, number: Expression) -> Expression:
        # A key outside its grouping set is null only if its type allows that, and otherwise 0.
        return sa.func.toNullable(sa.func.toInt64(number))

    def without_nan(self, number: Expression) -> Expression:
        return sa.case((sa.func.isNaN(number) == 0, number))

    def search(self, number: Expression, edges: Sequence[float]) -> Expression:
        # Nested CASEs would each be worked out for a whole block of rows. Of equal edges, the last counts.
        cells = {edge: cell for cell, edge in enumerate([-math.inf, *edges])}
        bounds: Expression = sa.literal_column(f"[{', '.join(map(repr, cells))}]")
        cell = sa.func.transform(
            sa.func.roundDown(number, bounds), bounds, sa.literal_column(str([*cells.values()])), 0
        )
        return sa.case((number.is_not(None), cell))

    def seconds(self, time: Expression, column_type: ColumnType) -> Expression:
        if column_type is ColumnType.DATE:
            return sa.func.toInt64(time) * DAY
        return sa.func.divide(sa.func.toUnixTimestamp64Micro(sa.func.toDateTime64(time, 6)), 10**6)

    def moment(self, clock: datetime, column_type: ColumnType) -> Expression:
        clock = min(max(clock, _FIRST_TIME), _LAST_TIME)
        if column_type is ColumnType.DATE:
            return sa.func.toDate32(clock.date().isoformat())
        return sa.func.toDateTime64(clock.isoformat(" "), 6, "UTC")

    def row_hash(self, columns: Sequence[SqlColumn]) -> Expression:
        # A hash of several arguments is null if any is, but their text is not.
        return sa.func.cityHash64(sa.func.toString(sa.func.tuple(*(column.expression for column in columns)))) % 2**32

    def thin(self, rows: Select, share: float) -> Select:
        return rows.where(sa.func.randCanonical() < share)


class ChdbDialect(ClickHouseDialect):
    """ClickHouse's engine in this process, on a folder."""

    title = "chDB"
    extra = None
    is_file = True
