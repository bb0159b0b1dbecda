"""A feature's page: one window beside its baseline, its history, and the other segments and options there."""

from dataclasses import dataclass, field, replace

from driftmon import queries
from driftmon.errors import DriftmonError, UnknownName
from driftmon.pages.alerts import AlertItem, alert_item
from driftmon.pages.charts.axes import Layer
from driftmon.pages.charts.bins import Panel, panel
from driftmon.pages.charts.scores import ScoreChart, alert_lane, score_chart
from driftmon.pages.charts.shares import ShareChart, share_chart
from driftmon.pages.charts.time_axis import TimeAxis
from driftmon.pages.health import ShownMonitor
from driftmon.pages.period import Period, ShownWindows, shown_windows
from driftmon.pages.tables import ResultRow, result_rows
from driftmon.pages.wording import configured
from driftmon.queries import Selection
from driftmon.queries.baselines import BaselineReader, BaselineUsed, LongRun
from driftmon.results import ALL_ROWS_LABEL, Result, Window
from driftmon.store import Store
from driftmon.store.catalog import Acceptance, StoredFeature
from driftmon.windows import to_moment

_LONGEST_SIDE_NAME = len("2024-07-01")


class NoResults(DriftmonError):
    """A feature's page is asked for, but its monitor has no rows."""


@dataclass(frozen=True)
class FeatureRequest:
    """Which part of a feature to show."""

    feature: str
    segment: str = ALL_ROWS_LABEL
    period: Period = field(default_factory=Period)
    # The most bins whose shares are followed over time.
    share_rows: int = 12


@dataclass(frozen=True)
class FeatureHistory:
    """A feature's results in the windows that are shown."""

    axis: TimeAxis
    results: list[Result]
    scores: ScoreChart
    # Where its alert fired, was held and resolved; and the names of the windows that began and ended each time.
    alert_lane: list[Layer]
    alert_periods: list[tuple[str, str | None]]
    shares: ShareChart
    acceptances: list[Acceptance]

    @property
    def drift_periods(self) -> list[list[Result]]:
        """Each run of drifting results, newest first."""
        return queries.drift_periods(self.results)[::-1]


@dataclass(frozen=True)
class FeatureView:
    """What a feature's page shows."""

    monitor: ShownMonitor
    feature: StoredFeature
    segment: str
    shown: ShownWindows
    alert: AlertItem | None
    # These four are None where the chosen window has no result.
    panel: Panel | None
    baseline: BaselineUsed | None
    long_run: LongRun | None
    since: queries.DriftStart | None
    history: FeatureHistory | None
    # In the chosen window, where there are several.
    segments: list[ResultRow]
    options: list[ResultRow]

    @property
    def side_names(self) -> tuple[str, str]:
        """What the baseline and the chosen window are called above their bins: by name, if both are one short name."""
        if self.baseline and 0 < len(self.baseline.name) <= _LONGEST_SIDE_NAME:
            return self.baseline.name, self.shown.chosen.name
        return "Baseline", "This window"


def feature_view(baselines: BaselineReader, monitor: ShownMonitor, request: FeatureRequest) -> FeatureView:
    """Return what a feature's page shows."""
    store = baselines.store
    shown = shown_windows(store, monitor.status, request.period)
    if not (shown and monitor.status.contents):
        raise NoResults(f"The monitor {monitor.name!r} has no results yet.")
    feature = _feature_named(monitor.status.contents, request.feature)
    first = to_moment(shown.windows[0].start)
    selection = Selection([monitor.name], feature.name, request.segment, first, to_moment(shown.windows[-1].end))
    results = _own_results(store, selection)
    chosen = next(queries.detailed(store, [each for each in results if each.window == shown.chosen]), None)
    baseline = baselines.used_for(chosen) if chosen else None
    alerts = [each for each in monitor.status.alerts if (each.feature, each.segment) == (feature.name, request.segment)]
    in_window = replace(selection, since=None, until=to_moment(shown.chosen.end), last=1)
    return FeatureView(
        monitor=monitor,
        feature=feature,
        segment=request.segment,
        shown=shown,
        alert=alert_item(store, monitor, alerts) if alerts else None,
        panel=panel(chosen, baseline.counts if baseline else None) if chosen else None,
        baseline=baseline,
        long_run=baselines.long_run(chosen) if chosen else None,
        since=queries.drifting_since(store, chosen) if chosen else None,
        history=_history(store, monitor, results, shown, request) if results else None,
        segments=_compared(store, monitor, shown.chosen, _own_results(store, replace(in_window, segment=None))),
        options=_compared(store, monitor, shown.chosen, _options(store, feature, in_window)),
    )


def _feature_named(contents: queries.MonitorContents, name: str) -> StoredFeature:
    """Return the feature of a name. That of a multiple-choice feature leads to its first option."""
    matching = [feature for feature in contents.features if feature.matches_name(name)]
    if not matching:
        raise UnknownName("feature", name, [feature.name for feature in contents.features])
    return min(matching, key=lambda feature: feature.name != name)


def _own_results(store: Store, selection: Selection) -> list[Result]:
    """Return the selected feature's results, without those of any options that go by its name."""
    return [result for result in queries.results(store, selection) if result.feature == selection.feature]


def _options(store: Store, feature: StoredFeature, in_window: Selection) -> list[Result]:
    """Return the results of all options of the question that a feature is an option of."""
    if feature.option is None:
        return []
    return list(queries.results(store, replace(in_window, feature=feature.name.removesuffix(f"[{feature.option}]"))))


def _compared(store: Store, monitor: ShownMonitor, window: Window, results: list[Result]) -> list[ResultRow]:
    if len(results) < 2:
        return []
    return result_rows(queries.detailed(store, results), monitor.feature_names, monitor.alerts_in(window))


def _history(
    store: Store, monitor: ShownMonitor, results: list[Result], shown: ShownWindows, request: FeatureRequest
) -> FeatureHistory:
    axis = TimeAxis(shown.windows)
    feature = results[0].feature
    settings = configured(monitor.settings, feature)
    # A map has hundreds of cells, too many and too small to follow one by one.
    is_map = settings.columns and settings.smoothing == "kernel"
    detailed = [] if is_map else list(queries.detailed(store, results))
    acceptances = [
        each
        for each in queries.acceptances(store, monitor.name)
        if each.feature == feature and not each.undone and axis.middle(each.window_start) is not None
    ]
    shares = share_chart(axis, detailed, shown.chosen, request.share_rows)
    scores = score_chart(axis, results)
    assert monitor.status.contents
    history = monitor.status.contents.history
    stored = queries.alert_periods(store, history.id, results[0].feature_id, results[0].segment.number)
    first = shown.windows[0].start
    last = shown.windows[-1].start
    periods = {fired: ended for fired, ended in stored.items() if fired <= last and (ended is None or ended >= first)}
    names = [(history.window_name(fired), history.window_name(end) if end else None) for fired, end in periods.items()]
    lane = alert_lane(axis, scores, periods, shown.current.start)
    return FeatureHistory(axis, results, scores, lane, names, shares, acceptances)
