"""Numbers, settings and verdicts in the words of the pages."""

from collections.abc import Mapping
from math import floor, inf, log10

from driftmon.alerts.checks import KINDS
from driftmon.config import Feature, Monitor
from driftmon.formatting import distinct
from driftmon.queries.worst import Worst
from driftmon.results import Score, Segment, Window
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
    "overdue": "Overdue",
    "unchecked": "Not checked",
    "waiting": "Waiting",
}
_COUNTED = {
    "error": "failed",
    "drift": "drifted",
    "held": "still firing",
    "no_data": "with no data",
    "inconclusive": "inconclusive",
    "ok": "OK",
}
# An acceptance that is about no feature goes by the name of its alert.
ACCEPTED = {kind.alertname: kind.badge for kind in KINDS if kind.can_be_accepted}
MEASURES = {"kl": "KL", "reverse_kl": "Reverse KL", "js": "Jensen–Shannon", "psi": "PSI"}
LIMITS = {
    "fixed": "set in the configuration",
    "minimum": "the least change that matters",
    "chance": "what sampling alone can reach",
    "usual": "what this feature usually varies by",
}
SIGNALS = {
    "missing": "the share of missing values",
    "alien": "values unlike any in the baseline",
    "new": "a new value",
    "spike": "a surge of one value",
    "gone": "a value that all but vanished",
    "whole": "the distribution as a whole",
}
# Names and labels are cut to so many characters where they stand in a list.
NAME_LENGTH = 80


def nats(value: float | None) -> str:
    """Return a score with three significant digits, down to a ten-thousandth."""
    if value is None:
        return "–"
    if round(value, 4) == 0:
        return "0"
    decimals = min(4, max(0, 2 - floor(log10(abs(value)))))
    return f"{value:.{decimals}f}".replace("-", "−")


def number(value: float) -> str:
    """Return a value from the data as people write it, with no exponent unless it is vast or minute."""
    for size, suffix in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if abs(value) >= size and len(scaled := f"{value / size:.12g}") <= 6:
            return f"{scaled}{suffix}".replace("-", "−")
    return f"{value + 0.0:{',' if abs(value) >= 10_000 else ''}.12g}".replace("-", "−")


def multiple(score: float | None, threshold: float | None) -> float:
    """Return how many times its threshold a score is."""
    if not score:
        return 0
    return score / threshold if threshold else inf


def times(multiple: float) -> str:
    """Return how a score stands to its threshold, as in "1.9 times its threshold"."""
    if multiple == inf:
        return "above its threshold"
    if multiple <= 1:
        return f"{multiple:.0%} of its threshold"
    if multiple < 1.1:
        return "just above its threshold"
    return f"{multiple:,.{int(multiple < 10)}f} times its threshold"


def titled(feature: str, title: str | None) -> str:
    """Return a feature's name, followed by the text of its question if it has one."""
    return f"{feature}: {title}" if title else feature


def list_names(titles: Mapping[str, str | None]) -> dict[str, str]:
    """Return what to call some features in a list, given their titles by their names."""
    whole = {feature: titled(feature, title) for feature, title in titles.items()}
    short = distinct(whole.values(), NAME_LENGTH)
    return {feature: short[text] for feature, text in whole.items()}


def segment_name(segment: Segment) -> str:
    """Return a segment's name, for a list of segments."""
    return segment.label if segment.values else "All rows"


def verdict(score: Score) -> str:
    """Return why a result has its status."""
    if score.score is None or score.threshold is None:
        return "this feature could not be counted" if score.status == "error" else "there is nothing to compare"
    if score.status == "inconclusive":
        return "too few rows to tell this from chance"
    return "within its threshold" if score.status == "ok" else times(multiple(score.score, score.threshold))


def cell_title(window: Window, cell: Worst, segments: Mapping[int, str]) -> str:
    """Return the tooltip of a heat map's cell. `segments` gives the label of each number."""
    where = f" for {segments.get(cell.segment, 'a segment')}" if cell.in_a_segment else ""
    how_far = f" · {times(cell.multiple)}" if cell.multiple else ""
    return f"{window.name} · {STATES[cell.status]}{where}{how_far}"


def status_counts(counts: Mapping[str, int]) -> str:
    """Return how many results have each status, most urgent first, as in "2 drifted, 5 OK"."""
    return ", ".join(f"{counts[status]:,} {words}" for status, words in _COUNTED.items() if counts.get(status))


def window_unit(monitor: Monitor) -> str:
    """Return what a monitor's window is called: "day", "6 hours", or "run" where it has no time column."""
    if not isinstance(monitor.window, int):
        return monitor.window or "run"
    unit, length = ("hour", HOUR) if monitor.window % HOUR == 0 else ("minute", 60)
    return unit if monitor.window == length else f"{monitor.window / length:g} {unit}s"


def baseline_words(monitor: Monitor, feature: str = "") -> str:
    """Return the baseline that the configuration gives a monitor, or one of its features."""
    stated = configured(monitor, feature).expect if feature else None
    if not stated:
        return baseline_of(monitor).describe()
    return "stated shares" if stated.shares else f"a stated {stated.family} distribution"


def method(monitor: Monitor, feature: str = "") -> str:
    """Return how a monitor's shares are taken, or one feature's, and in which zone."""
    parts = [f"weighted by {monitor.weight}"] if monitor.weight else []
    if monitor.base_for(configured(monitor, feature)) == "answered":
        parts.append("of those who answered")
    return " · ".join([*parts, monitor.timezone])


def configured(monitor: Monitor, feature: str) -> Feature:
    """Return a feature's settings. One that the configuration does not name has none of its own."""
    named = (each for each in monitor.features or () if each.name == feature)
    return next(named, None) or Feature.model_construct(name=feature)
