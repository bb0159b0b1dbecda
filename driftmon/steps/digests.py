"""Digests of settings, by which a run tells what a change of configuration affects.

The two identities decide which stored history is used, so what goes into them must never change between releases.
"""

import hashlib
import json

from driftmon.config import Feature, FileSource, Monitor, Reference, SqlSource


def history_identity(monitor: Monitor) -> str:
    """What rows are counted, and how they are grouped; not where they are found, nor with what password."""
    zone = monitor.timezone if monitor.time else None
    grouping = [monitor.time, monitor.time_format, monitor.window, zone, monitor.segment_by]
    return digest(_rows_of(monitor.source), *grouping, monitor.weight, monitor.count)


def feature_identity(feature: Feature) -> str:
    """How its cells are made. Its columns and type are matched apart: it may gain former names, or state its type."""
    joint = [feature.smoothing == "kernel", feature.bins] if feature.columns else None
    return digest(
        feature.edges,
        feature.special,
        feature.split,
        feature.options,
        joint,
    )


def baseline(monitor: Monitor, feature: Feature) -> str:
    """What an acceptance overrules, and a hold freezes."""
    chosen = feature.expect or monitor.baseline
    if isinstance(chosen, Reference):
        return digest(_rows_of(chosen.source), getattr(chosen.source, "path", "").replace("\\", "/").rpartition("/")[2])
    return digest(chosen and chosen.model_dump(exclude_defaults=True))


def digest(*settings: object) -> str:
    return hashlib.blake2b(json.dumps(settings, default=repr, sort_keys=True).encode(), digest_size=8).hexdigest()


def _rows_of(source: FileSource | SqlSource) -> list[object]:
    where = {column: sorted(values, key=repr) for column, values in source.where.items()}
    if isinstance(source, FileSource):
        return [where, source.sheet]
    return [where, source.table or " ".join((source.query or "").split())]
