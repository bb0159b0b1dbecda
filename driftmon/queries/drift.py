"""Since when a feature has drifted. Only an `ok` ends a drift: a window that could not be checked resolves nothing."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import sqlalchemy as sa

from driftmon.queries.catalog import MonitorContents, Selection, named_window, read_history, read_windows
from driftmon.results import Result, Window
from driftmon.store import Store, tables
from driftmon.store.catalog import History
from driftmon.windows import to_moment

_results = tables.results.c
_UP_TO_WINDOW = (
    _results.feature_id == sa.bindparam("feature_id"),
    _results.segment == sa.bindparam("segment"),
    _results.window_start <= sa.bindparam("window"),
)
_LAST_WITH_STATUS = (
    sa.select(_results.window_start)
    .where(*_UP_TO_WINDOW, _results.status == sa.bindparam("status"))
    .order_by(_results.window_start.desc())
    .limit(1)
)
_DRIFTS_AFTER = sa.select(sa.func.min(_results.window_start), sa.func.count()).where(
    *_UP_TO_WINDOW, _results.status == "drift", _results.window_start > sa.bindparam("after")
)
_BEFORE_ALL = -(2**62)


class DriftStart(NamedTuple):
    """The window in which a drift began, and how many windows have drifted since, that one included."""

    start: int
    name: str
    windows: int


class LatestDrift(NamedTuple):
    """A feature's latest drift, which may be over: its start, and the last window in it."""

    since: DriftStart
    last: Window


def drifting_since(store: Store, result: Result) -> DriftStart | None:
    """Return the start of the drift that stands in a result's window, however long ago, or None if none stands."""
    assert result.window
    key = {"feature_id": result.feature_id, "segment": result.segment.number, "window": result.window.start}
    with store.read() as db:
        history = read_history(db, result.monitor)
        return _drift_start(db, history, key) if history else None


def latest_drift(store: Store, found: MonitorContents, feature: str, segment: str) -> LatestDrift | None:
    """Return a feature and segment's latest drift in the windows that alerts have judged, if there was any."""
    history = found.history
    feature_id = next((each.id for each in found.features if each.name == feature), None)
    number = next((each.number for each in found.segments if each.label == segment), None)
    if feature_id is None or number is None:
        return None
    key = {"feature_id": feature_id, "segment": number, "window": history.judged}
    with store.read() as db:
        last = db.scalar(_LAST_WITH_STATUS, {**key, "status": "drift"})
        if last is None:
            return None
        since = _drift_start(db, history, {**key, "window": last})
        rows = read_windows(db, history, Selection([history.monitor], until=to_moment(last + 1), last=1))
    return LatestDrift(since, named_window(found.history, rows[0])) if since and rows else None


def _drift_start(db: sa.Connection, history: History, key: Mapping[str, int | None]) -> DriftStart | None:
    last_ok = db.scalar(_LAST_WITH_STATUS, {**key, "status": "ok"})
    start, windows = db.execute(_DRIFTS_AFTER, {**key, "after": _BEFORE_ALL if last_ok is None else last_ok}).one()
    return DriftStart(start, history.window_name(start), windows) if windows else None


def drift_periods(results: Iterable[Result]) -> list[list[Result]]:
    """Return each run of a feature and segment's drifting results that no `ok` breaks, in the order of their ends."""
    periods: list[list[Result]] = []
    unbroken: dict[tuple[str, int], list[Result]] = {}
    for result in results:
        key = result.feature, result.segment.number
        if result.score.status == "ok":
            unbroken.pop(key, None)
        elif result.score.status == "drift":
            if key not in unbroken:
                unbroken[key] = []
                periods.append(unbroken[key])
            unbroken[key].append(result)
    return sorted(periods, key=lambda period: period[-1].window.start if period[-1].window else 0)
