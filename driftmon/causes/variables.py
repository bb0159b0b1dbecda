"""Variables: the features and segment columns that crosstabs are made of, with their axes and their bins."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Ints, shares
from driftmon.config import Feature
from driftmon.histograms.derivations import Ticks
from driftmon.histograms.grids import MISSING, MISSING_LABEL, UNNAMED, Categories, Choices, Edges, Joint, Labels, around
from driftmon.histograms.regions import map_blocks
from driftmon.histograms.snapshots import ALL_ROWS, Snapshot
from driftmon.privacy import HIDDEN_LABEL
from driftmon.results import Comparison, Scored
from driftmon.scoring.labels import number
from driftmon.scoring.relabelling import renamer
from driftmon.sources.base import Column, SegmentKey

# A rarer label is named only if it has a bin of its own in a result.
_COMMONEST_LABELS = 60


class ScoredFeature(NamedTuple):
    """A feature, or one of its options, with what is known of it in one window."""

    name: str
    config: Feature
    option: str | None
    # As they were counted: the window's first, then the baseline's.
    snapshots: Mapping[int, Snapshot]
    results: Sequence[Scored] = ()


class VariableBins(NamedTuple):
    """A variable's bins: the ranges between `edges`, if it has ranges, then `labels`, `UNNAMED` and `MISSING`."""

    # The bin of each code on its axis.
    of_codes: Ints
    ranges: int
    edges: Sequence[float]
    labels: Sequence[str]

    @property
    def size(self) -> int:
        """The number of bins."""
        return self.ranges + len(self.labels) + 2


@dataclass(frozen=True, eq=False)
class Variable:
    """A feature, or a segment column, as one side of crosstabs."""

    name: str
    columns: tuple[Column, ...]
    axis: Edges | Categories | Joint
    # Its results in the window, by segment. A segment column has none.
    results: Mapping[int, Comparison] = field(default_factory=dict)
    rename: Callable[[str], str] = str
    special: Sequence[float] = ()

    @property
    def can_be_named(self) -> bool:
        """Whether it may be another's cause: only a plain column's values tell people which rows are meant."""
        return isinstance(self.axis, Edges) or (isinstance(self.axis, Categories) and not self.axis.derivation)

    def shares_a_column_with(self, other: "Variable") -> bool:
        """Tell whether both read the same column, so that one cannot explain the other."""
        return not {names[0] for names in self.columns}.isdisjoint(names[0] for names in other.columns)

    def bins_in(self, segment: int) -> VariableBins:
        """Return the bins of its result in a segment."""
        result = self.results[segment]
        if isinstance(self.axis, Joint):
            return VariableBins(np.arange(self.axis.cells + 2), 0, (), [""] * self.axis.cells)
        if isinstance(self.axis, Edges):
            return self._ranges(self.axis, result.edges)
        return self._labels(self.axis, result.labels)

    @cached_property
    def bins_as_cause(self) -> VariableBins:
        """The bins by which it is named in a cause: all its labels, or the ranges of its result for all rows."""
        if not isinstance(self.axis, Categories):
            return self.bins_in(ALL_ROWS)
        labels = dict.fromkeys(map(self.rename, self.axis.labels))
        return self._labels(self.axis, [label for label in labels if label not in ("", MISSING_LABEL)])

    def _ranges(self, axis: Edges, edges: Sequence[float]) -> VariableBins:
        lower_edges = np.concatenate([[-np.inf], axis.array])
        bins = np.searchsorted(edges, lower_edges, side="right")
        for place, code in enumerate(self.special):
            bins[lower_edges == code] = len(edges) + 1 + place
        return VariableBins(np.append(bins, [UNNAMED, MISSING]), len(edges) + 1, edges, list(map(number, self.special)))

    def _labels(self, axis: Categories, labels: Sequence[str]) -> VariableBins:
        places = {label: place for place, label in enumerate(labels)} | {"": MISSING, MISSING_LABEL: MISSING}
        bins = [places.get(self.rename(label), UNNAMED) for label in axis.labels]
        return VariableBins(np.array([*bins, UNNAMED, UNNAMED, MISSING]), 0, (), labels)


def feature_variable(scored: ScoredFeature) -> Variable | None:
    """Return a feature's variable, or None if it has no score."""
    name = scored.name
    feature = scored.config
    snapshots = list(scored.snapshots.values())
    results = {each.segment: each.basis for each in scored.results if isinstance(each.basis, Comparison)}
    if ALL_ROWS not in results or not snapshots:
        return None
    grid = snapshots[0].grid
    rename = renamer(feature)
    if isinstance(grid, Joint):
        return Variable(name, feature.reads, grid if grid.regions else _in_blocks(grid), results)
    if isinstance(grid, Edges):
        edges = {edge for result in results.values() for edge in result.edges}
        edges.update(edge for code in feature.special for edge in around(code))
        return Variable(name, feature.reads, Edges(tuple(sorted(edges))), results, special=feature.special)
    if isinstance(grid, Choices):
        ticks = Ticks(_spellings(snapshots, rename, {scored.option}), grid.separators, grid.options)
        return Variable(name, feature.reads, Categories(ticks.labels, derivation=ticks), results)
    return Variable(name, feature.reads, _categories(grid, snapshots, results.values(), rename), results, rename)


def segment_variables(segment_by: Sequence[str], segments: Sequence[SegmentKey]) -> list[Variable]:
    """Return a variable for each column of `segment_by`, with the labels that the segments have in it."""
    variables = []
    for place, name in enumerate(segment_by):
        labels = dict.fromkeys(key[place] for key in segments if key[place] != MISSING_LABEL)
        variables.append(Variable(name, ((name,),), Categories(tuple(labels), "boolean")))
    return variables


def _in_blocks(grid: Joint) -> Joint:
    """Return a map's grid with few enough cells to search."""
    axes = zip(grid.axes, map_blocks(grid.shape), strict=True)
    return Joint(tuple(Edges(tuple(axis.array[firsts[1:] - 1])) for axis, firsts in axes if isinstance(axis, Edges)))


def _categories(
    grid: Labels, snapshots: Sequence[Snapshot], results: Iterable[Comparison], rename: Callable[[str], str]
) -> Categories:
    largest_shares: Counter[str] = Counter()
    for snapshot in snapshots:
        largest_shares |= dict(zip(snapshot.labels, shares(snapshot.counts[0]).tolist(), strict=False))
    wanted = {rename(label) for label, _ in largest_shares.most_common(_COMMONEST_LABELS)}
    wanted.update(label for result in results for label in result.labels)
    return Categories(_spellings(snapshots, rename, wanted - {HIDDEN_LABEL}), grid.kind, grid.derivation)


def _spellings(
    snapshots: Sequence[Snapshot], rename: Callable[[str], str], wanted: Collection[str | None]
) -> tuple[str, ...]:
    """Return the labels, as they were counted, that `map` and `fold` turn into the wanted ones."""
    counted = dict.fromkeys(label for snapshot in snapshots for label in snapshot.labels)
    return tuple(label for label in counted if rename(label) in wanted)
