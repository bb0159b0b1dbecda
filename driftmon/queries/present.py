"""What is true now: each monitor's state, its current window and the results in it."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from driftmon.alerts.alert import Alert
from driftmon.alerts.checks import KINDS
from driftmon.queries.alerts import firing_by_monitor
from driftmon.queries.catalog import (
    MonitorContents,
    Selection,
    WindowRow,
    health,
    named_window,
    read_contents,
    read_windows,
)
from driftmon.queries.history import read_results
from driftmon.results import Result, Window
from driftmon.store import Store, catalog, tables
from driftmon.store.catalog import Health, History, StoredFeature
from driftmon.windows import to_moment

# A monitor is in the first of these that applies to it.
_ALERT_STATES = tuple(kind.state for kind in sorted(KINDS, key=lambda kind: kind.rank))
STATE_ORDER = ("critical", *_ALERT_STATES, "overdue", "drift", "unchecked", "waiting", "ok")

_STATUSES = sa.select(tables.results.c.feature_id, tables.results.c.status).where(
    tables.results.c.feature_id.in_(sa.bindparam("features", expanding=True)),
    tables.results.c.window_start == sa.bindparam("window"),
    tables.results.c.segment == 0,
)


@dataclass(frozen=True)
class MonitorStatus:
    """A monitor as it is now."""

    monitor: str
    # One of STATE_ORDER.
    state: str
    # None before its first run.
    health: Health | None
    contents: MonitorContents | None
    # The current window; None while the monitor has no rows.
    window: Window | None
    # Most urgent first.
    alerts: list[Alert]
    # How many of the watched features have each status in the current window, over all rows.
    counts: Counter[str]

    @property
    def watched(self) -> list[StoredFeature]:
        """The features that get results."""
        return [feature for feature in self.contents.features if feature.watched] if self.contents else []


def status(store: Store, monitors: Sequence[str]) -> list[MonitorStatus]:
    """Return the status of each monitor, in the order given. One is `ok` only if its current window was checked."""
    healths = health(store)
    alerts = firing_by_monitor(store, monitor=monitors[0]) if len(monitors) == 1 else firing_by_monitor(store)
    with store.read() as db:
        return [_status(db, monitor, healths.get(monitor), alerts[monitor]) for monitor in monitors]


def current_window(store: Store, monitor: str) -> Window | None:
    """Return the window that stands for now: the newest that alerts have judged or, before any, the newest.

    A later, provisional window does not, since the first rows of an open window say little.
    """
    with store.read() as db:
        found = read_contents(db, monitor)
        return _current_window(db, found) if found else None


def newest(store: Store, selection: Selection, *, may_alert: bool = False) -> list[Result]:
    """Return the watched features' results in each monitor's newest window, or in the newest that may alert."""
    return _results_in(store, selection, _judged_rows if may_alert else _newest_rows)


def _status(db: sa.Connection, monitor: str, runs: Health | None, alerts: list[Alert]) -> MonitorStatus:
    found = read_contents(db, monitor)
    window = _current_window(db, found) if found else None
    statuses = _statuses(db, found, window) if found and window else {}
    counts = Counter(statuses.values())
    states = [alert.state for alert in alerts]
    # A failed run shows at once, though it takes two to fire an alert.
    if runs and runs.error:
        states.append("failing")
    if counts["drift"] and found and window and _drifts_unaccepted(db, found, window, statuses):
        states.append("drift")
    if counts["ok"] or counts["drift"]:
        states.append("ok")
    else:
        states.append("unchecked" if counts else "waiting")
    return MonitorStatus(monitor, min(states, key=STATE_ORDER.index), runs, found, window, alerts, counts)


def _statuses(db: sa.Connection, found: MonitorContents, window: Window) -> dict[str, str]:
    """Return the status of each watched feature in a window, over all rows, by its name."""
    watched = {feature.id: feature.name for feature in found.features if feature.watched}
    rows = db.execute(_STATUSES, {"features": list(watched), "window": window.start})
    return {watched[feature_id]: status for feature_id, status in rows}


def _drifts_unaccepted(db: sa.Connection, found: MonitorContents, window: Window, statuses: dict[str, str]) -> bool:
    """Return whether a feature drifts in a window that was not accepted as its new normal."""
    acceptances = catalog.acceptances.find(db, history_id=found.history.id, window_start=window.start)
    accepted = {each.feature for each in acceptances if not each.undone}
    return any(status == "drift" and name not in accepted for name, status in statuses.items())


def _current_window(db: sa.Connection, found: MonitorContents) -> Window | None:
    rows = _current_rows(db, found.history, Selection([found.history.monitor]))
    return named_window(found.history, rows[0]) if rows else None


def _current_rows(db: sa.Connection, history: History, selection: Selection) -> Sequence[WindowRow]:
    return _judged_rows(db, history, selection) or _newest_rows(db, history, selection)


def _judged_rows(db: sa.Connection, history: History, selection: Selection) -> Sequence[WindowRow]:
    """Return the newest window that alerts have judged, if there is one."""
    if history.judged is None:
        return []
    return read_windows(db, history, replace(selection, until=to_moment(history.judged + 1), last=1))


def _newest_rows(db: sa.Connection, history: History, selection: Selection) -> Sequence[WindowRow]:
    """Return the newest window. One that has not begun, as a stray row can make, counts only for want of any other."""
    last = replace(selection, last=1)
    begun = replace(last, until=to_moment(int(time.time()) + 1))
    return read_windows(db, history, begun) or read_windows(db, history, last)


def _results_in(
    store: Store, selection: Selection, choose: Callable[[sa.Connection, History, Selection], Sequence[WindowRow]]
) -> list[Result]:
    """Return the watched features' results in the window that `choose` gives for each monitor."""
    results = []
    with store.read() as db:
        for found in filter(None, (read_contents(db, monitor) for monitor in selection.monitors)):
            features = [feature for feature in found.selected_features(selection) if feature.watched]
            rows = choose(db, found.history, selection)
            results += read_results(db, found, features, rows, found.selected_segment(selection))
    return results
