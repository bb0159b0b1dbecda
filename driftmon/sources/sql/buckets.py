"""A time column's rows in buckets, each small enough to lie in one window."""

import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.sql.columns import ColumnType, Expression, Row
from driftmon.sources.sql.fetched import decoded
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.time_columns import SqlTimeColumn
from driftmon.windows import DAY, HOUR, YEAR, Calendar, to_moment

MOST_BUCKETS = 400_000
# A filter names no more ranges of time than this.
MOST_RANGES = 48


class NoWindow(Enum):
    """Why rows have no window."""

    UNREADABLE = auto()
    BEFORE_START = auto()
    FUTURE = auto()


@dataclass(frozen=True, slots=True)
class TimeBucket:
    """Rows whose times lie close together."""

    # Its lowest and highest value, as fetched.
    first: Any
    last: Any
    rows: int
    # When `first` is.
    instant: int | None
    # The start of its window. None while its ends disagree.
    window: int | NoWindow | None
    # By name, the sum of each amount that was asked for.
    sums: Mapping[str, int]

    @property
    def is_ordered(self) -> bool:
        """Return whether it lies in a range of values, which null and NaN do not."""
        return self.first is not None and self.first == self.first


def in_sql_order(value: Any) -> tuple[bool, Any]:
    """Return a key that sorts fetched values as SQLite does, numbers before text."""
    return isinstance(value, str), value


@dataclass
class TimeBuckets:
    """Groups a relation's rows by time, ever finer until each group lies in one window."""

    relation: Relation
    times: SqlTimeColumn
    calendar: Calendar
    start: int | None
    horizon: int

    def fetch(self, conditions: Sequence[Expression], amounts: Mapping[str, Expression]) -> list[TimeBucket]:
        """Return the buckets of the rows that meet the conditions: first the ordered ones, in order."""
        widths = self._widths()
        buckets = self._fetch(next(widths), conditions, amounts)
        while not _windows_interleave(buckets):
            ranges = _unsettled_ranges(buckets)
            if not ranges:
                return buckets
            within = sa.or_(*(self.times.between(buckets[each[0]].first, buckets[each[-1]].last) for each in ranges))
            replaced = set().union(*ranges)
            kept = [bucket for place, bucket in enumerate(buckets) if place not in replaced]
            buckets = _in_order(kept + self._fetch(next(widths), [*conditions, within], amounts))
        self.times.reorder()
        return self.fetch(conditions, amounts)

    def window_of(self, instant: int | None) -> int | NoWindow:
        """Return the start of an instant's window, or why it has none."""
        if instant is None:
            return NoWindow.UNREADABLE
        if self.start is not None and instant < self.start:
            return NoWindow.BEFORE_START
        if instant > self.horizon:
            return NoWindow.FUTURE
        return self.calendar.start_of(instant)

    def _widths(self) -> Iterator[int | None]:
        """Yield ever smaller widths in seconds; the first usually fits the windows. None gives each value a bucket."""
        width = math.gcd(self.calendar.length, DAY)
        is_local = self.times.column.type in (ColumnType.DATE, ColumnType.TIMESTAMP)
        # Under longer windows, so few days hold a bound that it is cheaper to look at those twice.
        if self.calendar.length <= DAY and not is_local:
            offsets = [to_moment(time.time() - back, self.calendar.zone).utcoffset() for back in (0, YEAR // 2)]
            width = math.gcd(width, *(int(offset.total_seconds()) for offset in offsets if offset))
        yield from dict.fromkeys(math.gcd(width, each) for each in (DAY, HOUR, HOUR // 4, 60, 1))
        yield None

    def _fetch(
        self, width: int | None, conditions: Sequence[Expression], amounts: Mapping[str, Expression]
    ) -> list[TimeBucket]:
        times = self.times
        keys = times.bucket(width) if width else [times.position]
        named_keys = {f"bucket_{index}": key for index, key in enumerate(keys)}
        selected = {"moment": times.position, **named_keys, **amounts}
        each_row = self.relation.select(*(value.label(name) for name, value in selected.items())).where(*conditions)
        rows = self.relation.dialect.subquery(each_row, "each_row")
        query = sa.select(
            times.fetched(sa.func.min(rows.c.moment)).label("first_moment"),
            times.fetched(sa.func.max(rows.c.moment)).label("last_moment"),
            sa.func.count().label("row_count"),
            *(sa.func.sum(rows.c[name]) for name in amounts),
        )
        groups = self.relation.session.rows(query.group_by(*rows.c[tuple(named_keys)]).limit(MOST_BUCKETS + 1))
        if len(groups) > MOST_BUCKETS:
            raise SourceError(
                f"The column {self.relation.place_of(times.column)} has over {MOST_BUCKETS:,} distinct times to read."
                " Set `start` or a longer `window`, or turn the column into timestamps in a `query`."
            )
        return _in_order(list(self._read(groups, list(amounts))))

    def _read(self, groups: Sequence[Row], amounts: Sequence[str]) -> Iterator[TimeBucket]:
        instants = self.times.instants([decoded(end) for group in groups for end in group[:2]])
        for group, first_instant, last_instant in zip(groups, instants[::2], instants[1::2], strict=True):
            first, last, rows, *totals = group
            window = self.window_of(first_instant)
            settled = window if window == self.window_of(last_instant) else None
            sums = {name: int(total or 0) for name, total in zip(amounts, totals, strict=True)}
            yield TimeBucket(decoded(first), decoded(last), int(rows), first_instant, settled, sums)


def _in_order(buckets: Sequence[TimeBucket]) -> list[TimeBucket]:
    ordered = [bucket for bucket in buckets if bucket.is_ordered]
    ordered.sort(key=lambda bucket: in_sql_order(bucket.first))
    return ordered + [bucket for bucket in buckets if not bucket.is_ordered]


def _unsettled_ranges(buckets: Sequence[TimeBucket]) -> list[range]:
    """Return the places of the buckets whose ends disagree, neighbours together. Too many ranges become one."""
    ranges: list[range] = []
    for place, bucket in enumerate(buckets):
        if bucket.window is None:
            first = ranges.pop().start if ranges and ranges[-1].stop == place else place
            ranges.append(range(first, place + 1))
    return ranges if len(ranges) <= MOST_RANGES else [range(ranges[0].start, ranges[-1].stop)]


def _windows_interleave(buckets: Sequence[TimeBucket]) -> bool:
    """Return whether some range of values holds rows of two windows, as 9:15 AM and 9:45 AM lie around 9:30 PM."""
    ordered = [bucket for bucket in buckets if bucket.is_ordered]
    if not ordered:
        return False
    furthest = ordered[0]
    for bucket in ordered[1:]:
        overlaps = in_sql_order(bucket.first) < in_sql_order(furthest.last)
        if overlaps and (bucket.window is None or bucket.window != furthest.window):
            return True
        if in_sql_order(bucket.last) > in_sql_order(furthest.last):
            furthest = bucket
    return False
