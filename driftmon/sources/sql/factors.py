"""The columns of `count` and `weight`, which say how much each row counts for."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import sqlalchemy as sa

from driftmon.sources.counting.contents import HEAVIEST, SetAside, describe_bad_weights
from driftmon.sources.sql.columns import TEXTS, Expression, Select, SqlColumn
from driftmon.sources.sql.expressions import as_numbers, constant
from driftmon.sources.sql.matching import MOST_SPELLINGS
from driftmon.sources.sql.scoped import ScopedRows

_TIMES = "row_times"
_WEIGHT = "row_weight"


@dataclass(frozen=True, eq=False)
class _Factor:
    column: SqlColumn
    number: Expression
    usable: Expression


class RowFactors:
    """Writes the sums of a group of rows. `counted` tests whether a row is in one of the windows to count."""

    def __init__(self, scoped: ScopedRows, counted: Expression) -> None:
        self._scoped = scoped
        self._dialect = scoped.dialect
        self._counted = counted
        # The names of a group's sums: its rows, and under `weight` also Σw and Σw².
        self.sum_names = ("row_count", "weight_sum", "square_sum") if scoped.weight else ("row_count",)
        columns = {_TIMES: scoped.count, _WEIGHT: scoped.weight}
        self._factors = {name: self._factor(column) for name, column in columns.items() if column}

    def add_to(self, rows: Select) -> Select:
        """Select each row's factors too, and keep only the rows that count."""
        for name, factor in self._factors.items():
            rows = rows.add_columns(factor.number.label(name)).where(factor.usable)
        if _TIMES in self._factors:
            rows = rows.where(self._factors[_TIMES].number > 0)
        return rows

    def columns_in(self, rows: sa.FromClause) -> list[Expression]:
        """Return the factors in a subquery that has them."""
        return [rows.c[name] for name in self._factors]

    def sums(self, rows: sa.FromClause) -> list[Expression]:
        """Return the aggregates of `sum_names`, over a subquery that has the factors."""
        times = rows.c.get(_TIMES)
        weight = rows.c.get(_WEIGHT)
        sums: list[Expression] = [sa.func.count() if times is None else sa.func.sum(times)]
        if weight is not None:
            total = weight if times is None else times * weight
            # PostgreSQL raises where a product is too small for a double.
            square = sa.case((weight > self._dialect.double(1 / HEAVIEST), total * weight), else_=0)
            sums += [sa.func.sum(total), sa.func.sum(square)]
        return [total.label(name) for name, total in zip(self.sum_names, sums, strict=True)]

    def unusable_queries(self) -> Iterator[Select]:
        """Yield a query for each factor: how many rows it sets aside, and an example."""
        conditions = [self._counted]
        for factor in self._factors.values():
            example = sa.func.max(self._dialect.as_text(factor.column.expression))
            is_unusable = sa.case((factor.usable, 0), else_=1) == 1
            yield self._scoped.select(sa.func.count(), example).where(*conditions, is_unusable)
            conditions.append(factor.usable)

    def set_aside(self) -> list[str]:
        """Return a sentence for each factor that has unusable rows."""
        found = []
        for factor, query in zip(self._factors.values(), self.unusable_queries(), strict=True):
            ((rows, example),) = self._scoped.session.rows(query)
            found.append((factor.column.name, SetAside(rows, self._scoped.example(example or None))))
        return describe_bad_weights(found)

    def _factor(self, column: SqlColumn) -> _Factor:
        number = self._number(column)
        return _Factor(column, number, number.between(0, self._dialect.double(HEAVIEST)))

    def _number(self, column: SqlColumn) -> Expression:
        """Return each row's number. Text that only Python can read, such as 1,200, is fetched and sent back."""
        numbers = as_numbers(column, self._scoped.relation)
        if column.type not in TEXTS or numbers.unparsed is None:
            return numbers.number
        distinct = self._scoped.select(numbers.unparsed.label("unparsed")).where(self._counted).distinct()
        texts: Sequence[object] = [text for (text,) in self._scoped.session.rows(distinct.limit(MOST_SPELLINGS))]
        values = numbers.read_unparsed(texts).values.tolist()
        known = [
            (constant(text, self._dialect), self._dialect.double(value))
            for text, value in zip(texts, values, strict=True)
            if math.isfinite(value)
        ]
        return sa.func.coalesce(numbers.number, sa.case(*known, value=numbers.unparsed)) if known else numbers.number
