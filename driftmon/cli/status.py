"""`status`: what fires, then each monitor's newest window."""

from __future__ import annotations

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from driftmon.cli import listing, selecting
from driftmon.cli.options import (
    DEFAULT_CONFIG,
    ConfigFile,
    FeatureName,
    Json,
    SegmentLabel,
    ShowAll,
    reading,
    suggested,
)
from driftmon.cli.selecting import AnyMonitor, Bins, Csv, Since
from driftmon.cli.tables import MOST_ROWS, tell_left_out
from driftmon.cli.terminal import Styled, hint, say

if TYPE_CHECKING:
    from driftmon.alerts.notices import Notice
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

    form = selecting.export_format(json, csv, bins)
    with reading(config) as (settings, store):
        selection = selecting.select(store, settings, monitor, feature, segment, since)
        newest = _newest(store, selection)
        if form:
            selecting.export((result.to_json() for result in queries.detailed(store, newest)), form)
        else:
            _show(store, selection, newest, show_all, config)


def _newest(store: Store, selection: Selection) -> list[Result]:
    from driftmon import queries

    held = filter(None, (queries.contents(store, monitor) for monitor in selection.monitors))
    watched = {feature.id for found in held for feature in found.features if feature.watched}
    return [result for result in queries.results(store, replace(selection, last=1)) if result.feature_id in watched]


def _show(store: Store, selection: Selection, newest: list[Result], show_all: bool, path: Path) -> None:
    from driftmon import queries

    firing, health = [each for each in queries.firing(store) if _selected(each, selection)], queries.health(store)
    if firing:
        say(Styled(f"{listing.counted(len(firing), 'alert')} firing", "bold red"))
        listing.list_alerts(firing, None if show_all else MOST_ROWS)
        tell_left_out(0 if show_all else len(firing) - MOST_ROWS, "alerts")
    elif health:
        say(Styled("No alert is firing.", "green"))
    by_monitor: dict[str, list[Result]] = {monitor: [] for monitor in selection.monitors}
    for result in newest:
        by_monitor[result.monitor].append(result)
    # Monitors share the rows of one screen.
    most = None if show_all else max(3, MOST_ROWS // max(1, len({result.monitor for result in newest})))
    for monitor, results in by_monitor.items():
        if health:
            say()
        _say_heading(store, monitor, results, health.get(monitor), path)
        listing.list_one_window(results, most, partial(queries.detailed, store))
    if drift := [notice.labels for notice in listing.ranked(firing) if "score" in notice.annotations]:
        hint(f"\nTo see what moved: {suggested(path, 'explain', drift[0]['monitor'], drift[0]['feature'])}.")


def _selected(notice: Notice, selection: Selection) -> bool:
    """An alert about a whole monitor concerns each of its features and segments."""
    feature, segment = notice.labels.get("feature"), notice.labels.get("segment")
    is_option = feature and feature.startswith(f"{selection.feature}[")
    return (
        notice.labels["monitor"] in selection.monitors
        and bool(not feature or selection.feature in (None, feature) or is_option)
        and (not segment or selection.segment in (None, segment))
    )


def _say_heading(store: Store, monitor: str, results: list[Result], health: Health | None, path: Path) -> None:
    if results and (window := results[0].window):
        ran = f"  ran {_ago(health.last_success)}" if health and health.last_success else ""
        statuses = listing.tally(result.score.status for result in results)
        say(Styled(monitor, "bold"), f", {listing.window_name(window)}: ", *statuses, Styled(ran, "dim"))
    else:
        say(Styled(monitor, "bold"), ": ", selecting.why_none(store, monitor, path))
    if health and health.error:
        say(Styled(f"Its last run failed: {health.error}", "red"))


def _ago(instant: float) -> str:
    seconds = time.time() - instant
    for unit, length in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= length:
            return f"{listing.counted(int(seconds // length), unit)} ago"
    return "just now"
