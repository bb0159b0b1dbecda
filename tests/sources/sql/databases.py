"""The same rows in a table of any engine and in a Parquet file, and a comparison of what the two give."""

import itertools
import json
import math
from contextlib import closing
from dataclasses import dataclass
from datetime import UTC, date, datetime
from decimal import Decimal
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from driftmon.config import FileSource, SqlSource
from driftmon.sources import open_source
from driftmon.sources.base import CountRequest, Scope
from tests.servers import execute

INSTANT = pa.timestamp("us", "UTC")
DECIMAL = pa.decimal128(12, 2)
# Each way of storing a time: how to write one so, and the column's type.
STORED_TIMES = {
    "zoned": (lambda moment: moment, INSTANT),
    "unzoned": (lambda moment: moment.replace(tzinfo=None), pa.timestamp("us")),
    "dates": (lambda moment: moment.date(), pa.date32()),
    "unix": (lambda moment: int(moment.timestamp()), None),
    "unix_fractions": (lambda moment: moment.timestamp(), None),
    "unix_ms": (lambda moment: int(moment.timestamp() * 1000), None),
    "unix_text": (lambda moment: str(int(moment.timestamp())), None),
    "digits": (lambda moment: int(f"{moment:%Y%m%d}"), None),
    "digits_text": (lambda moment: f"{moment:%Y%m%d}", None),
    "stamps": (lambda moment: int(f"{moment:%Y%m%d%H%M%S}"), None),
    "years": (lambda moment: 1960 + moment.day, None),
    "iso": (lambda moment: f"{moment:%Y-%m-%dT%H:%M:%S.%f}", None),
    "offsets": (lambda moment: moment.astimezone(ZoneInfo("Europe/Berlin")).isoformat(), None),
    "american": (lambda moment: f"{moment.month}/{moment.day}/{moment:%Y %I:%M:%S %p} GMT-5", None),
}
_LIST = pa.list_(pa.string())
# Each column's type in PostgreSQL, and then where other engines differ. ClickHouse and Spark take a file's own types.
_STANDARD_TYPES = {
    pa.int64(): "BIGINT",
    pa.float64(): "DOUBLE PRECISION",
    pa.float32(): "REAL",
    DECIMAL: "DECIMAL(12,2)",
    pa.bool_(): "BOOLEAN",
    pa.string(): 'TEXT COLLATE "und-x-icu"',
    pa.date32(): "DATE",
    pa.timestamp("us"): "TIMESTAMP(6)",
    INSTANT: "TIMESTAMP(6) WITH TIME ZONE",
    _LIST: "TEXT[]",
}
_MYSQL_TYPES = {
    pa.float32(): "FLOAT",
    pa.string(): "TEXT",
    pa.timestamp("us"): "DATETIME(6)",
    INSTANT: "TIMESTAMP(6) NULL",
}
_OWN_TYPES = {
    "sqlite": {pa.string(): "TEXT COLLATE NOCASE", INSTANT: "DATETIME"},
    "duckdb": {pa.string(): "VARCHAR COLLATE NOCASE", INSTANT: "TIMESTAMPTZ"},
    "mariadb": _MYSQL_TYPES,
    "mysql": _MYSQL_TYPES,
    "trino": {pa.string(): "VARCHAR", _LIST: "ARRAY(VARCHAR)"},
}
_FROM_A_FILE = {"clickhouse": "file('{}')", "spark": "parquet.`{}`"}
_file_numbers = itertools.count()


