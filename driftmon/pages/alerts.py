"""The alerts that fire, as the pages tell of them: each feature once, with since when it has drifted."""

from collections.abc import Sequence
from typing import NamedTuple

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.notify.wording import main_cause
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
    def is_recovering(self) -> bool:
        """Whether it tells of an earlier window, since the current one is neither drifting nor recovered."""
        current = self.monitor.status.window
        return self.drift is not None and current is not None and current.name != self.alert.window

    @property
    def is_held(self) -> bool:
        """Whether it fires only against the baseline that it holds, while the feature's own results are back to OK."""
        return self.drift is not None and self.drift.last.name != self.alert.window


class Incident(NamedTuple):
    """The features whose alerts share a cause, most urgent first. Most incidents are of one feature."""

    items: list[AlertItem]

    @property
    def is_failure(self) -> bool:
        """Whether it is the alert of a monitor's failed runs."""
        return self.items[0].alert.state == "failing" and self.items[0].monitor.failures is not None

    @property
    def cause(self) -> str:
        """Where the change lies, if a column explains it."""
        return main_cause([item.alert for item in self.items])


class AlertList(NamedTuple):
    """The most urgent items, how many were left out, and how many alerts fire in all."""

    items: list[AlertItem]
    left_out: int
    firing: int

    @property
    def incidents(self) -> list[Incident]:
        """The items by incident, most urgent first."""
        found: dict[object, list[AlertItem]] = {}
        for place, item in enumerate(self.items):
            key = (item.alert.monitor, item.alert.incident) if item.alert.incident else place
            found.setdefault(key, []).append(item)
        return list(map(Incident, found.values()))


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
    drift = queries.latest_drift(store, contents, alert.feature, alert.segment) if contents and alert.feature else None
    return AlertItem(monitor, alert, others, drift)
