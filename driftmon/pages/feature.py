"""A feature's page: one window beside its baseline, the other segments and options there, and its history."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.config import Monitor
from driftmon.errors import DriftmonError, UnknownName
from driftmon.pages.bins import Panel, panel
from driftmon.pages.scores import ScoreChart, score_chart, urgency
from driftmon.pages.shares import ShareChart, share_chart
from driftmon.pages.timeline import MOST_WINDOWS, Timeline
from driftmon.pages.wording import configured
from driftmon.results import ALL_ROWS_LABEL, Result, Window
from driftmon.store import Store
from driftmon.store.catalog import Acceptance, StoredFeature
from driftmon.windows import to_instant, to_moment


class NoSuchWindow(DriftmonError):
    """A page is asked for a time at which the monitor has no rows."""


@dataclass(frozen=True)
class Place:
    feature: str
    segment: str = ALL_ROWS_LABEL
    # A moment in the window. Without one, the newest window that may alert.
    moment: datetime | None = None


@dataclass(frozen=True)
class Past:
    timeline: Timeline
    results: list[Result]
    scores: ScoreChart
    shares: ShareChart
    acceptances: list[Acceptance]

    @property
    def drifts(self) -> list[Result]:
        return [result for result in self.results if result.score.status == "drift"]


@dataclass(frozen=True)
class FeatureView:
    monitor: Monitor
    feature: str
    segment: str
    watched: bool
    alert: Alert | None
    window: Window
    previous: Window | None
    next: Window | None
    newest: Window
    # None where the window has no result.
    panel: Panel | None
    since: queries.DriftStart | None
    # In the same window, most urgent first.
    segments: list[Result]
    options: list[Result]
    past: Past | None


def feature_view(store: Store, monitor: Monitor, alerts: Sequence[Alert], place: Place) -> FeatureView:
    contents = queries.contents(store, monitor.name)
    if not contents:
        raise NoSuchWindow(f"The monitor {monitor.name!r} has no results yet.")
    feature, later = _feature_named(contents, place.feature), _windows_from(store, contents, place.moment)
    # The charts end with the newest window, unless the chosen one is too far back for that.
    window, last = later[0], later[-1 if len(later) <= MOST_WINDOWS else MOST_WINDOWS // 2]
    selection = queries.Selection([monitor.name], feature.name, place.segment, None, to_moment(last.end), MOST_WINDOWS)
    results, here = _own(store, selection), replace(selection, until=to_moment(window.end), last=1)
    chosen = next(map(panel, queries.detailed(store, (each for each in results if each.window == window))), None)
    windows = [each.window for each in results if each.window]
    return FeatureView(
        monitor=monitor,
        feature=feature.name,
        segment=place.segment,
        watched=feature.watched,
        alert=next((each for each in alerts if (each.feature, each.segment) == (feature.name, place.segment)), None),
        window=window,
        previous=next((each for each in windows[::-1] if each.start < window.start), None),
        next=next((each for each in windows if each.start > window.start), None),
        newest=later[-1],
        panel=chosen,
        since=queries.drifting_since(store, chosen.result) if chosen else None,
        segments=_ranked(store, _own(store, replace(here, segment=None))),
        options=_ranked(store, _options(store, feature, here)),
        past=_past(store, monitor, results, window) if results else None,
    )


def _windows_from(store: Store, contents: queries.MonitorContents, moment: datetime | None) -> list[Window]:
    """The window that holds the moment, and all after it."""
    everything = queries.Selection([contents.history.monitor])
    if not (current := queries.current_window(store, contents.history.monitor)):
        raise NoSuchWindow(f"The monitor {contents.history.monitor!r} has no results yet.")
    moment = moment or to_moment(current.start)
    later = queries.windows(store, replace(everything, since=moment))
    if not later or later[0].start > to_instant(moment, contents.zone):
        nearest = later[0] if later else current
        raise NoSuchWindow(f"No window with rows holds {moment.isoformat(' ')}. Try {nearest.name}.")
    return later


def _feature_named(contents: queries.MonitorContents, name: str) -> StoredFeature:
    """The name of a multiple-choice feature leads to its first option."""
    matching = [feature for feature in contents.features if feature.matches_name(name)]
    if not matching:
        raise UnknownName("feature", name, [feature.name for feature in contents.features])
    return min(matching, key=lambda feature: feature.name != name)


def _own(store: Store, selection: queries.Selection) -> list[Result]:
    return [result for result in queries.results(store, selection) if result.feature == selection.feature]


def _options(store: Store, feature: StoredFeature, here: queries.Selection) -> list[Result]:
    if feature.option is None:
        return []
    return list(queries.results(store, replace(here, feature=feature.name.removesuffix(f"[{feature.option}]"))))


def _ranked(store: Store, results: list[Result]) -> list[Result]:
    ranked = sorted(results, key=lambda result: (not result.segment.values, urgency(result)), reverse=True)
    return list(queries.detailed(store, ranked)) if len(ranked) > 1 else []


def _past(store: Store, monitor: Monitor, results: list[Result], chosen: Window) -> Past:
    timeline, feature = Timeline(results), results[0].feature
    settings = configured(monitor, feature)
    # A map has hundreds of cells, too many and too small to follow one by one.
    detailed = [] if settings.columns and settings.smoothing == "kernel" else list(queries.detailed(store, results))
    acceptances = [
        each
        for each in queries.acceptances(store, monitor.name)
        if each.feature == feature and not each.undone and each.window_start in timeline.slots
    ]
    return Past(timeline, results, score_chart(timeline, results), share_chart(timeline, detailed, chosen), acceptances)
