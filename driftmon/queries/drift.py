"""Since when a feature has drifted. Only an `ok` ends a drift: a window that could not be checked resolves nothing."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from driftmon.queries.catalog import read_history
from driftmon.results import Result
from driftmon.store import Store, tables

_results = tables.results.c
_UP_TO_WINDOW = (
    _results.feature_id == sa.bindparam("feature_id"),
    _results.segment == sa.bindparam("segment"),
    _results.window_start <= sa.bindparam("window"),
)
_LAST_OK = (
    sa.select(_results.window_start)
    .where(*_UP_TO_WINDOW, _results.status == "ok")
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


def drifting_since(store: Store, result: Result) -> DriftStart | None:
    """Return the start of the drift that stands in a result's window, however long ago, or None if none stands."""
    assert result.window
    key = {"feature_id": result.feature_id, "segment": result.segment.number, "window": result.window.start}
    with store.read() as db:
        last_ok = db.scalar(_LAST_OK, key)
        start, windows = db.execute(_DRIFTS_AFTER, {**key, "after": _BEFORE_ALL if last_ok is None else last_ok}).one()
        history = read_history(db, result.monitor) if windows else None
    return DriftStart(start, history.window_name(start), windows) if history else None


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
