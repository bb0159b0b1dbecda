"""Settings in the form that fingerprints take them, which a key added by a later release does not change."""

from collections.abc import Collection
from typing import Any

from driftmon.config.values import Model

# The keys that sources had in 0.1.0.
SOURCE_KEYS = ("path", "encoding", "decimal", "sheet", "skip_rows", "where", "table", "query")


def stated_settings(model: Model, *, always: Collection[str] = (), without: Collection[str] = ()) -> dict[str, Any]:
    """Return the keys that differ from their defaults, and those of `always` whatever their values.

    `always` lists the keys that a released fingerprint held even at their defaults, so it must never grow.
    """
    changed = model.model_dump(exclude=set(without), exclude_defaults=True)
    return model.model_dump(include=set(always) - set(without)) | changed
