"""What fires, then each monitor's newest window."""

import time
from dataclasses import replace
from pathlib import Path

from driftmon import queries
from driftmon.alerts.notices import Notice
from driftmon.cli.tables import MOST_ROWS, tell_left_out
from driftmon.cli.terminal import Styled, say
from driftmon.cli.views import alerts, exports, listing, selecting
from driftmon.pages.wording import counted
from driftmon.queries import Selection
from driftmon.results import Result
from driftmon.store import Store
from driftmon.windows import DAY, HOUR


def export(store: Store, selection: Selection, form: exports.Form) -> None:
    exports.export((result.to_json() for result in queries.detailed(store, _newest(store, selection))), form)


def show(store: Store, selection: Selection, show_all: bool, path: Path) -> None:
    firing, health = [each for each in queries.firing(store) if _concerns(each, selection)], queries.health(store)
    if health:
        count = alerts.how_many(len(firing))
        say(Styled(count.text.capitalize(), count.style))
        alerts.list_alerts(firing, None if show_all else MOST_ROWS)
        tell_left_out(0 if show_all else len(firing) - MOST_ROWS, "alert")
    by_monitor: dict[str, list[Result]] = {monitor: [] for monitor in selection.monitors}
    for result in listing.pressing_first(_newest(store, selection)):
        by_monitor[result.monitor].append(result)
    # Monitors share the rows of one screen.
    most, left_out = None if show_all else max(3, MOST_ROWS // len(by_monitor)), 0
    for monitor, results in by_monitor.items():
        own = health.get(monitor)
        if health:
            say()
        if results and (window := results[0].window):
            ran = Styled(f"  (ran {_ago(own.last_success)})" if own and own.last_success else "", "dim")
            say(Styled(monitor, "bold"), f", {listing.window_name(window)}: ", *listing.tally(results), ran)
        else:
            selecting.say_why_none(store, monitor, path)
        if own and own.error:
            say(Styled(f"Its last run failed. {own.error}", "red"))
        listing.list_results(selecting.with_summaries(store, results[:most]), segments=listing.has_segments(results))
        left_out += len(results) - len(results[:most])
    tell_left_out(left_out, "result")
    alerts.suggest_explaining(firing, path)


def _newest(store: Store, selection: Selection) -> list[Result]:
    held = filter(None, (queries.contents(store, monitor) for monitor in selection.monitors))
    watched = {feature.id for found in held for feature in found.features if feature.watched}
    return [result for result in queries.results(store, replace(selection, last=1)) if result.feature_id in watched]


def _concerns(notice: Notice, selection: Selection) -> bool:
    """An alert about a whole monitor concerns each of its features and segments."""
    feature, segment = notice.labels.get("feature"), notice.labels.get("segment")
    return (
        notice.labels["monitor"] in selection.monitors
        and (not feature or selection.feature in (None, feature) or feature.startswith(f"{selection.feature}["))
        and (not segment or selection.segment in (None, segment))
    )


def _ago(instant: float) -> str:
    seconds = time.time() - instant
    for unit, length in (("day", DAY), ("hour", HOUR), ("minute", 60)):
        if seconds >= length:
            return f"{counted(seconds // length, unit)} ago"
    return "just now"
