"""The row alert: a window has far more or fewer rows than the windows before it foretold."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from driftmon.alerts.alert import Alert, AlertKind
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks.base import CompletedRun
from driftmon.alerts.following import TrackedAlerts
from driftmon.alerts.tracker import Results
from driftmon.formatting import counted
from driftmon.results import Scored, Volume
from driftmon.scoring.holds import Hold
from driftmon.scoring.volumes import VolumeScorer, volume_of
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
        windows = [window for window in scorer.windows if window <= run.windows[-1]] if run.windows else []
        if not windows:
            changes.clear(AlertKey(ROWS), "its rows are no longer judged")
            return
        with state.store.read() as db:
            stored = read_volumes(db, state.history.id)
        reopened = state.reopened(ROWS.alertname)
        first = _first_changed(windows, stored, state, reopened)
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
        alerts.update(windows, changed_from=changed_from, again_from=reopened, began=began)


def volume_scorer(state: MonitorReader) -> VolumeScorer:
    """Return a scorer of the monitor's row counts that has judged no window yet."""
    return VolumeScorer(state.timeline(), state.accepted_windows(ROWS.alertname), timed=bool(state.monitor.time))


def describe_rows(scored: Scored) -> str:
    """Return a sentence on how a window's rows differ from those expected."""
    rows = scored.score.rows
    expected = scored.score.baseline_rows or 1
    size = f"{rows / expected:.1f} times" if rows > expected else f"{100 * rows / expected:.2g}% of"
    return f"{counted(rows, 'row')}, which is {size} the {expected:,} expected"


def _first_changed(
    windows: Sequence[int], stored: Mapping[int, Volume], state: MonitorReader, reopened: int | None
) -> int:
    """Return the place of the first window that has no verdict for the rows that it has now."""
    for place, window in enumerate(windows):
        if window not in stored or stored[window].rows != state.windows[window].rows:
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
