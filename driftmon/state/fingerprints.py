"""Fingerprints of settings, by which a run tells what a change of configuration affects.

They are stored, so a release must give the same settings the same fingerprint. Each lists its keys by hand, and a key
that a later release adds may count only where it is set.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from driftmon.config import Feature, Monitor
from driftmon.config.sources import Source
from driftmon.config.stated import SOURCE_KEYS, stated_settings
from driftmon.config.values import Model

_THRESHOLD_KEYS = ("at_least", "false_alarm_rate", "usual")


class ReferenceStamp(NamedTuple):
    """What a baseline source was last counted under, and what that gave."""

    settings: str = ""
    # The features and segments that it was counted for.
    layout: str = ""
    # Its files' names, sizes and times; empty for a database.
    files: str = ""
    # Changes only when its counts do.
    counts: str = ""

    @staticmethod
    def decode(stored: str) -> "ReferenceStamp":
        """Read a stored stamp. One from 0.1.0 has no `counts`: it knew them by the files, as its acceptances do."""
        settings, layout, files, *later = stored.split(" ") if stored else ("", "", "")
        return ReferenceStamp(settings, layout, files, counts=later[0] if later else files)

    def encode(self) -> str:
        """Return the text that is stored."""
        return f"{self.settings} {self.layout} {self.files} {self.counts}"


def history_identity(monitor: Monitor) -> str:
    """Fingerprint which rows are counted and how they are grouped, but not where they are found."""
    zone = monitor.timezone if monitor.time else None
    grouping = [monitor.time, monitor.time_format, monitor.window, zone, monitor.segment_by]
    return digest(_rows_of(monitor.source), *grouping, monitor.weight, monitor.count)


def feature_identity(feature: Feature) -> str:
    """Fingerprint how a feature's cells are made.

    Its columns and type are matched apart, since it may gain former names or come to state its type.
    """
    joint = [feature.smoothing == "kernel", feature.bins] if feature.columns else None
    return digest(feature.edges, feature.special, feature.split, feature.options, joint)


def counted_features(monitor: Monitor, columns_by_id: Iterable[tuple[int, object]], start: int | None) -> str:
    """Fingerprint which snapshots the store should have. When it changes, a run looks for those that it lacks."""
    named = sorted(columns_by_id) if monitor.features else None
    kept = [monitor.retention, _stated(monitor.baseline)] if monitor.retention else None
    return digest(named, monitor.exclude, start, kept)


def baseline_settings(baseline: Model | None) -> str:
    """Fingerprint a baseline among the monitor's own windows, or a stated distribution."""
    return digest(_stated(baseline))


def baseline_counts(source: Source, stamp: ReferenceStamp) -> str:
    """Fingerprint a baseline source by what it holds, wherever its files are and whenever they were saved."""
    return digest(_rows_of(source), stamp.counts)


def reference_settings(source: Source) -> str:
    """Fingerprint the settings under which a baseline source is read."""
    return digest(stated_settings(source, always=SOURCE_KEYS, without=["url", "password"]))


def scoring_settings(
    monitor: Monitor,
    feature: Feature,
    *,
    baseline: str,
    start: int | None,
    events: Sequence[object],
    reference: ReferenceStamp | None,
    acceptances: Sequence[int],
) -> str:
    """Fingerprint all that a feature's results depend on, apart from the monitor's own snapshots."""
    labelling: dict[str, object] = {"bins": feature.bins, "map": feature.map, "labels": feature.labels}
    if events:
        labelling["events"] = events
    if feature.order:
        labelling["order"] = feature.order
    if monitor.base_for(feature) != "all":
        labelling["base"] = monitor.base_for(feature)
    counted = None if reference is None else f"{reference.settings} {reference.layout} {reference.counts}"
    return digest(_verdict_keys(monitor), _verdict_keys(feature) | labelling, baseline, start, counted, acceptances)


def alert_settings(monitor: Monitor, features: Iterable[Feature], base_url: str) -> str:
    """Fingerprint all that alerts depend on, apart from results."""
    own = [(feature.name, feature.alert and feature.alert.model_dump(exclude_unset=True)) for feature in features]
    return digest(stated_settings(monitor.alert), own, base_url)


def digest(*settings: object) -> str:
    """Return a short hash of JSON values and datetimes."""
    text = json.dumps(settings, default=repr, sort_keys=True)
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


def _rows_of(source: Source) -> list[object]:
    where = {column: sorted(values, key=repr) for column, values in source.where.items()}
    return [where, *source.selection]


def _stated(baseline: Model | None) -> dict[str, Any] | None:
    return None if baseline is None else stated_settings(baseline)


def _verdict_keys(settings: Monitor | Feature) -> dict[str, object]:
    keys = {"threshold": settings.threshold, "measure": settings.measure, "smoothing": settings.smoothing}
    return {
        key: stated_settings(value, always=_THRESHOLD_KEYS) if isinstance(value, Model) else value
        for key, value in keys.items()
    }
