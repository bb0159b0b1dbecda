"""An alert and its kind, and the labels and annotations by which receivers and the store know it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf, isclose
from typing import Any, Literal
from urllib.parse import urlencode

from driftmon.results import ALL_ROWS_LABEL, Score
from driftmon.windows import to_iso

Severity = Literal["warning", "critical"]

# The labels and annotations that are the `Alert` fields of the same name. Stores hold these names.
_PLACE_LABELS = ("monitor", "feature", "segment", "severity")
_TEXT_ANNOTATIONS = ("window", "measure", "cause", "incident", "link", "reason")
_NUMBER_ANNOTATIONS = ("score", "threshold", "kl")


@dataclass(frozen=True)
class AlertKind:
    """All that a reader needs to show a kind of alert, so that none has to know the kinds."""

    alertname: str
    # The state that it puts its monitor in, unless it is critical, and that state's badge on a page.
    state: str
    badge: str
    # Lower ranks are listed first. Critical alerts of any kind have rank 0.
    rank: int
    # For a message's title. `{features}` stands for the names of the features that it concerns.
    words: str
    # The name and help text of a gauge that is 1 for a monitor while any alert of this kind fires.
    gauge: tuple[str, str] | None = None
    # Whether `accept` ends it though it is about no feature. Its acceptances go by its `alertname`.
    can_be_accepted: bool = False


@dataclass(frozen=True)
class Alert:
    """An alert that fires or, once it has `ended`, its all-clear.

    Its labels are its identity, so a change to them resolves one alert and fires another.
    """

    kind: AlertKind
    monitor: str
    # What is wrong, without naming the `subject`.
    summary: str
    since: float
    link: str
    # Empty where the alert is about a whole monitor or segment.
    feature: str = ""
    segment: str = ALL_ROWS_LABEL
    severity: Severity = "warning"
    # The window's name, and its figures as the alert judged them, which under a hold are not its result's.
    window: str = ""
    measure: str = ""
    score: float | None = None
    threshold: float | None = None
    kl: float | None = None
    # Where the change lies, if a column explains it; and the name that it shares with the alerts of the same cause.
    cause: str = ""
    incident: str = ""
    extra_labels: Mapping[str, str] = field(default_factory=dict)
    extra_annotations: Mapping[str, str] = field(default_factory=dict)
    ended: float | None = None
    reason: str = ""

    @property
    def firing(self) -> bool:
        """Whether it has yet to end."""
        return self.ended is None

    @property
    def critical(self) -> bool:
        """Whether its severity is `critical`."""
        return self.severity == "critical"

    @property
    def state(self) -> str:
        """The state that it puts its monitor in."""
        return "critical" if self.critical else self.kind.state

    @property
    def rank(self) -> tuple[int, bool, float]:
        """A sort key, most urgent first: by kind, then all rows before segments, then by how far the score is out."""
        multiple = (self.score or 0) / self.threshold if self.threshold else inf
        return 0 if self.critical else self.kind.rank, self.segment != ALL_ROWS_LABEL, -multiple

    @property
    def subject(self) -> str:
        """The name of what it is about: a feature with its segment, or else the monitor."""
        if self.feature and self.segment != ALL_ROWS_LABEL:
            return f"{self.feature} ({self.segment})"
        return self.feature or self.monitor

    @property
    def headline(self) -> str:
        """The summary after its subject: a sentence that stands alone."""
        return f"{self.subject}: {self.summary}"

    @property
    def relative_link(self) -> str:
        """Its link, relative to the overview page."""
        return self.link.rpartition("/")[2]

    @property
    def identity(self) -> tuple[tuple[str, str], ...]:
        """Its labels, as a key."""
        return tuple(sorted(self.labels().items()))

    @property
    def fingerprint(self) -> str:
        """Its labels, as a short hash."""
        return hashlib.sha256(json.dumps(self.identity).encode()).hexdigest()[:16]

    def agrees_with(self, score: Score) -> bool:
        """Return whether it has this score, allowing for the digits that the store drops."""
        return isclose(self.score or 0, score.score or 0, rel_tol=1e-3)

    def resolved(self, reason: str, now: float) -> "Alert":
        """Return its all-clear, which never ends before it began, even if the clock was set back."""
        return replace(self, reason=reason, ended=max(now, self.since))

    def labels(self) -> dict[str, str]:
        """Return its labels. An alert about a whole monitor has neither `feature` nor `segment`."""
        labels = {**self.extra_labels, "alertname": self.kind.alertname, "monitor": self.monitor}
        if self.feature:
            labels["feature"] = self.feature
        if self.feature or self.segment != ALL_ROWS_LABEL:
            labels["segment"] = self.segment
        labels["severity"] = self.severity
        return labels

    def annotations(self) -> dict[str, str]:
        """Return its annotations, leaving out those that do not apply."""
        texts = {name: text for name in _TEXT_ANNOTATIONS if (text := getattr(self, name))}
        numbers = {name: f"{number:.6g}" for name in _NUMBER_ANNOTATIONS if (number := getattr(self, name)) is not None}
        return {"summary": self.headline, **numbers, **texts, **self.extra_annotations}

    def encode(self) -> dict[str, Any]:
        """Return the form in which the store keeps it."""
        return {
            "labels": self.labels(),
            "annotations": self.annotations(),
            "starts_at": self.since,
            "ends_at": self.ended,
        }

    @classmethod
    def decode(cls, kind: AlertKind, stored: Mapping[str, Any]) -> "Alert":
        """Return the alert that `encode` stored."""
        labels = dict(stored["labels"])
        del labels["alertname"]
        annotations = dict(stored["annotations"])
        fields = {name: labels.pop(name) for name in _PLACE_LABELS if name in labels}
        fields |= {name: annotations.pop(name) for name in ("summary", *_TEXT_ANNOTATIONS) if name in annotations}
        fields |= {name: float(annotations.pop(name)) for name in _NUMBER_ANNOTATIONS if name in annotations}
        alert = cls(
            kind,
            since=stored["starts_at"],
            ended=stored["ends_at"],
            extra_labels=labels,
            extra_annotations=annotations,
            **fields,
        )
        return replace(alert, summary=alert.summary.removeprefix(f"{alert.subject}: "))


def monitor_link(base_url: str, monitor: str) -> str:
    """Return the address of a monitor's page."""
    return f"{base_url}/monitor?{urlencode({'monitor': monitor})}"


def feature_link(base_url: str, monitor: str, feature: str, segment: str, window: int) -> str:
    """Return the address of a feature's page, for one segment and window."""
    place = {"monitor": monitor, "feature": feature, "segment": segment, "window": to_iso(window)}
    return f"{base_url}/feature?{urlencode(place)}"
