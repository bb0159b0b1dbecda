"""Counting on grids whose cells are known beforehand: continuous and joint features."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
import sqlalchemy as sa

from driftmon.arrays import Floats, Ints
from driftmon.histograms.grids import MISSING, MISSING_LABEL, UNNAMED, Categories, Edges, Joint
from driftmon.sources.base import Counts
from driftmon.sources.sql.fields import TEXTS, Expression, Field, Row, Select, Storage
from driftmon.sources.sql.matching import MOST_SPELLINGS, Matcher, Seen
from driftmon.sources.sql.numbers import as_numbers
from driftmon.sources.sql.scans import Scan
from driftmon.sources.sql.scoped import Scoped
from driftmon.sources.sql.spans import Span, in_any
from driftmon.sources.sql.values import fetched, plain_array
from driftmon.sources.sums import add_at
from driftmon.sources.value_counts import snapshot_of
from driftmon.values.numbers import read_numbers


@dataclass(frozen=True, eq=False)
class _Leftover:
    """Text on an axis that SQL cannot read as a number. Rows are grouped by it, and Python finds its code."""

    axis: int
    edges: Edges
    text: Expression


class CellFeature:
    """SQL gives a row one number for its codes on all axes, each of which has two more codes than cells."""

    def __init__(
        self, name: str, grid: Edges | Joint, fields: Sequence[Field], scoped: Scoped, spans: Sequence[Span]
    ) -> None:
        self.name, self.grid, self._scoped, self._spans = name, grid, scoped, spans
        axes = grid.axes if isinstance(grid, Joint) else (grid,)
        self.shape = [axis.cells + 2 for axis in axes]
        self.leftovers: list[_Leftover] = []
        codes = [self._code(index, axis, field) for index, (axis, field) in enumerate(zip(axes, fields, strict=True))]
        self.code = codes[0]
        for code, size in zip(codes[1:], self.shape[1:], strict=True):
            self.code = self.code * size + code
        # Columns of text need keys of their own, so they cannot share a scan.
        self.company = self if self.leftovers else CellFeature

    def cells(self, combined: Ints, leftovers: Sequence[Sequence[Any]]) -> Ints:
        """The columns of a snapshot, from what SQL gave."""
        codes = np.unravel_index(combined, self.shape)
        for leftover, texts in zip(self.leftovers, leftovers, strict=True):
            numbers, own = read_numbers(plain_array(texts)), codes[leftover.axis]
            is_number = ~np.isnan(numbers.values)
            own[is_number] = np.searchsorted(leftover.edges.array, numbers.values[is_number], side="right")
            if numbers.text is not None:
                own[numbers.text] = self.shape[leftover.axis] + UNNAMED
        if isinstance(self.grid, Edges):
            return codes[0]
        cells: Ints = np.pad(self.grid.cell_of_codes, (0, 2), constant_values=self.grid.cells + 2 + MISSING)[codes]
        return cells

    def _code(self, index: int, axis: Edges | Categories, field: Field) -> Expression:
        missing = axis.cells + 2 + MISSING
        if isinstance(axis, Categories):
            codes = {label: code for code, label in enumerate(axis.labels)} | {MISSING_LABEL: missing}
            return Matcher(field, self._scoped.dialect, axis.kind, self._seen(field)).code(codes, len(axis.labels))
        numeric = as_numbers(field, self._scoped.relation)
        if (text := numeric.leftover) is not None:
            self.leftovers.append(_Leftover(index, axis, text))
        edges = axis.narrowed.astype(np.float64) if field.storage is Storage.FLOAT32 else axis.array
        finite = edges.clip(-sys.float_info.max, sys.float_info.max).tolist()
        return sa.func.coalesce(numeric.where_readable(self._scoped.dialect.search(numeric.double, finite)), missing)

    def _seen(self, field: Field) -> Seen:
        if field.storage not in TEXTS:
            return Seen()
        distinct = self._scoped.select(fetched(field, self._scoped.dialect)).where(in_any(self._spans)).distinct()
        values = [value for (value,) in self._scoped.session.rows(distinct.limit(MOST_SPELLINGS))]
        return Seen(values, len(values) < MOST_SPELLINGS)


class CellQuery:
    """One scan for some features. Its answer is added up as it arrives, so its length costs no memory."""

    def __init__(self, features: Sequence[CellFeature], span: Span, scan: Scan) -> None:
        self._features, self._span, self._scan = features, span, scan
        # Each feature's codes follow those of the one before.
        self._offsets = [0, *accumulate(math.prod(feature.shape) for feature in features[:-1])]

    @property
    def statement(self) -> Select:
        codes = [feature.code + offset for feature, offset in zip(self._features, self._offsets, strict=True)]
        texts = {f"text_{leftover.axis}": [leftover.text] for leftover in self._features[0].leftovers}
        return self._scan.groups(self._span, {"cell": codes, **texts})

    def count(self, counts: Counts) -> None:
        scan, starts = self._scan, self._span.starts
        shape = (len(scan.sums), len(starts), scan.segments)
        sums = [np.zeros((*shape, feature.grid.cells + 2)) for feature in self._features]
        for chunk in scan.scoped.session.chunks(self.statement):
            self._add(chunk, sums)
        for feature, totals in zip(self._features, sums, strict=True):
            for place in np.flatnonzero(totals[0].any(axis=(1, 2))).tolist():
                counts.snapshots[feature.name, starts[place]] = snapshot_of(feature.grid, totals[:, place])

    def _add(self, chunk: Sequence[Row], sums: Sequence[Floats]) -> None:
        columns, sum_count = list(zip(*chunk, strict=True)), len(self._scan.sums)
        windows, segments, codes = np.array(columns[1:4], dtype=np.int64)
        amounts, leftovers = np.array(columns[-sum_count:], dtype=np.float64), columns[4:-sum_count]
        starts = np.array(self._span.starts)
        groups = np.searchsorted(starts, windows) * self._scan.segments + segments
        # Where a database keeps no snapshot, a row may have arrived in a window that the census found empty.
        owners = np.where(np.isin(windows, starts), np.searchsorted(self._offsets, codes, side="right") - 1, -1)
        for index, (feature, totals) in enumerate(zip(self._features, sums, strict=True)):
            own = np.flatnonzero(owners == index)
            cells = feature.cells(codes[own] - self._offsets[index], [[texts[at] for at in own] for texts in leftovers])
            add_at(totals.reshape(sum_count, -1), groups[own] * totals.shape[-1] + cells, list(amounts[:, own]))
