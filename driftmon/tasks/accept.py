"""`accept`: recording that the newest window is the new normal. Whoever runs the monitor next acts on it."""

import time
from collections.abc import Sequence
from statistics import median

from driftmon import queries
from driftmon.config import Monitor
from driftmon.errors import DriftmonError, UnknownName
from driftmon.scoring.baselines import RECENT
from driftmon.state.monitor_state import MonitorState
from driftmon.store import Store, catalog
from driftmon.store.catalog import Acceptance, Request


def accept(
    store: Store, monitor: Monitor, features: Sequence[str] = (), *, who: str, note: str = ""
) -> list[Acceptance]:
    """For these features, or else those that fire."""
    state = MonitorState(store, monitor, time.time())
    if (window := state.history.judged) is None or window not in state.windows:
        raise DriftmonError(f"{monitor.name} has no window to accept yet. Run it first: driftmon run --once")
    recent = {start: each.rows for start, each in state.windows.items() if start <= window}
    if recent[window] < median(list(recent.values())[-RECENT:]) / 10:
        name, rows = state.history.window_name(window), recent[window]
        raise DriftmonError(
            f"{name} has only {rows} rows, too few to be a baseline. Accept after the next full window."
        )
    firing = {alert.feature for alert in queries.firing(store, monitor=monitor.name)}
    names = _named(state, features) if features else firing
    accepted = [
        Acceptance(
            0,
            state.history.id,
            part.name,
            window,
            state.baseline_fingerprint(watched.config),
            who,
            note,
            int(state.now),
        )
        for watched in state.watched
        for part in state.scored_features(watched)
        if part.name in names
    ]
    if not accepted:
        raise DriftmonError(
            f"Nothing fires in {monitor.name}. To accept a feature all the same, name it with --feature."
        )
    with store.write() as db:
        for acceptance in accepted:
            catalog.acceptances.add(db, acceptance)
        catalog.requests.add(db, Request(0, monitor.name, "judge"))
    return accepted


def undo(store: Store, monitor: Monitor, features: Sequence[str] = ()) -> list[Acceptance]:
    """Undoes each of these features' latest acceptance, or else all that the latest `accept` made."""
    state = MonitorState(store, monitor, time.time())
    standing = [each for each in state.acceptances if each.undone is None]
    if features:
        names = _named(state, features)
        undone = list({each.feature: each for each in standing if each.feature in names}.values())
    else:
        undone = [
            each
            for each in standing
            if (each.accepted, each.window_start) == (standing[-1].accepted, standing[-1].window_start)
        ]
    if not undone:
        raise DriftmonError(f"{monitor.name} has no such acceptance to undo.")
    for acceptance in undone:
        acceptance.undone = int(state.now)
    with store.write() as db:
        catalog.acceptances.save(db, undone)
        catalog.requests.add(db, Request(0, monitor.name, "undo", int(state.now)))
    return undone


def _named(state: MonitorState, features: Sequence[str]) -> set[str]:
    parts = [part for watched in state.watched for part in state.scored_features(watched)]
    for name in features:
        if not any(part.matches_name(name) for part in parts):
            raise UnknownName("feature", name, [part.name for part in parts])
    return {part.name for part in parts if any(map(part.matches_name, features))}
