"""Pairing the features that a monitor is configured with, or has chosen, with those in the store."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from driftmon.config import Feature, Monitor
from driftmon.config.unnamed import MissingValues, unnamed_feature
from driftmon.results import YES
from driftmon.sources.names import find_column
from driftmon.state import fingerprints
from driftmon.store.catalog import History, StoredFeature


class Watched(NamedTuple):
    """A feature that is being watched: its settings, and its record in the store."""

    config: Feature
    stored: StoredFeature

    def first_window(self, feature: StoredFeature) -> float:
        """Return the first window in which it, or one of its options, may have results."""
        if feature.option is not None:
            return self.stored.seen[feature.option]
        return self.stored.seen.get(YES, math.inf) if isinstance(self.config, MissingValues) else -math.inf

    @property
    def has_begun(self) -> bool:
        """Whether it has results. A column that was left out has none for as long as no value is missing."""
        return self.first_window(self.stored) < math.inf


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
    waiting = {id(each.stored) for each in watched if not each.has_begun}
    for config, stored in watched:
        stored.columns = [list(column) for column in config.reads]
    for feature in features:
        if feature.parent_id is None:
            feature.watched = id(feature) in positions
            is_replaced = feature.name in names
            feature.shown = id(feature) not in waiting if feature.watched else feature.shown and not is_replaced
            feature.position = positions.get(id(feature), feature.position)
        else:
            parent = by_id[feature.parent_id]
            feature.watched = parent.watched and feature.option in parent.seen
            feature.shown = parent.shown
            feature.position = parent.position


def _chosen_features(monitor: Monitor, history: History) -> list[Feature]:
    excluded = {find_column([name], history.columns) for name in monitor.exclude}
    features = (unnamed_feature(name, reason) for name, reason in history.columns.items() if name not in excluded)
    return list(filter(None, features))


def _counts_same(stored: StoredFeature, config: Feature) -> bool:
    types = {stored.type, config.stated_type} - {None}
    if len(stored.columns) != len(config.reads) or len(types) > 1:
        return False
    return all(find_column(names, old) for names, old in zip(config.reads, stored.columns, strict=True))
