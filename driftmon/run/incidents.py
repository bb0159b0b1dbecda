"""Giving the drift alerts that fire their causes and incidents, after a brief search for the causes not yet known."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from driftmon.alerts.alert import Alert
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks.drift import DRIFT
from driftmon.alerts.following import last_shown
from driftmon.alerts.incidents import with_incidents
from driftmon.deadline import Deadline
from driftmon.results import Cause, Comparison
from driftmon.state.monitor_state import MonitorState
from driftmon.store.results import ResultKey, read_bases, read_last_drift, read_scores

# The longest that a search may hold an alert back. It also gets no more than half of what is left of the `timeout`.
_SEARCH_SECONDS = 15
# After a backfill, each held alert may rest on a window of its own.
_MOST_WINDOWS = 3


def explain_alerts(state: MonitorState, changes: AlertChanges, judged: int, deadline: Deadline | None) -> None:
    """Add their causes and incidents to the drift alerts. With no `deadline`, the source is left alone.

    Causes are looked for in the `judged` window, and in the windows that alerts which have just begun rest on.
    """
    alerts = [alert for alert in changes.all_firing() if alert.kind == DRIFT]
    rests_on = _results_behind(state, changes, alerts, judged)
    if deadline is not None:
        begun = [(alert.feature, alert.segment) for alert in changes.news() if alert.firing and alert.kind == DRIFT]
        earlier = Counter(rests_on[key].window for key in begun if key in rests_on)
        windows = dict.fromkeys([judged, *(window for window, _ in earlier.most_common())])
        _search(state, list(windows)[:_MOST_WINDOWS], deadline)
    causes = _stored_causes(state, rests_on.values())
    known = {name: _dated(state, cause, key, judged) for name, key in rests_on.items() if (cause := causes.get(key))}
    for alert in with_incidents(alerts, known):
        changes.fire(alert)


def _dated(state: MonitorState, cause: Cause, key: ResultKey, judged: int) -> Cause:
    """Return a cause with its window in its sentence, if its figures are older than those of the alert."""
    if key.window == judged:
        return cause
    return cause._replace(sentence=f"in {state.history.window_name(key.window)}, {cause.sentence}")


def _results_behind(
    state: MonitorState, changes: AlertChanges, alerts: Sequence[Alert], judged: int
) -> dict[tuple[str, str], ResultKey]:
    """Return the drifting result that shows each alert's fault."""
    ids = {feature.name: feature.id for watched in state.watched for feature in state.scored_features(watched)}
    numbers = {segment.label: segment.segment for segment in state.segments}
    found = {}
    with state.store.read() as db:
        for alert in alerts:
            if alert.feature in ids and alert.segment in numbers:
                feature_id = ids[alert.feature]
                segment = numbers[alert.segment]
                until = last_shown(changes, AlertKey.of(alert), judged)
                if (window := read_last_drift(db, feature_id, segment, until)) is not None:
                    found[alert.feature, alert.segment] = ResultKey(feature_id, window, segment)
    return found


def _search(state: MonitorState, windows: Sequence[int], deadline: Deadline) -> None:
    brief = Deadline(min(_SEARCH_SECONDS, deadline.remaining / 2), deadline.stop)
    with state.store.read() as db:
        scores = read_scores(db, [feature.id for feature in state.features if feature.watched], windows)
        drifts = [key for key, score in scores if score.status == "drift"]
    unexplained = {key.window for key, cause in _stored_causes(state, drifts).items() if cause is None}
    for window in windows:
        if window in unexplained and brief.remaining > 0:
            from driftmon.run.causes import find_causes

            state.record_causes(find_causes(state, window, brief))


def _stored_causes(state: MonitorState, keys: Collection[ResultKey]) -> Mapping[ResultKey, Cause | None]:
    with state.store.read() as db:
        return {key: basis.cause for key, basis in read_bases(db, keys).items() if isinstance(basis, Comparison)}
