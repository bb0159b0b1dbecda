"""The census of a table: the windows and segments that it has rows in, and the rows that are set aside."""

import secrets
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
import sqlalchemy as sa

from driftmon.sources.arrivals import MOST_SEGMENTS, Arrival, in_order_of_arrival
from driftmon.sources.base import WHOLE, Notes, SourceIndex, WindowContents
from driftmon.sources.counting.contents import SetAside, describe_bad_times, no_readable_time, no_row_kept
from driftmon.sources.segments import first_arrivals
from driftmon.sources.sql.buckets import Aside, Bucket, TimeBuckets
from driftmon.sources.sql.fields import Expression, Row, Select
from driftmon.sources.sql.matching import MOST_SPELLINGS, Seen
from driftmon.sources.sql.scoped import Scoped
from driftmon.sources.sql.spans import WHOLE_SPAN, Span, WindowMap
from driftmon.sources.sql.values import decoded, fetched, spelled, to_arrow
from driftmon.values.labels import encode
from driftmon.windows import to_iso

_NOTE = "stamps"
# Rows may be corrected in place, which no row count shows, so this many of the newest windows are always counted.
ALWAYS_COUNTED = 3


@dataclass(frozen=True)
class Findings:
    """What a census learned, which the queries after it go by."""

    source_index: SourceIndex
    # Whether it covers all rows in scope, rather than the newest.
    is_whole: bool = True
    window_map: WindowMap | None = None
    # The filters that it was taken under, besides those of the scope.
    conditions: Sequence[Expression] = ()
    # For each `segment_by` column.
    seen: Sequence[Seen] = field(default_factory=list)

    def spans(self, windows: Collection[int]) -> list[Span]:
        """Of those of the windows that have rows."""
        filled = [start for start in windows if start in self.source_index.windows]
        spans = self.window_map.spans(filled) if self.window_map else [WHOLE_SPAN] if filled else []
        return [replace(span, conditions=[*span.conditions, *self.conditions]) for span in spans]


def take_census(scoped: Scoped, since: int | None, notes: Notes) -> Findings:
    if (time_buckets := scoped.time_buckets) is None:
        as_stored = scoped.where_as_stored([])
        ((rows,),) = scoped.session.rows(scoped.select(sa.func.count()).where(*as_stored))
        whole = SourceIndex({WHOLE: WindowContents(rows, _fresh_stamp())}, WHOLE)
        findings = Findings(
            whole if rows else SourceIndex({}, None, set_aside=_why_no_rows(scoped)), conditions=as_stored
        )
    else:
        findings = _windows(
            scoped, time_buckets, None if since is None else time_buckets.calendar.start_of(since), notes
        )
    return _with_segments(scoped, findings) if scoped.segment_by else findings


def _windows(scoped: Scoped, time_buckets: TimeBuckets, since: int | None, notes: Notes) -> Findings:
    lowest = max((instant for instant in (since, time_buckets.start) if instant is not None), default=None)
    conditions = scoped.not_before(lowest)
    as_stored = scoped.where_as_stored(conditions)
    buckets = time_buckets.buckets([*scoped.conditions, *as_stored, *conditions])
    rows: Counter[int] = Counter()
    for bucket in buckets:
        if isinstance(bucket.fate, int):
            rows[bucket.fate] += bucket.rows
    oldest = min(rows, default=None)
    is_whole = not conditions or lowest == time_buckets.start
    if not is_whole and since is not None:
        older = _an_older_window(scoped, time_buckets, since)
        oldest = oldest if older is None else older
        # A filter on text lets some older rows through, but not whole windows of them.
        rows = Counter({start: number for start, number in rows.items() if start >= since})
    set_aside = _set_aside(buckets, scoped, may_hide_rows=bool(conditions)) if buckets else _why_no_rows(scoped)
    window_map = WindowMap(buckets, time_buckets.clock, time_buckets.calendar, scoped.dialect)
    source_index = SourceIndex(_holdings(rows, notes), oldest, set_aside=set_aside)
    # Only text can lie between the values of two windows and yet have been filtered out.
    return Findings(
        source_index, is_whole, window_map, as_stored if time_buckets.clock.per_second else as_stored + conditions
    )


def _an_older_window(scoped: Scoped, time_buckets: TimeBuckets, since: int) -> int | None:
    """Any will do, since finding the oldest would scan a table that has no index."""
    clock = time_buckets.clock
    low, high = clock.earlier(since) or (None, None)
    older = scoped.select(clock.fetched(clock.position)).where(clock.field.column >= low, clock.field.column < high)
    values = scoped.session.rows(older.where(*scoped.not_before(time_buckets.start)).limit(10))
    fates = map(time_buckets.fate, clock.instants([decoded(value) for (value,) in values]))
    return min((fate for fate in fates if isinstance(fate, int)), default=None)


