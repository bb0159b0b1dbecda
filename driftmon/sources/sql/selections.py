"""From a time column's buckets to SQL that selects the rows of some windows, and gives each row its window."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from driftmon.sources.base import WHOLE
from driftmon.sources.sql.buckets import MOST_RANGES, TimeBucket, TimeBuckets, in_sql_order
from driftmon.sources.sql.columns import Expression
from driftmon.sources.sql.dialects.base import bisect
from driftmon.sources.sql.expressions import scaled
from driftmon.windows import WEEK

# Beyond this a CASE strains a database's parser or compiler, so the windows are shared among more queries.
_MOST_BRANCHES = 600


@dataclass(frozen=True, eq=False)
class WindowSelection:
    """The windows that one query covers."""

    # Ascending.
    starts: Sequence[int]
    conditions: Sequence[Expression]
    # A row's window, as the number of `unit` seconds by which it follows the first. Small numbers pack into one key.
    number: Expression
    unit: int = 1

    def start_of(self, number: Expression) -> Expression:
        """Return the start of the window that has a number."""
        return number * self.unit + self.starts[0]


WHOLE_SELECTION = WindowSelection([WHOLE], [], sa.literal(0))


def in_any(selections: Sequence[WindowSelection]) -> Expression:
    """Test whether a row is in one of the selections."""
    return sa.or_(sa.false(), *(sa.and_(sa.true(), *selection.conditions) for selection in selections))


@dataclass
class _ValueRange:
    """Neighbouring values of one window, or of windows that follow each other at even steps."""

    first: Any
    last: Any
    # The first window. None for values that are not wanted.
    window: int | None
    # The value at which the window begins, where steps can be taken from it.
    origin: int | None = None
    has_steps: bool = False


class WindowMap:
    """Which values of a time column belong to which window."""

    def __init__(self, buckets: Sequence[TimeBucket], time_buckets: TimeBuckets) -> None:
        self._buckets = [bucket for bucket in buckets if bucket.is_ordered]
        self._times = time_buckets.times
        self._dialect = time_buckets.relation.dialect
        self._length = time_buckets.calendar.length
        # A window's length in the column's units, where all windows are equally long.
        self._step = None
        if self._times.per_second and self._length <= WEEK:
            self._step = self._length * self._times.per_second

    def selections(self, windows: Collection[int]) -> Iterator[WindowSelection]:
        """Yield selections that cover the windows, oldest first. Nearly always there is one."""
        starts = sorted(windows)
        ranges = self._ranges(set(windows))
        if len(ranges) > _MOST_BRANCHES and len(starts) > 1:
            yield from self.selections(starts[: len(starts) // 2])
            yield from self.selections(starts[len(starts) // 2 :])
        elif ranges:
            yield self._selection(starts, ranges)

    def _ranges(self, wanted: set[int]) -> list[_ValueRange]:
        """Return the ranges from the first that is wanted to the last."""
        ranges: list[_ValueRange] = []
        for bucket in self._buckets:
            window = bucket.window if isinstance(bucket.window, int) and bucket.window in wanted else None
            if ranges and self._continues(ranges[-1], bucket, window):
                ranges[-1].last = max(ranges[-1].last, bucket.last, key=in_sql_order)
                ranges[-1].has_steps |= window != ranges[-1].window
            elif ranges or window is not None:
                ranges.append(_ValueRange(bucket.first, bucket.last, window, self._origin(bucket, window)))
        if ranges and ranges[-1].window is None:
            ranges.pop()
        return ranges

    def _origin(self, bucket: TimeBucket, window: int | None) -> int | None:
        per_second = self._times.per_second
        if not (self._step and per_second) or window is None or bucket.instant is None:
            return None
        zone_offset = int(bucket.first) // per_second - bucket.instant
        return (window + zone_offset) * per_second

    def _continues(self, values: _ValueRange, bucket: TimeBucket, window: int | None) -> bool:
        """Return whether a bucket can join the range before it."""
        if window == values.window and not values.has_steps:
            return True
        # Steps are taken only where they are seen to give the right windows, which a change of the clocks ends.
        right_so_far = values.has_steps or self._stepped(values, values.first, values.last) == {values.window}
        return window is not None and right_so_far and self._stepped(values, bucket.first, bucket.last) == {window}

    def _stepped(self, values: _ValueRange, first: Any, last: Any) -> set[int]:
        """Return the windows that steps from a range's origin would give two values."""
        if values.window is None or values.origin is None or self._step is None or isinstance(last, str):
            return set()
        offsets = [float(value - values.origin) for value in (first, last)]
        if not all(0 <= offset < math.inf for offset in offsets):
            return set()
        return {values.window + math.floor(offset / self._step) * self._length for offset in offsets}

    def _selection(self, starts: Sequence[int], ranges: Sequence[_ValueRange]) -> WindowSelection:
        unit = math.gcd(self._length, *(start - starts[0] for start in starts))
        runs = [list(run) for is_wanted, run in groupby(ranges, lambda each: each.window is not None) if is_wanted]
        if len(runs) > MOST_RANGES:
            number = self._number(ranges, starts[0], unit)
            conditions = [self._times.between(ranges[0].first, ranges[-1].last), number.is_not(None)]
        else:
            number = self._number([values for run in runs for values in run], starts[0], unit)
            conditions = [sa.or_(*(self._times.between(run[0].first, run[-1].last) for run in runs))]
        return WindowSelection(starts, conditions, number, unit)

    def _number(self, ranges: Sequence[_ValueRange], first_start: int, unit: int) -> Expression:
        bounds = [self._times.constant(values.first) for values in ranges[1:]]
        return bisect(self._times.position, bounds, [self._number_in(values, first_start, unit) for values in ranges])

    def _number_in(self, values: _ValueRange, first_start: int, unit: int) -> Expression:
        if values.window is None:
            return sa.null()
        number = (values.window - first_start) // unit
        if not values.has_steps or self._step is None:
            return sa.literal(number)
        since_origin = self._times.fetched(self._times.position) - values.origin
        return scaled(self._dialect.quotient(since_origin, self._step), self._length // unit, number)
