"""Which windows are provisional, since more of their rows are expected, and which may raise alerts."""

from dataclasses import replace
from itertools import islice, takewhile
from statistics import median

from driftmon.config import Monitor
from driftmon.state.monitor_state import MonitorState
from driftmon.state.reader import MonitorReader
from driftmon.store.catalog import StoredWindow
from driftmon.windows import WEEK

_WINDOWS_FOR_USUAL_ROWS = 8
# Enough to reach back past the windows of rows that are a little ahead of the clock.
_WINDOWS_LOOKED_AT = 200


def mark_provisional(state: MonitorState) -> None:
    """Store which windows are open or await rows."""
    waiting = _awaiting_rows(state)
    changed = []
    for start, window in state.windows.items():
        provisional = start in waiting or is_open(state.monitor, window.window_end, state.now)
        if window.provisional != provisional:
            changed.append(replace(window, provisional=provisional))
    state.record_windows(changed)


def is_open(monitor: Monitor, window_end: int, now: float) -> bool:
    """Return whether a window may still get rows that are not late."""
    return monitor.time is not None and now < window_end + monitor.delay


def may_alert(state: MonitorReader) -> list[int]:
    """Return the windows that may raise alerts, oldest first.

    Stop at the first provisional one, unless it was already judged or `open_window` allows it.
    """
    waiting = _awaiting_rows(state)
    judged = state.history.judged

    def may(start: int) -> bool:
        if not state.windows[start].provisional:
            return True
        if judged is not None and start <= judged:
            return True
        return state.monitor.alerts_on_open_window and start not in waiting

    return list(takewhile(may, state.windows))


def _awaiting_rows(state: MonitorReader) -> set[int]:
    """Return the newest window, if it has under half its usual rows and a late load may still fill it."""
    if not state.monitor.time:
        return set()
    newest_first = list(islice(reversed(state.windows.values()), _WINDOWS_LOOKED_AT))
    waiting = set()
    for place, window in enumerate(newest_first[:-1], 1):
        usual = median(each.rows for each in newest_first[place : place + _WINDOWS_FOR_USUAL_ROWS])
        if window.rows < usual / 2 and state.now < _awaited_until(state.monitor, window):
            waiting.add(window.window_start)
        # Rows a little ahead of the clock do not make the present window an old one.
        if window.window_start <= state.now:
            break
    return waiting


def _awaited_until(monitor: Monitor, window: StoredWindow) -> int:
    """Return when a small window is taken to be whole: a window's length after its end, and at most a week.

    Where an open window may alert, the wait starts with its last rows: a yearly wave is over long before its year.
    """
    patience = min(monitor.calendar.end_of(window.window_end) - window.window_end, WEEK)
    if monitor.alerts_on_open_window and window.grew is not None:
        return min(window.grew, window.window_end) + patience
    return window.window_end + patience
