"""The index of a table: the windows that it has rows in, and the rows that are set aside."""

import time
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from driftmon.sources.base import WHOLE, Notes, Recheck, SourceIndex, WindowContents
from driftmon.sources.counting.contents import SetAside, describe_bad_times, no_readable_time, no_row_kept
from driftmon.sources.sql.buckets import NoWindow, TimeBucket, TimeBuckets
from driftmon.sources.sql.changes import TimeGap, fresh_stamp, gaps_over, gaps_to_check, stamp_windows
from driftmon.sources.sql.columns import Expression
from driftmon.sources.sql.fetched import decoded
from driftmon.sources.sql.scoped import ScopedRows
from driftmon.sources.sql.selections import WHOLE_SELECTION, WindowMap, WindowSelection
from driftmon.sources.sql.unreadable import had_too_many_unreadable, unreadable_faults
from driftmon.windows import to_iso


@dataclass(frozen=True)
class TableIndex:
    """What indexing a table found, which the queries after it go by."""

    # Without its segments.
    source_index: SourceIndex
    # Whether it covers all rows in scope, rather than the newest.
    is_whole: bool = True
    window_map: WindowMap | None = None
    # Filters that every indexed row meets, besides those of the scope.
    conditions: Sequence[Expression] = ()

    def selections(self, windows: Collection[int]) -> list[WindowSelection]:
        """Return selections that cover those of the windows that have rows."""
        filled = [start for start in windows if start in self.source_index.windows]
        if not filled:
            return []
        selections = self.window_map.selections(filled) if self.window_map else [WHOLE_SELECTION]
        return [replace(each, conditions=[*each.conditions, *self.conditions]) for each in selections]

    def rows_in(self, windows: Iterable[int]) -> int:
        """Return how many rows the windows have together."""
        filled = self.source_index.windows
        return sum(filled[start].rows for start in windows if start in filled)


def index_table(
    scoped: ScopedRows, since: int | None, recheck: Recheck | None, also: Collection[int], notes: Notes
) -> TableIndex:
    """Index a table as `Source.index` does."""
    if scoped.time_buckets is None:
        return _index_without_time(scoped)
    return _WindowIndexer(scoped, scoped.time_buckets, recheck, notes).index(since, also)


def _index_without_time(scoped: ScopedRows) -> TableIndex:
    query = scoped.select(sa.func.count().label("row_count"), *map(sa.func.sum, _padded(scoped).values()))
    ((rows, *padded),) = scoped.session.rows(query)
    if not rows:
        return TableIndex(SourceIndex({}, None, set_aside=_why_no_rows(scoped)))
    source_index = SourceIndex({WHOLE: WindowContents(rows, fresh_stamp())}, WHOLE)
    return TableIndex(source_index, conditions=[] if any(padded) else scoped.bare_conditions)


