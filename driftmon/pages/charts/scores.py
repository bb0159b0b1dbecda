"""Scores against their thresholds over time: as a row of a heat map, and as a chart."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from math import sqrt
from typing import NamedTuple

from driftmon.pages.charts.axes import Layer, Tick
from driftmon.pages.charts.time_axis import Target, TimeAxis
from driftmon.pages.wording import multiple
from driftmon.queries.worst import Worst
from driftmon.results import Result, Status

STRIP_HEIGHT = 24
CHART_HEIGHT = 160
LANE_HEIGHT = 12
_URGENCY = {"ok": 0, "inconclusive": 1, "no_data": 2, "drift": 3, "error": 4}
# Shades darken at these multiples of the threshold.
_SHADES = {"ok": (0.25, 0.5, 0.75), "drift": (2, 4)}
# Drift stands taller than the rest, so that it shows without colour.
_HEIGHTS = {"no_data": 0.08, "ok": 0.42, "inconclusive": 0.42, "drift": 1, "error": 1}
_SEGMENT_HEIGHT = 0.7
_LEVELS = (1, 2, 5, 10, 20, 50, 100)


class Strip(NamedTuple):
    """A row of a heat map."""

    cells: Mapping[int, Worst]
    layers: list[Layer]
    targets: list[Target]

    @property
    def drifts(self) -> int:
        """How many of its windows drifted."""
        return sum(cell.status == "drift" for cell in self.cells.values())


class ScoreChart(NamedTuple):
    """A feature's scores by window, as multiples of their thresholds."""

    results: Mapping[int, Result]
    layers: list[Layer]
    targets: list[Target]
    # The first is the threshold.
    levels: list[Tick]


def urgency(result: Result) -> tuple[int, float]:
    """Return a sort key that is highest for errors and drift, and lowest for what was checked and is well."""
    return _URGENCY[result.score.status], multiple(result.score.score, result.score.threshold)


def strip(axis: TimeAxis, cells: Mapping[int, Worst]) -> Strip:
    """Return the row for the most urgent results of some windows, which are given by their starts."""
    marks = []
    for window in axis.windows:
        if cell := cells.get(window.start):
            look = "drift-within" if cell.in_a_segment else _look(cell.status, cell.multiple)
            height = _SEGMENT_HEIGHT if cell.in_a_segment else _HEIGHTS[cell.status]
            marks.append((window.start, f"{look} provisional" if window.provisional else look, height))
    return Strip(cells, axis.bars(marks, STRIP_HEIGHT), axis.targets(cells))


def score_chart(axis: TimeAxis, results: Sequence[Result]) -> ScoreChart:
    """Return the chart of one feature's results. Heights go by the square root, so that one storm flattens nothing."""
    by_start = {result.window.start: result for result in results if result.window}
    urgencies = {start: urgency(result) for start, result in by_start.items()}
    highest = max(times for _, times in urgencies.values())
    levels = _LEVELS[: max(bisect_left(_LEVELS, highest), 1) + 1]
    marks = []
    for window in axis.windows:
        if result := by_start.get(window.start):
            status = result.score.status
            height = 1 if status == "error" else min(sqrt(urgencies[window.start][1] / levels[-1]), 1)
            look = {"ok": "ok2", "drift": "drift1"}.get(status, status)
            marks.append((window.start, f"{look} provisional" if window.provisional else look, max(height, 0.01)))
    # Under a high top, the low levels would crowd the threshold.
    labelled = sorted({1, *levels[-3:]})
    ticks = [Tick(round(100 * sqrt(level / levels[-1]), 2), f"{level}×") for level in labelled]
    return ScoreChart(by_start, axis.bars(marks, CHART_HEIGHT), axis.targets(urgencies), ticks)


def alert_lane(axis: TimeAxis, chart: ScoreChart, periods: Mapping[int, int | None], judged: int) -> list[Layer]:
    """Return where an alert fired, was held while its results were OK, and resolved. `periods` are by their starts."""
    marks = []
    for window in axis.windows:
        if window.start in periods.values() and window.start not in periods:
            marks.append((window.start, "resolved", 1.0))
        elif any(fired <= window.start < (resolved or judged + 1) for fired, resolved in periods.items()):
            result = chart.results.get(window.start)
            is_held = result is not None and result.score.status != "drift"
            marks.append((window.start, "drift-held" if is_held else "drift1", 0.4 if is_held else 0.7))
    return axis.bars(marks, LANE_HEIGHT)


def _look(status: Status, times: float) -> str:
    return f"{status}{bisect_left(_SHADES[status], times)}" if status in _SHADES else status
