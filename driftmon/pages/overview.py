"""The overview: what fires, then each monitor with its recent windows."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.config import Monitor
from driftmon.pages.paging import Page, Wanted, page_of
from driftmon.pages.scores import Mark, cells, urgency
from driftmon.pages.timeline import Timeline
from driftmon.queries.alerts import grouped
from driftmon.queries.present import STATE_ORDER
from driftmon.results import ALL_ROWS_LABEL
from driftmon.store import Store
from driftmon.store.catalog import Health

_MOST_WINDOWS = 40
# The page reads about so many results, however many monitors and features there are.
_RESULTS = 15_000


@dataclass(frozen=True)
class MonitorRow:
    monitor: Monitor
    state: str
    health: Health | None
    features: int
    timeline: Timeline
    # The most urgent feature of each window.
    cells: list[Mark]


@dataclass(frozen=True)
class Overview:
    alerts: list[list[Alert]]
    # How many monitors are in each state, most urgent first.
    states: dict[str, int]
    page: Page[Monitor]
    rows: list[MonitorRow]

    @property
    def firing(self) -> int:
        return sum(map(len, self.alerts))


def overview(store: Store, monitors: Sequence[Monitor], wanted: Wanted) -> Overview:
    statuses = queries.status(store, [monitor.name for monitor in monitors])
    states = {each.monitor: each.state for each in statuses}
    health = {each.monitor: each.health for each in statuses}
    ranked = sorted(monitors, key=lambda monitor: STATE_ORDER.index(states[monitor.name]))
    page = page_of([monitor for monitor in ranked if wanted.matches(monitor.name)], wanted)
    return Overview(
        grouped(alert for each in statuses for alert in each.alerts),
        Counter(states[monitor.name] for monitor in ranked),
        page,
        [
            _row(store, each, states[each.name], health.get(each.name), _RESULTS // len(page.items))
            for each in page.items
        ],
    )


def _row(store: Store, monitor: Monitor, state: str, health: Health | None, allowance: int) -> MonitorRow:
    contents = queries.contents(store, monitor.name)
    watched = {feature.name for feature in contents.features if feature.watched} if contents else set()
    worst = []
    if contents and contents.segments and watched:
        last = min(max(allowance // len(watched), 2), _MOST_WINDOWS)
        results = queries.results(store, queries.Selection([monitor.name], segment=ALL_ROWS_LABEL, last=last))
        ranked = sorted((result for result in results if result.feature in watched), key=urgency)
        worst = list({result.window: result for result in ranked}.values())
    timeline = Timeline(worst, room=_MOST_WINDOWS)
    return MonitorRow(monitor, state, health, len(watched), timeline, cells(timeline, worst, named=True))
