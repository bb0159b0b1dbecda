"""Reports: the daemon's views in one file that needs nothing else."""

import time
from collections.abc import Sequence
from heapq import nlargest
from typing import NamedTuple

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.config import Config, Monitor
from driftmon.pages.bins import Panel, panel
from driftmon.pages.feature import FeatureView, Place, feature_view
from driftmon.pages.links import Anchors
from driftmon.pages.monitor import MonitorView, Stretch, monitor_view
from driftmon.pages.overview import overview
from driftmon.pages.paging import Wanted
from driftmon.pages.render import render
from driftmon.pages.scores import urgency
from driftmon.queries.alerts import firing_by_monitor
from driftmon.results import ALL_ROWS_LABEL, Result
from driftmon.store import Store

# So that a report fits in a mail, only so many features get a section of their own, shared among the monitors.
MOST_SECTIONS = 40
_EVERYTHING = Wanted(page=0)


class Section(NamedTuple):
    view: FeatureView
    # The strongest drift in another window.
    peak: Panel | None


class Chapter(NamedTuple):
    view: MonitorView
    sections: list[Section]


def report(store: Store, config: Config, monitors: Sequence[str] = ()) -> str:
    """On the named monitors, or on all."""
    chosen = [config.monitor(name) for name in monitors] or config.monitors
    summary, alerts = overview(store, chosen, _EVERYTHING), firing_by_monitor(store)
    chapters, remaining = [], MOST_SECTIONS
    for place, row in enumerate(summary.rows):
        allowance = min(remaining, max(3, remaining // (len(chosen) - place)))
        if row.health:
            chapters.append(_chapter(store, row.monitor, alerts[row.monitor.name], allowance))
            remaining -= len(chapters[-1].sections)
    places: list[tuple[str, str | None]] = [(view.monitor.name, None) for view, _ in chapters]
    places += [(view.monitor.name, view.feature) for chapter in chapters for view, _ in chapter.sections]
    return render("report", Anchors(places), overview=summary, chapters=chapters, now=time.time())


def comparison(results: Sequence[Result], baseline_name: str, current_name: str) -> str:
    """On two files, from results in detail."""
    ranked = sorted(results, key=urgency, reverse=True)
    links = Anchors((result.monitor, result.feature) for result in ranked)
    panels = [panel(result) for result in ranked]
    return render("comparison", links, results=ranked, panels=panels, baseline=baseline_name, current=current_name)


def _chapter(store: Store, monitor: Monitor, alerts: list[Alert], allowance: int) -> Chapter:
    view = monitor_view(store, monitor, alerts, Stretch(features=_EVERYTHING))
    # A feature that fires is shown in its most urgent segment.
    segments = {alert.feature: alert.segment for alert in reversed(alerts) if alert.feature}
    features = [row.feature for row in view.heat.rows] if view.heat else []
    places = [Place(name, segments.get(name, ALL_ROWS_LABEL)) for name in features[:allowance]]
    return Chapter(view, [_section(store, feature_view(store, monitor, alerts, place)) for place in places])


def _section(store: Store, view: FeatureView) -> Section:
    strongest = nlargest(1, view.past.drifts, key=urgency) if view.past else []
    elsewhere = queries.detailed(store, (result for result in strongest if result.window != view.window))
    return Section(view, next(map(panel, elsewhere), None))
