"""Numbers, settings and verdicts in words."""

from math import floor, log10

from driftmon.alerts.checks import KINDS
from driftmon.config import Feature, Monitor
from driftmon.results import Score, Segment
from driftmon.scoring.baselines import baseline_of
from driftmon.windows import HOUR

STATES = {
    "ok": "OK",
    "drift": "Drift",
    "inconclusive": "Inconclusive",
    "no_data": "No data",
    "error": "Error",
    "critical": "Critical",
    **{kind.state: kind.badge for kind in KINDS},
    "waiting": "Waiting",
}
MEASURES = {"kl": "KL", "reverse_kl": "Reverse KL", "js": "Jensen–Shannon", "psi": "PSI"}
LIMITS = {
    "fixed": "set in the configuration",
    "minimum": "the least change that matters",
    "chance": "what sampling alone can reach",
    "usual": "what this feature usually varies by",
}


def nats(value: float | None) -> str:
    """Three significant digits, down to a ten-thousandth."""
    if value is None:
        return "–"
    if round(value, 4) == 0:
        return "0"
    return f"{value:.{min(4, max(0, 2 - floor(log10(abs(value)))))}f}".replace("-", "−")


def segment_name(segment: Segment) -> str:
    return segment.label if segment.values else "All rows"


def verdict(score: Score) -> str:
    """Why a result has its status."""
    if score.score is None or score.threshold is None:
        return "This feature could not be counted." if score.status == "error" else "There is nothing to compare."
    if score.status == "inconclusive":
        return "Too few rows to tell this from chance."
    if score.status == "ok":
        return "The score is within its threshold."
    if score.score < 1.1 * score.threshold or not score.threshold:
        return "The score is above its threshold."
    times = score.score / score.threshold
    return f"The score is {times:,.{int(times < 10)}f} times its threshold."


def describe(monitor: Monitor, feature: str = "") -> str:
    """What a monitor compares with what."""
    if isinstance(monitor.window, int):
        unit, length = ("hour", HOUR) if monitor.window % HOUR == 0 else ("minute", 60)
        window = unit if monitor.window == length else f"{monitor.window / length:g} {unit}s"
    else:
        window = monitor.window or "run"
    stated = configured(monitor, feature).expect if feature else None
    if not stated:
        return f"Each {window} against {baseline_of(monitor).describe()}"
    return f"Each {window} against " + ("stated shares" if stated.shares else f"a stated {stated.family} distribution")


def configured(monitor: Monitor, feature: str) -> Feature:
    """A feature's settings. One that the configuration does not name has none of its own."""
    return next(
        (each for each in monitor.features or () if each.name == feature), Feature.model_construct(name=feature)
    )
