"""The group, a window and a segment, that each row of a part is counted in, and how much the row counts for."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftmon.sources.base import Scope, SegmentKey
from driftmon.sources.counting.cells import Cells, narrowest
from driftmon.sources.counting.contents import Unusable
from driftmon.sources.counting.rows import Rows
from driftmon.sources.numbers import read_numbers
from driftmon.sources.segments import segment_numbers
from driftmon.stats.arrays import Floats, Ints
from driftmon.stats.snapshots import FIRST_NAMED

# Above this a weight is a placeholder, and the sum of its squares might not be finite.
_HEAVIEST = 1e100


@dataclass(frozen=True, eq=False)
class Layout:
    """Groups are numbered by window, then by segment."""

    windows: frozenset[int]
    segments: int
    # How many sums are kept: rows, and under `weight` also Σw and Σw².
    sums: int

    @staticmethod
    def of(windows: frozenset[int], scope: Scope, segments: Sequence[SegmentKey]) -> "Layout":
        return Layout(windows, FIRST_NAMED + len(segments) if scope.segment_by else 1, 3 if scope.weight else 1)

    @cached_property
    def starts(self) -> Ints:
        return np.array(sorted(self.windows), dtype=np.int64)

    @property
    def groups(self) -> int:
        return len(self.windows) * self.segments


@dataclass(frozen=True, eq=False)
class Weighed:
    """Rows whose weight and count are usable."""

    rows: Rows
    segments: Ints | None
    # What each row adds to each sum; None for 1.
    amounts: list[Floats | None]


@dataclass(frozen=True, eq=False)
class Grouped:
    rows: Rows
    # The groups of the windows from the rows' first to their last, and each row's place among those.
    span: range
    groups: Cells
    amounts: list[Floats | None]
    # The windows that have any of the rows, as places in the layout.
    windows: Ints

    def keys(self, cells: Cells, width: int) -> tuple[Ints, slice]:
        """Of a flat array with `width` cells for each group: each row's place in the rows' stretch, and that stretch."""
        keys = np.multiply(self.groups, width, dtype=narrowest(len(self.span) * width))
        keys += cells
        return keys.astype(np.int64, copy=False), slice(self.span.start * width, self.span.stop * width)


def weigh(rows: Rows, segments: Sequence[SegmentKey]) -> tuple[Weighed, dict[str, Unusable]]:
    """Also gives, by column, the rows that were set aside."""
    scope = rows.stretch.source.table.scope
    factors = {name: read_numbers(rows.column((name,))).values for name in (scope.count, scope.weight) if name}
    kept, set_aside = np.ones(len(rows), dtype=np.bool_), {}
    for name, values in factors.items():
        if (unusable := kept & ~((values >= 0) & (values <= _HEAVIEST))).any():
            set_aside[name] = rows.unusable(name, unusable)
            kept &= ~unusable
    if scope.count:
        kept &= factors[scope.count] > 0
    rows, factors = rows.keeping(kept), {name: values[kept].astype(np.float64) for name, values in factors.items()}
    count = factors[scope.count] if scope.count else None
    amounts = [count]
    if scope.weight:
        weight = factors[scope.weight]
        total = weight if count is None else count * weight
        amounts += [total, total * weight]
    numbers = segment_numbers(rows.segment_columns(), segments) if scope.segment_by else None
    return Weighed(rows, numbers, amounts), set_aside


def group(weighed: Weighed, layout: Layout) -> Grouped | None:
    """Those of the rows that lie in the layout's windows, if any do."""
    rows, segments, amounts = weighed.rows, weighed.segments, weighed.amounts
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
    return Grouped(rows, span, groups, amounts, filled)
