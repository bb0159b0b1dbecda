"""`accept`: recording that the newest window is the new normal. Whoever runs the monitor next acts on it."""

import time
from collections.abc import Sequence
from statistics import median

from driftmon import queries
from driftmon.config import Monitor
from driftmon.errors import DriftmonError, UnknownName
from driftmon.scoring.baselines import RECENT
from driftmon.state.monitor_state import MonitorState
from driftmon.store import Store
from driftmon.store.catalog import Acceptance


def accept(
    store: Store, monitor: Monitor, features: Sequence[str] = (), *, who: str, note: str = ""
) -> list[Acceptance]:
    """Accept the newest window that may alert for these features, or else for all that fires and can be accepted."""
    state = MonitorState(store, monitor, time.time())
    window = state.history.judged
    if window is None or window not in state.windows:
        raise DriftmonError(f"{monitor.name} has no window to accept yet. Run it first: driftmon run --once")
    firing = [] if features else queries.firing(store, monitor=monitor.name)
    names = _named(state, features) | {alert.feature for alert in firing if alert.feature}
    if names:
        _check_size(state, window)
    windows = dict.fromkeys(sorted(names), window)
    # An open window may alert, but only a closed one has all its rows.
    closed = [start for start, each in state.windows.items() if start <= window and not each.provisional]
    windows |= {alert.kind.alertname: max(closed, default=window) for alert in firing if alert.kind.can_be_accepted}
    accepted = state.accept(windows, who=who, note=note)
    if not accepted:
        raise DriftmonError(
            f"Nothing fires in {monitor.name}. To accept a feature all the same, name it with --feature."
        )
    return accepted


def undo(store: Store, monitor: Monitor, features: Sequence[str] = ()) -> list[Acceptance]:
    """Undo each of these features' latest acceptance, or else all that the latest `accept` made."""
    state = MonitorState(store, monitor, time.time())
    standing = [each for each in state.acceptances if each.undone is None]
    if features:
        names = _named(state, features)
        latest = {each.feature: each for each in standing if each.feature in names}
        undone = list(latest.values())
    else:
        undone = [each for each in standing if _made_together(each, standing[-1])]
    if not undone:
        raise DriftmonError(f"{monitor.name} has no such acceptance to undo.")
    state.undo(undone)
    return undone


def _check_size(state: MonitorState, window: int) -> None:
    sizes = [each.rows for start, each in state.windows.items() if start <= window]
    if sizes[-1] < median(sizes[-RECENT:]) / 10:
        raise DriftmonError(
            f"{state.history.window_name(window)} has only {sizes[-1]} rows, too few to be a baseline. "
            "Accept after the next full window."
        )


def _made_together(one: Acceptance, other: Acceptance) -> bool:
    return one.accepted == other.accepted and one.window_start == other.window_start


def _named(state: MonitorState, names: Sequence[str]) -> set[str]:
    """Return the names of the features and options that these names stand for."""
    features = [each for watched in state.watched for each in state.scored_features(watched)]
    for name in names:
        if not any(each.matches_name(name) for each in features):
            raise UnknownName("feature", name, [each.name for each in features])
    return {each.name for each in features if any(map(each.matches_name, names))}
