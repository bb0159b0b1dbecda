"""Pairing the features that a monitor is configured with, or has chosen, with those in the store."""

from collections.abc import Sequence
from typing import NamedTuple

from driftmon.config import Feature, Monitor
from driftmon.sources.names import find_column
from driftmon.state import fingerprints
from driftmon.store.catalog import History, StoredFeature


class Watched(NamedTuple):
    config: Feature
    stored: StoredFeature


def match_features(monitor: Monitor, history: History, features: Sequence[StoredFeature]) -> list[Watched]:
    """A feature that is counted like none in the store gets a new record, with the id 0."""
    chosen = [name for name, left_out in history.columns.items() if left_out is None]
    excluded = {find_column([name], chosen) for name in monitor.exclude}
    by_identity: dict[tuple[str, str], list[StoredFeature]] = {}
    for feature in features:
        by_identity.setdefault((feature.name, feature.identity), []).append(feature)
    watched = []
    for config in monitor.features or [Feature(name=name) for name in chosen if name not in excluded]:
        identity = fingerprints.feature_identity(config)
        alike = (each for each in by_identity.get((config.name, identity), ()) if _counts_same(each, config))
        watched.append(Watched(config, next(alike, None) or StoredFeature(0, history.id, config.name, identity, [])))
    return watched


def mark_watched(features: Sequence[StoredFeature], watched: Sequence[Watched]) -> None:
    """A feature that was removed is still shown, until another takes its name. Options come after their parents."""
    places = {id(stored): place for place, (_, stored) in enumerate(watched)}
    parents, names = {feature.id: feature for feature in features}, {config.name for config, _ in watched}
    for config, stored in watched:
        stored.columns = [list(column) for column in config.reads]
    for feature in features:
        if feature.parent_id is None:
            feature.watched, feature.position = id(feature) in places, places.get(id(feature), feature.position)
            feature.shown = feature.watched or (feature.shown and feature.name not in names)
        else:
            parent = parents[feature.parent_id]
            feature.watched, feature.shown = parent.watched and feature.option in parent.seen, parent.shown
            feature.position = parent.position


def _counts_same(stored: StoredFeature, config: Feature) -> bool:
    types = {stored.type, config.stated_type} - {None}
    if len(stored.columns) != len(config.reads) or len(types) > 1:
        return False
    return all(find_column(names, old) for names, old in zip(config.reads, stored.columns, strict=True))
