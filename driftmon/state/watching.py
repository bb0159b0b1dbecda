"""Pairing the features that a monitor is configured with, or has chosen, with those in the store."""

from collections.abc import Sequence
from typing import NamedTuple

from driftmon.config import Feature, Monitor
from driftmon.sources.names import find_column
from driftmon.state import fingerprints
from driftmon.store.catalog import History, StoredFeature


class Watched(NamedTuple):
    """A feature that is being watched: its settings, and its record in the store."""

    config: Feature
    stored: StoredFeature


def match_features(monitor: Monitor, history: History, features: Sequence[StoredFeature]) -> list[Watched]:
    """Pair each feature to watch with the stored one that is counted alike, or else with a new record of id 0."""
    by_identity: dict[tuple[str, str], list[StoredFeature]] = {}
    for feature in features:
        by_identity.setdefault((feature.name, feature.identity), []).append(feature)
    watched = []
    for config in monitor.features or _chosen_features(monitor, history):
        identity = fingerprints.feature_identity(config)
        alike = [each for each in by_identity.get((config.name, identity), ()) if _counts_same(each, config)]
        stored = alike[0] if alike else StoredFeature(0, history.id, config.name, identity, [])
        watched.append(Watched(config, stored))
    return watched


def mark_watched(features: Sequence[StoredFeature], watched: Sequence[Watched]) -> None:
    """Set on each record whether it is watched and shown, and where. Options must come after their parents.

    A feature that was removed is still shown, until another takes its name.
    """
    positions = {id(stored): position for position, (_, stored) in enumerate(watched)}
    by_id = {feature.id: feature for feature in features}
    names = {config.name for config, _ in watched}
    for config, stored in watched:
        stored.columns = [list(column) for column in config.reads]
    for feature in features:
        if feature.parent_id is None:
            feature.watched = id(feature) in positions
            feature.shown = feature.watched or (feature.shown and feature.name not in names)
            feature.position = positions.get(id(feature), feature.position)
        else:
            parent = by_id[feature.parent_id]
            feature.watched = parent.watched and feature.option in parent.seen
            feature.shown = parent.shown
            feature.position = parent.position


def _chosen_features(monitor: Monitor, history: History) -> list[Feature]:
    chosen = [name for name, why_left_out in history.columns.items() if why_left_out is None]
    excluded = {find_column([name], chosen) for name in monitor.exclude}
    return [Feature(name=name) for name in chosen if name not in excluded]


def _counts_same(stored: StoredFeature, config: Feature) -> bool:
    types = {stored.type, config.stated_type} - {None}
    if len(stored.columns) != len(config.reads) or len(types) > 1:
        return False
    return all(find_column(names, old) for names, old in zip(config.reads, stored.columns, strict=True))
