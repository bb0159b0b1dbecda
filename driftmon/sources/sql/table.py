"""A table or query as a `Source`."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cached_property

from driftmon.config import SqlSource
from driftmon.deadline import Deadline
from driftmon.histograms.samples import Sample
from driftmon.sources.base import Column, CountRequest, Counts, Notes, Recheck, Scope, SegmentKey, SourceIndex
from driftmon.sources.sql.address import DatabaseAddress
from driftmon.sources.sql.columns import SqlColumn
from driftmon.sources.sql.count_plan import CountPlan
from driftmon.sources.sql.grouping import Grouping
from driftmon.sources.sql.indexing import TableIndex, index_table
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.sampling import draw_sample, population_of, sample_statement
from driftmon.sources.sql.scoped import ScopedRows
from driftmon.sources.sql.segments import TableSegments
from driftmon.sources.sql.session import Session
from driftmon.sources.value_counts import empty_snapshot


class SqlTableSource:
    """Counts inside a database. It connects when it is first asked something, and reads in one transaction."""

    def __init__(self, config: SqlSource, scope: Scope, notes: Notes, deadline: Deadline) -> None:
        self.deadline = deadline
        self._scope = scope
        self._notes = notes
        self._session = Session(DatabaseAddress(config), deadline)
        self._relation = Relation(config, self._session)
        self._index: TableIndex | None = None
        self._segments: TableSegments | None = None

    def table_names(self) -> list[str]:
        """Return all tables and views of the database, whichever one the source names."""
        return self._session.table_names()

    def columns(self) -> list[str]:
        """Return the names of all columns."""
        return list(self._relation.columns)

    def index(
        self, since: int | None = None, recheck: Recheck | None = None, also: Collection[int] = ()
    ) -> SourceIndex:
        """Return what the table holds now."""
        self._index = index_table(self._scoped, since, recheck, also, self._notes)
        self._segments = TableSegments(self._scoped, self._index)
        schema = {name: column.type_name for name, column in self._relation.columns.items()}
        return replace(self._index.source_index, segments=self._segments, schema=schema)

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> Sample:
        """Return a sample from all over the table, or from some windows."""
        return draw_sample(self._scoped, self._find(columns), population_of(self._scoped, self._index, windows))

    def count(self, requests: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Counts:
        """Count the requested features, many to a scan."""
        grouping = self._grouping(requests, segments)
        plan = CountPlan(requests, grouping)
        counts = Counts(errors=plan.errors)
        # These stand where none of a window's rows counts for anything, so that no group comes back.
        for request in plan.requests:
            empty = empty_snapshot(request.grid, weighted=bool(self._scope.weight))
            for start in request.windows & grouping.index.source_index.windows.keys():
                counts.snapshots[request.feature, start] = empty
        for done, query in enumerate(plan.queries):
            self.deadline.progress("Counting", done, len(plan.queries))
            query.count(counts)
        counts.snapshots = {key: each for key, each in counts.snapshots.items() if key[0] not in counts.errors}
        counts.set_aside = grouping.factors.set_aside()
        return counts

    def statements(self, requests: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> list[str]:
        """Return the queries of a run that counts these requests, in order. Nothing is counted."""
        grouping = self._grouping(requests, segments)
        plan = CountPlan(requests, grouping)
        unsent = [query.statement for query in plan.queries]
        unsent += grouping.factors.unusable_queries()
        if columns := self._find([column for request in requests for column in request.columns]):
            population = population_of(self._scoped, self._index, None)
            unsent.insert(0, sample_statement(self._scoped, columns.values(), population))
        return list(dict.fromkeys([*self._session.sent, *map(self._session.render, unsent)]))

    def close(self) -> None:
        """End the transaction and disconnect."""
        self._session.close()

    @cached_property
    def _scoped(self) -> ScopedRows:
        return ScopedRows(self._relation, self._scope, self._notes)

    def _grouping(self, requests: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Grouping:
        if self._index is None:
            self.index()
        assert self._index is not None and self._segments is not None
        windows = {start for request in requests for start in request.windows}
        return Grouping(self._scoped, self._index, self._segments.matchers(), segments, windows)

    def _find(self, columns: Sequence[Column]) -> dict[str, SqlColumn]:
        """Return the columns to sample, by their first names."""
        return {names[0]: column.as_quantity for names in columns if (column := self._relation.find(names))}
