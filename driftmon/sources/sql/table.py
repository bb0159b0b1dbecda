"""A table or query as a `Source`."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import Any

from driftmon.config import SqlSource
from driftmon.deadline import Deadline
from driftmon.histograms.grids import Edges, Joint
from driftmon.histograms.samples import Sample
from driftmon.histograms.snapshots import Snapshot
from driftmon.sources.base import Column, CountRequest, Counts, Notes, Scope, SegmentKey, SourceIndex
from driftmon.sources.sql.address import Address
from driftmon.sources.sql.cell_counts import CellFeature, CellQuery
from driftmon.sources.sql.fields import Field
from driftmon.sources.sql.indexing import Findings, take_census
from driftmon.sources.sql.label_counts import LabelFeature, LabelQuery
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.sampling import draw_sample, pool_of, sample_statement
from driftmon.sources.sql.scans import Scan
from driftmon.sources.sql.scoped import Scoped
from driftmon.sources.sql.session import Session
from driftmon.sources.sql.spans import Span
from driftmon.sources.value_counts import empty_snapshot


class SqlTableSource:
    """It connects when it is first asked something, and reads in one transaction until it is closed."""

    def __init__(self, config: SqlSource, scope: Scope, notes: Notes, deadline: Deadline) -> None:
        self.deadline, self._scope, self._notes = deadline, scope, notes
        self._session = Session(Address(config), deadline)
        self._relation = Relation(config, self._session)
        self._findings: Findings | None = None

    def columns(self) -> list[str]:
        return list(self._relation.fields)

    def index(self, since: int | None = None) -> SourceIndex:
        self._findings = take_census(self._scoped, since, self._notes)
        return self._findings.source_index

    def sample(self, columns: Sequence[Column], windows: Collection[int] | None = None) -> Sample:
        return draw_sample(self._scoped, self._fields(columns), pool_of(self._scoped, self._findings, windows))

    def count(self, tallies: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> Counts:
        scan, counts = Scan(self._scoped, self._found, segments), Counts(self._empty_snapshots(tallies))
        queries = list(self._queries(tallies, scan))
        for done, query in enumerate(queries):
            self.deadline.progress("Counting", done, len(queries))
            query.count(counts)
        counts.snapshots = {key: each for key, each in counts.snapshots.items() if key[0] not in counts.errors}
        counts.set_aside = scan.set_aside(self._spans(tallies)) if self._scope.weight or self._scope.count else []
        return counts

    def statements(self, tallies: Sequence[CountRequest], segments: Sequence[SegmentKey]) -> list[str]:
        """The queries of a run that counts these tallies, in order. The census is taken; nothing is counted."""
        scoped, scan = self._scoped, Scan(self._scoped, self._found, segments)
        fields = self._fields([column for tally in tallies for column in tally.columns])
        sample = [sample_statement(scoped, fields.values(), pool_of(scoped, self._found, None))] if fields else []
        counting = [query.statement for query in self._queries(tallies, scan)]
        unusable = [query for span in self._spans(tallies) for _, query in scan.unusable_queries(span)]
        unsent = map(self._session.render, [*sample, *counting, *unusable])
        return list(dict.fromkeys([*self._session.sent, *unsent]))

    def close(self) -> None:
        self._session.close()

    @cached_property
    def _scoped(self) -> Scoped:
        return Scoped(self._relation, self._scope, self._notes)

    @property
    def _found(self) -> Findings:
        self._findings = self._findings or take_census(self._scoped, None, self._notes)
        return self._findings

    def _fields(self, columns: Sequence[Column]) -> dict[str, Field]:
        return {column[0]: field for column in columns if (field := self._relation.find(column))}

    def _empty_snapshots(self, tallies: Sequence[CountRequest]) -> dict[tuple[str, int], Snapshot]:
        """These stand where none of a window's rows counts for anything, so that no group comes back."""
        present = [tally for tally in tallies if all(map(self._relation.find, tally.columns))]
        empties = [empty_snapshot(tally.grid, weighted=bool(self._scope.weight)) for tally in present]
        return {
            (tally.feature, start): empty
            for tally, empty in zip(present, empties, strict=True)
            for start in tally.windows & self._found.source_index.windows.keys()
        }

    def _spans(self, tallies: Sequence[CountRequest]) -> list[Span]:
        return self._found.spans({start for tally in tallies for start in tally.windows})

    def _queries(self, tallies: Sequence[CountRequest], scan: Scan) -> Iterator[CellQuery | LabelQuery]:
        """As many features share a scan as are due in the same windows, and as the database counts at once."""
        by_windows = defaultdict(list)
        for tally in tallies:
            by_windows[tally.windows].append(tally)
        at_once = scan.dialect.features_at_once
        for windows, alike in by_windows.items():
            spans = self._found.spans(windows)
            companies: defaultdict[object, list[Any]] = defaultdict(list)
            for feature in filter(None, (self._feature(tally, spans) for tally in alike)):
                companies[feature.company].append(feature)
            for features in companies.values():
                query = CellQuery if isinstance(features[0], CellFeature) else LabelQuery
                for first in range(0, len(features), at_once):
                    yield from (query(features[first : first + at_once], span, scan) for span in spans)

    def _feature(self, tally: CountRequest, spans: Sequence[Span]) -> CellFeature | LabelFeature | None:
        fields = [field for column in tally.columns if (field := self._relation.find(column))]
        if len(fields) < len(tally.columns):
            return None
        if isinstance(tally.grid, Edges | Joint):
            return CellFeature(tally.feature, tally.grid, fields, self._scoped, spans)
        return LabelFeature(tally.feature, tally.grid, fields[0])
