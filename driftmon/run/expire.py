"""`retention`: which windows are counted and scored, and deleting the others.

It must change no verdict. So a window is scored and taken in by the alerts before it is deleted, and counts outlive
their results for as long as later results depend on them.
"""

from collections.abc import Collection, Mapping, Sequence

from driftmon.scoring.baselines import RECENT, Timeline
from driftmon.scoring.volumes import FORECAST_REACH
from driftmon.sources.base import SourceIndex
from driftmon.state.monitor_state import MonitorState
from driftmon.state.reader import MonitorReader
from driftmon.store.tracking import held_windows

# In a first run, alerts look for a lasting change in `RECENT` windows, and for its start in twice as many before them.
_WINDOWS_OF_A_FIRST_CHECK = 3 * RECENT


def expire(state: MonitorState) -> None:
    """Delete the results that are older than `retention`, and the counts that no later result depends on."""
    cutoff = retention_cutoff(state, state.newest)
    if cutoff is None or min(state.windows) >= cutoff:
        return
    with state.store.read() as db:
        held = held_windows(db, state.history.id, since=cutoff)
    needed = _needed(state, {start: window.rows for start, window in state.windows.items()}, held)
    state.expire([start for start in state.windows if start not in needed], results_before=cutoff)


def retention_cutoff(state: MonitorReader, newest: int | None) -> int | None:
    """Return the instant from which results are kept, or None if all are."""
    if state.monitor.retention is None or newest is None:
        return None
    # A row that is ahead of the clock must not push history out.
    present = state.monitor.calendar.start_of(int(state.now))
    return min(newest, present) - state.monitor.retention


def worth_scoring(state: MonitorReader, windows: Sequence[int]) -> list[int]:
    """Return those of a monitor's windows whose results are kept, or are yet to be taken in by the alerts."""
    cutoff = retention_cutoff(state, windows[-1] if windows else None)
    if cutoff is None:
        return list(windows)
    judged = state.history.judged
    unchecked_from = windows[-_WINDOWS_OF_A_FIRST_CHECK:][0] if judged is None else judged
    return [start for start in windows if start >= min(cutoff, unchecked_from)]


def worth_counting(state: MonitorReader, index: SourceIndex) -> Collection[int]:
    """Return the windows that are worth scoring, and those that their results depend on."""
    if state.monitor.retention is None or not index.windows:
        return index.windows
    rows = {start: contents.rows for start, contents in index.windows.items()}
    rows.update(state.timeline().rows)
    return _needed(state, dict(sorted(rows.items())), held=())


def _needed(state: MonitorReader, rows: Mapping[int, int], held: Collection[int]) -> set[int]:
    """Return the windows worth scoring, with their baselines and their usual windows, and those of `held` windows."""
    timeline = Timeline(state.monitor.calendar, rows, {}, excluded=state.event_windows(rows))
    scored = worth_scoring(state, list(rows))
    reach = FORECAST_REACH if state.monitor.time else 0
    needed = {start for start in rows if start >= scored[0] - reach}
    pinned = {start for _, stored in state.watched for windows in stored.pins.values() for start in windows}
    for as_of in (scored[0], *held):
        usual = timeline.before(as_of, RECENT)
        needed.update(usual, state.baseline.windows_to_keep(timeline, as_of, pinned))
        needed.update(state.baseline.season_before(window) or window for window in usual)
    needed.update(each.window_start for each in state.acceptances if each.undone is None)
    return needed
