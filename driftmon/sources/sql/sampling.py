"""A bounded sample of rows from all over a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from driftmon.histograms.samples import SAMPLE_ROWS, Sample
from driftmon.sources.base import WHOLE
from driftmon.sources.samples import column_sample, join_pieces
from driftmon.sources.sql.buckets import NoWindow
from driftmon.sources.sql.columns import TEXTS, Expression, Select, SqlColumn
from driftmon.sources.sql.dialects.base import verbatim
from driftmon.sources.sql.expressions import as_value
from driftmon.sources.sql.fetched import decoded, shows_decimal_commas, to_arrow, without_unclear_marks
from driftmon.sources.sql.indexing import TableIndex
from driftmon.sources.sql.relation import ALIAS
from driftmon.sources.sql.scoped import ScopedRows
from driftmon.sources.sql.selections import in_any
from driftmon.values.arrow import from_numpy

# A share is aimed below the limit, so that chance never lets the limit cut off the last rows of a table.
_AIMED_ROWS = SAMPLE_ROWS * 4 // 5
# A preview, which is a sample of a table that has not been indexed, reads no more rows than this.
_PREVIEW_ROWS = 250_000
# Some drivers make a Python object of a value in a microsecond or more, so a wide table's preview takes fewer rows.
_PREVIEW_VALUES = 1_000_000
_MARK_WITNESSES = 1000


@dataclass(frozen=True, eq=False)
class Population:
    """The rows that a sample is drawn from."""

    source: sa.FromClause
    conditions: list[Expression]
    rows: int
    is_preview: bool = False


def population_of(scoped: ScopedRows, index: TableIndex | None, windows: Collection[int] | None) -> Population:
    """Return the rows of some windows, or all rows in scope."""
    source = verbatim(scoped.relation.sql)
    in_scope = [*scoped.conditions, *scoped.not_before(scoped.scope.start)]
    if index is None:
        return _preview(scoped, source, in_scope)
    if windows is None and not index.is_whole:
        return Population(source, in_scope, _count(scoped, source, in_scope))
    starts = index.source_index.windows if windows is None else windows
    return Population(source, [*scoped.conditions, in_any(index.selections(starts))], index.rows_in(starts))


def sample_statement(scoped: ScopedRows, columns: Collection[SqlColumn], population: Population) -> Select:
    """Select each sampled row's time, and then its columns."""
    moment: Expression = sa.literal(WHOLE)
    if scoped.time_buckets:
        times = scoped.time_buckets.times
        moment = times.fetched(times.position)
    values = (as_value(column, scoped.dialect).label(f"column_{place}") for place, column in enumerate(columns))
    rows = sa.select(moment.label("moment"), *values).select_from(population.source).where(*population.conditions)
    if population.rows > SAMPLE_ROWS:
        aim = _AIMED_ROWS
        if population.is_preview:
            aim = min(aim, _PREVIEW_VALUES // max(len(columns), 1))
        rows = scoped.dialect.thin(rows, aim / population.rows)
    return rows.limit(SAMPLE_ROWS)


def draw_sample(scoped: ScopedRows, columns: Mapping[str, SqlColumn], population: Population) -> Sample:
    """Fetch a sample of the columns, which go by the names given."""
    moments: list[object] = []
    pieces: dict[str, list[pa.Array]] = {name: [] for name in columns}
    for chunk in scoped.session.chunks(sample_statement(scoped, columns.values(), population)):
        times, *fetched = zip(*chunk, strict=True)
        moments += map(decoded, times)
        for (name, column), values in zip(columns.items(), fetched, strict=True):
            if column.type in TEXTS and shows_decimal_commas(values[:_MARK_WITNESSES]):
                values = tuple(without_unclear_marks(values))
            pieces[name].append(to_arrow(column, values))
    windows = _windows_of(scoped, moments)
    in_scope = from_numpy(np.array([isinstance(window, int) for window in windows], dtype=np.bool_))
    samples = {name: column_sample(_joined(columns[name], own).filter(in_scope)) for name, own in pieces.items() if own}
    return Sample(samples, np.array([window for window in windows if isinstance(window, int)], dtype=np.int64))


def _windows_of(scoped: ScopedRows, moments: Sequence[object]) -> list[int | NoWindow]:
    if scoped.time_buckets is None:
        return [WHOLE] * len(moments)
    return list(map(scoped.time_buckets.window_of, scoped.time_buckets.times.instants(moments)))


def _joined(column: SqlColumn, pieces: Sequence[pa.Array]) -> pa.Array:
    joined = join_pieces(pieces)
    # MySQL's BOOLEAN is a TINYINT(1), which people also keep ratings in.
    if column.declared_boolean and set(values := joined.to_pylist()) <= {0, 1, None}:
        return to_arrow(column, values, booleans=True)
    return joined


def _preview(scoped: ScopedRows, source: sa.FromClause, conditions: list[Expression]) -> Population:
    """Return all rows of a small table. Of a large one, scattered blocks or, failing that, its first rows."""
    head = sa.select(sa.literal(1).label("one")).select_from(source).where(*conditions).limit(_PREVIEW_ROWS)
    rows = _count(scoped, head.subquery("head"), [])
    if rows < _PREVIEW_ROWS:
        return Population(source, conditions, rows, is_preview=True)
    relation = scoped.relation
    blocks = scoped.dialect.scatter(scoped.session, relation.sql, _PREVIEW_ROWS // 2) if relation.is_table else None
    if blocks and (found := _count(scoped, verbatim(blocks), conditions)) >= SAMPLE_ROWS // 10:
        return Population(verbatim(blocks), conditions, found, is_preview=True)
    first_rows = head.with_only_columns(sa.literal_column("*")).subquery(ALIAS)
    return Population(first_rows, [], rows, is_preview=True)


def _count(scoped: ScopedRows, source: sa.FromClause, conditions: list[Expression]) -> int:
    ((rows,),) = scoped.session.rows(sa.select(sa.func.count()).select_from(source).where(*conditions))
    return int(rows)
