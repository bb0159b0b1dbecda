"""`status`: what fires, then each monitor's newest window."""

from __future__ import annotations

import time
from pathlib import Path
from typing import TYPE_CHECKING

from driftmon.cli import exports, result_tables
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    AnyMonitor,
    Bins,
    ConfigFile,
    Csv,
    FeatureName,
    Json,
    SegmentLabel,
    ShowAll,
    Since,
    reading,
)
from driftmon.cli.tables import MOST_ROWS, tell_left_out
from driftmon.cli.terminal import Styled, say
from driftmon.formatting import ago

if TYPE_CHECKING:
    from driftmon.alerts.alert import Alert
    from driftmon.queries import Selection
    from driftmon.results import Result
    from driftmon.store import Store
    from driftmon.store.catalog import Health


def status(
    monitor: AnyMonitor = None,
    feature: FeatureName = None,
    segment: SegmentLabel = None,
    since: Since = None,
    show_all: ShowAll = False,
    json: Json = False,
    csv: Csv = False,
    bins: Bins = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show what fires, and the newest results."""
    from driftmon import queries
    from driftmon.cli import selecting

    form = exports.choose(json, csv, bins)
    with reading(config) as (settings, store):
        selection = selecting.select(store, settings, monitor, feature, segment, since)
        if form:
            results = queries.detailed(store, queries.newest(store, selection))
            exports.export((result.to_json() for result in results), form)
        else:
            _show(store, selection, show_all, config)


def _show(store: Store, selection: Selection, show_all: bool, path: Path) -> None:
    from driftmon import queries
    from driftmon.cli import alert_tables, selecting

    if not selection.monitors:
        say(f"No monitor is configured in {path}.")
        return
    firing = [alert for alert in alert_tables.firing_in(store, selection.monitors) if _concerns(alert, selection)]
    listed = firing if show_all else firing[:MOST_ROWS]
    health = queries.health(store)
    if health:
        count = alert_tables.how_many(len(firing))
        say(Styled(count.text.capitalize(), count.style))
        alert_tables.list_alerts(store, listed)
        tell_left_out(len(firing) - len(listed), "more alert")
    by_monitor: dict[str, list[Result]] = {monitor: [] for monitor in selection.monitors}
    for result in result_tables.pressing_first(queries.newest(store, selection)):
        by_monitor[result.monitor].append(result)
    # Monitors share the rows of one screen.
    most = None if show_all else max(3, MOST_ROWS // len(by_monitor))
    # Summaries cost far less when they are worked out together.
    summed_up = list(selecting.with_summaries(store, (each for own in by_monitor.values() for each in own[:most])))
    for monitor, results in by_monitor.items():
        if health:
            say()
        _say_heading(store, monitor, results, health.get(monitor), path)
        shown = (_without_repeated_summary(result, listed) for result in summed_up if result.monitor == monitor)
        result_tables.list_results(shown, segments=result_tables.has_segments(results))
    tell_left_out(sum(map(len, by_monitor.values())) - len(summed_up), "more result")
    alert_tables.suggest_explaining(firing, path)


def _say_heading(store: Store, monitor: str, results: list[Result], health: Health | None, path: Path) -> None:
    from driftmon.cli import alert_tables, selecting
    from driftmon.queries.alerts import mutes

    if results and (window := results[0].window):
        ran = f"  (ran {ago(time.time() - health.last_success)})" if health and health.last_success else ""
        say(
            Styled(monitor, "bold"),
            f", {result_tables.window_name(window)}: ",
            *result_tables.count_statuses(results),
            Styled(ran, "dim"),
        )
    else:
        selecting.say_why_none(store, monitor, path)
    if health and health.error:
        say(Styled(f"Its last run failed. {health.error}", "red"))
    if pooled := _describe_pooling(store, monitor):
        say(Styled(pooled, "yellow"))
    for mute in mutes(store, monitor):
        say(Styled(alert_tables.describe_mute(mute), "yellow"))


def _describe_pooling(store: Store, monitor: str) -> str | None:
    """Return a sentence if the monitor has more segments than are scored apart."""
    from driftmon import queries
    from driftmon.sources.arrivals import MOST_SEGMENTS

    found = queries.contents(store, monitor)
    # All rows together are a segment too.
    if found is None or len(found.segments) <= MOST_SEGMENTS + 1:
        return None
    return (
        f"Only its first {MOST_SEGMENTS} segments are scored apart. The rest are pooled in {found.segments[1].label}, "
        "where a fault in one can hide. To watch them all, split the monitor with `where`."
    )


def _without_repeated_summary(result: Result, listed: list[Alert]) -> Result:
    """Return the result, without its summary if an alert above has given it."""
    told = result.detail and (result.monitor, result.feature, result.segment.label, result.detail.summary)
    repeats = any((each.monitor, each.feature, each.segment, each.summary) == told for each in listed)
    return result._replace(detail=None) if repeats else result


def _concerns(alert: Alert, selection: Selection) -> bool:
    """Return whether an alert is among those selected. One about a whole monitor concerns all its features."""
    if not alert.feature:
        return True
    is_option = alert.feature.startswith(f"{selection.feature}[")
    return (selection.feature in (None, alert.feature) or is_option) and selection.segment in (None, alert.segment)
