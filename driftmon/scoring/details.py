"""Working out a result's bins, measures and summary from the counts that it keeps."""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import compress, product
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftmon.arrays import padded
from driftmon.histograms.grids import MISSING_LABEL, NOT_A_NUMBER_LABEL, OTHER_LABEL, Edges
from driftmon.results import Axis, Comparison, Detail, Map, Score
from driftmon.scoring.labels import range_labels, region_label
from driftmon.scoring.margins import margins
from driftmon.scoring.measures import MEASURES, Smoothing, other_measures
from driftmon.scoring.scales import are_numbers
from driftmon.scoring.summary import summaries

# A bin's label, its rows and its smoothed share on each side, and its contribution: a `Bin` without its margin.
PlainBin = tuple[str, float, float, float, float, float]
# Results that share a baseline mostly share their edges.
_range_labels = lru_cache(maxsize=4096)(range_labels)


def describe(
    results: Sequence[tuple[Score, Comparison | str]], *, with_bins: bool = True, known: Sequence[str | None] = ()
) -> Iterator[Detail]:
    """Yield each result's detail. Many at once is faster, and so is going without bins, measures and maps.

    `known` may give, for each result, its summary if that has been worded before.
    """
    known = known or [None] * len(results)
    worded = iter(summaries([result for result, summary in zip(results, known, strict=True) if not summary]))
    rows = _in_groups(results) if with_bins else {}
    for at, (_, basis) in enumerate(results):
        summary = known[at] or next(worded)
        if isinstance(basis, str):
            yield Detail(summary, [], {})
        elif with_bins:
            group, row = rows[at]
            yield group.detail(row, summary)
        else:
            yield Detail(summary, [], {}, cause=basis.cause, scale=basis.scale)


def plain_bins(results: Sequence[tuple[Score, Comparison | str]]) -> Iterator[list[PlainBin]]:
    """Yield each result's bins as plain tuples, which cost least to make and to store."""
    rows = _in_groups(results)
    for at in range(len(results)):
        yield _ResultGroup.plain_bins(*rows[at]) if at in rows else []


class _ResultGroup:
    """Results with the same measure and smoothing, worked out together in arrays that have a row for each.

    A row becomes Python's objects only when it is asked for, since thousands at once would not fit in a core's cache.
    """

    def __init__(self, measure: str, smoothing: Smoothing, results: Sequence[tuple[Score, Comparison]]) -> None:
        self._smoothing = smoothing
        self._results = results
        self._current = padded([basis.current for _, basis in results])
        self._baseline = padded([basis.baseline for _, basis in results])
        self._terms = np.stack(MEASURES[measure].terms(self._current, self._baseline, smoothing), axis=1)

    def plain_bins(self, row: int) -> list[PlainBin]:
        """Return one result's bins without their margins."""
        _, basis = self._results[row]
        return list(_filled_bins(basis, *self._terms[row].tolist()))

    def detail(self, row: int, summary: str) -> Detail:
        """Return one result's detail."""
        _, basis = self._results[row]
        terms = self._terms[row].tolist()
        return Detail(
            summary=summary,
            bin_fields=list(_filled_bins(basis, *terms, self._margins[row].tolist())),
            measures=self._measures[row],
            edges=basis.edges,
            cause=basis.cause,
            scale=basis.scale,
            ordered=basis.ordered or basis.kind == "ranges" or are_numbers(basis.labels),
            map=_map(basis.axes, terms) if basis.axes else None,
        )

    @cached_property
    def _margins(self) -> list[NDArray[Any]]:
        return margins(self._current, self._baseline, self._results)

    @cached_property
    def _measures(self) -> list[dict[str, float]]:
        measures = other_measures(self._current, self._baseline, self._smoothing)
        by_result = zip(*(values.tolist() for values in measures.values()), strict=True)
        return [dict(zip(measures, values, strict=True)) for values in by_result]


def _in_groups(results: Sequence[tuple[Score, Comparison | str]]) -> dict[int, tuple[_ResultGroup, int]]:
    """Return, by the place of each result that has counts, its group and its row there."""
    alike: dict[tuple[str, tuple[str, float], tuple[int, ...], str], dict[int, tuple[Score, Comparison]]] = {}
    for at, (score, basis) in enumerate(results):
        if not isinstance(basis, str):
            shape = tuple(len(axis.edges) + 1 for axis in basis.axes) if basis.axes else ()
            # Kinds have different numbers of bins, and a group is padded to its longest.
            alike.setdefault((score.measure, basis.smoothing, shape, basis.kind), {})[at] = score, basis
    rows: dict[int, tuple[_ResultGroup, int]] = {}
    for (measure, smoothing, shape, _), members in alike.items():
        group = _ResultGroup(measure, Smoothing(*smoothing, shape), list(members.values()))
        rows |= {at: (group, row) for row, at in enumerate(members)}
    return rows


def _filled_bins(basis: Comparison, shares: list[float], baseline_shares: list[float], *more: Any) -> Iterator[Any]:
    """Yield a tuple for each bin that either side has a share in."""
    bins = zip(_labels(basis), basis.current, basis.baseline, shares, baseline_shares, *more, strict=False)
    return compress(bins, map(add, shares, baseline_shares))


def _map(axes: Sequence[Axis], terms: Sequence[list[float]]) -> Map:
    x, y = axes
    rows = len(x.edges) + 1
    width = len(y.edges) + 1
    return Map(x, y, *([values[row * width : (row + 1) * width] for row in range(rows)] for values in terms))


def _labels(basis: Comparison) -> list[str]:
    if basis.kind == "ranges":
        return [*_range_labels(tuple(basis.edges)), *basis.labels, NOT_A_NUMBER_LABEL, MISSING_LABEL]
    if not basis.axes:
        return [*basis.labels, OTHER_LABEL, MISSING_LABEL]
    columns = [axis.column for axis in basis.axes]
    axes = [Edges(tuple(axis.edges)) for axis in basis.axes]
    cells = product(*([(cell, cell + 1) for cell in range(axis.cells)] for axis in axes))
    return [*(region_label(columns, axes, cell) for cell in cells), *basis.labels, OTHER_LABEL, MISSING_LABEL]