class _WindowIndexer:
    """Indexes a table that has `time`. After the first run, that takes one scan."""

    def __init__(self, scoped: ScopedRows, time_buckets: TimeBuckets, recheck: Recheck | None, notes: Notes) -> None:
        self._scoped = scoped
        self._time_buckets = time_buckets
        self._calendar = time_buckets.calendar
        self._recheck = recheck
        self._notes = notes

    def index(self, since: int | None, also: Collection[int]) -> TableIndex:
        scoped = self._scoped
        if since is not None:
            since = self._calendar.start_of(since)
        cut = self._cut(since)
        filters = self._filters(cut)
        gaps = [] if cut is None else self._gaps(cut, also)
        if gaps:
            filters = [sa.or_(*filters, *map(self._within, gaps))]
        amounts = _padded(scoped) | (self._row_hash() if since is not None else {})
        buckets = self._time_buckets.fetch([*scoped.conditions, *filters], amounts)
        window_map = WindowMap(buckets, self._time_buckets)

        # Rows that were filtered out can lie between the values of two windows only in text, or next to a gap.
        conditions = filters if gaps or not self._time_buckets.times.per_second else []
        if not any(bucket.sums.get("padded") for bucket in buckets):
            conditions = [*conditions, *scoped.bare_conditions]

        rows = _sum_by_window(buckets)
        oldest = min(rows, default=None)
        all_rows = rows
        if cut is not None:
            rows = _complete_windows(rows, cut, gaps)
            older = self._an_older_window(cut, rows)
            oldest = oldest if older is None else older
            all_rows = {**self._recheck.stored_rows, **rows} if self._recheck else rows
        unreadable = self._unreadable(buckets, may_hide_rows=bool(filters))
        checksums = self._newest_checksums(rows) if since is None else _checksums(buckets, since)
        source_index = SourceIndex(
            stamp_windows(rows, checksums, self._notes),
            oldest,
            set_aside=describe_bad_times(scoped.scope, unreadable, _future(buckets))
            if buckets
            else _why_no_rows(scoped),
            faults=unreadable_faults(scoped, unreadable, all_rows, self._notes),
        )
        return TableIndex(source_index, cut is None, window_map, conditions)

    def _cut(self, since: int | None) -> int | None:
        """Return `since` if a filter should leave out the rows in scope before it, and can."""
        start = self._time_buckets.start
        if since is None or (start is not None and since <= start) or had_too_many_unreadable(self._notes):
            return None
        return since if self._scoped.not_before(since) else None

    def _filters(self, since: int | None) -> list[Expression]:
        bounds = [instant for instant in (since, self._time_buckets.start) if instant is not None]
        return self._scoped.not_before(max(bounds, default=None))

    def _gaps(self, since: int, also: Collection[int]) -> list[TimeGap]:
        """Return the spans before `since` that are looked into all the same."""
        asked_for = gaps_over([start for start in also if start < since], self._calendar)
        return asked_for + (gaps_to_check(self._recheck, since, self._calendar) if self._recheck else [])

    def _within(self, gap: TimeGap) -> Expression:
        times = self._time_buckets.times
        return times.column.expression.between(times.floor(gap.start), times.ceiling(gap.end))

    def _row_hash(self) -> dict[str, Expression]:
        """Return the amount `hash`, of all that the monitor reads of a row, if it is wanted and can be had."""
        if self._recheck is None:
            return {}
        scoped = self._scoped
        if self._recheck.columns is None:
            features = list(scoped.relation.columns.values())
        else:
            features = [column for names in self._recheck.columns if (column := scoped.relation.find(names))]
        read = filter(None, [*features, *scoped.segment_by, scoped.weight, scoped.count])
        columns = list(dict.fromkeys(read))
        row_hash = scoped.dialect.row_hash(columns) if columns else sa.literal(0)
        return {} if row_hash is None else {"hash": row_hash}

    def _newest_checksums(self, rows: Mapping[int, int]) -> dict[int, int]:
        """Take the checksums that the next run will compare. Hashing every row would slow a backfill down."""
        amounts = self._row_hash()
        if not (rows and amounts and self._recheck):
            return {}
        since = self._calendar.start_of(min(max(rows), int(time.time())) - self._recheck.lookback)
        return _checksums(self._time_buckets.fetch([*self._scoped.conditions, *self._filters(since)], amounts), since)

    def _an_older_window(self, since: int, rows: Mapping[int, int]) -> int | None:
        """Return a window before `since` that has rows. Any will do: the oldest would take a scan without an index."""
        if self._recheck is not None:
            stored = self._recheck.stored_rows
            # It matters only once a window has lost rows, which may have aged out.
            if all(rows.get(start, 0) >= number for start, number in stored.items() if start >= since):
                return min((start for start, number in stored.items() if number and start < since), default=None)
        times = self._time_buckets.times
        column = times.column.expression
        older = self._scoped.select(times.fetched(times.position).label("moment"))
        older = older.where(column >= times.lowest(), column < times.floor(since), *self._filters(None))
        values = [decoded(value) for (value,) in self._scoped.session.rows(older.limit(10))]
        windows = map(self._time_buckets.window_of, times.instants(values))
        return min((window for window in windows if isinstance(window, int)), default=None)

    def _unreadable(self, buckets: Sequence[TimeBucket], may_hide_rows: bool) -> SetAside:
        """Return the rows whose time cannot be read. Raises if that is all of them."""
        scoped = self._scoped
        unread = [bucket for bucket in buckets if bucket.window is NoWindow.UNREADABLE]
        example = next((bucket.first for bucket in unread if bucket.is_ordered and str(bucket.first).strip()), None)
        unreadable = SetAside(sum(bucket.rows for bucket in unread), scoped.example(example))
        if unread and len(unread) == len(buckets) and not may_hide_rows:
            raise no_readable_time(scoped.relation.place, scoped.scope, unreadable)
        return unreadable


def _future(buckets: Sequence[TimeBucket]) -> SetAside:
    ahead = [bucket for bucket in buckets if bucket.window is NoWindow.FUTURE]
    nearest = min((bucket.instant or 0 for bucket in ahead), default=0)
    return SetAside(sum(bucket.rows for bucket in ahead), to_iso(nearest))


def _padded(scoped: ScopedRows) -> dict[str, Expression]:
    """Return the amount `padded`, which is 1 for a row that `bare_conditions` would lose, if there are any."""
    if not scoped.bare_conditions:
        return {}
    return {"padded": sa.case((sa.and_(*scoped.bare_conditions), 0), else_=1)}


def _sum_by_window(buckets: Iterable[TimeBucket], amount: str | None = None) -> dict[int, int]:
    """Add up the buckets' rows, or else one of their sums."""
    sums: Counter[int] = Counter()
    for bucket in buckets:
        if isinstance(bucket.window, int):
            sums[bucket.window] += bucket.rows if amount is None else bucket.sums[amount]
    return sums


def _checksums(buckets: Iterable[TimeBucket], since: int) -> dict[int, int]:
    sums = _sum_by_window((bucket for bucket in buckets if "hash" in bucket.sums), "hash")
    return {start: checksum for start, checksum in sums.items() if start >= since}


def _complete_windows(rows: Mapping[int, int], since: int, gaps: Sequence[TimeGap]) -> dict[int, int]:
    """Keep the windows from `since` on, and those of a gap that gained rows. Filters let parts of others through."""
    kept = {start: number for start, number in rows.items() if start >= since}
    for gap in gaps:
        within = {start: number for start, number in rows.items() if gap.start <= start < gap.end}
        if sum(within.values()) > gap.rows:
            kept |= within
    return kept


def _why_no_rows(scoped: ScopedRows) -> list[str]:
    if not scoped.conditions or scoped.session.rows(scoped.select(sa.literal(1).label("one")).limit(1)):
        return []
    return [no_row_kept(scoped.relation.place)]
