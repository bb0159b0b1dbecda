"""driftmon says when the distribution of a column changed, what moved and where."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from pandas import DataFrame

    from driftmon.api import Results
    from driftmon.config import Measure

__all__ = ["compare"]


def compare(
    baseline: DataFrame,
    current: DataFrame,
    *,
    features: Sequence[str] | None = None,
    threshold: float | str = "auto",
    measure: Measure = "kl",
    weight: str | None = None,
) -> Results:
    """Scores each column of `current` against `baseline`, as `driftmon compare` does for two files.

    Without `features`, every usable column is scored. `weight` names a column of survey weights. Raises
    `driftmon.errors.DriftmonError`, whose message says what to put right.

    >>> import pandas as pd
    >>> before = pd.DataFrame({"fruit": ["apple"] * 50 + ["banana"] * 40 + ["cantaloupe"] * 10})
    >>> after = pd.DataFrame({"fruit": ["apple"] * 50 + ["banana"] * 10 + ["cantaloupe"] * 40})
    >>> results = compare(before, after)
    >>> results.drift, round(results["fruit"].kl, 5)
    (True, 0.41589)
    """
    from driftmon.api import compare_frames

    return compare_frames(baseline, current, features, threshold, measure, weight)
