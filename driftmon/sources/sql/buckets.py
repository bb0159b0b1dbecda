"""The census of a time column: its rows in buckets, each small enough to lie in one window."""

import math
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.sql.clocks import Clock
from driftmon.sources.sql.fields import Expression, Row, Storage
from driftmon.sources.sql.relation import Relation
from driftmon.sources.sql.values import decoded
from driftmon.windows import DAY, HOUR, YEAR, Calendar, to_moment

MOST_BUCKETS = 400_000
MOST_RANGES = 48


class Aside(Enum):
    """Why rows have no window."""

    UNREADABLE = auto()
    BEFORE_START = auto()
    FUTURE = auto()


@dataclass(frozen=True, slots=True)
class Bucket:
    # Its lowest and highest value, as the clock fetches them.
    first: Any
    last: Any
    rows: int
    # When `first` is.
    instant: int | None
    # The start of its window. None while its ends disagree.
    fate: int | Aside | None

    @property
    def has_place(self) -> bool:
        """Null and NaN lie in no range of values."""
        return self.first is not None and self.first == self.first


def in_sql_order(value: Any) -> tuple[bool, Any]:
    """SQLite puts numbers before text."""
    return isinstance(value, str), value


@dataclass
class TimeBuckets:
    relation: Relation
    clock: Clock
    calendar: Calendar
    start: int | None
    horizon: int

    def buckets(self, conditions: Sequence[Expression]) -> list[Bucket]:
        """Those with a place come first, in the order of their values."""
        grains = self._grains()
        found = self._fetch(next(grains), conditions)
        while not _is_tangled(found):
            if all(bucket.fate is not None for bucket in found):
                return found
            found = self._refine(found, next(grains), conditions)
        self.clock = self.clock.untangled()
        return self.buckets(conditions)

    def fate(self, instant: int | None) -> int | Aside:
        if instant is None:
            return Aside.UNREADABLE
        if self.start is not None and instant < self.start:
            return Aside.BEFORE_START
        return Aside.FUTURE if instant > self.horizon else self.calendar.start_of(instant)

    def _grains(self) -> Iterator[int | None]:
        """Ever shorter buckets, in seconds; the first usually fits the windows. None gives each value its own."""
        grain = math.gcd(self.calendar.length, DAY)
        # Under longer windows, so few days hold a bound that it is cheaper to look at those twice.
        if self.calendar.length <= DAY and self.clock.field.storage not in (Storage.DATE, Storage.TIMESTAMP):
            seasons = [to_moment(time.time() - back, self.calendar.zone).utcoffset() for back in (0, YEAR // 2)]
            grain = math.gcd(grain, *(int(offset.total_seconds()) for offset in seasons if offset))
        yield from dict.fromkeys(math.gcd(grain, each) for each in (DAY, HOUR, HOUR // 4, 60, 1))
        yield None

    def _refine(self, found: Sequence[Bucket], grain: int | None, conditions: Sequence[Expression]) -> list[Bucket]:
        """Replaces the buckets whose ends disagree with smaller ones."""
        places = [place for place, bucket in enumerate(found) if bucket.fate is None]
        runs = [[place for _, place in run] for _, run in groupby(enumerate(places), lambda pair: pair[1] - pair[0])]
        spans = [(run[0], run[-1]) for run in runs] if len(runs) <= MOST_RANGES else [(places[0], places[-1])]
        replaced = {place for first, last in spans for place in range(first, last + 1)}
        ranges = sa.or_(*(self.clock.between(found[first].first, found[last].last) for first, last in spans))
        kept = [bucket for place, bucket in enumerate(found) if place not in replaced]
        return _ordered([*kept, *self._fetch(grain, [*conditions, ranges])])

    def _fetch(self, grain: int | None, conditions: Sequence[Expression]) -> list[Bucket]:
        clock = self.clock
        keys = clock.bucket(grain) if grain else [clock.position]
        labelled = (self.relation.dialect.few_valued(key).label(f"bucket_{index}") for index, key in enumerate(keys))
        rows = self.relation.select(clock.position.label("moment"), *labelled).where(*conditions).subquery("each_row")
        ends = (clock.fetched(end(rows.c.moment)) for end in (sa.func.min, sa.func.max))
        query = sa.select(*ends, sa.func.count()).group_by(*rows.c[1:]).limit(MOST_BUCKETS + 1)
        groups = self.relation.session.rows(query)
        if len(groups) > MOST_BUCKETS:
            raise SourceError(
                f"The column {self.relation.place_of(clock.field)} has over {MOST_BUCKETS:,} distinct times to read."
                " Set `start` or a longer `window`, or turn the column into timestamps in a `query`."
            )
        return _ordered(self._read(groups))

    def _read(self, groups: Sequence[Row]) -> list[Bucket]:
        ends = [decoded(value) for first, last, _ in groups for value in (first, last)]
        instants = self.clock.instants(ends)
        fates = list(map(self.fate, instants))
        return [
            Bucket(ends[at], ends[at + 1], rows, instants[at], fates[at] if fates[at] == fates[at + 1] else None)
            for at, (_, _, rows) in zip(range(0, len(ends), 2), groups, strict=True)
        ]


def _ordered(buckets: Sequence[Bucket]) -> list[Bucket]:
    placed = sorted((bucket for bucket in buckets if bucket.has_place), key=lambda bucket: in_sql_order(bucket.first))
    return placed + [bucket for bucket in buckets if not bucket.has_place]


def _is_tangled(buckets: Sequence[Bucket]) -> bool:
    """Whether some range of values holds rows of two windows, as 9:15 AM and 9:45 AM lie around 9:30 PM."""
    reach: Bucket | None = None
    for bucket in filter(lambda bucket: bucket.has_place, buckets):
        overlaps = reach is not None and in_sql_order(bucket.first) < in_sql_order(reach.last)
        if reach is not None and overlaps and (bucket.fate is None or bucket.fate != reach.fate):
            return True
        if reach is None or in_sql_order(bucket.last) > in_sql_order(reach.last):
            reach = bucket
    return False
