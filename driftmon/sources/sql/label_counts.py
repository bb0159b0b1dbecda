"""Counting by value, with a bounded answer however many values there are: categorical and multiple-choice features."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from driftmon.histograms.grids import MISSING_LABEL, OTHER_LABEL, Choices, Labels
from driftmon.histograms.snapshots import ALL_ROWS, MOST_LABELS, Snapshot
from driftmon.sources.base import Counts
from driftmon.sources.sql.columns import ColumnType, Expression, Row, Select, SqlColumn
from driftmon.sources.sql.expressions import as_label, as_value
from driftmon.sources.sql.fetched import to_arrow, without_unclear_marks
from driftmon.sources.sql.grouping import Grouping, GroupKey
from driftmon.sources.sql.matching import MOST_SPELLINGS, DistinctValues
from driftmon.sources.sql.selections import WindowSelection
from driftmon.sources.value_counts import LABELS_OF_A_SEGMENT, ValueCounts, label_snapshots
from driftmon.values.arrow import from_texts
from driftmon.values.labels import Coded, encode, labels_of

# Twice what a snapshot keeps, since Python may yet find that some of them are one label.
_LABELS_OF_A_WINDOW = 2 * MOST_LABELS
_LABELS_OF_A_SEGMENT = 2 * LABELS_OF_A_SEGMENT
# Answers to a multiple-choice question cannot be cut: each may tick a common option.
MOST_ANSWERS = 200_000
_BATCH_ROWS = 50_000
# The columns of an answer. After them come the sums and, where labels can be cut, two largest counts.
_FEATURE, _WINDOW, _SEGMENT, _VALUE, _IS_KEPT, _SUMS = range(6)


@dataclass(frozen=True, eq=False)
class LabelFeature:
    """A feature whose rows are grouped by their value."""

    name: str
    grid: Labels | Choices
    column: SqlColumn
    has_decimal_commas: bool = False

    @property
    def can_be_cut(self) -> bool:
        """Return whether its rare values may come back as one count."""
        return isinstance(self.grid, Labels) and self.column.type is not ColumnType.LIST

    @property
    def scan_kind(self) -> Hashable:
        """Return what the features of one scan must have in common."""
        # Decimals of two scales may have no type that holds both.
        can_share = self.can_be_cut and self.column.type is not ColumnType.DECIMAL
        return self.column.type if can_share else self


class LabelQuery:
    """One scan for some features of one type."""

    def __init__(self, features: Sequence[LabelFeature], selection: WindowSelection, grouping: Grouping) -> None:
        self._features = features
        self._selection = selection
        self._grouping = grouping

    @property
    def statement(self) -> Select:
        """Return the query, whose answer is ordered by feature and window."""
        groups = _value_groups([feature.column for feature in self._features], self._selection, self._grouping)
        query = self._commonest(groups) if self._features[0].can_be_cut else self._all(groups)
        return query.order_by(*query.selected_columns[: _WINDOW + 1])

    def count(self, counts: Counts) -> None:
        """Run the query, and add its snapshots and errors to `counts`."""
        rows = chain.from_iterable(self._grouping.scoped.session.chunks(self.statement))
        for number, own in groupby(rows, itemgetter(_FEATURE)):
            feature = self._features[int(number)]
            for batch in self._batches(own):
                if not feature.can_be_cut and not all(row[_IS_KEPT] for row in batch):
                    counts.errors[feature.name] = (
                        f"It has over {MOST_ANSWERS:,} distinct answers in one window, counting each segment's apart."
                        " Leave it out if it is free text, or use a shorter `window`."
                    )
                    continue
                for start, snapshot in self._snapshots(feature, batch).items():
                    counts.snapshots[feature.name, start] = snapshot

    def _all(self, groups: sa.Subquery) -> Select:
        """Select every value. A window with too many has one that is not kept."""
        place = sa.func.row_number().over(partition_by=groups.c.window_start, order_by=groups.c.segment)
        rows = sa.select(groups, place.label("place")).subquery("numbered")
        is_kept = sa.case((rows.c.place <= MOST_ANSWERS, 1), else_=0).label("is_kept")
        keys = rows.c["code", "window_start", "segment", "raw_value"]
        return sa.select(*keys, is_kept, *rows.c[self._grouping.sums]).where(rows.c.place <= MOST_ANSWERS + 1)

    def _commonest(self, groups: sa.Subquery) -> Select:
        """Select the commonest values of each window and of each segment in it, and a row for each segment's rest."""
        sums = self._grouping.sums
        amount = sums[1] if len(sums) > 1 else sums[0]
        label = as_label(groups.c.raw_value, self._features[0].column.type, self._grouping.dialect)
        total = sa.func.sum(groups.c[amount]).over(partition_by=[*_snapshot_key(groups), label])
        labelled = sa.select(groups, label.label("label"), total.label("total"))
        if self._grouping.segments > 1:
            in_segment = [*_snapshot_key(groups), groups.c.segment]
            place = sa.func.row_number().over(partition_by=in_segment, order_by=[groups.c[amount].desc(), label])
            labelled = labelled.add_columns(place.label("place"))
        totalled = labelled.subquery("totalled")
        rows = sa.select(totalled, _is_kept(totalled).label("is_kept")).subquery("ranked")
        value = sa.case((rows.c.is_kept == 1, rows.c.raw_value)).label("kept_value")
        cut = sa.select(*_snapshot_key(rows), rows.c.segment, value, *rows.c["is_kept", "total", *sums]).subquery("cut")
        keys = cut.c[:_SUMS]
        largest = [sa.func.max(cut.c[amount]), sa.func.max(cut.c.total)]
        return sa.select(*keys, *(sa.func.sum(cut.c[name]) for name in sums), *largest).group_by(*keys)

    def _batches(self, rows: Iterator[Row]) -> Iterator[list[Row]]:
        """Yield whole windows, enough at a time to make up for the cost of a call to Arrow."""
        batch: list[Row] = []
        starts = set(self._selection.starts)
        for start, own in groupby(rows, itemgetter(_WINDOW)):
            if start in starts:
                batch += own
            if len(batch) >= _BATCH_ROWS:
                yield batch
                batch = []
        if batch:
            yield batch

    def _snapshots(self, feature: LabelFeature, batch: Sequence[Row]) -> dict[int, Snapshot]:
        kept = [row for row in batch if row[_IS_KEPT]]
        rests = [row for row in batch if not row[_IS_KEPT]]
        columns = list(zip(*kept, *rests, strict=True))
        windows, segments = np.array(columns[_WINDOW : _SEGMENT + 1], dtype=np.int64)
        sums = np.array(columns[_SUMS : _SUMS + len(self._grouping.sums)], dtype=np.float64)
        kind = feature.grid.kind if isinstance(feature.grid, Labels) else "text"
        fetched: Sequence[Any] = columns[_VALUE][: len(kept)]
        if feature.has_decimal_commas:
            fetched = without_unclear_marks(fetched)
        values = to_arrow(feature.column, fetched, booleans=kind == "boolean")
        if rests:
            # This label is what sends rows to `UNNAMED`.
            values = pa.concat_arrays([labels_of(values, kind), from_texts([OTHER_LABEL] * len(rests))])
        coded = Coded(values, np.arange(len(values))) if feature.column.type is ColumnType.LIST else encode(values)
        snapshots = label_snapshots(feature.grid, ValueCounts(coded, windows, segments, sums))
        for start, own in groupby(rests, itemgetter(_WINDOW)):
            snapshots[int(start)] = _with_cuts(snapshots[int(start)], list(own))
        return snapshots


