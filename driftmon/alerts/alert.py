"""Notices: what receivers are told about one alert."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import urlencode

from driftmon.windows import to_iso

DRIFT = "DistributionDrift"
FAILING = "DriftmonMonitorFailing"
STALE = "DriftmonDataStale"
TEST = "DriftmonTest"


@dataclass(frozen=True)
class Notice:
    """The labels are the alert's identity, so a change to them resolves one notice and fires another.

    Labels: `alertname`, `monitor`, `severity` and the user's own; `feature` and `segment` where they apply.
    Annotations: `summary`, a sentence that stands alone, and `link`; for drift also `window`, `measure`, `score`,
    `threshold` and `kl`, as the alert judged them; once resolved, `reason`.
    """

    labels: dict[str, str]
    annotations: dict[str, str]
    starts_at: float
    ends_at: float | None = None

    @property
    def firing(self) -> bool:
        return self.ends_at is None

    @property
    def critical(self) -> bool:
        return self.labels["severity"] == "critical"

    @property
    def identity(self) -> tuple[tuple[str, str], ...]:
        return tuple(sorted(self.labels.items()))

    def resolved(self, reason: str, now: float) -> "Notice":
        return replace(self, annotations={**self.annotations, "reason": reason}, ends_at=max(now, self.starts_at))


@dataclass(frozen=True)
class Message:
    """What one run of a monitor changed, as it is handed to a receiver."""

    monitor: str
    # One for each alert that changed. One that came and went within the run is there as resolved.
    notices: Sequence[Notice]
    # All of the monitor's alerts that fire at the moment of delivery, whatever their severity.
    firing: Sequence[Notice]
    base_url: str
    # When Alertmanager may take a firing alert to be over, unless it is told again.
    expires: float


def monitor_link(base_url: str, monitor: str) -> str:
    return f"{base_url}/monitor?{urlencode({'monitor': monitor})}"


def feature_link(base_url: str, monitor: str, feature: str, segment: str, window: int) -> str:
    place = {"monitor": monitor, "feature": feature, "segment": segment, "window": to_iso(window)}
    return f"{base_url}/feature?{urlencode(place)}"
