"""The group, a window and a segment, that each row of a part is counted in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.histograms.snapshots import FIRST_NAMED
from driftmon.sources.base import Scope, SegmentKey
from driftmon.sources.counting.batches import RowBatch
from driftmon.sources.counting.cells import Cells, narrowest
from driftmon.sources.counting.rows import Rows


@dataclass(frozen=True, eq=False)
class GroupLayout:
    """Groups are numbered by window, then by segment."""

    windows: frozenset[int]
    segments: int
    # How many sums are kept: rows, and under `weight` also Σw and Σw².
    sums: int

    @staticmethod
    def of(windows: frozenset[int], scope: Scope, segments: Sequence[SegmentKey]) -> "GroupLayout":
        return GroupLayout(windows, FIRST_NAMED + len(segments) if scope.segment_by else 1, 3 if scope.weight else 1)

    @cached_property
    def starts(self) -> Ints:
        return np.array(sorted(self.windows), dtype=np.int64)

    @property
    def groups(self) -> int:
        return len(self.windows) * self.segments


@dataclass(frozen=True, eq=False)
class Grouped:
    rows: Rows
    # The groups of the windows from the rows' first to their last, and each row's place among those.
    span: range
    groups: Cells
    amounts: list[Floats | None]

    def keys(self, cells: Cells, width: int) -> tuple[Ints, slice]:
        """Each row's place in a slice of a flat array that has `width` cells for each group, and that slice."""
        keys = np.multiply(self.groups, width, dtype=narrowest(len(self.span) * width)) + cells
        return keys.astype(np.int64, copy=False), slice(self.span.start * width, self.span.stop * width)


def group(batch: RowBatch, segments: Ints | None, layout: GroupLayout) -> Grouped | None:
    """Those of the rows that lie in the layout's windows, if any do. `segments` has each row's number."""
    rows, amounts = batch.rows, batch.amounts
    if (flags := rows.in_windows(layout.windows)) is not None:
        places = np.flatnonzero(flags)
        rows, segments = rows.at(places), None if segments is None else segments[places]
        amounts = [None if amount is None else amount[places] for amount in amounts]
    if not len(rows):
        return None
    windows = np.searchsorted(layout.starts, rows.starts)
    filled = windows[rows.by_window > 0]
    span = range(filled[0] * layout.segments, (filled[-1] + 1) * layout.segments)
    groups = (windows * layout.segments - span.start).astype(narrowest(len(span))).take(rows.windows, mode="clip")
    if segments is not None:
        groups += segments
    return Grouped(rows, span, groups, amounts)
