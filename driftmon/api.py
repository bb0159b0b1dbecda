"""What `driftmon.compare` does and returns."""

import json
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, get_args, overload

from driftmon.config import Base, FileSource, Measure, parse_threshold
from driftmon.errors import DriftmonError, UnknownName
from driftmon.results import Segment
from driftmon.sources.formats import TableFile
from driftmon.sources.frames import table_of
from driftmon.tasks.compare import ComparedTables, compare, file_source

if TYPE_CHECKING:
    import pandas as pd

_MOST_SHOWN = 30
_COLUMNS = [
    "status",
    "kl",
    "measure",
    "score",
    "threshold",
    "threshold_from",
    "rows",
    "baseline_rows",
    "summary",
    "signal",
]
_NOTEBOOK_COLUMNS = ["feature", "segment", "status", "score", "threshold", "rows", "summary"]


class Fields(dict[str, Any]):
    """A part of the JSON, whose fields are attributes too: `result.kl` is `result["kl"]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"There is no field {name!r}. There are: {', '.join(self)}.")
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self]


class Results(Sequence[Fields]):
    """A result for each feature and segment, found by its place or, for all rows, by the feature's name."""

    def __init__(self, compared: ComparedTables) -> None:
        self._compared = compared
        text = json.dumps([each.to_json() for each in compared.results])
        self._fields: list[Fields] = json.loads(text, object_hook=Fields)

    @property
    def drift(self) -> bool:
        """Whether any feature drifted, in all rows or in a segment."""
        return any(result.status == "drift" for result in self)

    def to_json(self) -> str:
        """Return the text that `driftmon compare --json` prints."""
        return json.dumps({"results": self._fields}, allow_nan=False)

    def to_frame(self) -> "pd.DataFrame":
        """Return a row for each result, with its plain fields."""
        return _frame_of(self._fields)

    def to_html(self) -> str:
        """Return a self-contained page, as `driftmon compare --html` writes it."""
        from driftmon.tasks.report import comparison

        return comparison(self._compared, "baseline", "current")

    def __len__(self) -> int:
        return len(self._fields)

    @overload
    def __getitem__(self, which: int | str) -> Fields: ...

    @overload
    def __getitem__(self, which: slice) -> "Results": ...

    def __getitem__(self, which: int | str | slice) -> "Fields | Results":
        if isinstance(which, slice):
            return Results(replace(self._compared, results=self._compared.results[which]))
        if not isinstance(which, str):
            return self._fields[which]
        by_feature = {result.feature: result for result in self._fields if not result.segment}
        if which not in by_feature:
            raise KeyError(str(UnknownName("feature", which, by_feature)))
        return by_feature[which]

    def __repr__(self) -> str:
        """Return a line for each result: drift first, with what moved."""
        shown = self._most_pressing()
        names = [
            f"{result.feature} in {_segment_label(result)}" if result.segment else result.feature for result in shown
        ]
        width = max(map(len, names), default=0)
        lines = [self._headline()]
        for name, result in zip(names, shown, strict=True):
            scores = ""
            if result.score is not None:
                scores = f"{result.measure} {result.score:.4f}, threshold {result.threshold:.4f}"
            summary = "" if result.status == "ok" else repr(result.summary)[1:-1]
            lines.append(f"{name:{width}}  {result.status:5}  {scores}  {summary}".rstrip())
        if len(self) > len(shown):
            lines.append(f"and {len(self) - len(shown)} more")
        return "\n".join(lines)

    def _repr_html_(self) -> str:
        """Return a table for a notebook, with drift first."""
        import pandas as pd

        shown = self._most_pressing()
        frame = _frame_of(shown)[_NOTEBOOK_COLUMNS]
        if not any(result.segment for result in self):
            frame = frame.drop(columns="segment")
        with pd.option_context("display.max_colwidth", None):
            table = frame.to_html(index=False, na_rep="", float_format="{:.4f}".format, border=0)
        more = f"<p>and {len(self) - len(shown)} more</p>" if len(self) > len(shown) else ""
        # The two classes keep a notebook from setting the text between two dollar signs as a formula.
        return f'<div class="tex2jax_ignore mathjax_ignore"><p>{self._headline()}</p>{table}{more}</div>'

    def _most_pressing(self) -> list[Fields]:
        return sorted(self, key=lambda result: (result.status != "drift", result.status == "ok"))[:_MOST_SHOWN]

    def _headline(self) -> str:
        drifted = {result.feature for result in self if result.status == "drift"}
        return f"{len(drifted)} of {len({result.feature for result in self})} features drifted"


def _segment_label(result: Fields) -> str:
    return Segment(0, result.segment).label


def _frame_of(results: Sequence[Fields]) -> "pd.DataFrame":
    import pandas as pd

    frame = pd.DataFrame(results, columns=["feature", "segment", *_COLUMNS])
    return frame.assign(segment=list(map(_segment_label, results)))


def compare_tables(
    baseline: object,
    current: object,
    features: Sequence[str] | None,
    segment_by: Sequence[str] | None,
    threshold: float | str,
    measure: Measure,
    weight: str | None,
    base: Base,
) -> Results:
    """Check the arguments of `driftmon.compare`, and return its results."""
    if measure not in get_args(Measure):
        raise UnknownName("measure", measure, get_args(Measure))
    if base not in get_args(Base):
        raise UnknownName("base", base, get_args(Base))
    compared = compare(
        _side("baseline", baseline),
        _side("current", current),
        features=_names(features),
        segment_by=_names(segment_by),
        threshold=parse_threshold(threshold),
        measure=measure,
        weight=weight,
        base=base,
    )
    return Results(compared)


def _side(argument: str, data: object) -> FileSource | TableFile:
    if isinstance(data, str | os.PathLike):
        return file_source(os.fspath(data))
    if table := table_of(data):
        return table
    advice = " Call its `collect()` first." if hasattr(data, "collect") else ""
    kinds = "a pandas or polars DataFrame, an Arrow table or a path"
    raise DriftmonError(f"`{argument}` must be {kinds}, not {type(data).__name__}.{advice}")


def _names(given: Sequence[str] | None) -> list[str]:
    if given is None:
        return []
    return [given] if isinstance(given, str) else list(map(str, given))
