"""How scores are reached, judged and alerted on: the settings that a feature may take over from its monitor."""

import re
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo

from driftmon.config.times import Staleness
from driftmon.config.values import Count, Model, Positive, Score, Share, one_of

Measure = Literal["kl", "reverse_kl", "js", "psi"]
Base = Literal["all", "answered"]
_OWN_LABELS = ("alertname", "monitor", "feature", "segment", "severity")
_OWN_ANNOTATIONS = (
    *("summary", "link", "reason", "still_firing"),
    *("window", "measure", "score", "threshold", "kl", "signal", "cause", "incident"),
)


class Auto(Model):
    """A threshold that is the largest of a minimum, what chance reaches and what is usual."""

    at_least: Score | None = Field(
        default=None, description="The minimum. By default 0.02; 0.04 for `psi` and 0.005 for `js`."
    )
    false_alarm_rate: Share = Field(
        default=0.01,
        gt=0,
        lt=1,
        description="The share of unchanged windows in which chance may give the monitor any drift.",
    )
    usual: bool = Field(
        default=True,
        description="Whether to allow for how much windows have differed before. Years do only if it is stated.",
    )


class Epsilon(Model):
    """Smoothing by a fixed share."""

    epsilon: float = Field(gt=0, le=0.1, description="The share given to a bin that only the other side fills.")


class Pseudocount(Model):
    """Smoothing by added rows."""

    pseudocount: Positive = Field(description="Rows added on both sides to every bin that either side fills.")


Threshold = float | Auto
Smoothing = Literal["auto", "kernel"] | Epsilon | Pseudocount


def read_threshold(given: Any) -> Threshold:
    """Return the threshold for `auto`, a mapping or a number, or raise ValueError."""
    if given == "auto" or isinstance(given, dict | Auto):
        return Auto.model_validate({} if given == "auto" else given)
    try:
        if 0 <= float(given) < float("inf"):
            return float(given)
    except (TypeError, ValueError):
        pass
    raise ValueError("must be `auto`, a number from 0 up, such as 0.1, or a mapping such as {at_least: 0.1}.")


def _read_smoothing(given: Any, info: ValidationInfo) -> Any:
    return one_of(Epsilon | Pseudocount, {"auto": "auto", "kernel": "kernel"}, given, info)


def _label_name(name: str) -> str:
    return _free_name(name, "a label", _OWN_LABELS)


def _annotation_name(name: str) -> str:
    return _free_name(name, "an annotation", _OWN_ANNOTATIONS)


def _free_name(name: str, kind: str, taken: tuple[str, ...]) -> str:
    if name in taken:
        raise ValueError(f"is {kind} that driftmon sets itself. Choose another name.")
    if not re.fullmatch(r"(?!__)[A-Za-z_][A-Za-z0-9_]*", name):
        raise ValueError(f"is not {kind} name: use letters, digits and _, and start with a letter.")
    return name


TypedThreshold = Annotated[
    Threshold, BeforeValidator(read_threshold, json_schema_input_type=Literal["auto"] | Score | Auto)
]
TypedSmoothing = Annotated[Smoothing, BeforeValidator(_read_smoothing)]


class AlertPolicy(Model):
    """When results become an alert."""

    after: Count | None = Field(
        default=None, description="Drifting windows in a row that fire it. By default 1, or 2 for windows under a day."
    )
    resolve_after: Count | None = Field(
        default=None,
        description="Recovered windows in a row that resolve it. By default 1, or 2 for windows under a day.",
    )
    hold: bool = Field(
        default=True, description="Whether recovery is judged against the baseline from before the drift."
    )
    critical: Score | None = Field(default=None, description="The score above which its severity is `critical`.")
    labels: dict[Annotated[str, AfterValidator(_label_name)], str] = Field(
        default={}, description="Further labels, for routing."
    )
    annotations: dict[Annotated[str, AfterValidator(_annotation_name)], str] = Field(
        default={}, description="Further annotations, such as a `runbook`. They go with every alert."
    )
    rows: bool = Field(default=True, description="Whether a window with far more or fewer rows than expected alerts.")
    schema_: bool = Field(
        default=True, alias="schema", description="Whether a column that goes, comes or changes its type alerts."
    )
    stale_after: Staleness | None = Field(
        default=None,
        description="How long after the end of the newest window with rows the data is stale, or `never`. "
        "By default three windows, or twice the source's usual pause if that is more.",
    )
