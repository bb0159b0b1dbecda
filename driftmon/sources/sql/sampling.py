"""A bounded sample of rows from all over a table."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from driftmon.histograms.samples import SAMPLE_ROWS, Sample
from driftmon.sources.base import WHOLE
from driftmon.sources.samples import column_sample, join_pieces
from driftmon.sources.sql.dialects.portable import verbatim
from driftmon.sources.sql.fields import Expression, Field, Select
from driftmon.sources.sql.indexing import Findings
from driftmon.sources.sql.scoped import Scoped
from driftmon.sources.sql.spans import in_any
from driftmon.sources.sql.values import decoded, fetched, to_arrow
from driftmon.values.arrow import from_numpy

# A share is aimed below the limit, so that chance never lets the limit cut off the last rows of a table.
_AIMED_ROWS = SAMPLE_ROWS * 4 // 5
# Without a census, no more rows than this are read.
_GLANCED_ROWS = 250_000
# Some drivers make a Python object of a value in a microsecond or more, so a glance at a wide table takes fewer rows.
_GLANCED_VALUES = 1_000_000


@dataclass(frozen=True, eq=False)
class Pool:
    """The rows that a sample is drawn from."""

    source: sa.FromClause
    conditions: list[Expression]
    rows: int
    is_glance: bool = False


def pool_of(scoped: Scoped, findings: Findings | None, windows: Collection[int] | None) -> Pool:
    source, conditions = verbatim(scoped.relation.sql), [*scoped.conditions, *scoped.not_before(scoped.scope.start)]
    if findings is None:
        return _glance(scoped, source, conditions)
    if windows is None and not findings.is_whole:
        return Pool(source, conditions, _count(scoped, source, conditions))
    holdings = findings.source_index.windows
    starts = holdings.keys() if windows is None else holdings.keys() & windows
    return Pool(
        source, [*scoped.conditions, in_any(findings.spans(starts))], sum(holdings[start].rows for start in starts)
    )


def sample_statement(scoped: Scoped, fields: Collection[Field], pool: Pool) -> Select:
    clock = scoped.time_buckets.clock if scoped.time_buckets else None
    moment = sa.literal(WHOLE) if clock is None else clock.fetched(clock.position)
    columns = (fetched(field, scoped.dialect).label(f"column_{index}") for index, field in enumerate(fields))
    rows = sa.select(moment.label("moment"), *columns).select_from(pool.source).where(*pool.conditions)
    if pool.rows > SAMPLE_ROWS:
        aim = min(_AIMED_ROWS, _GLANCED_VALUES // max(len(fields), 1)) if pool.is_glance else _AIMED_ROWS
        rows = scoped.dialect.thin(rows, aim / pool.rows)
    return rows.limit(SAMPLE_ROWS)


def draw_sample(scoped: Scoped, fields: Mapping[str, Field], pool: Pool) -> Sample:
    moments: list[object] = []
    pieces: dict[str, list[pa.Array]] = {name: [] for name in fields}
    for chunk in scoped.session.chunks(sample_statement(scoped, fields.values(), pool)):
        times, *columns = zip(*chunk, strict=True)
        moments += map(decoded, times)
        for (name, field), values in zip(fields.items(), columns, strict=True):
            pieces[name].append(to_arrow(field, values))
    time_buckets = scoped.time_buckets
    fates = (
        [WHOLE] * len(moments)
        if time_buckets is None
        else list(map(time_buckets.fate, time_buckets.clock.instants(moments)))
    )
    in_scope = from_numpy(np.array([isinstance(fate, int) for fate in fates], dtype=np.bool_))
    samples = {name: column_sample(_joined(fields[name], own).filter(in_scope)) for name, own in pieces.items() if own}
    return Sample(samples, np.array([fate for fate in fates if isinstance(fate, int)], dtype=np.int64))


def _joined(field: Field, pieces: Sequence[pa.Array]) -> pa.Array:
    column = join_pieces(pieces)
    # MySQL's BOOLEAN is a TINYINT(1), which people also keep ratings in.
    if field.flag and set(values := column.to_pylist()) <= {0, 1, None}:
        return to_arrow(field, values, booleans=True)
    return column


def _glance(scoped: Scoped, source: sa.FromClause, conditions: list[Expression]) -> Pool:
    """All rows of a small table. Of a large one, scattered blocks or, where there is no such way, its first rows."""
    head = sa.select(sa.literal(1).label("one")).select_from(source).where(*conditions).limit(_GLANCED_ROWS)
    if (rows := _count(scoped, head.subquery("head"), [])) < _GLANCED_ROWS:
        return Pool(source, conditions, rows, is_glance=True)
    relation = scoped.relation
    blocks = scoped.dialect.scatter(scoped.session, relation.sql, _GLANCED_ROWS // 2) if relation.is_table else None
    if blocks and (found := _count(scoped, verbatim(blocks), conditions)) >= SAMPLE_ROWS // 10:
        return Pool(verbatim(blocks), conditions, found, is_glance=True)
    first_rows = head.with_only_columns(sa.literal_column("*")).subquery("head")
    return Pool(first_rows, [], rows, is_glance=True)


def _count(scoped: Scoped, source: sa.FromClause, conditions: list[Expression]) -> int:
    ((rows,),) = scoped.session.rows(sa.select(sa.func.count()).select_from(source).where(*conditions))
    return int(rows)
