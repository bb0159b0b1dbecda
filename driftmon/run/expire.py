"""`retention`: which windows are kept, and so counted, and deleting the others. A baseline in use is always kept."""

from collections.abc import Collection, Mapping

from driftmon.scoring.baselines import RECENT, Timeline
from driftmon.sources.base import SourceIndex
from driftmon.state.monitor_state import MonitorState
from driftmon.store.tracking import held_windows


def expire(state: MonitorState) -> None:
    """Delete the windows and results that are older than `retention`, but for windows that scoring still needs."""
    cutoff = oldest_kept(state, state.newest)
    if cutoff is None or min(state.windows) >= cutoff:
        return
    rows = {start: window.rows for start, window in state.windows.items()}
    with state.store.read() as db:
        held = held_windows(db, state.history.id, since=cutoff)
    kept = _kept(state, rows, held)
    state.expire([start for start in state.windows if start not in kept], results_before=cutoff)


def oldest_kept(state: MonitorState, newest: int | None) -> int | None:
    """Return the instant from which results are kept, or None if all are."""
    if state.monitor.retention is None or newest is None:
        return None
    # A row that is ahead of the clock must not push history out.
    present = state.monitor.calendar.start_of(int(state.now))
    return min(newest, present) - state.monitor.retention


def worth_counting(state: MonitorState, index: SourceIndex) -> Collection[int]:
    """Return the windows that would be kept if they were counted."""
    if state.monitor.retention is None:
        return index.windows
    rows = {start: contents.rows for start, contents in index.windows.items()}
    rows.update(state.timeline().rows)
    return _kept(state, dict(sorted(rows.items())), held=())


def _kept(state: MonitorState, rows: Mapping[int, int], held: Collection[int]) -> set[int]:
    cutoff = oldest_kept(state, max(rows, default=None))
    if cutoff is None:
        return set(rows)
    timeline = Timeline(state.monitor.calendar, rows, {}, excluded=state.event_windows(rows))
    kept = {start for start in rows if start >= cutoff}
    pinned = {start for _, stored in state.watched for windows in stored.pins.values() for start in windows}
    for as_of in (min(kept), *held):
        kept.update(state.baseline.windows_to_keep(timeline, as_of, pinned))
    for as_of in held:
        # A hold keeps its `usual` too, which it learnt from the windows before it.
        kept.update(timeline.before(as_of, RECENT + 1))
    kept.update(each.window_start for each in state.acceptances if each.undone is None)
    return kept
