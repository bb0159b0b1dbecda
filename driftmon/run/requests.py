"""Turning what users asked for, by a command or by a change of settings, into marks that the other steps act on."""

from driftmon.config import Feature
from driftmon.run.plan import RECOUNT
from driftmon.state import fingerprints
from driftmon.state.monitor_state import MonitorState
from driftmon.store import catalog, tables
from driftmon.store.notes import StoredNotes

_SCORING_KEYS = {"threshold", "measure", "smoothing", "bins", "map", "labels"}


def take_requests(state: MonitorState) -> None:
    if not (requests := state.requests):
        return
    if any(request.action == "recount" for request in requests):
        # Files are read again even if their size and time say that nothing changed.
        StoredNotes(state.store, state.history.id).clear()
        state.history.reference_stamp = ""
    for request in requests:
        windows = [window for window in state.windows.values() if window.window_end > request.since]
        if request.action == "recount" and state.monitor.time:
            for window in windows:
                window.stamp = RECOUNT
            # A database is then asked for all its windows, and so for any that the store lacks.
            for window in list(state.windows.values())[-1:]:
                window.features = RECOUNT
        elif request.action == "rescore" and windows:
            for _, stored in state.watched:
                stored.score_again_from(windows[0].window_start)
    state.history.judged_under = ""
    with state.store.write() as db:
        catalog.windows.save(
            db, [window for window in state.windows.values() if RECOUNT in (window.stamp, window.features)]
        )
        catalog.features.save(db, [stored for _, stored in state.watched if stored.id])
        catalog.histories.save(db, [state.history])
        db.execute(tables.requests.delete().where(tables.requests.c.id.in_([request.id for request in requests])))


def apply_new_settings(state: MonitorState) -> None:
    """A new threshold or baseline applies from the newest window that may alert."""
    settings = {stored.id: _scoring_settings(state, config) for config, stored in state.watched}
    changed = [stored for _, stored in state.watched if stored.scored_under != settings[stored.id]]
    for stored in changed:
        since = state.newest if state.history.judged is None else state.history.judged
        if since is not None:
            stored.score_again_from(since)
        stored.scored_under = settings[stored.id]
    if changed:
        with state.store.write() as db:
            catalog.features.save(db, changed)


def _scoring_settings(state: MonitorState, config: Feature) -> str:
    monitor = state.monitor
    return fingerprints.digest(
        monitor.model_dump(include=_SCORING_KEYS),
        config.model_dump(include=_SCORING_KEYS),
        state.baseline_fingerprint(config),
        state.scope.start,
        state.history.reference_stamp if state.baseline.source else None,
        [each.id for each in state.acceptances if each.undone is None and each.feature.startswith(config.name)],
    )
