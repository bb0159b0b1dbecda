"""Which column dates the rows, and how long a window should be."""

import re
import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from driftmon.arrays import Flags, Ints
from driftmon.config import FileSource, SqlSource
from driftmon.deadline import Deadline
from driftmon.errors import SourceError, TimedOut
from driftmon.histograms.samples import ColumnSample, Sample
from driftmon.privacy import words_of
from driftmon.sources import open_source
from driftmon.sources.base import Scope
from driftmon.sources.names import find_column, no_such_column
from driftmon.tasks.init.surveys import is_survey
from driftmon.values.arrow import from_numpy, from_texts, is_null
from driftmon.values.times import UnclearDates, infer_form, looks_like_times, read_times
from driftmon.windows import DAY, HOUR, Calendar

# With fewer rows in a window, chance hides all but the grossest changes.
_ENOUGH_ROWS = 200
_MOST_WINDOWS = 4000
# Without a pause between years, more rows than this are taken for a stream.
_LARGEST_SURVEY = 3000
_INDEX_SECONDS = 1.5
_CALENDARS = [Calendar(window) for window in (HOUR, "day", "week", "month", "quarter", "year")]
_NOT_THE_ROWS_TIME = re.compile(r"birth|\bdob\b|\bborn\b|\bbuilt\b|expir|\bdue\b|founded|\bmodel year|graduat|vintage")
_LIKELY = re.compile(
    r"^(year|(path )?date|day|month|time|timestamp|datetime|ts|dt|ds)$|\b(created|event|recorded|submitted)\b"
)
_LATER = re.compile(r"updated|modified|deleted|closed|\bend\b|\blast\b")


@dataclass(frozen=True)
class Timing:
    """The column that dates the rows, and the windows that suit it."""

    column: str
    time_format: str | None
    calendar: Calendar
    # For each row of the sample; the instant of a row that is not `dated` means nothing.
    instants: Ints
    dated: Flags
    windows: int
    # The usual rows in a window; None if the source is too large to count at once.
    rows: int | None

    @property
    def window_of_row(self) -> Ints:
        """Return a number for each sampled row's window, which rises with time. Undated rows get the last."""
        dated = self.instants[self.dated]
        instants = np.where(self.dated, self.instants, dated.max())
        return np.searchsorted(self.calendar.bounds(dated), instants, side="right")

    @property
    def in_newest_window(self) -> Flags:
        """Return, for each row of the sample, whether it lies in the newest window."""
        return self.dated & (self.instants >= self.calendar.start_of(int(self.instants[self.dated].max())))


class _TimeColumn(NamedTuple):
    """A sampled column read as times."""

    column: str
    instants: Ints
    dated: Flags
    doubt: UnclearDates | None = None


def choose_timing(
    config: FileSource | SqlSource, sample: Sample, named: str | None, time_format: str | None, from_path: str | None
) -> Timing | None:
    """Return the time column and window for a source, or None if nothing dates its rows.

    `named` is the column that the user chose. `from_path` is the one, if any, that comes from the files' names.
    """
    times = _named_times(sample, named, time_format) if named else _best_times(sample, time_format, from_path)
    if times is None:
        return None
    if times.doubt:
        raise times.doubt
    instants = times.instants[times.dated]
    calendars = _fine_enough(instants)
    finest = Calendar(HOUR if calendars[0].length == HOUR else "day")
    if counted := _count_windows(config, Scope(times.column, time_format, finest)):
        calendar = _fitting(calendars, *counted)
        per_window = _rows_by_window(calendar, *counted)
        windows = len(per_window)
        usual_rows = int(np.median(per_window))
    else:
        calendar = _for_many_rows(calendars, instants)
        windows = int(np.ptp(instants)) // calendar.length + 1
        usual_rows = None
    return Timing(times.column, time_format, calendar, times.instants, times.dated, windows, usual_rows)


def _named_times(sample: Sample, name: str, time_format: str | None) -> _TimeColumn:
    if (column := find_column([name], sample.columns)) is None:
        raise SourceError(no_such_column(name, sample.columns, "The source"))
    times = _read(column, sample.columns[column], time_format)
    if not times.dated.any():
        raise SourceError(f"No value of {column!r} reads as a past time. Give --time-format, such as '%d/%m/%Y'.")
    return times


def _best_times(sample: Sample, time_format: str | None, from_path: str | None) -> _TimeColumn | None:
    """Return the likeliest time column. For a yearly survey, that is the year in the files' names."""
    found = list(_candidates(sample, time_format))
    named = next((each for each in found if each.column == from_path), None)
    if named and named.column.endswith("year") and (is_survey(sample) or all(map(_is_fieldwork, found))):
        return named
    return max((each for each in found if each is not named), key=_rank, default=named)


