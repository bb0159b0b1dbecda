"""Choosing features where none are named, and each feature's first grid, from a sample."""

import logging
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Feature, Monitor
from driftmon.histograms.grids import Categories, Choices, Grid, Joint, Labels
from driftmon.histograms.inference import TOO_EMPTY, infer_type, why_unusable
from driftmon.histograms.placing import place_edges, stated_edges
from driftmon.histograms.regions import place_map, place_regions
from driftmon.histograms.samples import Sample
from driftmon.scoring import expected
from driftmon.sources.names import find_column

log = logging.getLogger(__name__)


def candidate_columns(monitor: Monitor, columns: Collection[str]) -> list[str]:
    """All but those that have another role, or are excluded."""
    roles = [monitor.time, monitor.weight, monitor.count, *monitor.segment_by, *monitor.source.where, *monitor.exclude]
    taken = {find_column([name], columns) for name in roles if name}
    return [name for name in columns if name not in taken]


def exclusion_reasons(columns: Iterable[str], sample: Sample) -> dict[str, str | None]:
    """For each column, why it is left out, or None."""
    return {name: why_unusable(name, sample.columns[name]) if name in sample.columns else TOO_EMPTY for name in columns}


def tell_left_out(monitor: str, reasons: Iterable[tuple[str, str | None]]) -> None:
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in reasons:
        if reason:
            names_by_reason.setdefault(reason, []).append(name)
    for reason, names in names_by_reason.items():
        log.info("%s: left out %s (%s). Name a column as a feature to watch it.", monitor, ", ".join(names), reason)


def needs_sample(feature: Feature) -> bool:
    return not (feature.edges or feature.split)


def has_known_type(grid: Grid) -> bool:
    """An unsettled grid only tells missing values from others, until there are others to infer a type from."""
    return grid != _unsettled(len(grid.axes) if isinstance(grid, Joint) else 1)


def first_grid(feature: Feature, samples: Sequence[Sample]) -> Grid:
    """From the first of the samples that has values for the feature."""
    if feature.edges:
        return stated_edges(feature.edges, feature.special)
    if feature.split:
        return Choices(feature.split, feature.options)
    grids = (
        _grid_from(feature, sample) for sample in samples if all(names[0] in sample.columns for names in feature.reads)
    )
    if grid := next(filter(None, grids), None):
        return grid
    return (
        _ranges(feature, np.empty(0))
        if feature.stated_type == "continuous" and not feature.columns
        else _unsettled(len(feature.reads))
    )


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


def _unsettled(columns: int) -> Grid:
    return Labels(settled=False) if columns == 1 else Joint((Categories(()),) * columns)
