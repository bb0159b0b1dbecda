"""Planning a run: which windows to count, from what the source holds and what the store has."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from driftmon.errors import DriftmonError
from driftmon.run.ageing import aged_windows
from driftmon.run.expire import retention_cutoff, worth_counting
from driftmon.scoring.baselines import RECENT
from driftmon.sources.base import Recheck, SourceIndex, WindowContents
from driftmon.state.monitor_state import MonitorState
from driftmon.store.catalog import GONE, RECOUNT, SHRANK, StoredWindow
from driftmon.store.volumes import read_volumes

log = logging.getLogger(__name__)


class DueWindow(NamedTuple):
    """A window to count, with what the source holds for it."""

    start: int
    contents: WindowContents
    # Otherwise its stored counts stand, and only features that it lacks are counted.
    count_again: bool


def index_since(state: MonitorState) -> int | None:
    """Return the start of the oldest window to check for new rows, or None to check all."""
    features = state.counted_features()
    if not state.monitor.source.is_queried or state.newest is None:
        return None
    if any(window.features != features for window in state.windows.values()):
        return None
    late = state.monitor.calendar.start_of(min(state.newest, int(state.now)) - state.monitor.looks_back)
    recounts = (start for start, window in state.windows.items() if window.stamp == RECOUNT)
    return min(late, next(recounts, late))


def recheck_of(state: MonitorState) -> Recheck:
    """Return what a source needs in order to tell which windows have changed, and which gaps were filled."""
    monitor = state.monitor
    columns = None
    if monitor.features is not None:
        columns = [column for feature in monitor.features for column in feature.reads]
    stored_rows = {start: 0 if each.stamp == GONE else each.source_rows for start, each in state.windows.items()}
    earliest = retention_cutoff(state, state.newest)
    return Recheck(columns, monitor.looks_back, stored_rows, earliest, _short_windows(state))


def plan(state: MonitorState, index: SourceIndex, since: int | None) -> list[DueWindow]:
    """Return the windows to count, oldest first. Those whose rows aged out are marked so, and keep their counts."""
    features = state.counted_features()
    wanted = worth_counting(state, index)
    # What stood in a feature's way may lie outside the window, in its baseline, so it is tried on every run.
    in_error = state.newest if any(stored.error for _, stored in state.watched) else None
    has_aged = aged_windows(state, index, since)
    due = []
    aged = []
    for start, contents in sorted(index.windows.items()):
        stored = state.windows.get(start)
        if stored is None:
            if start in wanted:
                due.append(DueWindow(start, contents, count_again=True))
            continue
        count_again = stored.stamp.removeprefix(SHRANK) != contents.stamp
        if count_again and start in has_aged:
            aged.append(replace(stored, stamp=SHRANK + contents.stamp))
            count_again = False
        if count_again or stored.features != features or start == in_error:
            due.append(DueWindow(start, contents, count_again))

    checked = [start for start in state.windows if since is None or start >= since]
    vanished = [state.windows[start] for start in checked if start not in index.windows]
    dropped = {each.window_start for each in vanished if each.stamp == RECOUNT and state.monitor.time}
    for stored in vanished:
        gone = replace(stored, stamp=GONE, features=features)
        if stored.window_start not in dropped and stored != gone:
            aged.append(gone)
    _log_aged(state, aged)
    state.record_windows(aged)
    state.drop_windows(dropped)
    return due


def check_baseline_can_fill(state: MonitorState) -> None:
    """Raise if the monitor's baseline has no rows and never will."""
    settled = state.now - state.monitor.delay - state.monitor.looks_back
    if reason := state.baseline.why_unfillable(state.timeline(), settled):
        raise DriftmonError(reason)


def _short_windows(state: MonitorState) -> set[int]:
    """Return the recent windows of a table that were judged to have too few rows."""
    recent = list(state.windows)[-RECENT:]
    if not recent or not state.monitor.source.is_queried:
        return set()
    with state.store.read() as db:
        volumes = read_volumes(db, state.history.id, range(recent[0], recent[-1])).values()
    return {each.window for each in volumes if each.status == "drift" and each.rows < (each.expected_rows or 0)}


def _log_aged(state: MonitorState, aged: Sequence[StoredWindow]) -> None:
    """Tell of the windows that have newly lost rows. Call it before they are marked in the store."""
    if not aged or not state.monitor.time:
        return
    in_scope = state.timeline().rows
    starts = []
    for window in aged:
        mark = GONE if window.stamp == GONE else SHRANK
        if window.window_start in in_scope and not state.windows[window.window_start].stamp.startswith(mark):
            starts.append(window.window_start)
    if starts:
        first = state.history.window_name(min(starts))
        last = state.history.window_name(max(starts))
        log.warning(
            "%s: the source has lost rows of %s; the stored counts are kept. To drop them: run --recount %s",
            state.monitor.name,
            first if first == last else f"{len(starts)} windows from {first} to {last}",
            first.replace(" ", "T"),
        )
