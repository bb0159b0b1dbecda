"""The alerts that fire, and the order in which they matter."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from driftmon.alerts.alert import Alert
from driftmon.alerts.stored import firing_alerts
from driftmon.results import Volume
from driftmon.store import Store
from driftmon.store.mutes import Mute, mute_of, mutes_in_force
from driftmon.store.tracking import read_periods
from driftmon.store.volumes import read_volumes
from driftmon.windows import to_iso


def firing(store: Store, **about: str) -> list[Alert]:
    """Return the alerts that fire, or those `about` one monitor or feature."""
    with store.read() as db:
        return firing_alerts(db, **about)


def firing_by_monitor(store: Store, **about: str) -> dict[str, list[Alert]]:
    """Return each monitor's firing alerts, most urgent first. Any monitor's name gives a list."""
    found = defaultdict(list)
    for alert in sorted(firing(store, **about), key=lambda alert: alert.rank):
        found[alert.monitor].append(alert)
    return found


def mutes(store: Store, monitor: str | None = None) -> list[Mute]:
    """Return the mutes in force: all, or one monitor's."""
    with store.read() as db:
        return mutes_in_force(db) if monitor is None else mutes_in_force(db, monitor=monitor)


def alerts_as_json(store: Store, alerts: Iterable[Alert]) -> list[dict[str, Any]]:
    """Return alerts as the API and `run --json` give them."""
    in_force = mutes(store)

    def fields(alert: Alert) -> dict[str, Any]:
        mute = mute_of(in_force, alert.monitor, alert.feature)
        return {
            "labels": alert.labels(),
            "annotations": alert.annotations(),
            "starts_at": to_iso(alert.since),
            "muted_until": to_iso(mute.until) if mute else None,
        }

    return [fields(alert) for alert in alerts]


def grouped(alerts: Iterable[Alert]) -> list[list[Alert]]:
    """Return the alerts of each feature together, most urgent first, since its segments are one piece of news."""
    groups: dict[tuple[str, str, str], list[Alert]] = {}
    for alert in sorted(alerts, key=lambda alert: alert.rank):
        groups.setdefault((alert.monitor, alert.feature, alert.kind.alertname), []).append(alert)
    return list(groups.values())


def alert_periods(store: Store, history_id: int, feature_id: int, segment: int = 0) -> dict[int, int | None]:
    """Return each window in which a drift alert fired, oldest first, with the one in which it resolved or None.

    The `feature_id` `store.tracking.ROW_COUNTS` gives those of the row alert.
    """
    with store.read() as db:
        return read_periods(db, history_id, feature_id, segment)


def volumes(store: Store, history_id: int, span: range | None = None) -> list[Volume]:
    """Return the rows and expected rows of closed windows, oldest first: all, or those that start in a span."""
    with store.read() as db:
        return list(read_volumes(db, history_id, span).values())
