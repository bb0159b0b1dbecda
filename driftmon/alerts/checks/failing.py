"""The failing alert: a monitor's runs, or some of its features, fail."""

from driftmon.alerts.alert import AlertKind
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks.base import CompletedRun
from driftmon.config import Monitor
from driftmon.state.monitor_state import MonitorState
from driftmon.store.catalog import Health

FAILING = AlertKind(
    "DriftmonMonitorFailing",
    state="failing",
    badge="Failing",
    rank=1,
    words="runs fail",
    gauge=("driftmon_failing", "1 while the monitor, or one of its features, is failing."),
)

# One failed run is often a passing outage, which the next run mends.
_FAILED_RUNS_TO_ALERT = 2
_MOST_ERRORS_TOLD = 3


class FailingCheck:
    """Fires while some of a monitor's features cannot be counted, and resolves once a run counts them all."""

    kind = FAILING

    def evaluate(self, run: CompletedRun, changes: AlertChanges) -> None:
        """Fire or resolve the monitor's failing alert, if the run read the source."""
        if not run.read_source:
            return
        if errors := feature_errors(run.state):
            changes.fire(changes.about_monitor(FAILING, run.state.monitor, errors))
        else:
            changes.resolve(AlertKey(FAILING), "the monitor runs again")


def check_failed_run(monitor: Monitor, health: Health, changes: AlertChanges) -> None:
    """Fire the failing alert if enough runs in a row have failed. `health` includes the run that just did."""
    if health.error and health.failures_in_a_row >= _FAILED_RUNS_TO_ALERT:
        changes.fire(changes.about_monitor(FAILING, monitor, health.error))


def feature_errors(state: MonitorState) -> str | None:
    """Return the source's faults and the first few features' errors as one text, or None if there are none."""
    errors = [f"{stored.name}: {stored.error}" for _, stored in state.watched if stored.error]
    told = errors[:_MOST_ERRORS_TOLD]
    if len(errors) > len(told):
        told.append(f"And {len(errors) - len(told)} more features.")
    return " ".join([*state.source_faults, *told]) or None