def distinct_values(
    columns: Sequence[SqlColumn], selection: WindowSelection, grouping: Grouping
) -> dict[SqlColumn, DistinctValues]:
    """Fetch up to `MOST_SPELLINGS` values of each of some columns of text, in as few scans as can be."""
    found = {}
    for some in grouping.scans(columns, selection, 1):
        groups = _value_groups(some, selection, grouping)
        distinct = sa.select(groups.c.code, groups.c.raw_value).distinct().subquery("distinct_values")
        place = sa.func.row_number().over(partition_by=distinct.c.code, order_by=distinct.c.code)
        numbered = sa.select(distinct, place.label("place")).subquery("numbered")
        query = sa.select(numbered.c.code, numbered.c.raw_value).where(numbered.c.place <= MOST_SPELLINGS)
        rows = grouping.scoped.session.rows(query)
        for number, column in enumerate(some):
            values = [value for code, value in rows if code == number]
            found[column] = DistinctValues(values, len(values) < MOST_SPELLINGS)
    return found


def _value_groups(columns: Sequence[SqlColumn], selection: WindowSelection, grouping: Grouping) -> sa.Subquery:
    """Group by each column's `raw_value`. The `code` is the column's place."""
    keys = [GroupKey(values={"raw_value": as_value(column, grouping.dialect)}) for column in columns]
    return grouping.groups(selection, keys).subquery("counted")


def _snapshot_key(rows: sa.Subquery) -> list[Expression]:
    return [rows.c.code, rows.c.window_start]


def _is_kept(rows: sa.Subquery) -> Expression:
    """Return 1 for a label that is common in its window or in one segment, or that stands for a missing value."""
    rank = sa.func.dense_rank().over(partition_by=_snapshot_key(rows), order_by=[rows.c.total.desc(), rows.c.label])
    reasons = [rank <= _LABELS_OF_A_WINDOW, sa.func.coalesce(rows.c.label, "").in_(["", MISSING_LABEL])]
    if "place" in rows.c:
        best_place = sa.func.min(rows.c.place).over(partition_by=[*_snapshot_key(rows), rows.c.label])
        reasons.append(best_place <= _LABELS_OF_A_SEGMENT)
    return sa.case((sa.or_(*reasons), 1), else_=0)


def _with_cuts(snapshot: Snapshot, rests: Sequence[Row]) -> Snapshot:
    """Raise the snapshot's `cuts` to the largest counts of the values that stayed in the database."""
    cuts = np.zeros(len(snapshot.segments)) if snapshot.cuts is None else snapshot.cuts.copy()
    for row in rests:
        *_, in_segment, in_all = row
        for segment, largest in ((row[_SEGMENT], in_segment), (ALL_ROWS, in_all)):
            place = np.searchsorted(snapshot.segments, segment)
            cuts[place] = max(cuts[place], float(largest))
    return replace(snapshot, cuts=cuts)
