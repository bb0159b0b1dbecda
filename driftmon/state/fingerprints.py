"""Digests of settings, by which a run tells what a change of configuration affects.

The two identities decide which stored history is used, so what goes into them must never change between releases.
"""

import hashlib
import json
from typing import NamedTuple

from driftmon.config import Feature, FileSource, Monitor, SqlSource


def history_identity(monitor: Monitor) -> str:
    """What rows are counted, and how they are grouped; not where they are found, nor with what password."""
    zone = monitor.timezone if monitor.time else None
    grouping = [monitor.time, monitor.time_format, monitor.window, zone, monitor.segment_by]
    return digest(rows_of(monitor.source), *grouping, monitor.weight, monitor.count)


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


def reference(source: FileSource | SqlSource) -> str:
    return digest(source.model_dump(exclude={"url", "password"}))


class ReferenceStamp(NamedTuple):
    """What a baseline source was counted under, as three digests."""

    settings: str = ""
    grids: str = ""
    files: str = ""

    @staticmethod
    def of(stored: str) -> "ReferenceStamp":
        return ReferenceStamp(*stored.split())


def digest(*settings: object) -> str:
    return hashlib.blake2b(json.dumps(settings, default=repr, sort_keys=True).encode(), digest_size=8).hexdigest()


def rows_of(source: FileSource | SqlSource) -> list[object]:
    where = {column: sorted(values, key=repr) for column, values in source.where.items()}
    if isinstance(source, FileSource):
        return [where, source.sheet, source.skip_rows]
    return [where, source.table or " ".join((source.query or "").split())]
