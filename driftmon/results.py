"""Results: as scoring makes them, as the store keeps them, and as people and programs read them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from driftmon.windows import to_iso

Status = Literal["ok", "drift", "inconclusive", "no_data", "error"]
Limit = Literal["fixed", "minimum", "chance", "usual"]
SignalName = Literal["missing", "alien", "new", "spike", "gone", "whole"]
ALL_ROWS_LABEL = "all"
# The labels of an option of a multiple choice, and of whether a value is missing.
YES = "yes"
NO = "no"


class Axis(NamedTuple):
    """One side of a map. Its first and last cells are open-ended."""

    column: str
    edges: list[float]


class Finding(NamedTuple):
    """What a signal saw, which may be finer than a result's bins: some values, and their share of each side's rows."""

    subject: str
    now: float
    before: float
    # Whether it is a category, which can be new or gone.
    named: bool = False
    remark: str = ""


class Cause(NamedTuple):
    """The rows, named by another column, in which a change lies."""

    # A `slice` of the rows changed, or only the `mix` of the rows did, or no column explains it.
    kind: Literal["slice", "mix", "everywhere"]
    # The column, with its values as its bins spell them.
    where: Mapping[str, Sequence[str]]
    # The share of the change that those rows account for.
    explains: float
    sentence: str
    # Other features that changed in the same rows, and so are symptoms too.
    moved_with: Sequence[str] = ()

    def to_json(self) -> dict[str, Any]:
        """Return the cause as a result's JSON has it."""
        return {"kind": self.kind, "where": self.where, "explains": self.explains}


class ScaleSummary(NamedTuple):
    """Each side's mean on a scale, and its share in the two highest steps. None where no answer is on the scale."""

    mean: float | None = None
    top_two: float | None = None
    baseline_mean: float | None = None
    baseline_top_two: float | None = None


_NO_SCALE = ScaleSummary()


class Comparison(NamedTuple):
    """The raw counts behind a score, from which its bins, measures and summary are worked out on reading.

    The counts run over the ranges between `edges` (or the cells of `axes`, row by row), then `labels`, then the values
    without a name of their own, then the missing ones.
    """

    kind: Literal["categories", "ranges", "regions", "map"]
    current: list[float]
    baseline: list[float]
    labels: list[str]
    edges: list[float]
    # The rule's name and its amount.
    smoothing: tuple[str, float]
    # Whether only `minimum` held the score back.
    small: bool = False
    axes: tuple[Axis, ...] = ()
    finding: Finding | None = None
    # Added once it has been looked for, and so gone when the result is scored again.
    cause: Cause | None = None
    # Each side's effective sample size, where its counts are not whole rows.
    sizes: tuple[float, float] | None = None
    # Whether `labels` are in an order that means something.
    ordered: bool = False
    scale: ScaleSummary | None = None


class Score(NamedTuple):
    """The plain fields of a result. `baseline_rows` is None against a stated distribution."""

    status: Status
    measure: str
    rows: int = 0
    baseline_rows: int | None = 0
    kl: float | None = None
    score: float | None = None
    threshold: float | None = None
    threshold_from: Limit | None = None
    missing_ratio: float | None = None
    # The signal that fired. A fixed threshold has none.
    signal: SignalName | None = None


class Scored(NamedTuple):
    """One feature's score in one window and segment, with its counts or, where there is no score, the reason."""

    window: int
    segment: int
    score: Score
    basis: Comparison | str


class Volume(NamedTuple):
    """A closed window's rows, beside the number that was expected. Without a forecast, its status is `no_data`."""

    window: int
    rows: int
    expected_rows: int | None
    status: Status


class Bin(NamedTuple):
    """One bin of a result: its counts, its smoothed shares and what it adds to the score."""

    label: str
    current: float
    baseline: float
    current_share: float
    baseline_share: float
    contribution: float
    # The 95% margin of error of the change in its unsmoothed share.
    margin: float | None = None


@dataclass(frozen=True)
class Map:
    """Where a kernel-smoothed score comes from. Each grid has a row for each cell of `x`."""

    x: Axis
    y: Axis
    current_shares: list[list[float]]
    baseline_shares: list[list[float]]
    contributions: list[list[float]]


