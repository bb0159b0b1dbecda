"""From a batch's arrays to its results, each with the labelled counts behind it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np

from driftmon.arrays import Floats, shares
from driftmon.config import Feature
from driftmon.histograms.grids import MISSING, Edges, Joint
from driftmon.histograms.matrix import CountMatrix
from driftmon.results import Axis, Comparison, Limit, Score, Scored, Status
from driftmon.scoring.labels import region_labels
from driftmon.scoring.rules import Rules
from driftmon.scoring.signals.base import LIMITS
from driftmon.scoring.verdicts import Verdicts


@dataclass(frozen=True)
class Naming:
    """What a feature's cells are called, where that is not in its table."""

    feature: Feature
    joint: Joint | None

    @property
    def axes(self) -> tuple[Axis, ...]:
        if not self.joint or self.joint.regions:
            return ()
        axes = zip(self.feature.columns, self.joint.axes, strict=True)
        return tuple(Axis(column, list(axis.edges)) for column, axis in axes if isinstance(axis, Edges))

    def rules(self, stated: Rules) -> Rules:
        """The rules for this grid: only a map can be smoothed by a kernel."""
        smoothing = stated.smoothing
        if smoothing.rule == "kernel":
            smoothing = smoothing._replace(shape=self.joint.shape) if self.joint and self.axes else type(smoothing)()
        return replace(stated, smoothing=smoothing, are_regions=self.joint is not None)


def scored_results(
    places: Sequence[tuple[int, int]], table: CountMatrix, verdicts: Verdicts, rules: Rules, naming: Naming
) -> list[Scored]:
    axes, ranges = naming.axes, 0 if table.edges is None else len(table.edges) + 1
    kind: Literal["categories", "ranges", "regions", "map"]
    kind = "map" if axes else "regions" if naming.joint else "ranges" if ranges else "categories"
    names = region_labels(naming.feature.columns, naming.joint) if naming.joint else table.labels
    edges = [] if table.edges is None else table.edges.tolist()
    bins, filled = verdicts.bins, verdicts.current + verdicts.baseline > 0
    # Empty ranges stay, since their edges bound their neighbours.
    kept = (bins.stop > bins.start) & (filled | (bins.start < ranges) | bool(axes))
    kept[:, -2:] = True
    ends = kept.sum(axis=1).cumsum().tolist()
    starts, current, baseline = (
        bins.start[kept].tolist(),
        _plain(verdicts.current[kept]),
        _plain(verdicts.baseline[kept]),
    )

    results = []
    for place, score, begin, end, small in zip(
        places, _scores(verdicts, rules), [0, *ends], ends, verdicts.threshold.small.tolist(), strict=False
    ):
        if score.status == "no_data":
            results.append(Scored(*place, score, "every weight is 0"))
            continue
        cells = [] if axes else starts[begin : end - 2]
        labels = [names[cell - ranges] for cell in cells if cell >= ranges]
        cuts = [edges[cell - 1] for cell in cells if 0 < cell < ranges]
        smoothing = rules.smoothing.rule, rules.smoothing.amount
        basis = Comparison(kind, current[begin:end], baseline[begin:end], labels, cuts, smoothing, small, axes)
        results.append(Scored(*place, score, basis))
    return results


def _scores(verdicts: Verdicts, rules: Rules) -> list[Score]:
    threshold = verdicts.threshold
    weightless = ~(verdicts.current.any(axis=1) & verdicts.baseline.any(axis=1))
    statuses = np.select(
        [weightless, verdicts.score > threshold.value, threshold.inconclusive],
        ["no_data", "drift", "inconclusive"],
        "ok",
    )
    rows = np.rint(verdicts.rows).astype(np.int64).tolist()
    baseline_rows = (
        np.rint(verdicts.baseline_rows).astype(np.int64).tolist()
        if verdicts.baseline_rows is not None
        else [None] * len(rows)
    )
    numbers = (verdicts.kl, verdicts.score, threshold.value, threshold.origin, shares(verdicts.current)[:, MISSING])
    return [
        Score(
            cast(Status, status),
            rules.measure,
            size,
            baseline_size,
            kl,
            score,
            limit,
            cast(Limit, LIMITS[origin]),
            missing,
        )
        if status != "no_data"
        else Score("no_data", rules.measure, size, baseline_size)
        for status, size, baseline_size, kl, score, limit, origin, missing in zip(
            statuses.tolist(), rows, baseline_rows, *(each.tolist() for each in numbers), strict=True
        )
    ]


def _plain(counts: Floats) -> list[float]:
    """Whole counts print and pack as whole numbers."""
    whole = counts.astype(np.int64)
    if (whole == counts).all():
        return list(whole.tolist())
    return [int(count) if count.is_integer() else count for count in counts.tolist()]
