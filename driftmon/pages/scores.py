"""Scores against their thresholds over time: as the cells of a heat map, and as a chart."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from math import floor, inf, log10
from statistics import median
from typing import NamedTuple

from driftmon.pages.timeline import Slot, Timeline
from driftmon.pages.wording import STATES, nats
from driftmon.results import Result, Score

_URGENCY = {"no_data": 0, "ok": 1, "inconclusive": 2, "drift": 3, "error": 4}
# Shades darken at these multiples of the threshold.
_SHADES = {"ok": (0.25, 0.5, 0.75), "drift": (2, 4)}


class Mark(NamedTuple):
    """One result on a timeline. Its height is a percentage of the chart's."""

    slot: Slot
    # The stylesheet's classes.
    look: str
    title: str
    height: float


class Level(NamedTuple):
    height: float
    label: str


@dataclass(frozen=True)
class ScoreChart:
    marks: list[Mark]
    threshold: str
    levels: list[Level]


def multiple(score: Score) -> float:
    """How many times its threshold a score is."""
    if not score.score:
        return 0
    return score.score / score.threshold if score.threshold else inf


def urgency(result: Result) -> tuple[int, float]:
    return _URGENCY[result.score.status], multiple(result.score)


def cells(timeline: Timeline, results: Sequence[Result], *, named: bool = False) -> list[Mark]:
    """Drift stands taller than the rest, so that it shows without colour."""
    heights = {"no_data": 8, "ok": 50, "inconclusive": 50, "drift": 100, "error": 100}
    return [_mark(timeline, result, heights[result.score.status], named) for result in results]


def score_chart(timeline: Timeline, results: Sequence[Result]) -> ScoreChart:
    scores = [result.score.score or 0 for result in results]
    limits = [(timeline.slot(result), limit) for result in results if (limit := result.score.threshold) is not None]
    # A tiny window's huge threshold runs off the chart, rather than flatten every score.
    usual_limit = median(limit for _, limit in limits) if limits else 0
    levels = round_levels(max(*scores, 1.15 * usual_limit) or 1)
    top = levels[-1]
    marks = [
        _mark(timeline, result, 100 if result.score.status == "error" else max(round(100 * score / top, 1), 0.8))
        for result, score in zip(results, scores, strict=True)
    ]
    threshold = timeline.steps((slot, min(100 * limit / top, 105)) for slot, limit in limits)
    return ScoreChart(marks, threshold, [Level(round(100 * level / top, 2), f"{level:g}") for level in levels])


def round_levels(highest: float, most: int = 5) -> list[float]:
    """Round numbers from zero to at least `highest`, in at most so many steps."""
    unit = 10.0 ** floor(log10(highest / most))
    step = next(unit * factor for factor in (1, 2, 5, 10, 20) if unit * factor * most >= highest)
    return [step * place for place in range(most + 1) if step * (place - 1) < highest * (1 - 1e-9)]


def _mark(timeline: Timeline, result: Result, height: float, named: bool = False) -> Mark:
    slot, score = timeline.slot(result), result.score
    look, title = str(score.status), f"{slot.window.name} · {STATES[score.status]}"
    if score.status in _SHADES:
        look += str(bisect_left(_SHADES[score.status], multiple(score)))
    if named:
        title += f" · {result.feature}"
    if score.score is not None:
        title += f" · score {nats(score.score)}, threshold {nats(score.threshold)}"
    if slot.window.provisional:
        look, title = f"{look} provisional", f"{title} · provisional"
    return Mark(slot, look, title, height)
