"""The alerts that fire, as the pages tell of them: each feature once, with since when it has drifted."""

from collections.abc import Sequence
from typing import NamedTuple

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.pages.health import ShownMonitor
from driftmon.queries.alerts import grouped
from driftmon.store import Store


class AlertItem(NamedTuple):
    """A feature's most urgent alert, or one about a whole monitor."""

    monitor: ShownMonitor
    alert: Alert
    # The same feature's alerts in other segments.
    others: list[Alert]
    drift: queries.LatestDrift | None

    @property
    def is_held(self) -> bool:
        """Whether it fires only against the baseline that it holds, while the feature's own results are back to OK."""
        return self.drift is not None and self.drift.last.name != self.alert.window


class AlertList(NamedTuple):
    """The most urgent items, how many were left out, and how many alerts fire in all."""

    items: list[AlertItem]
    left_out: int
    firing: int


def alert_list(store: Store, monitors: Sequence[ShownMonitor], most: int) -> AlertList:
    """Return what fires in some monitors, most urgent first."""
    by_name = {monitor.name: monitor for monitor in monitors}
    groups = grouped(alert for monitor in monitors for alert in monitor.status.alerts)
    items = [alert_item(store, by_name[group[0].monitor], group) for group in groups[:most]]
    return AlertList(items, len(groups) - len(items), sum(map(len, groups)))


def alert_item(store: Store, monitor: ShownMonitor, group: Sequence[Alert]) -> AlertItem:
    """Return the item for the alerts of one feature, given the most urgent first."""
    alert, *others = group
    contents = monitor.status.contents
    is_drift = contents is not None and alert.score is not None
    drift = queries.latest_drift(store, contents, alert.feature, alert.segment) if contents and is_drift else None
    return AlertItem(monitor, alert, others, drift)
