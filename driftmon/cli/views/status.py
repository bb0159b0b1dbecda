"""What fires, then each monitor's newest window."""

import time
from pathlib import Path

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.cli.tables import MOST_ROWS, tell_left_out
from driftmon.cli.terminal import Styled, say
from driftmon.cli.views import alerts, exports, listing, selecting
from driftmon.formatting import ago
from driftmon.queries import Selection
from driftmon.results import Result
from driftmon.store import Store
from driftmon.store.catalog import Health


def export(store: Store, selection: Selection, form: exports.Form) -> None:
    exports.export((result.to_json() for result in queries.detailed(store, queries.newest(store, selection))), form)


def show(store: Store, selection: Selection, show_all: bool, path: Path) -> None:
    firing = [alert for alert in alerts.firing_in(store, selection.monitors) if _concerns(alert, selection)]
    health, listed = queries.health(store), firing[: None if show_all else MOST_ROWS]
    if health:
        count = alerts.how_many(len(firing))
        say(Styled(count.text.capitalize(), count.style))
        alerts.list_alerts(listed)
        tell_left_out(len(firing) - len(listed), "more alert")
    by_monitor: dict[str, list[Result]] = {monitor: [] for monitor in selection.monitors}
    for result in listing.pressing_first(queries.newest(store, selection)):
        by_monitor[result.monitor].append(result)
    # Monitors share the rows of one screen.
    most = None if show_all else max(3, MOST_ROWS // len(by_monitor))
    # Summaries cost far less when they are worked out together.
    summed_up = list(selecting.with_summaries(store, (each for own in by_monitor.values() for each in own[:most])))
    for monitor, results in by_monitor.items():
        if health:
            say()
        _say_heading(store, monitor, results, health.get(monitor), path)
        shown = (_unless_told(result, listed) for result in summed_up if result.monitor == monitor)
        listing.list_results(shown, segments=listing.has_segments(results))
    tell_left_out(sum(len(results) - len(results[:most]) for results in by_monitor.values()), "more result")
    alerts.suggest_explaining(firing, path)


def _say_heading(store: Store, monitor: str, results: list[Result], health: Health | None, path: Path) -> None:
    if results and (window := results[0].window):
        ran = f"  (ran {ago(time.time() - health.last_success)})" if health and health.last_success else ""
        say(Styled(monitor, "bold"), f", {listing.window_name(window)}: ", *listing.tally(results), Styled(ran, "dim"))
    else:
        selecting.say_why_none(store, monitor, path)
    if health and health.error:
        say(Styled(f"Its last run failed. {health.error}", "red"))


def _unless_told(result: Result, listed: list[Alert]) -> Result:
    """Drops a summary that an alert above has given."""
    told = result.detail and (result.monitor, result.feature, result.segment.label, result.detail.summary)
    repeats = any((each.monitor, each.feature, each.segment, each.summary) == told for each in listed)
    return result._replace(detail=None) if repeats else result


def _concerns(alert: Alert, selection: Selection) -> bool:
    """An alert about a whole monitor concerns each of its features and segments."""
    if not alert.feature:
        return True
    is_option = alert.feature.startswith(f"{selection.feature}[")
    return (selection.feature in (None, alert.feature) or is_option) and selection.segment in (None, alert.segment)
