"""What `driftmon.compare` does and returns."""

import json
from collections.abc import Sequence
from typing import Any, get_args, overload

import pandas as pd

from driftmon.config import Measure, parse_threshold
from driftmon.errors import DriftmonError, UnknownName
from driftmon.results import Result
from driftmon.tasks.compare import compare

_MOST_SHOWN = 30
_COLUMNS = ["status", "kl", "measure", "score", "threshold", "threshold_from", "rows", "baseline_rows", "summary"]


class Fields(dict[str, Any]):
    """A part of the JSON, whose fields are attributes too: `result.kl` is `result["kl"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"There is no field {name!r}. There are: {', '.join(self)}.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Results(Sequence[Fields]):
    """A result for each feature, found by its place or by the feature's name."""

    def __init__(self, results: list[Result]) -> None:
        self._results = results
        self._fields: list[Fields] = json.loads(json.dumps([each.to_json() for each in results]), object_hook=Fields)

    @property
    def drift(self) -> bool:
        """Whether any feature drifted."""
        return any(result.status == "drift" for result in self)

    def to_json(self) -> str:
        """Return the results as `driftmon compare --json` prints them."""
        return json.dumps({"results": self._fields}, allow_nan=False)

    def to_frame(self) -> pd.DataFrame:
        """Return a row for each feature, with its plain fields."""
        return pd.DataFrame(self._fields, columns=["feature", *_COLUMNS])

    def to_html(self) -> str:
        """Return a self-contained page, as `driftmon compare --html` writes it."""
        from driftmon.tasks.report import comparison

        return comparison(self._results, "baseline", "current")

    def __len__(self) -> int:
        return len(self._fields)

    @overload
    def __getitem__(self, which: int | str) -> Fields: ...

    @overload
    def __getitem__(self, which: slice) -> "Results": ...

    def __getitem__(self, which: int | str | slice) -> "Fields | Results":
        if isinstance(which, slice):
            return Results(self._results[which])
        if not isinstance(which, str):
            return self._fields[which]
        by_feature = {result.feature: result for result in self._fields}
        if which not in by_feature:
            raise KeyError(str(UnknownName("feature", which, by_feature)))
        return by_feature[which]

    def __repr__(self) -> str:
        """Drift comes first, with what moved."""
        shown = sorted(self, key=lambda result: result.status != "drift")[:_MOST_SHOWN]
        width = max((len(result.feature) for result in shown), default=0)
        lines = [f"{sum(result.status == 'drift' for result in self)} of {len(self)} features drifted"]
        for result in shown:
            scores = (
                "" if result.score is None else f"{result.measure} {result.score:.4f}, threshold {result.threshold:.4f}"
            )
            summary = "" if result.status == "ok" else repr(result.summary)[1:-1]
            lines.append(f"{result.feature:{width}}  {result.status:5}  {scores}  {summary}".rstrip())
        return "\n".join(lines + [f"and {len(self) - len(shown)} more"] * (len(self) > len(shown)))


def compare_frames(
    baseline: pd.DataFrame,
    current: pd.DataFrame,
    features: Sequence[str] | None,
    threshold: float | str,
    measure: Measure,
    weight: str | None,
) -> Results:
    """Check the arguments of `driftmon.compare`, and score `current` against `baseline`."""
    for name, side in (("baseline", baseline), ("current", current)):
        if not isinstance(side, pd.DataFrame):
            raise DriftmonError(f"`{name}` must be a pandas DataFrame, not {type(side).__name__}.")
    if measure not in get_args(Measure):
        raise UnknownName("measure", measure, get_args(Measure))
    names = [features] if isinstance(features, str) else [str(name) for name in (() if features is None else features)]
    limit = parse_threshold(threshold)
    return Results(compare(baseline, current, features=names, threshold=limit, measure=measure, weight=weight))
