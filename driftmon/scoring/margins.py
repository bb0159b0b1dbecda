"""Margins of error: how far a change in share can be put down to sampling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from driftmon.arrays import Floats, ratio, shares, total
from driftmon.histograms.matrix import CountMatrix
from driftmon.results import Comparison, Score, Scored
from driftmon.scoring.batch import Cases
from driftmon.scoring.chance import effective_sample_size

# The standard normal's 97.5th percentile.
_Z = 1.959963984540054


def with_sample_sizes(results: list[Scored], table: CountMatrix, cases: Cases) -> list[Scored]:
    """Return the results with each side's effective sample size, unless their counts are whole rows and so give it."""
    if table.has_whole_rows:
        return results
    sums = np.hstack([total(table.counts), total(table.counts if table.squares is None else table.squares)])
    current = effective_sample_size(*sums[cases.current].T)
    baseline = effective_sample_size(*cases.in_baselines(sums).T)
    sizes = zip(current.tolist(), baseline.tolist(), strict=True)
    return [
        each if isinstance(each.basis, str) else each._replace(basis=each.basis._replace(sizes=size))
        for each, size in zip(results, sizes, strict=True)
    ]


def margins(current: Floats, baseline: Floats, results: Sequence[tuple[Score, Comparison]]) -> list[NDArray[Any]]:
    """Return the 95% margin of each bin's change in share, 1.96·√(p(1−p)/n + q(1−q)/m), for each of some results.

    `current` and `baseline` have a row of counts for each result.
    """
    sizes = [_sample_sizes(*result) for result in results]
    n, m = np.array([size or (0, 0) for size in sizes], dtype=np.float64).T[:, :, None]
    p = shares(current)
    q = shares(baseline)
    found = _Z * np.sqrt(ratio(p * (1 - p), n) + ratio(q * (1 - q), m))
    unknown = np.full(current.shape[1], None)
    return [row if size else unknown for row, size in zip(found, sizes, strict=True)]


def _sample_sizes(score: Score, basis: Comparison) -> tuple[float, float] | None:
    """Return both sides' sizes, with 0 for a stated distribution. A weighted result of 0.1.0 did not keep them."""
    current, baseline = basis.sizes or (sum(basis.current), sum(basis.baseline))
    if not basis.sizes and not (isinstance(current, int) and current == score.rows):
        return None
    return current, 0 if score.baseline_rows is None else baseline
