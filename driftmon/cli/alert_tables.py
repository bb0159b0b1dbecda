"""Alerts as a table."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from driftmon.alerts.alert import Alert
from driftmon.cli.options import suggested
from driftmon.cli.result_tables import figure
from driftmon.cli.tables import Row, table
from driftmon.cli.terminal import Styled, hint
from driftmon.formatting import clock, counted
from driftmon.queries.alerts import firing_by_monitor, mutes
from driftmon.results import ALL_ROWS_LABEL
from driftmon.store import Store
from driftmon.store.mutes import Mute, mute_of


def firing_in(store: Store, monitors: Iterable[str]) -> list[Alert]:
    """Return these monitors' firing alerts, the most urgent first."""
    by_monitor = firing_by_monitor(store)
    return sorted((alert for name in monitors for alert in by_monitor.get(name, ())), key=lambda alert: alert.rank)


def is_drift(alert: Alert) -> bool:
    """Return whether the alert is about a score."""
    return alert.score is not None


def how_many(firing: int) -> Styled:
    """Return the number of firing alerts, in words and colour."""
    return Styled(f"{counted(firing, 'alert')} firing", "bold red") if firing else Styled("no alert firing", "green")


def list_alerts(store: Store, alerts: Sequence[Alert]) -> None:
    """Print a row for each alert."""
    in_force = mutes(store)
    segmented = any(alert.segment != ALL_ROWS_LABEL for alert in alerts)

    def row(alert: Alert) -> Row:
        names_segment = alert.segment != ALL_ROWS_LABEL or (segmented and alert.feature)
        place = alert.monitor, alert.feature, alert.segment if names_segment else "", alert.window
        scores = (figure(each) if is_drift(alert) else "" for each in (alert.score, alert.threshold))
        is_muted = mute_of(in_force, alert.monitor, alert.feature)
        state = Styled(f"{alert.state}, muted", "red") if is_muted else Styled(alert.state, "bold red")
        return Row([state, *place, *scores], "; ".join(filter(None, [alert.summary, alert.cause])))

    table(["alert", "monitor", "feature", "segment", "window", ">score", ">threshold"], map(row, alerts))


def describe_mute(mute: Mute) -> str:
    """Return a sentence that says what is muted, until when, by whom and why."""
    subject = mute.feature or f"All of {mute.monitor}"
    reason = f": {mute.note}" if mute.note else "."
    return f"{subject} is muted until {clock(mute.until)}, by {mute.who}{reason}"


def suggest_explaining(alerts: Iterable[Alert], path: Path) -> None:
    """Suggest the command that explains the first drift alert, if there is one."""
    if alert := next(filter(is_drift, alerts), None):
        hint(f"\nTo see what moved: {suggested(path, 'explain', alert.monitor, alert.feature)}.")
