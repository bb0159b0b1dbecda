"""Spark SQL, through its Thrift server and PyHive."""

import math
import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, ClassVar

import sqlalchemy as sa

from driftmon.sources.sql.columns import ColumnType, Expression, Row, Select, SqlColumn
from driftmon.sources.sql.dialects.backticks import BacktickCompiler
from driftmon.sources.sql.dialects.base import CHUNK_ROWS, PADDING, PLAIN_NUMBER, Dialect, QueryRunner
from driftmon.windows import DAY

_TIME_LIMIT = "spark.sql.thriftServer.queryTimeout"
_SECONDS_OF_A_UNIT = {"ms": 0.001, "": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": DAY}
_POLL_SECONDS = 0.02


class SparkDialect(Dialect):
    """Has no transaction, so the queries of one run may see different rows."""

    title = "Spark"
    extra = "spark"
    backslash_escapes = True
    column_types: ClassVar[Mapping[str, ColumnType]] = {
        "array<.*": ColumnType.LIST,
        "struct<.*": ColumnType.STRUCT,
        "tinyint|smallint|int|bigint": ColumnType.INTEGER,
        "float": ColumnType.FLOAT32,
        "double": ColumnType.FLOAT64,
        "decimal.*": ColumnType.DECIMAL,
        "boolean": ColumnType.BOOLEAN,
        # Text with a collation has a longer name, so it is cast to text without one.
        "string": ColumnType.TEXT,
        "date": ColumnType.DATE,
        "timestamp_ntz": ColumnType.TIMESTAMP,
        "timestamp": ColumnType.INSTANT,
    }
    features_at_once = 32
    has_grouping_sets = True

    def __init__(self) -> None:
        self._own_time_limit = math.inf
        self._cancelled = threading.Event()

    def compiler(self, engine: sa.Engine) -> sa.Dialect:
        return BacktickCompiler(escapes_names=False)

    def begin(self, runner: QueryRunner) -> None:
        # Left on, a label such as ${env:HOME} would be replaced.
        runner.execute("SET spark.sql.variable.substitute = false")
        ((*_, limit),) = runner.rows(f"SET {_TIME_LIMIT}")
        if (own := re.fullmatch(r"(\d+)([a-z]*)", limit)) and int(own[1]):
            self._own_time_limit = math.ceil(int(own[1]) * _SECONDS_OF_A_UNIT.get(own[2], 1))

    def time_limit(self, connection: Any, seconds: int) -> str:
        return f"SET {_TIME_LIMIT} = {min(seconds, self._own_time_limit)}s"

    def cursor(self, connection: Any) -> Any:
        return connection.cursor(arraysize=CHUNK_ROWS)

    def stream(self, cursor: Any, sql: str) -> Iterator[Sequence[Row]]:
        from TCLIService.ttypes import TOperationState as State

        # The connection serves one call at a time, so a query can be cancelled only between polls.
        cursor.execute(sql, async_=True)
        while (status := cursor.poll()).operationState in (
            State.INITIALIZED_STATE,
            State.PENDING_STATE,
            State.RUNNING_STATE,
        ):
            if self._cancelled.wait(_POLL_SECONDS):
                cursor.cancel()
        if status.operationState == State.TIMEDOUT_STATE:
            raise TimeoutError("The query exceeded its time limit")
        if status.operationState != State.FINISHED_STATE:
            # The message begins with the names of Java's exceptions.
            raise RuntimeError(re.sub(r"^.*Exception: ", "", status.errorMessage or "The query was cancelled"))
        while chunk := cursor.fetchmany(CHUNK_ROWS):
            yield chunk

    def cancel(self, engine: sa.Engine, connection: Any, cursor: Any) -> None:
        self._cancelled.set()

    def table_names(self, runner: QueryRunner) -> list[str]:
        return [name for _, name, _ in runner.rows("SHOW TABLES")]

    def describe(self, runner: QueryRunner, query: Select) -> list[tuple[str, str]]:
        return [(name, type_name) for name, type_name, _ in runner.rows(f"DESCRIBE QUERY {runner.render(query)}")]

    def duration_seconds(self, value: Expression, type_name: str) -> Expression | None:
        if not type_name.startswith(("interval day", "interval hour", "interval minute", "interval second")):
            return None
        return self.seconds(sa.literal_column("TIMESTAMP_NTZ '1970-01-01'").op("+")(value), ColumnType.TIMESTAMP)

    def member(self, struct: str, name: str) -> str:
        return f"{struct}.{name}"

    def members(self, struct: str) -> str:
        return f"{struct}.*"

    def fetchable_list(self, items: Expression) -> Expression:
        # The server writes a list as text without escaping its items.
        return sa.func.to_json(items)

    def as_text(self, value: Expression) -> Expression:
        return sa.func.string(value)

    def trim(self, text: Expression) -> Expression:
        return sa.func.btrim(text, "".join(map(chr, PADDING)))

    def remove_matches(self, text: Expression, pattern: str) -> Expression:
        return sa.func.regexp_replace(text, pattern, "")

    def after_digits(self, text: Expression) -> Expression:
        return self.remove_matches(text, "^[0-9:.]+")

    def is_number(self, text: Expression) -> Expression:
        return sa.func.regexp_like(text, PLAIN_NUMBER)

    def parse_number(self, text: Expression) -> Expression:
        # Spark may work out a shared expression before the test that guards it, and a bad cast raises.
        return self.as_double(sa.case((self.is_number(text), text)))

    def without_nan(self, number: Expression) -> Expression:
        return sa.func.nanvl(number, sa.null())

    def seconds(self, time: Expression, column_type: ColumnType) -> Expression:
        if column_type is ColumnType.DATE:
            return self.as_integer(sa.func.unix_date(time)) * DAY
        if column_type is ColumnType.INSTANT:
            microseconds = sa.func.unix_micros(time)
        else:
            origin = self.moment(datetime.fromisoformat("1970-01-01"), column_type)
            microseconds = sa.func.timestampdiff(sa.literal_column("MICROSECOND"), origin, time)
        return microseconds.op("/", precedence=8)(self.double(1e6))

    def moment(self, clock: datetime, column_type: ColumnType) -> Expression:
        if column_type is ColumnType.DATE:
            return sa.literal_column(f"DATE '{clock.date().isoformat()}'")
        if column_type is ColumnType.INSTANT:
            return sa.literal_column(f"TIMESTAMP_LTZ '{clock.isoformat(' ')}Z'")
        return sa.literal_column(f"TIMESTAMP_NTZ '{clock.isoformat(' ')}'")

    def row_hash(self, columns: Sequence[SqlColumn]) -> Expression:
        # The hash skips nulls, so it is told where they are.
        values = [column.expression for column in columns]
        return sa.func.hash(*values, *(value.is_(None) for value in values))

    def thin(self, rows: Select, share: float) -> Select:
        return rows.where(sa.func.rand(0) < share)
