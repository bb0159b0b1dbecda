"""The row alert: a window has far more or fewer rows than the windows before it foretold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from driftmon.alerts.alert import Alert, AlertKind
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks.base import CompletedRun
from driftmon.alerts.following import TrackedAlerts
from driftmon.alerts.state import drifts
from driftmon.alerts.tracker import Results
from driftmon.formatting import counted
from driftmon.results import Scored, Volume
from driftmon.scoring.baselines import Timeline, skip_sparse_start
from driftmon.scoring.gaps import skipped_windows
from driftmon.scoring.holds import Hold
from driftmon.scoring.volumes import FORECAST_REACH, VolumeScorer, volume_of
from driftmon.state import fingerprints
from driftmon.state.reader import MonitorReader
from driftmon.store.tracking import ROW_COUNTS
from driftmon.store.volumes import VolumesUpdate, read_volumes

ROWS = AlertKind(
    "DriftmonRowsUnusual",
    state="rows",
    badge="Unusual rows",
    rank=5,
    words="the number of rows is unusual",
    gauge=("driftmon_rows_unusual", "1 while the monitor's windows have far more or fewer rows than expected."),
    can_be_accepted=True,
)


class RowsCheck:
    """Judges each closed window's number of rows, and follows the verdicts as a drift alert follows results."""

    kind = ROWS

    def evaluate(self, run: CompletedRun, changes: AlertChanges) -> None:
        """Judge the windows that are new or changed, and fire or resolve the monitor's row alert."""
        if not (run.has_news or changes.were_interrupted(ROWS)):
            return
        state = run.state
        scorer = volume_scorer(state)
        windows = windows_to_judge(scorer, run.windows)
        if not windows:
            changes.clear(AlertKey(ROWS), "its rows are no longer judged")
            return
        with state.store.read() as db:
            stored = read_volumes(db, state.history.id)
        reopened = state.reopened(ROWS.alertname)
        first = _first_changed(windows, stored, scorer.rows, reopened)
        for window in windows[:first]:
            scorer.add(stored[window])
        judged = scorer.judge(windows[first:])
        if judged:
            changes.keep(VolumesUpdate(state.history.id, [volume_of(each) for each in judged]))
        policy = state.monitor.alert_for(None)
        # One that is turned off is still tracked, so that turning it on tells only what stands then.
        keys = {0: AlertKey(ROWS)} if policy.rows else {}
        if not keys:
            changes.clear(AlertKey(ROWS), "the alert is turned off")
        settings = fingerprints.digest(state.events, policy.hold)
        alerts = _RowsAlert(state, changes, ROW_COUNTS, keys, scorer, policy, settings)
        # An upgraded store has no volumes. Their first verdicts are no corrections, and so raise nothing.
        changed_from = judged[0].window if judged and stored else None
        began = changes.memory(AlertKey(ROWS)).get("held_from")
        alerts.update(_windows_to_tell(windows, scorer), changed_from=changed_from, again_from=reopened, began=began)


def volume_scorer(state: MonitorReader) -> VolumeScorer:
    """Return a scorer of the monitor's row counts that has judged no window yet."""
    monitor = state.monitor
    # The size of a yearly wave is chosen, and a whole table just grows.
    if not monitor.time or monitor.window == "year":
        return VolumeScorer(Timeline(monitor.calendar, rows={}, segments={}))
    timeline = state.timeline()
    return VolumeScorer(timeline, state.accepted_windows(ROWS.alertname), _skipped(state, timeline))


def windows_to_judge(scorer: VolumeScorer, may_alert: Sequence[int]) -> list[int]:
    """Return the windows with a row count to judge, up to the newest that may alert."""
    return [window for window in scorer.rows if window <= may_alert[-1]] if may_alert else []


def describe_rows(scored: Scored) -> str:
    """Return a sentence on how a window's rows differ from those expected."""
    rows = scored.score.rows
    expected = scored.score.baseline_rows or 1
    if not rows:
        return f"no rows, where {expected:,} were expected"
    size = f"{rows / expected:.1f} times" if rows > expected else f"{100 * rows / expected:.2g}% of"
    return f"{counted(rows, 'row')}, which is {size} the {expected:,} expected"


def _skipped(state: MonitorReader, timeline: Timeline) -> list[int]:
    """Return the windows that the source skipped, but for planned events."""
    filled = [window for window in skip_sparse_start(timeline.rows) if window not in timeline.provisional]
    if filled and state.monitor.retention is not None:
        # Further back, a window may be absent because it was deleted.
        kept_from = filled[-1] - state.monitor.retention - FORECAST_REACH
        filled = [window for window in filled if window >= kept_from]
    skipped = skipped_windows(timeline.calendar, filled)
    planned = state.event_windows(skipped)
    return [window for window in skipped if window not in planned]


def _windows_to_tell(windows: Sequence[int], scorer: VolumeScorer) -> Sequence[int]:
    """Return the windows, but for a newest one that brings a gap to light and would resolve its alert at once."""
    newest = windows[-1]
    if len(windows) < 2 or scorer.rows[windows[-2]] or newest in scorer.chooser.accepted:
        return windows
    (verdict,) = scorer.score_held([Hold(newest, 0, newest)]).values()
    return windows if drifts(verdict.score) else windows[:-1]


def _first_changed(
    windows: Sequence[int], stored: Mapping[int, Volume], rows: Mapping[int, int], reopened: int | None
) -> int:
    """Return the place of the first window that has no verdict for the rows that it has now."""
    for place, window in enumerate(windows):
        if window not in stored or stored[window].rows != rows[window]:
            return place
        if reopened is not None and window > reopened:
            return place
    return len(windows)


@dataclass
class _RowsAlert(TrackedAlerts):
    """A monitor's one row alert."""

    def results(self, windows: Sequence[int]) -> Results:
        scored = self.scorer.score_held(Hold(window, 0, window) for window in windows)
        return {each.window: {0: each} for each in scored.values()}

    def alert(self, scored: Scored) -> Alert:
        window = self.state.history.window_name(scored.window)
        return self.changes.about_monitor(
            ROWS, self.state.monitor, f"{window} has {describe_rows(scored)}", window=window
        )
