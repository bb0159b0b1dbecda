"""Counting by value, with a bounded answer however many values there are: categorical and multiple-choice features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from operator import itemgetter

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from driftmon.histograms.grids import MISSING_LABEL, OTHER_LABEL, Choices, Labels
from driftmon.histograms.snapshots import ALL_ROWS, MOST_LABELS, Snapshot
from driftmon.sources.base import Counts
from driftmon.sources.sql.fields import Expression, Field, Row, Select, Storage
from driftmon.sources.sql.scans import Scan
from driftmon.sources.sql.spans import Span
from driftmon.sources.sql.values import fetched, spelled, to_arrow
from driftmon.sources.value_counts import LABELS_OF_A_SEGMENT, ValueCounts, label_snapshots
from driftmon.values.arrow import from_texts
from driftmon.values.labels import Coded, encode, labels_of

# Twice what a snapshot keeps, since Python may yet find that some of them are one label.
_LABELS_OF_A_WINDOW, _LABELS_OF_A_SEGMENT = 2 * MOST_LABELS, 2 * LABELS_OF_A_SEGMENT
# Answers to a multiple-choice question cannot be cut: each may tick a common option.
MOST_ANSWERS = 200_000
_BATCH_ROWS = 50_000
# The columns of an answer. After them come the sums and, where labels can be cut, two largest counts.
_FEATURE, _WINDOW, _SEGMENT, _VALUE, _IS_KEPT, _SUMS = range(6)


@dataclass(frozen=True, eq=False)
class LabelFeature:
    name: str
    grid: Labels | Choices
    field: Field

    @property
    def can_be_cut(self) -> bool:
        return isinstance(self.grid, Labels) and self.field.storage is not Storage.LIST

    @property
    def company(self) -> object:
        """Features with the same can share a scan."""
        return self.field.storage if self.can_be_cut else self


class LabelQuery:
    def __init__(self, features: Sequence[LabelFeature], span: Span, scan: Scan) -> None:
        self._features, self._span, self._scan = features, span, scan

    @property
    def statement(self) -> Select:
        values = [fetched(feature.field, self._scan.dialect) for feature in self._features]
        groups = self._scan.groups(self._span, {"raw_value": values}, len(values)).subquery("counted")
        query = self._commonest(groups) if self._features[0].can_be_cut else self._all(groups)
        return query.order_by(*query.selected_columns[: _WINDOW + 1])

    def count(self, counts: Counts) -> None:
        rows = chain.from_iterable(self._scan.scoped.session.chunks(self.statement))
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
        place = sa.func.row_number().over(partition_by=groups.c.window_start, order_by=groups.c.segment)
        rows = sa.select(groups, place.label("place")).subquery("numbered")
        is_kept = sa.case((rows.c.place <= MOST_ANSWERS, 1), else_=0)
        keys = rows.c["feature", "window_start", "segment", "raw_value"]
        return sa.select(*keys, is_kept, *rows.c[self._scan.sums]).where(rows.c.place <= MOST_ANSWERS + 1)

    def _commonest(self, groups: sa.Subquery) -> Select:
        """The commonest values of each window and of each segment in it, and for each segment one row for the rest."""
        amount = self._scan.sums[len(self._scan.sums) > 1]
        label = spelled(groups.c.raw_value, self._features[0].field.storage, self._scan.dialect)
        totalled = sa.select(
            groups,
            label.label("label"),
            sa.func.sum(groups.c[amount]).over(partition_by=[*_snapshot(groups), label]).label("total"),
            self._place_in_segment(groups, groups.c[amount].desc(), label).label("place"),
        ).subquery("totalled")
        rows = sa.select(totalled, self._is_kept(totalled).label("is_kept")).subquery("ranked")
        value = sa.case((rows.c.is_kept == 1, rows.c.raw_value)).label("kept_value")
        cut = sa.select(
            *_snapshot(rows), rows.c.segment, value, *rows.c["is_kept", "total", *self._scan.sums]
        ).subquery("cut")
        keys = cut.c[:_SUMS]
        largest = [sa.func.max(cut.c[amount]), sa.func.max(cut.c.total)]
        return sa.select(*keys, *(sa.func.sum(cut.c[name]) for name in self._scan.sums), *largest).group_by(*keys)

    def _place_in_segment(self, groups: sa.Subquery, *order: Expression) -> Expression:
        if self._scan.segments == 1:
            return sa.null()
        return sa.func.row_number().over(partition_by=[*_snapshot(groups), groups.c.segment], order_by=order)

    def _is_kept(self, rows: sa.Subquery) -> Expression:
        rank = sa.func.dense_rank().over(partition_by=_snapshot(rows), order_by=[rows.c.total.desc(), rows.c.label])
        reasons = [rank <= _LABELS_OF_A_WINDOW, sa.func.coalesce(rows.c.label, "").in_(["", MISSING_LABEL])]
        if self._scan.segments > 1:
            best_place = sa.func.min(rows.c.place).over(partition_by=[*_snapshot(rows), rows.c.label])
            reasons.append(best_place <= _LABELS_OF_A_SEGMENT)
        return sa.case((sa.or_(*reasons), 1), else_=0)

    def _batches(self, rows: Iterator[Row]) -> Iterator[list[Row]]:
        """Whole windows, enough at a time to make up for the cost of a call to Arrow."""
        batch: list[Row] = []
        starts = set(self._span.starts)
        for start, own in groupby(rows, itemgetter(_WINDOW)):
            batch += own if start in starts else ()
            if len(batch) >= _BATCH_ROWS:
                yield batch
                batch = []
        if batch:
            yield batch

    def _snapshots(self, feature: LabelFeature, batch: Sequence[Row]) -> dict[int, Snapshot]:
        kept, rests = [row for row in batch if row[_IS_KEPT]], [row for row in batch if not row[_IS_KEPT]]
        columns = list(zip(*kept, *rests, strict=True))
        windows, segments = np.array(columns[_WINDOW : _SEGMENT + 1], dtype=np.int64)
        sums = np.array(columns[_SUMS : _SUMS + len(self._scan.sums)], dtype=np.float64)
        kind = feature.grid.kind if isinstance(feature.grid, Labels) else "text"
        values = to_arrow(feature.field, columns[_VALUE][: len(kept)], booleans=kind == "boolean")
        if rests:
            # This label is what sends rows to `UNNAMED`.
            values = pa.concat_arrays([labels_of(values, kind), from_texts([OTHER_LABEL] * len(rests))])
        coded = Coded(values, np.arange(len(values))) if feature.field.storage is Storage.LIST else encode(values)
        snapshots = label_snapshots(feature.grid, ValueCounts(coded, windows, segments, sums))
        for start, own in groupby(rests, itemgetter(_WINDOW)):
            snapshots[int(start)] = _with_cuts(snapshots[int(start)], list(own))
        return snapshots


def _snapshot(rows: sa.Subquery) -> list[Expression]:
    return [rows.c.feature, rows.c.window_start]


def _with_cuts(snapshot: Snapshot, rests: Sequence[Row]) -> Snapshot:
    """Raises the snapshot's `cuts` to the largest counts of the values that stayed in the database."""
    cuts = np.zeros(len(snapshot.segments)) if snapshot.cuts is None else snapshot.cuts.copy()
    for row in rests:
        *_, in_segment, in_all = row
        for segment, largest in ((row[_SEGMENT], in_segment), (ALL_ROWS, in_all)):
            place = np.searchsorted(snapshot.segments, segment)
            cuts[place] = max(cuts[place], float(largest))
    return replace(snapshot, cuts=cuts)
