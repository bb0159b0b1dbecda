"""One column of a grid whose cells are known beforehand: how SQL gives each row a code on it."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import sqlalchemy as sa

from driftmon.arrays import Ints
from driftmon.histograms.grids import MISSING, MISSING_LABEL, UNNAMED, Categories, Edges
from driftmon.sources.sql.columns import ColumnType, Expression, SqlColumn
from driftmon.sources.sql.derived import derived_code
from driftmon.sources.sql.expressions import SqlNumbers, as_numbers
from driftmon.sources.sql.matching import DistinctValues, LabelMatcher
from driftmon.sources.sql.relation import Relation


@dataclass(frozen=True, eq=False)
class SqlAxis:
    """An axis in SQL. It has two more codes than cells, `UNNAMED` and `MISSING`."""

    grid: Edges | Categories
    code: Expression
    # Set where rows are also grouped by the text that SQL cannot read as a number, and Python finds their code.
    numbers: SqlNumbers | None = None

    @property
    def size(self) -> int:
        """Return the number of its codes."""
        return self.grid.cells + 2

    def complete(self, codes: Ints, unparsed: Sequence[Any]) -> None:
        """Put into `codes` those of the texts that SQL could not read."""
        assert self.numbers is not None and isinstance(self.grid, Edges)
        numbers = self.numbers.read_unparsed(unparsed)
        is_number = ~np.isnan(numbers.values)
        codes[is_number] = np.searchsorted(self.grid.cuts, numbers.values[is_number], side="right")
        if numbers.text is not None:
            codes[numbers.text] = self.size + UNNAMED


class SqlAxes:
    """Makes each axis once, so that the features that have it share its expression."""

    def __init__(self, relation: Relation, seen: Mapping[SqlColumn, DistinctValues]) -> None:
        self._relation = relation
        self._dialect = relation.dialect
        self._seen = seen
        self._axes: dict[tuple[SqlColumn, Edges | Categories], SqlAxis] = {}

    def get(self, column: SqlColumn, grid: Edges | Categories) -> SqlAxis:
        """Return a column's axis on a grid. Raises `CannotDerive`."""
        if (column, grid) not in self._axes:
            axis = self._of_numbers(column, grid) if isinstance(grid, Edges) else self._of_labels(column, grid)
            self._axes[column, grid] = axis
        return self._axes[column, grid]

    def _of_numbers(self, column: SqlColumn, grid: Edges) -> SqlAxis:
        numbers = as_numbers(column, self._relation)
        edges = grid.narrowed.astype(np.float64) if column.type is ColumnType.FLOAT32 else grid.cuts
        finite = edges.clip(-sys.float_info.max, sys.float_info.max).tolist()
        cell = numbers.where_readable(self._dialect.search(numbers.double, finite))
        code = sa.func.coalesce(cell, grid.cells + 2 + MISSING)
        return SqlAxis(grid, code, None if numbers.unparsed is None else numbers)

    def _of_labels(self, column: SqlColumn, grid: Categories) -> SqlAxis:
        missing = grid.cells + 2 + MISSING
        other = len(grid.labels)
        codes = {label: code for code, label in enumerate(grid.labels)}
        if grid.derivation is None:
            if grid.kind == "number":
                column = column.as_quantity
            matcher = LabelMatcher(column, self._dialect, grid.kind, self._seen.get(column, DistinctValues()))
            return SqlAxis(grid, matcher.code(codes | {MISSING_LABEL: missing}, other))
        derived = derived_code(column, grid.derivation, self._dialect)
        if grid.labels == grid.derivation.labels:
            return SqlAxis(grid, sa.func.coalesce(derived, missing))
        by_place = {place: codes.get(label, other) for place, label in enumerate(grid.derivation.labels)}
        return SqlAxis(grid, sa.case(by_place, value=derived, else_=missing))
