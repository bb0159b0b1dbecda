"""From requests to the queries that count them. Features share a scan wherever they can."""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import Any

import sqlalchemy as sa

from driftmon.histograms.grids import Categories, Edges, Joint, Labels
from driftmon.sources.base import CountRequest
from driftmon.sources.sql.axes import SqlAxes
from driftmon.sources.sql.cell_counts import CellFeature, CellQuery
from driftmon.sources.sql.columns import TEXTS, SqlColumn
from driftmon.sources.sql.derived import CannotDerive
from driftmon.sources.sql.grouping import Grouping
from driftmon.sources.sql.label_counts import LabelFeature, LabelQuery, distinct_values
from driftmon.sources.sql.matching import DistinctValues
from driftmon.sources.sql.selections import WindowSelection, in_any


class CountPlan:
    """The queries for those of the requests whose columns are there."""

    def __init__(self, requests: Sequence[CountRequest], grouping: Grouping) -> None:
        self._index = grouping.index
        self._grouping = grouping
        self._relation = grouping.scoped.relation
        self.requests = [request for request in requests if all(map(self._relation.find, request.columns))]
        # By feature, why the database cannot count it.
        self.errors: dict[str, str] = {}
        self.queries = list(self._queries()) if grouping.selections else []

    def _queries(self) -> Iterator[CellQuery | LabelQuery]:
        axes = SqlAxes(self._relation, self._spellings())
        alike: defaultdict[tuple[frozenset[int], Hashable], list[Any]] = defaultdict(list)
        for request in self.requests:
            try:
                feature = self._feature(request, axes)
            except CannotDerive as error:
                self.errors[request.feature] = str(error)
            else:
                alike[request.windows, feature.scan_kind].append(feature)
        for (windows, _), features in alike.items():
            for selection in self._index.selections(windows):
                if isinstance(features[0], CellFeature):
                    for some in self._grouping.scans(features, selection, len(features[0].key.values)):
                        yield CellQuery(some, selection, self._grouping)
                else:
                    for some in self._grouping.scans(features, selection, 1):
                        yield LabelQuery(some, selection, self._grouping)

    def _feature(self, request: CountRequest, axes: SqlAxes) -> CellFeature | LabelFeature:
        columns = self._columns(request)
        grid = request.grid
        if isinstance(grid, Joint):
            return CellFeature(request.feature, grid, list(map(axes.get, columns, grid.axes)))
        if isinstance(grid, Edges):
            return CellFeature(request.feature, grid, [axes.get(columns[0], grid)])
        if isinstance(grid, Labels) and grid.derivation is not None:
            categories = Categories(grid.derivation.labels, derivation=grid.derivation)
            return CellFeature(request.feature, grid, [axes.get(columns[0], categories)])
        if isinstance(grid, Labels) and grid.kind == "number":
            column = columns[0].as_quantity
            return LabelFeature(request.feature, grid, column, self._relation.has_decimal_commas(column))
        return LabelFeature(request.feature, grid, columns[0])

    def _columns(self, request: CountRequest) -> list[SqlColumn]:
        return [column for names in request.columns if (column := self._relation.find(names))]

    def _spellings(self) -> dict[SqlColumn, DistinctValues]:
        """Fetch the values of each column of text whose labels are an axis of a joint grid."""
        columns = [
            column
            for request in self.requests
            if isinstance(request.grid, Joint)
            for column, axis in zip(self._columns(request), request.grid.axes, strict=True)
            if isinstance(axis, Categories) and axis.derivation is None and column.type in TEXTS
        ]
        selections = self._grouping.selections
        starts = [start for selection in selections for start in selection.starts]
        as_one_window = WindowSelection(starts, [in_any(selections)], sa.literal(0))
        return distinct_values(list(dict.fromkeys(columns)), as_one_window, self._grouping)
