"""`mute`: keeping a monitor's alerts from its receivers for a while."""

import time
from collections.abc import Sequence
from dataclasses import replace

from driftmon import queries
from driftmon.config import Monitor
from driftmon.errors import DriftmonError, UnknownName
from driftmon.queries.alerts import mutes
from driftmon.state.mutes import record_mutes
from driftmon.store import Store
from driftmon.store.mutes import Mute


def mute(store: Store, monitor: Monitor, features: Sequence[str], seconds: int, *, who: str, note: str) -> list[Mute]:
    """Mute these features' alerts, or else all of the monitor's, and return the mutes."""
    _check_features(store, monitor, features)
    until = time.time() + seconds
    made = [Mute(monitor.name, feature, until, who, note) for feature in dict.fromkeys(features or [""])]
    record_mutes(store, made)
    return made


def undo(store: Store, monitor: Monitor, features: Sequence[str]) -> list[Mute]:
    """End these features' mutes, or else all of the monitor's, and return them."""
    in_force = {each.feature: each for each in mutes(store, monitor.name)}
    if not in_force:
        raise DriftmonError(f"Nothing is muted in {monitor.name}.")
    for feature in features:
        if feature not in in_force:
            raise DriftmonError(
                f"{feature} has no mute of its own. Leave out --feature to end all of {monitor.name}'s."
            )
    now = time.time()
    ended = [replace(in_force[feature], until=now) for feature in dict.fromkeys(features or in_force)]
    record_mutes(store, ended)
    return ended


def _check_features(store: Store, monitor: Monitor, names: Sequence[str]) -> None:
    """Raise unless each name is of a feature or option that is configured or has been found."""
    contents = queries.contents(store, monitor.name)
    found = contents.features if contents else []
    known = dict.fromkeys(feature.name for features in (monitor.features or (), found) for feature in features)
    for name in names:
        if name not in known and not any(feature.matches_name(name) for feature in found):
            raise UnknownName("feature", name, known)
