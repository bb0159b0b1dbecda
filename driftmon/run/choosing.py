"""Choosing features where none are named, and each feature's first grid, from a sample."""

import logging
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Feature, Monitor
from driftmon.config.unnamed import TOO_EMPTY, MissingValues
from driftmon.errors import SourceError
from driftmon.histograms.clustering import FEWEST_VECTORS, MOST_GROUPS, place_centres
from driftmon.histograms.derivations import IsMissing, TextShape
from driftmon.histograms.grid_types import untyped_grid
from driftmon.histograms.grids import Choices, Grid, Labels
from driftmon.histograms.inference import infer_type, is_free_text, is_saved_index, why_unusable
from driftmon.histograms.placing import place_edges, stated_edges
from driftmon.histograms.regions import DEFAULT_REGIONS, place_map, place_regions
from driftmon.histograms.samples import ColumnSample, Sample
from driftmon.privacy import has_private_key
from driftmon.scoring import expected
from driftmon.sources.files.patterns import DATE_PARTS, PATH_DATE
from driftmon.sources.names import find_column

log = logging.getLogger(__name__)


def candidate_columns(monitor: Monitor, columns: Collection[str]) -> list[str]:
    """Return the columns that might be features: all but those that have another role, or are excluded."""
    roles = [monitor.time, monitor.weight, monitor.count, *monitor.segment_by, *monitor.source.where, *monitor.exclude]
    if PATH_DATE in columns:
        # These move with the calendar.
        roles += [PATH_DATE, *DATE_PARTS]
    taken = {find_column([name], columns) for name in roles if name}
    return [name for name in columns if name not in taken and not is_saved_index(name) and not has_private_key(name)]


def exclusion_reasons(columns: Iterable[str], sample: Sample) -> dict[str, str | None]:
    """Return, for each column, why it is left out, or None."""
    return {name: why_unusable(name, sample.columns[name]) if name in sample.columns else TOO_EMPTY for name in columns}


def log_left_out(monitor: str, reasons: Iterable[tuple[str, str | None]]) -> None:
    """Log the columns that are left out, a line for each reason."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in reasons:
        if reason:
            names_by_reason.setdefault(reason, []).append(name)
    for reason, names in names_by_reason.items():
        log.info("%s: left out %s (%s). Name a column as a feature to watch it.", monitor, ", ".join(names), reason)


def needs_sample(feature: Feature) -> bool:
    """Return whether a feature's grid depends on its values."""
    return _stated_grid(feature) is None


def first_grid(feature: Feature, samples: Sequence[Sample]) -> Grid:
    """Return a feature's first grid: as stated, or from the first of the samples that has values for it."""
    if stated := _stated_grid(feature):
        return stated
    for sample in samples:
        if all(names[0] in sample.columns for names in feature.reads) and (grid := _grid_from(feature, sample)):
            return grid
    if feature.stated_type == "continuous" and not feature.columns:
        return _ranges(feature, np.empty(0))
    return untyped_grid(len(feature.reads))


def _stated_grid(feature: Feature) -> Grid | None:
    if feature.edges:
        return stated_edges(feature.edges, feature.special)
    if feature.split:
        return Choices(feature.split, feature.options)
    if feature.type == "text":
        return Labels(derivation=TextShape())
    return Labels(derivation=IsMissing()) if isinstance(feature, MissingValues) else None


def _grid_from(feature: Feature, sample: Sample) -> Grid | None:
    columns = [sample.columns[names[0]] for names in feature.reads]
    if feature.columns:
        return (
            place_map(columns)
            if feature.smoothing == "kernel"
            else place_regions(columns, feature.bins or DEFAULT_REGIONS)
        )
    (column,) = columns
    if (inferred := infer_type(column, feature.reads[0][0])) is None:
        return None
    if "embedding" in (feature.type, inferred):
        return _groups(feature, column)
    if column.kind == "list":
        return Choices((), feature.options)
    if (feature.stated_type or inferred) == "continuous":
        return _ranges(feature, column.numbers)
    if not feature.stated_type and is_free_text(column):
        return Labels(derivation=TextShape())
    return Labels(column.label_kind)


def _groups(feature: Feature, column: ColumnSample) -> Grid:
    if column.vectors is None:
        raise SourceError(f"{feature.name} does not hold lists of numbers, so it is no embedding. Remove its `type`.")
    if feature.stated_type not in (None, "embedding"):
        raise SourceError(f"{feature.name} holds lists of fractions. Give it `type: embedding`.")
    if len(column.vectors) < FEWEST_VECTORS:
        raise SourceError(f"{feature.name} has under {FEWEST_VECTORS} embeddings so far, too few to place its groups.")
    return Labels(derivation=place_centres(column.vectors, feature.bins or MOST_GROUPS))


def _ranges(feature: Feature, numbers: Floats) -> Grid:
    modelled = expected.quantiles(feature.expect, max(len(numbers), 1000)) if feature.expect else np.empty(0)
    return place_edges(np.concatenate([numbers, modelled]), feature.bins or 10, feature.special)
