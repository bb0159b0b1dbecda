"""The alerts that fire, most urgent first, and the state that they put a monitor in."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf, isclose

from driftmon import queries
from driftmon.alerts.alert import DRIFT, FAILING, Notice
from driftmon.results import ALL_ROWS_LABEL, Score
from driftmon.store import Store
from driftmon.store.catalog import Health

# A monitor is in the first of these that applies to it.
STATE_ORDER = ("critical", "failing", "warning", "stale", "waiting", "ok")


@dataclass(frozen=True)
class Firing:
    state: str
    monitor: str
    feature: str
    segment: str
    summary: str
    since: float
    # As the alert judged them, which under a hold is not as the result has them.
    score: float | None
    threshold: float | None
    window: str
    # The address that receivers were given, relative to the overview.
    link: str

    @property
    def rank(self) -> tuple[int, bool, float]:
        multiple = (self.score or 0) / self.threshold if self.threshold else inf
        return STATE_ORDER.index(self.state), self.segment != ALL_ROWS_LABEL, -multiple

    def agrees_with(self, score: Score) -> bool:
        # An alert keeps four digits.
        return isclose(self.score or 0, score.score or 0, rel_tol=1e-3)


def firing_by_monitor(store: Store, **about: str) -> dict[str, list[Firing]]:
    found = defaultdict(list)
    for alert in sorted(map(_firing, queries.firing(store, **about)), key=lambda alert: alert.rank):
        found[alert.monitor].append(alert)
    return found


def grouped(alerts: Iterable[Firing]) -> list[list[Firing]]:
    """A feature that fires in many segments is one piece of news."""
    groups: dict[tuple[str, str, bool], list[Firing]] = {}
    for alert in sorted(alerts, key=lambda alert: alert.rank):
        groups.setdefault((alert.monitor, alert.feature, alert.state == "stale"), []).append(alert)
    return list(groups.values())


def state_of(alerts: Sequence[Firing], health: Health | None) -> str:
    """A failed run shows at once, though it takes two to fire an alert."""
    own = "waiting" if not health else "failing" if health.error else "ok"
    return min(own, *(alert.state for alert in alerts), "ok", key=STATE_ORDER.index)


def _firing(notice: Notice) -> Firing:
    labels, notes = notice.labels, notice.annotations
    name, feature, segment = labels["alertname"], labels.get("feature", ""), labels.get("segment", ALL_ROWS_LABEL)
    # A page names what the sentence is about beside it.
    subject = (feature or labels["monitor"]) + ("" if segment == ALL_ROWS_LABEL else f" ({segment})")
    return Firing(
        labels["severity"] if name == DRIFT else "failing" if name == FAILING else "stale",
        labels["monitor"],
        feature,
        segment,
        notes["summary"].removeprefix(f"{subject}: "),
        notice.starts_at,
        float(notes["score"]) if name == DRIFT else None,
        float(notes["threshold"]) if name == DRIFT else None,
        notes.get("window", ""),
        notes["link"].rpartition("/")[2],
    )
