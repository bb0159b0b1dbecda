"""`retention`: which windows are kept, and so counted. A baseline in use always is."""

from collections.abc import Collection, Mapping

from driftmon.scoring.baselines import RECENT, Timeline
from driftmon.sources.base import SourceIndex
from driftmon.state.monitor_state import MonitorState
from driftmon.store.alerts import alerts
from driftmon.store.deleting import delete_results_before, delete_windows


def oldest_kept(state: MonitorState, newest: int | None) -> int | None:
    """A row that is ahead of the clock must not push history out."""
    retention = state.monitor.retention
    return (
        None
        if retention is None or newest is None
        else min(newest, state.monitor.calendar.start_of(int(state.now))) - retention
    )


def worth_counting(state: MonitorState, source_index: SourceIndex) -> Collection[int]:
    if state.monitor.retention is None:
        return source_index.windows
    rows = {start: each.rows for start, each in source_index.windows.items()} | dict(state.timeline().rows)
    return _kept(state, dict(sorted(rows.items())), ())


def expire(state: MonitorState) -> None:
    cutoff = oldest_kept(state, state.newest)
    if cutoff is None or next(iter(state.windows)) >= cutoff:
        return
    with state.store.read() as db:
        states = [alert.state["now"] for alert in alerts.find(db, monitor=state.monitor.name) if alert.state]
    held = {each["held_from"] for each in states if each["held_from"] is not None}
    kept = _kept(state, {start: window.rows for start, window in state.windows.items()}, held)
    expired, feature_ids = (
        [start for start in state.windows if start not in kept],
        [each.id for each in state.features],
    )
    with state.store.write() as db:
        delete_results_before(db, feature_ids, cutoff)
        if expired:
            delete_windows(db, state.history.id, feature_ids, expired)
    state.windows = {start: window for start, window in state.windows.items() if start in kept}


def _kept(state: MonitorState, rows: Mapping[int, int], held: Collection[int]) -> set[int]:
    timeline = Timeline(state.monitor.calendar, rows, {})
    if (cutoff := oldest_kept(state, next(reversed(rows), None))) is None:
        return set(rows)
    kept = {start for start in rows if start >= cutoff}
    kept |= {each.window_start for each in state.acceptances if each.undone is None}
    pinned = {start for _, stored in state.watched for windows in stored.pins.values() for start in windows}
    for as_of in (next(start for start in rows if start >= cutoff), *held):
        # A hold keeps its `usual` too, which it learnt from the windows before it.
        kept.update(timeline.before(as_of, RECENT + 1) if as_of in held else ())
        kept.update(state.baseline.windows_to_keep(timeline, as_of, pinned))
    return kept