@dataclass
class Database:
    engine: str
    url: str
    folder: Path

    @property
    def is_mysql(self):
        return self.engine in ("mariadb", "mysql")

    @property
    def has_nan(self):
        return self.engine != "sqlite" and not self.is_mysql

    def execute(self, *statements):
        return execute(self.url, *statements)

    def quote(self, name):
        mark = "`" if self.is_mysql or self.engine == "spark" else '"'
        return mark + name.replace(mark, mark * 2) + mark

    def load(self, columns, name="t", doublings=0):
        """Makes the table, and a file with the same rows. Each doubling repeats all rows."""
        table = pa.table(columns)
        pq.write_table(pa.concat_tables([table] * 2**doublings), self.folder / "t.parquet")
        quoted = self.quote(name)
        if self.engine in _FROM_A_FILE:
            self.create_as(quoted, self._from_a_file(table))
        else:
            declared = ", ".join(f"{self.quote(field.name)} {self._type(field.type)}" for field in table.schema)
            self.execute(f"CREATE TABLE {quoted} ({declared})")
            self.insert(table, name)
        for _ in range(doublings):
            self.execute(f"INSERT INTO {quoted} SELECT * FROM {quoted}")

    def create_as(self, name, query):
        layout = {"clickhouse": "ORDER BY tuple()", "spark": "USING parquet"}.get(self.engine, "")
        self.execute(f"CREATE TABLE {name} {layout} AS {query}")

    def insert(self, columns, name="t"):
        table = pa.table(columns)
        if self.engine in _FROM_A_FILE:
            self.execute(f"INSERT INTO {self.quote(name)} {self._from_a_file(table)}")
            return
        rows = list(zip(*map(_as_written, table.columns), strict=True))
        values = self._as_json(rows, table.schema.types) if self.engine == "trino" else self._as_values(rows)
        in_utc = ["SET time_zone = '+00:00'"] if self.is_mysql else []
        self.execute(*in_utc, f"INSERT INTO {self.quote(name)} {values}")

    def fill(self, rows, columns, name="t"):
        """Makes a large table in the database itself, from expressions in `i`, which counts from 0."""
        numbers = {
            "sqlite": f"(WITH RECURSIVE n(i) AS (SELECT 0 UNION ALL SELECT i + 1 FROM n LIMIT {rows}) SELECT i FROM n)",
            "duckdb": f"range({rows}) n(i)",
            "postgres": f"generate_series(0, {rows - 1}::bigint) i",
            "mariadb": f"(SELECT CAST(seq AS SIGNED) AS i FROM seq_0_to_{rows - 1}) n",
            "trino": f"(SELECT a * 1000 + b AS i FROM UNNEST(sequence(0, {rows // 1000})) x(a),"
            f" UNNEST(sequence(0, 999)) y(b) WHERE a * 1000 + b < {rows})",
            "mysql": f"JSON_TABLE(CONCAT('[0', REPEAT(',0', {rows - 1}), ']'), '$[*]' COLUMNS (n FOR ORDINALITY)) j,"
            " LATERAL (SELECT CAST(n - 1 AS SIGNED) AS i) n",
            "clickhouse": f"(SELECT toInt64(number) AS i FROM numbers({rows}))",
            "spark": f"range({rows}) n(i)",
        }
        self.create_as(name, f"SELECT {columns} FROM {numbers[self.engine]}")

    def table(self, scope=None, notes=None, deadline=None, **source):
        config = SqlSource(url=self.url, **(source if {"query", "table"} & set(source) else {"table": "t", **source}))
        return closing(open_source(config, scope or Scope(), notes, deadline))

    def file(self, scope, where):
        return closing(open_source(FileSource(path=str(self.folder / "t.parquet"), where=where), scope))

    def assert_agrees_with_file(self, scope, grids, where=None):
        """`grids` go by column, or by a tuple of columns. Returns the table's index and counts."""
        with self.file(scope, where or {}) as file, self.table(scope, where=where or {}) as table:
            expected = file.index()
            index = table.index()
            assert rows_by_window(index) == rows_by_window(expected)
            assert list(index.segments) == list(expected.segments)
            requests = requests_for(grids, index.windows)
            wanted = file.count(requests, index.segments)
            counts = table.count(requests, index.segments)
        assert _causes([*index.set_aside, *counts.set_aside]) == _causes([*expected.set_aside, *wanted.set_aside])
        assert counts.errors == wanted.errors
        assert counts.snapshots.keys() == wanted.snapshots.keys()
        assert counts.snapshots
        for key, snapshot in counts.snapshots.items():
            assert_same(snapshot, wanted.snapshots[key], key)
        return index, counts

    def _from_a_file(self, table):
        path = self.folder / f"rows_{next(_file_numbers)}.parquet"
        pq.write_table(table, path)
        return f"SELECT * FROM {_FROM_A_FILE[self.engine].format(path)}"

    def _type(self, kind):
        return _OWN_TYPES.get(self.engine, {}).get(kind, _STANDARD_TYPES[kind])

    def _as_values(self, rows):
        return "VALUES " + ", ".join(f"({', '.join(map(self._literal, row))})" for row in rows)

    def _as_json(self, rows, kinds):
        """Trino takes minutes to plan a long VALUES."""
        spelt = [[json.dumps(each) if isinstance(each, float | list) else each for each in row] for row in rows]
        casts = (
            f"CAST({'json_parse' if pa.types.is_list(kind) else ''}(r[{place}]) AS {self._type(kind)})"
            for place, kind in enumerate(kinds, 1)
        )
        text = self._literal(json.dumps(spelt, default=str))
        return f"SELECT {', '.join(casts)} FROM UNNEST(CAST(json_parse({text}) AS ARRAY(ARRAY(VARCHAR)))) v(r)"

    def _literal(self, value):
        if value is None:
            return "NULL"
        if isinstance(value, list):
            return f"CAST(ARRAY[{', '.join(map(self._literal, value))}] AS {self._type(_LIST)})"
        if isinstance(value, datetime) and value.tzinfo and self.is_mysql:
            value = value.astimezone(UTC).replace(tzinfo=None)
        if isinstance(value, float) and not math.isfinite(value):
            return f"{math.copysign(9, value)}e999" if self.engine == "sqlite" else f"'{value}'::float8"
        if isinstance(value, float):
            return f"{value:.17e}"
        if isinstance(value, int | Decimal):
            return str(value)
        text = str(value).replace("'", "''")
        assert isinstance(value, str | date)
        return "'{}'".format(text.replace("\\", "\\\\") if self.is_mysql else text)


def pick(rng, values, rows, kind=None):
    """Return a column of values drawn from these and null."""
    values = [*values, None]
    return pa.array([values[place] for place in rng.integers(len(values), size=rows)], kind)


def requests_for(grids, windows):
    def columns(key):
        return tuple((name,) for name in ((key,) if isinstance(key, str) else key))

    def name(key, grid):
        return f"{key} {type(getattr(grid, 'derivation', None) or grid).__name__}"

    pairs = grids.items() if isinstance(grids, dict) else grids
    return [CountRequest(name(key, grid), columns(key), grid, frozenset(windows)) for key, grid in pairs]


def rows_by_window(index):
    return {start: contents.rows for start, contents in index.windows.items()}


def assert_same(snapshot, expected, key):
    assert snapshot.labels == expected.labels, key
    for name in ("segments", "rows", "counts", "squares", "cuts"):
        found, wanted = getattr(snapshot, name), getattr(expected, name)
        assert (found is None) == (wanted is None), (key, name)
        if wanted is not None:
            np.testing.assert_allclose(
                found, wanted, rtol=1e-12, atol=1e-150, err_msg=f"{name} of {key} {snapshot.labels[:20]}"
            )


def _as_written(column):
    return (column.cast(pa.string()).cast(pa.float64()) if column.type == pa.float32() else column).to_pylist()


def _causes(sentences):
    return [sentence.partition(", such as")[0] for sentence in sentences]
