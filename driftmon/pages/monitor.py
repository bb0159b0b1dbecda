"""A monitor's page: what fires, a heat map of its features by window, and their results in one of those windows."""

import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from driftmon import queries
from driftmon.pages.alerts import AlertList, alert_list
from driftmon.pages.charts.volumes import VolumeChart, volume_chart
from driftmon.pages.health import ShownMonitor
from driftmon.pages.heat_map import HeatMap, heat_map
from driftmon.pages.paging import Page, matches, page_of
from driftmon.pages.period import Period, ShownWindows, shown_windows
from driftmon.pages.tables import ResultRow, result_rows
from driftmon.queries.baselines import BaselineReader, LongRun
from driftmon.queries.worst import ResultSpan
from driftmon.results import ALL_ROWS_LABEL, Result
from driftmon.scoring.baselines import baseline_of
from driftmon.store.catalog import Acceptance


@dataclass(frozen=True)
class MonitorRequest:
    """Which part of a monitor to show."""

    period: Period = field(default_factory=Period)
    segment: str = ALL_ROWS_LABEL
    # Only the features whose names hold this.
    find: str = ""
    # Whether calm features share one row of the heat map.
    fold: bool = True
    heat_page: int = 1
    heat_rows: int = 25
    results_page: int = 1
    # The most alerts that are listed, and results on a page.
    list_length: int = 50
    # The seconds of processor that may go into looking for slow change, which is worked out on reading.
    slow_seconds: float = 0.2


@dataclass(frozen=True)
class ResultsInWindow:
    """One page of the features' results in one window, each in its most urgent segment."""

    page: Page[Result]
    rows: list[ResultRow]
    # How many have each status, or are `held`, on all the pages.
    counts: Counter[str]


@dataclass(frozen=True)
class SlowChanges:
    """The features whose moving baseline has itself drifted, furthest first, and how many were not looked at."""

    found: list[tuple[Result, LongRun]] = field(default_factory=list)
    passed_over: int = 0


@dataclass(frozen=True)
class MonitorView:
    """What a monitor's page shows. All that follows `alerts` is missing while it has no rows."""

    monitor: ShownMonitor
    segment: str
    alerts: AlertList
    shown: ShownWindows | None = None
    heat: HeatMap | None = None
    volumes: VolumeChart | None = None
    results: ResultsInWindow | None = None
    slow: SlowChanges = field(default_factory=SlowChanges)
    # Newest first.
    acceptances: Sequence[Acceptance] = ()
    # The features that the chosen window holds against an accepted one, by that window's name.
    accepted: dict[str, list[str]] = field(default_factory=dict)

    @property
    def firing_segments(self) -> set[str]:
        """The labels of the segments in which a feature fires."""
        return {alert.segment for alert in self.monitor.status.alerts if alert.feature}

    @property
    def left_out(self) -> dict[str, str]:
        """The columns that are not watched, each with the reason."""
        contents = self.monitor.status.contents
        return {column: reason for column, reason in contents.history.columns.items() if reason} if contents else {}


def monitor_view(baselines: BaselineReader, monitor: ShownMonitor, request: MonitorRequest) -> MonitorView:
    """Return what a monitor's page shows."""
    store = baselines.store
    status = monitor.status
    view = MonitorView(monitor, request.segment, alert_list(store, [monitor], request.list_length))
    shown = shown_windows(store, status, request.period)
    if not (shown and status.contents):
        return view
    segment = status.contents.selected_segment(queries.Selection([monitor.name], segment=request.segment))
    features = [feature for feature in status.watched if matches(request.find, feature.name)]
    span = ResultSpan(store, [feature.id for feature in features], shown.windows, segment or 0)
    acceptances = queries.acceptances(store, monitor.name)[::-1]
    results = _window_results(monitor, replace(span, windows=[shown.chosen]), request)
    heat = heat_map(monitor, features, span, request.heat_page, request.heat_rows, request.fold)
    starts = range(shown.windows[0].start, shown.windows[-1].end)
    # Rows are counted for the whole monitor, so they would mislead beside one segment.
    volumes = [] if segment else queries.volumes(store, status.contents.history.id, starts)
    return replace(
        view,
        shown=shown,
        heat=heat,
        volumes=volume_chart(heat.axis, volumes),
        results=results,
        slow=_slow_changes(baselines, results, request.slow_seconds),
        acceptances=acceptances,
        accepted=baselines.accepted_before(shown.chosen.start) if acceptances else {},
    )


def _window_results(monitor: ShownMonitor, span: ResultSpan, request: MonitorRequest) -> ResultsInWindow:
    """Return the results in the span's one window. A feature that fires there is shown in the segment that fires."""
    contents = monitor.status.contents
    assert contents
    (window,) = span.windows
    numbers = {segment.label: segment.number for segment in contents.segments}
    alerts = [each for each in monitor.alerts_in(window) if request.segment in (ALL_ROWS_LABEL, each.segment)]
    firing = {alert.feature: numbers.get(alert.segment) for alert in reversed(alerts)}
    names = {feature.id: feature.name for feature in contents.features}
    segments = {}
    for feature_id, cells in span.worst_by_feature().items():
        fires_in = firing.get(names[feature_id])
        segments[feature_id] = cells[window.start].segment if fires_in is None else fires_in
    results = queries.results_in(span.store, contents, window, segments)
    ranked = result_rows(results, monitor.feature_names, alerts)
    page = page_of([row.result for row in ranked], request.results_page, request.list_length)
    rows = result_rows(queries.detailed(span.store, page.items), monitor.feature_names, alerts)
    return ResultsInWindow(page, rows, Counter("held" if row.is_held else row.result.score.status for row in ranked))


def _slow_changes(baselines: BaselineReader, results: ResultsInWindow, seconds: float) -> SlowChanges:
    """Return the slow changes among the features that seem calm, since the others are being looked at anyway."""
    if not baseline_of(baselines.monitor).moves:
        return SlowChanges()
    calm = sorted((row.result for row in results.rows if row.is_calm), key=lambda result: result.feature_id)
    give_up = time.thread_time() + seconds
    found = []
    passed_over = results.counts["ok"] + results.counts["inconclusive"]
    for result in calm:
        passed_over -= 1
        if change := baselines.long_run(result):
            found.append((result, change))
        if time.thread_time() > give_up:
            break
    found.sort(key=lambda each: each[1].kl or 0, reverse=True)
    return SlowChanges(found, passed_over)
