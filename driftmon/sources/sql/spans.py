"""From a census's buckets to SQL that picks out the rows of some windows, and gives each row its window."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import sqlalchemy as sa

from driftmon.sources.base import WHOLE
from driftmon.sources.sql.buckets import MOST_RANGES, Bucket, in_sql_order
from driftmon.sources.sql.clocks import Clock
from driftmon.sources.sql.dialects import Dialect
from driftmon.sources.sql.dialects.portable import bisect
from driftmon.sources.sql.fields import Expression
from driftmon.windows import WEEK, Calendar

# Beyond this a CASE strains a database's parser or compiler, so the windows are shared among more queries.
_MOST_BRANCHES = 600


@dataclass(frozen=True, eq=False)
class Span:
    """The windows that one query covers."""

    # Ascending.
    starts: Sequence[int]
    conditions: Sequence[Expression]
    # The start of a row's window.
    window: Expression


WHOLE_SPAN = Span([WHOLE], [], sa.literal(WHOLE))


def in_any(spans: Sequence[Span]) -> Expression:
    return sa.or_(sa.false(), *(sa.and_(sa.true(), *span.conditions) for span in spans))


@dataclass
class _Stretch:
    """Neighbouring values of one window, or of windows that follow each other at even steps."""

    first: Any
    last: Any
    # None for values that are not wanted.
    window: int | None
    # The value at which the window begins, where steps can be taken from it.
    origin: int | None = None
    has_steps: bool = False


class WindowMap:
    def __init__(self, buckets: Sequence[Bucket], clock: Clock, calendar: Calendar, dialect: Dialect) -> None:
        self._buckets = [bucket for bucket in buckets if bucket.has_place]
        self._clock, self._dialect, self._length = clock, dialect, calendar.length
        self._step = calendar.length * clock.per_second if clock.per_second and calendar.length <= WEEK else None

    def spans(self, windows: Collection[int]) -> Iterator[Span]:
        """Oldest first. Nearly always there is one."""
        starts, stretches = sorted(windows), self._stretches(set(windows))
        if len(stretches) > _MOST_BRANCHES and len(starts) > 1:
            yield from self.spans(starts[: len(starts) // 2])
            yield from self.spans(starts[len(starts) // 2 :])
        elif stretches:
            yield self._span(starts, stretches)

    def _stretches(self, wanted: set[int]) -> list[_Stretch]:
        """From the first that is wanted to the last."""
        stretches: list[_Stretch] = []
        for bucket in self._buckets:
            window = bucket.fate if isinstance(bucket.fate, int) and bucket.fate in wanted else None
            if stretches and self._continues(stretches[-1], bucket, window):
                stretches[-1].last = max(stretches[-1].last, bucket.last, key=in_sql_order)
                stretches[-1].has_steps |= window != stretches[-1].window
            elif stretches or window is not None:
                stretches.append(_Stretch(bucket.first, bucket.last, window, self._origin(bucket, window)))
        return stretches[:-1] if stretches and stretches[-1].window is None else stretches

    def _origin(self, bucket: Bucket, window: int | None) -> int | None:
        per_second = self._clock.per_second
        if not (self._step and per_second) or window is None or bucket.instant is None:
            return None
        return int((int(bucket.first) // per_second - bucket.instant + window) * per_second)

    def _continues(self, stretch: _Stretch, bucket: Bucket, window: int | None) -> bool:
        if window == stretch.window and not stretch.has_steps:
            return True
        # Steps are taken only where they are seen to give the right windows, which a change of the clocks ends.
        so_far = stretch.has_steps or self._stepped(stretch, stretch.first, stretch.last) == {stretch.window}
        return window is not None and so_far and self._stepped(stretch, bucket.first, bucket.last) == {window}

    def _stepped(self, stretch: _Stretch, *values: Any) -> set[int]:
        if stretch.window is None or stretch.origin is None or self._step is None or isinstance(values[-1], str):
            return set()
        offsets = [float(value - stretch.origin) for value in values]
        if not all(0 <= offset < math.inf for offset in offsets):
            return set()
        return {stretch.window + math.floor(offset / self._step) * self._length for offset in offsets}

    def _span(self, starts: Sequence[int], stretches: Sequence[_Stretch]) -> Span:
        runs = [list(run) for is_wanted, run in groupby(stretches, lambda each: each.window is not None) if is_wanted]
        if len(runs) > MOST_RANGES:
            window = self._window(stretches)
            return Span(starts, [self._clock.between(runs[0][0].first, runs[-1][-1].last), window.is_not(None)], window)
        ranges = sa.or_(*(self._clock.between(run[0].first, run[-1].last) for run in runs))
        return Span(starts, [ranges], self._window([stretch for run in runs for stretch in run]))

    def _window(self, stretches: Sequence[_Stretch]) -> Expression:
        bounds = [self._clock.constant(stretch.first) for stretch in stretches[1:]]
        return bisect(self._clock.position, bounds, [self._window_in(stretch) for stretch in stretches])

    def _window_in(self, stretch: _Stretch) -> Expression:
        if not stretch.has_steps or self._step is None:
            return sa.null() if stretch.window is None else sa.literal(stretch.window)
        since_origin = self._clock.fetched(self._clock.position) - stretch.origin
        return self._dialect.quotient(since_origin, self._step) * self._length + stretch.window
