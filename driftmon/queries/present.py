"""What is true now: each monitor's state, its current window and the results in it."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa

from driftmon.alerts.alert import Alert
from driftmon.alerts.checks import KINDS
from driftmon.queries.alerts import firing_by_monitor
from driftmon.queries.catalog import MonitorContents, Selection, WindowRow, health, read_contents, read_windows
from driftmon.queries.history import read_results
from driftmon.results import Result, Window
from driftmon.store import Store, tables
from driftmon.store.catalog import Health, History
from driftmon.windows import to_moment

# A monitor is in the first of these that applies to it.
STATE_ORDER = ("critical", *(kind.state for kind in sorted(KINDS, key=lambda kind: kind.rank)), "waiting", "ok")

_ANY_RESULT = (
    sa.select(tables.results.c.feature_id)
    .where(
        tables.results.c.feature_id.in_(sa.bindparam("features", expanding=True)),
        tables.results.c.window_start == sa.bindparam("window"),
    )
    .limit(1)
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


def status(store: Store, monitors: Sequence[str]) -> list[MonitorStatus]:
    """Return the status of each monitor, in the order given. One is `ok` only if its current window has results."""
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


def current(store: Store, selection: Selection) -> list[Result]:
    """Return the watched features' results in each monitor's current window."""
    return _results_in(store, selection, _current_rows)


def newest(store: Store, selection: Selection, *, may_alert: bool = False) -> list[Result]:
    """Return the watched features' results in each monitor's newest window, or in the newest that may alert."""
    return _results_in(store, selection, _judged_rows if may_alert else _newest_rows)


def _status(db: sa.Connection, monitor: str, runs: Health | None, alerts: list[Alert]) -> MonitorStatus:
    found = read_contents(db, monitor)
    window = _current_window(db, found) if found else None
    states = [alert.state for alert in alerts]
    # A failed run shows at once, though it takes two to fire an alert.
    if runs and runs.error:
        states.append("failing")
    states.append("ok" if found and window and _has_results(db, found, window) else "waiting")
    return MonitorStatus(monitor, min(states, key=STATE_ORDER.index), runs, found, window, alerts)


def _has_results(db: sa.Connection, found: MonitorContents, window: Window) -> bool:
    watched = [feature.id for feature in found.features if feature.watched]
    return db.scalar(_ANY_RESULT, {"features": watched, "window": window.start}) is not None


def _current_window(db: sa.Connection, found: MonitorContents) -> Window | None:
    rows = _current_rows(db, found.history, Selection([found.history.monitor]))
    return found.window(rows[0]) if rows else None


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