def _holdings(rows: Mapping[int, int], notes: Notes) -> dict[int, WindowContents]:
    """A window that is no longer among the newest keeps its last stamp for as long as its row count holds."""
    starts = sorted(rows)
    noted: dict[str, str] = notes.read().get(_NOTE, {})
    stamps = {start: noted[str(start)] for start in starts if noted.get(str(start), "").startswith(f"{rows[start]} ")}
    stamps |= {start: f"{rows[start]} {_fresh_stamp()}" for start in starts[-ALWAYS_COUNTED:]}
    notes.write({_NOTE: {str(start): stamp for start, stamp in stamps.items()}})
    return {start: WindowContents(rows[start], stamps.get(start, str(rows[start]))) for start in starts}


def _fresh_stamp() -> str:
    return secrets.token_hex(6)


def _set_aside(buckets: Sequence[Bucket], scoped: Scoped, may_hide_rows: bool) -> list[str]:
    unread = [bucket for bucket in buckets if bucket.fate is Aside.UNREADABLE]
    example = next((bucket.first for bucket in unread if bucket.has_place and str(bucket.first).strip()), None)
    unreadable = SetAside(sum(bucket.rows for bucket in unread), scoped.example(example))
    if unread and len(unread) == len(buckets) and not may_hide_rows:
        raise no_readable_time(scoped.relation.place, scoped.scope, unreadable)
    ahead = [bucket for bucket in buckets if bucket.fate is Aside.FUTURE]
    nearest = min((bucket.instant or 0 for bucket in ahead), default=0)
    future = SetAside(sum(bucket.rows for bucket in ahead), to_iso(nearest))
    return describe_bad_times(scoped.scope, unreadable, future)


def _why_no_rows(scoped: Scoped) -> list[str]:
    if not scoped.conditions or scoped.session.rows(scoped.select(sa.literal(1)).limit(1)):
        return []
    return [no_row_kept(scoped.relation.place)]


def _with_segments(scoped: Scoped, findings: Findings) -> Findings:
    answers = [
        scoped.session.rows(_first_arrivals(scoped, span)) for span in findings.spans(findings.source_index.windows)
    ]
    arrivals = [arrival for rows in answers if rows for arrival in _arrivals(scoped, rows)]
    segments = [arrival.key for arrival in in_order_of_arrival(arrivals, MOST_SEGMENTS)]
    are_all = all(len(rows) < MOST_SPELLINGS for rows in answers)
    seen = [
        Seen([*{row[2 + index] for rows in answers for row in rows}], are_all)
        for index in range(len(scoped.segment_by))
    ]
    return replace(findings, source_index=replace(findings.source_index, segments=segments), seen=seen)


def _first_arrivals(scoped: Scoped, span: Span) -> Select:
    """The first combinations of values to arrive, each with its first window and its rows there."""
    names = {f"segment_{index}": field for index, field in enumerate(scoped.segment_by)}
    values = (fetched(field, scoped.dialect).label(name) for name, field in names.items())
    window = scoped.dialect.few_valued(span.window).label("window_start")
    rows = scoped.select(window, *values).where(*span.conditions).subquery("each_row")
    visit = sa.func.row_number().over(partition_by=list(rows.c[1:]), order_by=rows.c.window_start).label("visit")
    groups = sa.select(*rows.c, sa.func.count().label("row_count"), visit).group_by(*rows.c).subquery("visits")
    labels = [spelled(groups.c[name], field.storage, scoped.dialect) for name, field in names.items()]
    size = sa.func.sum(groups.c.row_count).over(partition_by=[groups.c.window_start, *labels])
    firsts = sa.select(*groups.c["window_start", "row_count", *names]).where(groups.c.visit == 1)
    return firsts.order_by(groups.c.window_start, size.desc(), *labels).limit(MOST_SPELLINGS)


def _arrivals(scoped: Scoped, rows: Sequence[Row]) -> list[Arrival]:
    windows, counts, *values = zip(*rows, strict=True)
    starts, places = np.unique(np.array(windows, dtype=np.int64), return_inverse=True)
    columns = [encode(to_arrow(*each, booleans=True)) for each in zip(scoped.segment_by, values, strict=True)]
    return first_arrivals(columns, starts, places, MOST_SPELLINGS, np.array(counts, dtype=np.float64))
