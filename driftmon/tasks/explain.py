"""Gathering what is known of one feature's result: what moved, since when, and in which segments."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

from driftmon import queries
from driftmon.alerts.alert import Alert
from driftmon.errors import DriftmonError, UnknownName
from driftmon.queries import Selection
from driftmon.queries.alerts import firing_by_monitor
from driftmon.results import Result
from driftmon.store import Store
from driftmon.store.catalog import Acceptance
from driftmon.windows import to_moment


@dataclass(frozen=True)
class Explanation:
    result: Result
    # The same feature and segment up to this window, oldest first.
    course: list[Result]
    # The same window in every segment, for each feature or option that was asked for.
    beside: list[Result]
    # Its alert, if that fires now and no earlier window was asked for.
    alert: Alert | None
    acceptance: Acceptance | None


def explain(
    store: Store, monitor: str, feature: str | None, *, segment: str | None = None, window: datetime | None = None
) -> Explanation | None:
    """What is not named is chosen as that which matters most. None where there is no result at all."""
    held, selection = queries.contents(store, monitor), Selection([monitor], feature)
    judged = held.history.judged if held else None
    beside = _in_window(store, selection, window) if window else _newest(store, selection, judged)
    if not beside or not (shown := beside[0].window):
        return None
    firing = firing_by_monitor(store)[monitor] if judged in (None, shown.start) else []
    alerts = {(alert.feature, alert.segment): alert for alert in firing}
    (result,) = queries.detailed(store, [_most_telling(beside, segment, alerts)])
    course = Selection([monitor], result.feature, result.segment.label, until=to_moment(shown.end))
    standing = (each for each in reversed(queries.acceptances(store, monitor)) if not each.undone)
    acceptance = next((each for each in standing if each.feature == result.feature), None)
    alert = alerts.get((result.feature, result.segment.label))
    return Explanation(result, list(queries.results(store, course)), beside, alert, acceptance)


def spells(results: Iterable[Result]) -> list[list[Result]]:
    """Each run of a feature and segment's drifting results that no `ok` breaks, in the order of their ends."""
    found: list[list[Result]] = []
    unbroken: dict[tuple[str, int], list[Result]] = {}
    for result in results:
        place = result.feature, result.segment.number
        if result.score.status == "ok":
            unbroken.pop(place, None)
        elif result.score.status == "drift":
            if place not in unbroken:
                found.append(unbroken.setdefault(place, []))
            unbroken[place].append(result)
    return sorted(found, key=lambda spell: spell[-1].window.start if spell[-1].window else 0)


def _newest(store: Store, selection: Selection, judged: int | None) -> list[Result]:
    """In the window that alerts last judged, unless a provisional one after it has the only news."""
    newest = list(queries.results(store, replace(selection, last=1)))
    if judged is None or not newest or not newest[0].window or newest[0].window.start == judged:
        return newest
    settled = list(queries.results(store, replace(selection, last=1, until=to_moment(judged + 1))))
    return newest if not settled or (_has_news(newest) and not _has_news(settled)) else settled


def _has_news(results: list[Result]) -> bool:
    return any(result.score.status in ("drift", "error") for result in results)


def _in_window(store: Store, selection: Selection, moment: datetime) -> list[Result]:
    found = list(queries.results(store, replace(selection, since=moment, until=moment + timedelta(seconds=1))))
    if not found and (first := next(queries.results(store, selection), None)) and first.window:
        last = queries.windows(store, replace(selection, last=1))[0]
        raise DriftmonError(f"There is no result for that date. Results run from {first.window.name} to {last.name}.")
    return found


def _most_telling(results: list[Result], segment: str | None, alerts: dict[tuple[str, str], Alert]) -> Result:
    """One that fires or else drifts; among those, all rows before a segment, and then the nearest its threshold."""
    labels = {result.segment.label: 0 for result in results}
    if segment is not None and segment not in labels:
        raise UnknownName("segment", segment, labels)

    def weight(result: Result) -> tuple[bool, bool, bool, float]:
        fires = (result.feature, result.segment.label) in alerts
        nearness = (result.score.score or 0) / (result.score.threshold or 1e-9)
        return fires, result.score.status == "drift", not result.segment.values, nearness

    return max((result for result in results if segment in (None, result.segment.label)), key=weight)
