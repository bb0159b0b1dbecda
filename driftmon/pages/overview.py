"""The overview: what fires, then each monitor with its recent windows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from driftmon.pages.alerts import AlertList, alert_list
from driftmon.pages.charts.scores import Strip, strip
from driftmon.pages.charts.time_axis import TimeAxis
from driftmon.pages.health import ShownMonitor
from driftmon.pages.paging import Page, matches, page_of
from driftmon.pages.period import USUAL_WINDOWS, Period, ShownWindows, shown_windows
from driftmon.queries.present import STATE_ORDER
from driftmon.queries.worst import ResultSpan
from driftmon.results import Window
from driftmon.store import Store

_MONITORS_A_PAGE = 50
_MOST_ALERTS = 50
# The page draws about so many windows at most, however many monitors there are.
_MOST_CELLS = 6_000


@dataclass(frozen=True)
class MonitorStrip:
    """A monitor's windows, each by its most urgent result."""

    shown: ShownWindows
    axis: TimeAxis
    strip: Strip


@dataclass(frozen=True)
class Overview:
    """What the first page shows."""

    alerts: AlertList
    # How many monitors are in each state, most urgent first.
    states: dict[str, int]
    page: Page[ShownMonitor]
    # By name, for the page's monitors that have rows.
    strips: dict[str, MonitorStrip]

    @property
    def earlier(self) -> Window | None:
        """The nearest step back in time for any of the page's monitors."""
        steps = (each.shown.earlier for each in self.strips.values())
        return max(filter(None, steps), key=lambda window: window.start, default=None)

    @property
    def later(self) -> Window | None:
        """The nearest step forward in time for any of the page's monitors."""
        steps = (each.shown.later for each in self.strips.values())
        return min(filter(None, steps), key=lambda window: window.start, default=None)


def overview(store: Store, monitors: Sequence[ShownMonitor], period: Period, find: str, page: int) -> Overview:
    """Return the overview, with one page of the monitors whose names hold `find`."""
    ranked = by_urgency(monitors)
    listed = page_of([monitor for monitor in ranked if matches(find, monitor.name)], page, _MONITORS_A_PAGE)
    strips = {}
    for monitor in listed.items:
        if shown := shown_windows(store, monitor.status, period, _MOST_CELLS // len(listed.items)):
            axis = TimeAxis(shown.windows, room=USUAL_WINDOWS)
            span = ResultSpan(store, [feature.id for feature in monitor.status.watched], shown.windows)
            strips[monitor.name] = MonitorStrip(shown, axis, strip(axis, span.worst_by_window()))
    states = Counter(monitor.status.state for monitor in ranked)
    return Overview(alert_list(store, monitors, _MOST_ALERTS), states, listed, strips)


def by_urgency(monitors: Sequence[ShownMonitor]) -> list[ShownMonitor]:
    """Return monitors in the order of their states."""
    return sorted(monitors, key=lambda monitor: STATE_ORDER.index(monitor.status.state))
