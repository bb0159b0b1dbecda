"""The group, a window and a segment, that each row of a part is counted in."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from driftmon.arrays import AnyInts, Floats, Ints, narrowest
from driftmon.histograms.snapshots import FIRST_NAMED
from driftmon.sources.base import Scope, SegmentKey
from driftmon.sources.counting.batches import RowBatch
from driftmon.sources.counting.rows import Rows


@dataclass(frozen=True, eq=False)
class GroupLayout:
    """The numbering of groups: by window, then by segment."""

    windows: frozenset[int]
    segments: int
    # How many sums are kept: rows, and under `weight` also Σw and Σw².
    sums: int

    @staticmethod
    def of(windows: frozenset[int], scope: Scope, segments: Sequence[SegmentKey]) -> "GroupLayout":
        """Return the layout for these windows and segments."""
        return GroupLayout(windows, FIRST_NAMED + len(segments) if scope.segment_by else 1, 3 if scope.weight else 1)

    @cached_property
    def starts(self) -> Ints:
        """The windows' starts, ascending."""
        return np.array(sorted(self.windows), dtype=np.int64)

    @property
    def groups(self) -> int:
        """The number of groups."""
        return len(self.windows) * self.segments


@dataclass(frozen=True, eq=False)
class Grouped:
    """The rows of a batch, each with its group."""

    rows: Rows
    # The groups of the windows from the rows' first to their last, and each row's place among those.
    span: range
    groups: AnyInts
    amounts: list[Floats | None]
    # The rows' codes on the axes of joint grids, by column and axis, the least recently used first.
    recent_codes: dict[object, AnyInts] = field(default_factory=dict)

    def keys(self, cells: AnyInts, width: int) -> tuple[AnyInts, slice]:
        """Return each row's place in a slice of a flat array with `width` cells for each group, and that slice."""
        kind = narrowest(len(self.span) * width)
        keys = np.multiply(self.groups, width, dtype=kind)
        keys += cells.astype(kind, copy=False)
        return keys, slice(self.span.start * width, self.span.stop * width)


def group(batch: RowBatch, segments: AnyInts | None, layout: GroupLayout) -> Grouped | None:
    """Return the rows that lie in the layout's windows, or None if none does. `segments` has each row's number."""
    rows = batch.rows
    amounts = batch.amounts
    if (flags := rows.in_windows(layout.windows)) is not None:
        places = np.flatnonzero(flags)
        rows = rows.at(places)
        segments = None if segments is None else segments[places]
        amounts = [None if amount is None else amount[places] for amount in amounts]
    if not len(rows):
        return None
    windows = np.searchsorted(layout.starts, rows.starts)
    filled = windows[rows.by_window > 0]
    span = range(filled[0] * layout.segments, (filled[-1] + 1) * layout.segments)
    groups: AnyInts = np.zeros(len(rows), narrowest(len(span)))
    if len(filled) > 1:
        groups = (windows * layout.segments - span.start).astype(groups.dtype).take(rows.windows, mode="clip")
    if segments is not None:
        groups += segments
    return Grouped(rows, span, groups, amounts)