def _candidates(sample: Sample, time_format: str | None) -> Iterator[_TimeColumn]:
    for name, column in sample.columns.items():
        timely = column.kind == "time" or (column.kind == "number" and looks_like_times(_values(column), name))
        if timely and not _NOT_THE_ROWS_TIME.search(words_of(name)):
            times = _read(name, column, time_format)
            if times.dated.mean() > 0.5:
                yield times


def _rank(times: _TimeColumn) -> tuple[bool, ...]:
    """Return what speaks for a column as the rows' time, the weightiest first."""
    words = words_of(times.column)
    nearly_all_dated = times.dated.mean() > 0.95
    has_time_of_day = bool(times.instants[times.dated][0] % DAY)
    finer_than_years = bool(times.doubt) or _months_of_year(times) > 1 or has_time_of_day
    return nearly_all_dated, not _LATER.search(words), finer_than_years, bool(_LIKELY.search(words))


def _is_fieldwork(times: _TimeColumn) -> bool:
    """Return whether these are a survey's answers, given within a few months of each year, and no steady stream."""
    instants = np.sort(times.instants[times.dated])
    pause = np.diff(instants).max(initial=0)
    is_stream = len(instants) > _LARGEST_SURVEY and 0 < pause < 150 * DAY
    return _months_of_year(times) <= 6 and not is_stream


def _months_of_year(times: _TimeColumn) -> int:
    """Return how many of the twelve months have any rows."""
    months = times.instants[times.dated].astype("M8[s]").astype("M8[M]").astype(int)
    return len(np.unique(months % 12))


def _values(column: ColumnSample) -> pa.Array:
    if column.codes is None:
        return from_numpy(column.numbers, np.isnan(column.numbers))
    return from_texts(column.labels).take(from_numpy(column.codes, column.codes < 0))


def _read(name: str, column: ColumnSample, time_format: str | None) -> _TimeColumn:
    values = _values(column)
    try:
        instants, readable = read_times(values, infer_form([values], time_format, f"ColumnChoice {name!r}"), "UTC")
    except UnclearDates as doubt:
        return _TimeColumn(name, np.zeros(len(values), np.int64), ~is_null(values), doubt)
    past = instants <= time.time() + DAY
    return _TimeColumn(name, instants, past if readable is None else past & readable)


def _fine_enough(instants: Ints) -> list[Calendar]:
    """Return the calendars that the times are precise enough for. Hours are kept for a source only days old."""
    moments = instants.astype("M8[s]")
    if (moments == moments.astype("M8[Y]")).all():
        return _CALENDARS[-1:]
    if any((day == day.astype("M8[M]")).all() for day in (moments, moments + np.timedelta64(1, "D"))):
        return _CALENDARS[-3:]
    return _CALENDARS if np.ptp(instants) < 7 * DAY and np.ptp(instants % DAY) else _CALENDARS[1:]


def _count_windows(config: FileSource | SqlSource, scope: Scope) -> tuple[Ints, Ints] | None:
    """Return the start and rows of each window, or None if counting them takes too long."""
    scope = replace(scope, horizon=int(time.time()) + DAY)
    try:
        with closing(open_source(config, scope, deadline=Deadline(_INDEX_SECONDS))) as source:
            windows = source.index().windows
    except TimedOut:
        return None
    starts = sorted(windows)
    return (np.array(starts), np.array([windows[start].rows for start in starts])) if starts else None


def _for_many_rows(calendars: list[Calendar], instants: Ints) -> Calendar:
    """Return the finest calendar from days up that does not give too many windows.

    Never hours: the sample of a large compressed file is only its start, so it may be older than it looks.
    """
    return next(each for each in calendars if each.length >= DAY and np.ptp(instants) < _MOST_WINDOWS * each.length)


def _fitting(calendars: list[Calendar], starts: Ints, rows: Ints) -> Calendar:
    """Return the finest calendar whose windows nearly all have enough rows, else the coarsest with two windows."""
    # A few stray dates must not make the source look sparse.
    first, last = np.searchsorted(rows.cumsum(), np.array([0.005, 0.995]) * rows.sum())
    starts = starts[first : last + 1]
    rows = rows[first : last + 1]
    chosen = calendars[0]
    for calendar in calendars:
        per_window = _rows_by_window(calendar, starts, rows)
        spanned = (calendar.end_of(int(starts[-1])) - calendar.start_of(int(starts[0]))) / calendar.length
        if len(per_window) > 1:
            chosen = calendar
        if 0.6 * spanned <= len(per_window) <= _MOST_WINDOWS and np.median(per_window) >= _ENOUGH_ROWS:
            break
    return chosen


def _rows_by_window(calendar: Calendar, starts: Ints, rows: Ints) -> Ints:
    counts = np.bincount(np.searchsorted(calendar.bounds(starts), starts, side="right"), rows)
    return counts[counts > 0].astype(np.int64)
