"""Working out a result's bins, measures and summary from the counts that it keeps."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import compress, product, starmap
from operator import add
from typing import Any

from driftmon.arrays import padded
from driftmon.histograms.grids import MISSING_LABEL, NOT_A_NUMBER_LABEL, OTHER_LABEL, Edges
from driftmon.results import Axis, Bin, Comparison, Detail, Map, Score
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
) -> list[Detail]:
    """Return each result's detail. Many at once is faster, and so is going without bins, measures and maps.

    `known` may give, for each result, its summary if that has been worded before.
    """
    known = known or [None] * len(results)
    worded = iter(summaries([result for result, summary in zip(results, known, strict=True) if not summary]))
    sentences = [summary or next(worded) for summary in known]
    details = {}
    for group in _groups(results) if with_bins else ():
        errors = margins(group.current, group.baseline, group.results)
        measures = other_measures(group.current, group.baseline, group.smoothing)
        by_result = zip(*(values.tolist() for values in measures.values()), strict=True)
        for at, (_, basis), terms, margin, values in zip(
            group.places, group.results, group.terms(), errors, by_result, strict=True
        ):
            details[at] = Detail(
                summary=sentences[at],
                bins=list(starmap(Bin, _filled_bins(basis, *terms, margin))),
                measures=dict(zip(measures, values, strict=True)),
                edges=basis.edges,
                cause=basis.cause,
                scale=basis.scale,
                ordered=basis.ordered or basis.kind == "ranges" or are_numbers(basis.labels),
                map=_map(basis.axes, terms) if basis.axes else None,
            )
    return [details.get(at) or _without_bins(sentences[at], basis) for at, (_, basis) in enumerate(results)]


def plain_bins(results: Sequence[tuple[Score, Comparison | str]]) -> list[list[PlainBin]]:
    """Return each result's bins as plain tuples, which cost least to make and to store."""
    bins: list[list[PlainBin]] = [[] for _ in results]
    for group in _groups(results):
        for at, (_, basis), terms in zip(group.places, group.results, group.terms(), strict=True):
            bins[at] = list(_filled_bins(basis, *terms))
    return bins


class _ResultGroup:
    """Results with the same measure and smoothing, whose counts are in one array for each side."""

    def __init__(self, measure: str, smoothing: Smoothing, results: Mapping[int, tuple[Score, Comparison]]) -> None:
        self._measure = MEASURES[measure]
        self.smoothing = smoothing
        self.places = list(results)
        self.results = list(results.values())
        self.current = padded([basis.current for _, basis in self.results])
        self.baseline = padded([basis.baseline for _, basis in self.results])

    def terms(self) -> Iterator[tuple[list[float], ...]]:
        """Yield, for each result, its smoothed shares on each side and its contributions."""
        arrays = self._measure.terms(self.current, self.baseline, self.smoothing)
        return zip(*(each.tolist() for each in arrays), strict=True)


def _groups(results: Sequence[tuple[Score, Comparison | str]]) -> Iterator[_ResultGroup]:
    alike: dict[tuple[str, tuple[str, float], tuple[int, ...], str], dict[int, tuple[Score, Comparison]]] = {}
    for at, (score, basis) in enumerate(results):
        if not isinstance(basis, str):
            shape = tuple(len(axis.edges) + 1 for axis in basis.axes) if basis.axes else ()
            # Kinds have different numbers of bins, and a group is padded to its longest.
            alike.setdefault((score.measure, basis.smoothing, shape, basis.kind), {})[at] = score, basis
    for (measure, smoothing, shape, _), group in alike.items():
        yield _ResultGroup(measure, Smoothing(*smoothing, shape), group)


def _filled_bins(basis: Comparison, shares: list[float], baseline_shares: list[float], *more: Any) -> Iterator[Any]:
    """Yield a tuple for each bin that either side has a share in."""
    bins = zip(_labels(basis), basis.current, basis.baseline, shares, baseline_shares, *more, strict=False)
    return compress(bins, map(add, shares, baseline_shares))


def _without_bins(summary: str, basis: Comparison | str) -> Detail:
    if isinstance(basis, str):
        return Detail(summary, [], {})
    return Detail(summary, [], {}, cause=basis.cause, scale=basis.scale)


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
