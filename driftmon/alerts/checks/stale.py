"""The stale alert: a source, or a regular segment of it, has stopped arriving."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from driftmon.alerts.alert import AlertKind
from driftmon.alerts.changes import AlertChanges
from driftmon.alerts.checks.base import CompletedRun
from driftmon.scoring.baselines import RECENT
from driftmon.state.reader import MonitorReader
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
# Pauses are learnt from this long before the newest rows, or from `RECENT` windows: enough for three monthly loads.
_LEARNT_FROM = 100 * DAY
# A pause up to a long weekend is expected again. A longer one must recur first, since it may have been an outage.
_LONG_WEEKEND = 4 * DAY
# Rows further apart than this, and than so many windows, are mistyped dates rather than a source's pace.
_LONGEST_PAUSE = 400 * DAY
_LONGEST_PAUSE_WINDOWS = 12


class StaleCheck:
    """Fires for a whole source whose rows are overdue, or else for each regular segment whose rows are."""

    kind = STALE

    def evaluate(self, run: CompletedRun, changes: AlertChanges) -> None:
        """Fire and resolve the monitor's stale alerts, if the run read the source."""
        if not run.read_source:
            return
        state = run.state
        if state.monitor.alert.stale_after == "never":
            for key in changes.known(STALE):
                changes.resolve(key, "the alert is turned off")
            return
        windows = [window for window in state.windows.values() if window.rows and window.window_start <= state.now]
        if summary := _why_source_is_stale(state, windows):
            # While nothing arrives, nothing is learnt of any segment, so their alerts stay as they are.
            changes.fire(changes.about_monitor(STALE, state.monitor, summary))
            return
        stale, forgotten = _missing_segments(state, windows)
        for key in changes.known(STALE):
            if key.segment in forgotten:
                changes.resolve(key, "it has had no rows for so long that it is no longer expected")
            elif key.segment not in stale:
                changes.resolve(key, "it is no longer overdue")
        for segment, summary in stale.items():
            changes.fire(changes.about_monitor(STALE, state.monitor, summary, segment=segment))


def _why_source_is_stale(state: MonitorReader, windows: Sequence[StoredWindow]) -> str | None:
    if not windows:
        waited = state.now - state.history.created
        return "the source has no rows" if waited > _allowance(state, []) else None
    if _is_overdue(state, windows):
        return f"no new rows since {state.history.window_name(windows[-1].window_start)}"
    return None


def _missing_segments(state: MonitorReader, windows: Sequence[StoredWindow]) -> tuple[dict[str, str], set[str]]:
    """Return a summary for each regular segment that is overdue, by label, and the labels of those long gone."""
    stale = {}
    forgotten = set()
    for segment in state.segments if windows else ():
        if segment.segment in windows[-1].segments or not segment.labels:
            continue
        own = [window for window in windows if segment.segment in window.segments]
        if not own:
            continue
        missed = len(windows) - 1 - windows.index(own[-1])
        if missed > RECENT and state.now - own[-1].window_end > _FORGOTTEN_AFTER:
            forgotten.add(segment.label)
        elif _was_regular(windows[: len(windows) - missed], own) and _is_overdue(state, own):
            last = state.history.window_name(own[-1].window_start)
            stale[segment.label] = f"no rows for {segment.label} since {last}"
    return stale, forgotten


def _was_regular(windows: Sequence[StoredWindow], own: Sequence[StoredWindow]) -> bool:
    """Return whether a segment with rows in the windows `own` came in nearly all of the last of these."""
    stretch = windows[max(windows.index(own[0]), len(windows) - RECENT) :]
    present = sum(window.window_start >= stretch[0].window_start for window in own)
    return present >= max(_FEWEST_TO_TELL, _REGULAR_SHARE * len(stretch))


def _is_overdue(state: MonitorReader, windows: Sequence[StoredWindow]) -> bool:
    waited = state.now - windows[-1].window_end
    return waited > 0 and waited > _allowance(state, windows)


def _allowance(state: MonitorReader, windows: Sequence[StoredWindow]) -> float:
    """Return how many seconds may pass after the last of these windows before more rows are overdue."""
    monitor = state.monitor
    if isinstance(monitor.alert.stale_after, int):
        return monitor.alert.stale_after
    pauses = _recent_pauses(windows, monitor.calendar.length)
    if monitor.time:
        return max(3 * monitor.calendar.length + monitor.delay, 2 * _usual_pause(pauses))
    # Without `time` a window has no length, so only the pace so far says when the next is due.
    return max(DAY, 2 * _usual_pause(pauses)) if len(pauses) >= _FEWEST_TO_TELL else math.inf


def _recent_pauses(windows: Sequence[StoredWindow], length: int) -> list[int]:
    """Return the seconds between each of the recent windows and the next, shortest first."""
    if not windows:
        return []
    since = windows[-1].window_start - _LEARNT_FROM
    first = min(len(windows) - 1 - RECENT, bisect_left(windows, since, key=lambda window: window.window_start))
    pauses = (later.window_start - earlier.window_end for earlier, later in pairwise(windows[max(0, first) :]))
    return sorted(pause for pause in pauses if pause <= max(_LONGEST_PAUSE, _LONGEST_PAUSE_WINDOWS * length))


def _usual_pause(pauses: Sequence[int]) -> int:
    """Return the longest pause, unless it is a long one that nothing else comes near."""
    if len(pauses) > 1 and pauses[-1] > max(_LONG_WEEKEND, 2 * pauses[-2]):
        return pauses[-2]
    return pauses[-1] if pauses else 0
