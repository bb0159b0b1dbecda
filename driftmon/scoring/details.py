"""Working out a result's bins, measures and summary from the counts that it keeps."""

from collections.abc import Sequence
from itertools import product

import numpy as np

from driftmon.arrays import Floats
from driftmon.histograms.grids import MISSING_LABEL, NOT_A_NUMBER_LABEL, OTHER_LABEL, Edges
from driftmon.results import Axis, Bin, Comparison, Detail, Map, Score
from driftmon.scoring.labels import range_labels, region_label
from driftmon.scoring.margins import margins
from driftmon.scoring.measures import MEASURES, Smoothing, other_measures
from driftmon.scoring.scales import are_numbers
from driftmon.scoring.summary import summarise


def describe(results: Sequence[tuple[Score, Comparison | str]]) -> list[Detail]:
    """Those with the same measure and smoothing are worked out together."""
    details = {at: Detail(basis, [], {}) for at, (_, basis) in enumerate(results) if isinstance(basis, str)}
    alike: dict[tuple[str, Smoothing], list[tuple[int, Score, Comparison]]] = {}
    for at, (score, basis) in enumerate(results):
        if isinstance(basis, Comparison):
            smoothing = Smoothing(*basis.smoothing, tuple(len(axis.edges) + 1 for axis in basis.axes))
            alike.setdefault((score.measure, smoothing), []).append((at, score, basis))
    for (measure, smoothing), group in alike.items():
        current = _padded([each[2].current for each in group])
        baseline = _padded([each[2].baseline for each in group])
        errors = margins(current, baseline, [each[1:] for each in group])
        terms = zip(*(each.tolist() for each in MEASURES[measure].terms(current, baseline, smoothing)), strict=True)
        measures = {name: values.tolist() for name, values in other_measures(current, baseline, smoothing).items()}
        for place, ((at, score, basis), smoothed) in enumerate(zip(group, terms, strict=True)):
            fields = zip(_labels(basis), basis.current, basis.baseline, *smoothed, errors[place], strict=False)
            bins = map(Bin._make, fields)
            details[at] = Detail(
                summary=summarise(score, basis),
                bins=[each for each in bins if each.current_share or each.baseline_share],
                measures={name: values[place] for name, values in measures.items()},
                edges=basis.edges,
                cause=basis.cause,
                scale=basis.scale,
                ordered=basis.ordered or basis.kind == "ranges" or are_numbers(basis.labels),
                map=_map(basis.axes, smoothed) if basis.axes else None,
            )
    return [details[at] for at in range(len(results))]


def _padded(counts: Sequence[list[float]]) -> Floats:
    width = max(map(len, counts))
    return np.array([each + [0] * (width - len(each)) for each in counts], dtype=np.float64)


def _map(axes: Sequence[Axis], terms: Sequence[list[float]]) -> Map:
    x, y = axes
    rows = len(x.edges) + 1
    width = len(y.edges) + 1
    return Map(x, y, *([values[row * width : (row + 1) * width] for row in range(rows)] for values in terms))


def _labels(basis: Comparison) -> list[str]:
    if basis.kind == "ranges":
        return [*range_labels(basis.edges), *basis.labels, NOT_A_NUMBER_LABEL, MISSING_LABEL]
    columns = [axis.column for axis in basis.axes]
    axes = [Edges(tuple(axis.edges)) for axis in basis.axes]
    cells = product(*([(cell, cell + 1) for cell in range(axis.cells)] for axis in axes)) if axes else ()
    return [*(region_label(columns, axes, cell) for cell in cells), *basis.labels, OTHER_LABEL, MISSING_LABEL]
