"""The alerts that fire, most urgent first, and the state that they put a monitor in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.alerts.checks import KINDS
from driftmon.store import Store
from driftmon.store.catalog import Health

# A monitor is in the first of these that applies to it.
STATE_ORDER = ("critical", *(kind.state for kind in sorted(KINDS, key=lambda kind: kind.rank)), "waiting", "ok")


def firing_by_monitor(store: Store, **about: str) -> dict[str, list[Alert]]:
    found = defaultdict(list)
    for alert in sorted(queries.firing(store, **about), key=lambda alert: alert.rank):
        found[alert.monitor].append(alert)
    return found


def grouped(alerts: Iterable[Alert]) -> list[list[Alert]]:
    """A feature that fires in many segments is one piece of news."""
    groups: dict[tuple[str, str, str], list[Alert]] = {}
    for alert in sorted(alerts, key=lambda alert: alert.rank):
        groups.setdefault((alert.monitor, alert.feature, alert.kind.alertname), []).append(alert)
    return list(groups.values())


def state_of(alerts: Sequence[Alert], health: Health | None) -> str:
    """A failed run shows at once, though it takes two to fire an alert."""
    own = "waiting" if not health else "failing" if health.error else "ok"
    return min(own, *(alert.state for alert in alerts), "ok", key=STATE_ORDER.index)
