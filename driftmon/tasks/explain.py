"""Gathering what is known of one feature's result: what moved, since when, and in which segments."""

from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import dropwhile, takewhile

from driftmon import queries
from driftmon.alerts.notices import DRIFT, Notice
from driftmon.errors import DriftmonError, UnknownName
from driftmon.queries import Selection
from driftmon.results import Result
from driftmon.store import Store
from driftmon.store.catalog import Acceptance
from driftmon.windows import to_moment


@dataclass(frozen=True)
class Explanation:
    result: Result
    # The same feature and segment up to this window, oldest first.
    course: list[Result]
    # The same window in every segment and, for a multiple-choice feature, every option.
    beside: list[Result]
    # Its alert, if that fires now and no earlier window was asked for.
    alert: Notice | None
    acceptance: Acceptance | None

    @property
    def spell(self) -> list[Result]:
        """The latest drifting results with no `ok` between them, oldest first."""
        from_latest = dropwhile(lambda result: result.score.status != "drift", reversed(self.course))
        unbroken = takewhile(lambda result: result.score.status != "ok", from_latest)
        return [result for result in unbroken if result.score.status == "drift"][::-1]


def explain(
    store: Store, monitor: str, feature: str, *, segment: str | None = None, window: datetime | None = None
) -> Explanation | None:
    """By default in the window that alerts last judged, and the segment that matters most. None without any result."""
    judged = queries.newest(store, [monitor], may_alert=True) or queries.newest(store, [monitor])
    of_feature = Selection([monitor], feature)
    if window:
        beside = _in_window(store, of_feature, window)
    elif judged and judged[0].window:
        beside = list(queries.results(store, replace(of_feature, until=to_moment(judged[0].window.end), last=1)))
    else:
        beside = list(queries.results(store, replace(of_feature, last=1)))
    if not beside:
        return None
    is_current = not judged or beside[0].window == judged[0].window
    alerts = _alerts(store, monitor) if is_current else {}
    result = _most_telling(beside, segment, alerts)
    assert result.window
    course = queries.results(
        store, Selection([monitor], result.feature, result.segment.label, until=to_moment(result.window.end))
    )
    accepted = [
        each for each in queries.acceptances(store, monitor) if each.feature == result.feature and not each.undone
    ]
    (result,) = queries.detailed(store, [result])
    alert = alerts.get((result.feature, result.segment.label))
    return Explanation(result, list(course), beside, alert, accepted[-1] if accepted else None)


def _in_window(store: Store, selection: Selection, moment: datetime) -> list[Result]:
    found = list(queries.results(store, replace(selection, since=moment, until=moment + timedelta(seconds=1))))
    if not found and (first := next(queries.results(store, selection), None)) and first.window:
        last = queries.windows(store, replace(selection, last=1))[0]
        raise DriftmonError(
            f"{selection.feature} has no result there. Its results run from {first.window.name} to {last.name}."
        )
    return found


def _alerts(store: Store, monitor: str) -> dict[tuple[str, str], Notice]:
    return {
        (notice.labels["feature"], notice.labels["segment"]): notice
        for notice in queries.firing(store)
        if (notice.labels["alertname"], notice.labels["monitor"]) == (DRIFT, monitor)
    }


def _most_telling(results: list[Result], segment: str | None, alerts: dict[tuple[str, str], Notice]) -> Result:
    """One that fires or else drifts; among those, all rows before a segment, and then the highest score."""
    labels = {result.segment.label: 0 for result in results}
    if segment is not None and segment not in labels:
        raise UnknownName("segment", segment, labels)

    def weight(result: Result) -> tuple[bool, bool, bool, float]:
        fires = (result.feature, result.segment.label) in alerts
        return fires, result.score.status == "drift", not result.segment.values, result.score.score or 0

    return max((result for result in results if segment in (None, result.segment.label)), key=weight)
