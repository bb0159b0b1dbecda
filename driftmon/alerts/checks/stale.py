"""The stale alert: a source, or a regular segment of it, has stopped arriving."""

from collections.abc import Sequence
from itertools import pairwise

from driftmon.alerts.alert import AlertKind
from driftmon.alerts.changes import AlertChanges
from driftmon.alerts.checks.base import CompletedRun
from driftmon.results import ALL_ROWS_LABEL
from driftmon.scoring.baselines import RECENT, skip_sparse_start
from driftmon.state.monitor_state import MonitorState
from driftmon.store.catalog import StoredWindow
from driftmon.windows import DAY

STALE = AlertKind(
    "DriftmonDataStale",
    state="stale",
    badge="Stale",
    rank=3,
    words="data is stale",
    gauge=("driftmon_stale", "1 while the source, or a regular segment, has stopped arriving."),
)

_REGULAR_SHARE = 0.9
_FEWEST_TO_TELL = 3
# A segment that has been gone for this long, and for `RECENT` windows, is no longer expected.
_FORGOTTEN_AFTER = 30 * DAY


class StaleCheck:
    """Fires for a whole source whose rows are overdue, or else for each regular segment whose rows are."""

    kind = STALE

    def evaluate(self, run: CompletedRun, changes: AlertChanges) -> None:
        """Fire and resolve the monitor's stale alerts, if the run read the source."""
        if not run.read_source:
            return
        stale = _stale_segments(run.state)
        for key in changes.known(STALE):
            if key.segment not in stale:
                changes.resolve(key, "it is no longer overdue")
        for segment, summary in stale.items():
            changes.fire(changes.about_monitor(STALE, run.state.monitor, summary, segment=segment))


def _stale_segments(state: MonitorState) -> dict[str, str]:
    """Return a summary for each stale segment, by label. If all rows are stale, no other segment is named."""
    if state.monitor.alert.stale_after == "never":
        return {}
    name_of = state.history.window_name
    windows = [window for window in state.windows.values() if window.rows and window.window_start <= state.now]
    if not windows:
        waited = state.now - state.history.created
        return {ALL_ROWS_LABEL: "the source has no rows"} if waited > _allowance(state, []) else {}
    if _is_overdue(state, windows):
        return {ALL_ROWS_LABEL: f"no new rows since {name_of(windows[-1].window_start)}"}
    stale = {}
    for segment in state.segments:
        if segment.segment in windows[-1].segments or not segment.labels:
            continue
        own = [window for window in windows if segment.segment in window.segments]
        if own and _was_regular(state, windows, own) and _is_overdue(state, own):
            stale[segment.label] = f"no rows for {segment.label} since {name_of(own[-1].window_start)}"
    return stale


def _was_regular(state: MonitorState, windows: Sequence[StoredWindow], own: Sequence[StoredWindow]) -> bool:
    """Return whether a segment with rows in the windows `own` came in nearly all, and is still expected."""
    end = windows.index(own[-1]) + 1
    if len(windows) - end > RECENT and state.now - own[-1].window_end > _FORGOTTEN_AFTER:
        return False
    stretch = windows[max(windows.index(own[0]), end - RECENT) : end]
    present = sum(window.window_start >= stretch[0].window_start for window in own)
    return present >= max(_FEWEST_TO_TELL, _REGULAR_SHARE * len(stretch))


def _is_overdue(state: MonitorState, windows: Sequence[StoredWindow]) -> bool:
    waited = state.now - windows[-1].window_end
    return waited > 0 and waited > _allowance(state, windows)


def _allowance(state: MonitorState, windows: Sequence[StoredWindow]) -> float:
    """Return how many seconds may pass after the last of these windows before more rows are overdue."""
    monitor = state.monitor
    if isinstance(monitor.alert.stale_after, int):
        return monitor.alert.stale_after
    starts = skip_sparse_start({window.window_start: window.rows for window in windows})
    gaps = [later - state.windows[earlier].window_end for earlier, later in pairwise(starts)]
    if monitor.time:
        return max(3 * monitor.calendar.length + monitor.delay, 2 * max(gaps, default=0))
    # Without `time` a window has no length, so only the pace so far says when the next is due.
    return max(DAY, 2 * max(gaps)) if len(gaps) >= _FEWEST_TO_TELL else float("inf")
