"""A monitor's page: a heat map of its features by window, and their results in one of those windows."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.config import Monitor
from driftmon.pages.paging import ROWS_A_PAGE, Page, Wanted, page_of
from driftmon.pages.scores import Mark, cells, urgency
from driftmon.pages.timeline import MOST_WINDOWS, Timeline
from driftmon.queries.alerts import grouped
from driftmon.results import ALL_ROWS_LABEL, Result, Segment, Window
from driftmon.store import Store
from driftmon.store.catalog import Acceptance, Health
from driftmon.windows import to_iso

# A heat map has about so many cells at most, and is chosen from about so many results.
_CELLS = 5_000
_RESULTS = 15_000


@dataclass(frozen=True)
class HeatRow:
    feature: str
    cells: list[Mark]
    drifts: int


@dataclass(frozen=True)
class HeatMap:
    timeline: Timeline
    page: Page[str]
    rows: list[HeatRow]
    # The window that `results` are of, most urgent first and in detail.
    window: Window
    results: list[Result]
    # Each is the `until` of a neighbouring stretch of time; the newest has an empty one.
    older: str | None
    newer: str | None


@dataclass(frozen=True)
class MonitorView:
    monitor: Monitor
    state: str
    health: Health | None
    alerts: list[list[Alert]]
    segment: str
    segments: Sequence[Segment] = ()
    heat: HeatMap | None = None
    acceptances: Sequence[Acceptance] = ()
    # The columns that are not watched, each with the reason.
    left_out: dict[str, str] = field(default_factory=dict)

    @property
    def firing_segments(self) -> set[str]:
        return {alert.segment for group in self.alerts for alert in group if alert.feature}


@dataclass(frozen=True)
class Stretch:
    """Which part of a monitor to show."""

    segment: str = ALL_ROWS_LABEL
    until: datetime | None = None
    features: Wanted = field(default_factory=Wanted)


def monitor_view(store: Store, monitor: Monitor, alerts: Sequence[Alert], stretch: Stretch) -> MonitorView:
    (status,) = queries.status(store, [monitor.name])
    health = status.health
    contents = status.contents
    # The page tells of a failure apart, since it shows before its alert fires.
    listed = grouped(alert for alert in alerts if not (alert.state == "failing" and health and health.error))
    known = (monitor, status.state, health, listed, stretch.segment)
    if not contents or not contents.segments:
        return MonitorView(*known)
    return MonitorView(
        *known,
        contents.segments,
        _heat_map(store, contents, {alert.feature for alert in alerts}, stretch),
        queries.acceptances(store, monitor.name)[::-1],
        {column: reason for column, reason in contents.history.columns.items() if reason},
    )


def _heat_map(store: Store, contents: queries.MonitorContents, firing: set[str], stretch: Stretch) -> HeatMap | None:
    names = [each.name for each in contents.features if each.watched and stretch.features.matches(each.name)]
    drawn = min(len(names), ROWS_A_PAGE) if stretch.features.page else len(names)
    length = max(8, min(MOST_WINDOWS, _CELLS // max(drawn, 1), _RESULTS // max(len(contents.features), 1)))
    # One window more than is drawn tells whether there are older results.
    selection = queries.Selection(
        [contents.history.monitor], None, stretch.segment, until=stretch.until, last=length + 1
    )
    read = list(queries.results(store, selection))
    if not read:
        return None
    windows = sorted({result.window for result in read if result.window}, key=lambda window: window.start)
    older = to_iso(windows[1].start) if len(windows) > length else None
    shown = [result for result in read if not (older and result.window == windows[0])]
    timeline = Timeline(shown)
    current = queries.current_window(store, contents.history.monitor)
    window = current if current and current in windows else windows[-1]
    by_feature = defaultdict(list)
    for result in shown:
        by_feature[result.feature].append(result)
    chosen = {result.feature: result for result in shown if result.window and result.window.start == window.start}
    troubled = firing | {name for name, result in chosen.items() if result.score.status in ("drift", "error")}
    page = page_of(sorted(names, key=lambda name: (name not in firing, name not in troubled)), stretch.features)
    rows = [_heat_row(timeline, name, by_feature[name]) for name in page.items]
    results = sorted((chosen[name] for name in page.items if name in chosen), key=urgency, reverse=True)
    newer = _newer(store, selection, length) if stretch.until else None
    return HeatMap(timeline, page, rows, window, list(queries.detailed(store, results)), older, newer)


def _heat_row(timeline: Timeline, feature: str, results: list[Result]) -> HeatRow:
    return HeatRow(feature, cells(timeline, results), sum(result.score.status == "drift" for result in results))


def _newer(store: Store, shown: queries.Selection, length: int) -> str | None:
    later = queries.windows(store, queries.Selection(shown.monitors, since=shown.until))
    return to_iso(later[length].start) if len(later) > length else "" if later else None
