"""driftmon says when the distribution of a column changed, what moved and where."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

if TYPE_CHECKING:
    from os import PathLike

    from pandas import DataFrame

    from driftmon.api import Results
    from driftmon.config import Base, Measure

    class ArrowStream(Protocol):
        """A table that speaks Arrow, as pandas and polars DataFrames do."""

        def __arrow_c_stream__(self, requested_schema: Any = None) -> Any: ...


__all__ = ["compare"]


def compare(
    baseline: DataFrame | ArrowStream | str | PathLike[str],
    current: DataFrame | ArrowStream | str | PathLike[str],
    *,
    features: Sequence[str] | None = None,
    segment_by: Sequence[str] | None = None,
    threshold: float | str = "auto",
    measure: Measure = "kl",
    weight: str | None = None,
    base: Base = "all",
) -> Results:
    """Score each column of `current` against `baseline`, as `driftmon compare` does for two files.

    Each side is a pandas or polars DataFrame, an Arrow table or stream, or a path. Without `features`, every usable
    column is scored. `segment_by` adds a result for each value of these columns, and `weight` names a column of survey
    weights. `base="answered"` leaves missing values out. Raises `driftmon.errors.DriftmonError`, whose message says
    what to put right.

    >>> import pandas as pd
    >>> before = pd.DataFrame({"fruit": ["apple"] * 50 + ["banana"] * 40 + ["cantaloupe"] * 10})
    >>> after = pd.DataFrame({"fruit": ["apple"] * 50 + ["banana"] * 10 + ["cantaloupe"] * 40})
    >>> results = compare(before, after)
    >>> results.drift, round(results["fruit"].kl, 5)
    (True, 0.41589)
    """
    from driftmon.api import compare_tables

    return compare_tables(baseline, current, features, segment_by, threshold, measure, weight, base)
