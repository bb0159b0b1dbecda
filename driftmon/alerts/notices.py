"""Notices: what receivers are told about one alert."""

from dataclasses import dataclass, replace
from urllib.parse import urlencode

from driftmon.windows import to_iso

DRIFT = "DistributionDrift"
FAILING = "DriftmonMonitorFailing"
STALE = "DriftmonDataStale"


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

    def resolved(self, reason: str, now: float) -> "Notice":
        return replace(self, annotations={**self.annotations, "reason": reason}, ends_at=max(now, self.starts_at))


def monitor_link(base_url: str, monitor: str) -> str:
    return f"{base_url}/monitor?{urlencode({'monitor': monitor})}"


def feature_link(base_url: str, monitor: str, feature: str, segment: str, window: int) -> str:
    place = {"monitor": monitor, "feature": feature, "segment": segment, "window": to_iso(window)}
    return f"{base_url}/feature?{urlencode(place)}"
