"""From a batch's arrays to its results, each with the labelled counts behind it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, repeat
from typing import Literal, TypeVar

import numpy as np

from driftmon.arrays import Flags, Floats, shares
from driftmon.config import Feature
from driftmon.histograms.grids import MISSING, UNNAMED, Edges, Joint
from driftmon.histograms.matrix import CountMatrix
from driftmon.results import Axis, Comparison, Score, Scored
from driftmon.scoring.holds import Hold
from driftmon.scoring.labels import region_labels
from driftmon.scoring.measures import Smoothing
from driftmon.scoring.rules import Rules
from driftmon.scoring.thresholds import LIMITS
from driftmon.scoring.verdicts import Verdicts

T = TypeVar("T")
# As objects, so that all results share the same few strings.
_STATUSES = np.array(["no_data", "drift", "inconclusive", "ok"], dtype=object)
_LIMITS = np.array(LIMITS, dtype=object)


@dataclass(frozen=True)
class Naming:
    """What a feature's cells are called, where that is not in its table."""

    feature: Feature
    joint: Joint | None

    @property
    def axes(self) -> tuple[Axis, ...]:
        """The two axes of a map, or none."""
        if not self.joint or self.joint.regions:
            return ()
        axes = zip(self.feature.columns, self.joint.axes, strict=True)
        return tuple(Axis(column, list(axis.edges)) for column, axis in axes if isinstance(axis, Edges))

    def kind(self, table: CountMatrix) -> Literal["categories", "ranges", "regions", "map"]:
        """Return what the cells of the feature's table are."""
        if self.joint:
            return "map" if self.axes else "regions"
        return "categories" if table.edges is None else "ranges"

    def rules(self, stated: Rules) -> Rules:
        """Return the rules for this grid: only a map can be smoothed by a kernel."""
        smoothing = stated.smoothing
        if smoothing.rule == "kernel":
            smoothing = smoothing._replace(shape=self.joint.shape) if self.joint and self.axes else Smoothing()
        return replace(stated, smoothing=smoothing, are_regions=self.joint is not None)


def scored_results(
    places: Sequence[Hold], table: CountMatrix, verdicts: Verdicts, rules: Rules, naming: Naming
) -> list[Scored]:
    """Return a result for each of `places`, which are the windows and segments that the verdicts are of."""
    bases = _comparisons(table, verdicts, rules, naming)
    results = []
    for (window, segment, _), score, basis in zip(places, _scores(verdicts, rules), bases, strict=True):
        if score.status == "no_data":
            bare = Score("no_data", score.measure, score.rows, score.baseline_rows)
            results.append(Scored(window, segment, bare, "every weight is 0"))
        else:
            results.append(Scored(window, segment, score, basis))
    return results


def _comparisons(table: CountMatrix, verdicts: Verdicts, rules: Rules, naming: Naming) -> Iterator[Comparison]:
    axes = naming.axes
    edges = np.empty(0) if table.edges is None else table.edges
    ranges = 0 if table.edges is None else len(edges) + 1
    names = np.array(
        region_labels(naming.feature.columns, naming.joint) if naming.joint else table.labels, dtype=object
    )
    start = verdicts.bins.start
    filled = verdicts.current + verdicts.baseline > 0
    # Empty ranges stay, since their edges bound their neighbours.
    kept = (verdicts.bins.stop > start) & (filled | (start < ranges) | bool(axes))
    kept[:, UNNAMED:] = False
    has_label = kept & (start >= ranges) & (not axes)
    has_edge = kept & (start > 0) & (start < ranges)
    kept[:, UNNAMED:] = True
    return map(
        Comparison,
        repeat(naming.kind(table)),
        _by_result(_plain(verdicts.current[kept]), kept),
        _by_result(_plain(verdicts.baseline[kept]), kept),
        _by_result(names[start[has_label] - ranges].tolist(), has_label),
        _by_result(edges[start[has_edge] - 1].tolist(), has_edge),
        repeat((rules.smoothing.rule, rules.smoothing.amount)),
        verdicts.threshold.small.tolist(),
        repeat(axes),
        verdicts.threshold.findings,
    )


def _by_result(values: list[T], kept: Flags) -> list[list[T]]:
    """Return the values that a mask kept, as a list for each of its rows."""
    return [values[begin:end] for begin, end in pairwise([0, *kept.sum(axis=1).cumsum().tolist()])]


def _scores(verdicts: Verdicts, rules: Rules) -> Iterator[Score]:
    threshold = verdicts.threshold
    weightless = ~(verdicts.current.any(axis=1) & verdicts.baseline.any(axis=1))
    # The first that holds.
    holds = np.array([weightless, verdicts.score > threshold.value, threshold.inconclusive, ~weightless])
    statuses = _STATUSES[holds.argmax(axis=0)]
    return map(
        Score,
        statuses.tolist(),
        repeat(rules.measure),
        _whole(verdicts.rows),
        repeat(None) if verdicts.baseline_rows is None else _whole(verdicts.baseline_rows),
        verdicts.kl.tolist(),
        verdicts.score.tolist(),
        threshold.value.tolist(),
        _LIMITS[threshold.origin].tolist(),
        shares(verdicts.current)[:, MISSING].tolist(),
        threshold.signals,
    )


def _whole(rows: Floats) -> list[int]:
    return list(np.rint(rows).astype(np.int64).tolist())


def _plain(counts: Floats) -> list[float]:
    """Return counts as a list, with whole ones as integers, which print and pack shorter."""
    whole = counts.astype(np.int64)
    if (whole == counts).all():
        return list(whole.tolist())
    return [int(count) if count.is_integer() else count for count in counts.tolist()]
