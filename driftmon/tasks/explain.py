"""Gathering what is known of one feature's result: what moved, since when, and in which segments."""

import time
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.config import Monitor
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError, StoreError, UnknownName
from driftmon.queries import DriftStart, Selection
from driftmon.queries.alerts import firing_by_monitor, mutes
from driftmon.results import Result
from driftmon.state.monitor_state import MonitorState
from driftmon.store import Store
from driftmon.store.catalog import Acceptance
from driftmon.store.mutes import Mute, mute_of
from driftmon.store.results import ResultKey
from driftmon.windows import to_moment


@dataclass(frozen=True)
class Explanation:
    """One result, with its history, its other segments and its alert."""

    result: Result
    # The same feature and segment up to this window, oldest first.
    course: list[Result]
    # The same window in every segment, for each feature or option that was asked for.
    beside: list[Result]
    # Its alert, if that fires now and no earlier window was asked for.
    alert: Alert | None
    acceptance: Acceptance | None
    mute: Mute | None
    since: DriftStart | None


def explain(
    store: Store, monitor: str, feature: str | None, *, segment: str | None = None, window: datetime | None = None
) -> Explanation | None:
    """Return the explanation of one result, or None if there is no result at all.

    What is not named is chosen as that which matters most.
    """
    contents = queries.contents(store, monitor)
    selection = Selection([monitor], feature)
    judged = contents.history.judged if contents else None
    beside = _in_window(store, selection, window) if window else _current(store, selection)
    if not beside or not (shown := beside[0].window):
        return None
    firing = firing_by_monitor(store)[monitor] if judged in (None, shown.start) else []
    alerts = {(alert.feature, alert.segment): alert for alert in firing}
    (result,) = queries.detailed(store, [_most_pressing(beside, segment, alerts)])
    course = Selection([monitor], result.feature, result.segment.label, until=to_moment(shown.end))
    standing = (each for each in reversed(queries.acceptances(store, monitor)) if not each.undone)
    acceptance = next((each for each in standing if each.feature == result.feature), None)
    alert = alerts.get((result.feature, result.segment.label))
    mute = mute_of(mutes(store, monitor), monitor, result.feature)
    since = queries.drifting_since(store, result)
    return Explanation(result, list(queries.results(store, course)), beside, alert, acceptance, mute, since)


def with_cause(store: Store, monitor: Monitor, result: Result) -> Result:
    """Return a result in detail with its cause, which is looked for now if it drifts and its rows are still there."""
    if result.score.status != "drift" or not result.window or not result.detail or result.detail.cause:
        return result
    from driftmon.run.causes import find_causes

    state = MonitorState(store, monitor, time.time())
    causes = find_causes(state, result.window.start, Deadline(monitor.timeout))
    # A store that may only be read still gives its answer.
    with suppress(StoreError):
        state.record_causes(causes)
    cause = causes.get(ResultKey(result.feature_id, result.window.start, result.segment.number))
    return result._replace(detail=result.detail._replace(cause=cause))


def _current(store: Store, selection: Selection) -> list[Result]:
    """Return the results in the current window, unless a provisional one after it has the only news."""
    newest = list(queries.results(store, replace(selection, last=1)))
    window = queries.current_window(store, selection.monitors[0])
    current = list(queries.results(store, replace(selection, last=1, until=to_moment(window.end)))) if window else []
    return newest if not current or (_has_news(newest) and not _has_news(current)) else current


def _has_news(results: list[Result]) -> bool:
    return any(result.score.status in ("drift", "error") for result in results)


def _in_window(store: Store, selection: Selection, moment: datetime) -> list[Result]:
    found = list(queries.results(store, replace(selection, since=moment, until=moment + timedelta(seconds=1))))
    if not found and (first := next(queries.results(store, selection), None)) and first.window:
        last = queries.windows(store, replace(selection, last=1))[0]
        raise DriftmonError(f"There is no result for that date. Results run from {first.window.name} to {last.name}.")
    return found


def _most_pressing(results: list[Result], segment: str | None, alerts: dict[tuple[str, str], Alert]) -> Result:
    """Return one that fires or else drifts: all rows before a segment, and then the nearest its threshold."""
    labels = {result.segment.label: 0 for result in results}
    if segment is not None and segment not in labels:
        raise UnknownName("segment", segment, labels)

    def rank(result: Result) -> tuple[bool, bool, bool, float]:
        fires = (result.feature, result.segment.label) in alerts
        nearness = (result.score.score or 0) / (result.score.threshold or 1e-9)
        return fires, result.score.status == "drift", not result.segment.values, nearness

    return max((result for result in results if segment in (None, result.segment.label)), key=rank)