class Detail(NamedTuple):
    """What is worked out from a `Comparison` for people to read."""

    summary: str
    # The fields of each `Bin`, as plain tuples, since an export makes millions and needs none as a `Bin`.
    bin_fields: Sequence[tuple[Any, ...]]
    measures: dict[str, float]
    # Whether the bins have an order of their own, as ranges, numbers and scales do.
    ordered: bool = False
    map: Map | None = None
    # Between the ranges, the empty ones too.
    edges: Sequence[float] = ()
    cause: Cause | None = None
    scale: ScaleSummary | None = None

    @property
    def bins(self) -> list[Bin]:
        """The bins that either side has a share in."""
        return list(map(Bin._make, self.bin_fields))

    @property
    def observed_shares(self) -> list[tuple[float, float]]:
        """Each bin's share of the baseline and of the window, without smoothing."""
        bins = self.bins
        baseline = sum(each.baseline for each in bins) or 1
        current = sum(each.current for each in bins) or 1
        return [(each.baseline / baseline, each.current / current) for each in bins]

    @property
    def summary_with_cause(self) -> str:
        """What moved and, if a column explains it, where."""
        return f"{self.summary}; {self.cause.sentence}" if self.cause and self.cause.where else self.summary


@dataclass(frozen=True)
class Window:
    """A half-open span of time, `[start, end)`, in Unix seconds."""

    start: int
    end: int
    # As people would call it in the monitor's zone: 2024, or 2024-07-01.
    name: str
    provisional: bool = False
    # The name of the planned event that it overlaps.
    event: str | None = None


@dataclass(frozen=True)
class Segment:
    """The rows that share a value of the `segment_by` columns, or all rows."""

    number: int
    # Like {"origin": "JFK"}; empty for all rows.
    values: dict[str, str]
    # Like `origin=JFK`, or `all`; made from the values unless it is given.
    label: str = ""

    def __post_init__(self) -> None:
        spelt = ",".join(f"{column}={value}" for column, value in self.values.items())
        object.__setattr__(self, "label", self.label or spelt or ALL_ROWS_LABEL)


class Result(NamedTuple):
    """One snapshot scored against its baseline, with the names of what it is about."""

    monitor: str
    feature: str
    segment: Segment
    # None from `compare`, which has no time.
    window: Window | None
    score: Score
    # Costs more than the rest, so stored results come without it until `queries.detailed` is asked.
    detail: Detail | None = None
    feature_id: int = 0
    # The question's text, where a file has it apart from the column's name.
    title: str | None = None

    def to_json(self) -> dict[str, Any]:
        """Return the result as `--json` and the API give it."""
        score = self.score
        window = self.window
        detail = self.detail or Detail("", [], {})
        scale = detail.scale or _NO_SCALE
        return {
            "monitor": self.monitor,
            "feature": self.feature,
            "title": self.title,
            "segment": self.segment.values,
            "window_start": window and to_iso(window.start),
            "window_end": window and to_iso(window.end),
            "provisional": bool(window and window.provisional),
            "event": window and window.event,
            "status": score.status,
            "kl": score.kl,
            "measure": score.measure,
            "score": score.score,
            "threshold": score.threshold,
            "threshold_from": score.threshold_from,
            "signal": score.signal,
            "rows": score.rows,
            "baseline_rows": score.baseline_rows,
            "missing_ratio": score.missing_ratio,
            "mean": scale.mean,
            "top_two": scale.top_two,
            "baseline_mean": scale.baseline_mean,
            "baseline_top_two": scale.baseline_top_two,
            "measures": detail.measures,
            "summary": detail.summary_with_cause,
            "cause": detail.cause and detail.cause.to_json(),
            "bins": [
                {
                    "label": label,
                    "current": current,
                    "baseline": baseline,
                    "current_share": share,
                    "baseline_share": baseline_share,
                    "contribution": contribution,
                    "margin": margin,
                }
                for label, current, baseline, share, baseline_share, contribution, margin in detail.bin_fields
            ],
        }
