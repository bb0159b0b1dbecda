"""Choosing features where none are named, and each feature's first grid, from a sample."""

import logging
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Feature, Monitor
from driftmon.histograms.grid_types import untyped_grid
from driftmon.histograms.grids import Choices, Grid, Labels
from driftmon.histograms.inference import TOO_EMPTY, infer_type, why_unusable
from driftmon.histograms.placing import place_edges, stated_edges
from driftmon.histograms.regions import place_map, place_regions
from driftmon.histograms.samples import Sample
from driftmon.scoring import expected
from driftmon.sources.names import find_column

log = logging.getLogger(__name__)


def candidate_columns(monitor: Monitor, columns: Collection[str]) -> list[str]:
    """Return the columns that might be features: all but those that have another role, or are excluded."""
    roles = [monitor.time, monitor.weight, monitor.count, *monitor.segment_by, *monitor.source.where, *monitor.exclude]
    taken = {find_column([name], columns) for name in roles if name}
    return [name for name in columns if name not in taken]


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
    return not (feature.edges or feature.split)


def first_grid(feature: Feature, samples: Sequence[Sample]) -> Grid:
    """Return a feature's first grid: as stated, or from the first of the samples that has values for it."""
    if feature.edges:
        return stated_edges(feature.edges, feature.special)
    if feature.split:
        return Choices(feature.split, feature.options)
    for sample in samples:
        if all(names[0] in sample.columns for names in feature.reads) and (grid := _grid_from(feature, sample)):
            return grid
    if feature.stated_type == "continuous" and not feature.columns:
        return _ranges(feature, np.empty(0))
    return untyped_grid(len(feature.reads))


def _grid_from(feature: Feature, sample: Sample) -> Grid | None:
    columns = [sample.columns[names[0]] for names in feature.reads]
    if feature.columns:
        return place_map(columns) if feature.smoothing == "kernel" else place_regions(columns, feature.bins or 32)
    (column,) = columns
    if (inferred := infer_type(column)) is None:
        return None
    if column.kind == "list":
        return Choices((), feature.options)
    if (feature.stated_type or inferred) == "continuous":
        return _ranges(feature, column.numbers)
    return Labels(column.label_kind)


def _ranges(feature: Feature, numbers: Floats) -> Grid:
    modelled = expected.quantiles(feature.expect, max(len(numbers), 1000)) if feature.expect else np.empty(0)
    return place_edges(np.concatenate([numbers, modelled]), feature.bins or 10, feature.special)
