"""Which baseline suits the windows: a seasonal one where weekends or hours of the day differ."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints
from driftmon.config import First, Rolling, Seasonal
from driftmon.histograms.inference import infer_type
from driftmon.histograms.samples import ColumnSample
from driftmon.tasks.init.timing import Timing
from driftmon.windows import DAY, HOUR

# A rolling baseline gives its first result once it has so many windows.
_ROLLING_NEEDS = 8
# In nats; about half the least that `threshold: auto` takes for drift.
_WORTH_A_SEASON = 0.02
_BINS = 10
_MONDAY = 4


class ChosenBaseline(NamedTuple):
    """A baseline, with the sentence that explains the choice."""

    baseline: First | Rolling | Seasonal
    reason: str


def choose_baseline(timing: Timing | None, columns: Collection[ColumnSample]) -> ChosenBaseline:
    """Return the baseline that suits the window's length and the rhythm of the sampled columns."""
    if timing is None:
        return ChosenBaseline(First(), "Each run is compared with the first.")
    if timing.calendar.length > DAY:
        if timing.calendar.window in ("week", "month", "quarter") and timing.windows > _ROLLING_NEEDS:
            return ChosenBaseline(Rolling(rolling=12), "Each window is compared with the 12 before it.")
        return ChosenBaseline(First(), "Each window is compared with the first; `previous` would miss a slow change.")
    days, hours = np.divmod(timing.instants[timing.dated] // HOUR, 24)
    weeks, weekdays = np.divmod(days - _MONDAY, 7)
    cells = [_cells(column)[timing.dated] for column in columns if column.kind != "list"]
    if timing.calendar.length == DAY and _differ(cells, [weekdays == 5, weekdays == 6], weeks):
        return ChosenBaseline(
            Seasonal(seasonal="week"), "Weekends differ, so each day is compared with its like in 4 weeks."
        )
    if timing.calendar.length < DAY and _differ(cells, [hours // 4 == part for part in range(6)], days):
        return ChosenBaseline(
            Seasonal(seasonal="day", periods=7), "Hours differ, so each is compared with its like on 7 days."
        )
    reason = "Each window is compared with the 28 before it."
    if timing.windows <= _ROLLING_NEEDS:
        reason += f" Results begin once there are {_ROLLING_NEEDS + 1}."
    return ChosenBaseline(Rolling(rolling=28), reason)


def _cells(column: ColumnSample) -> Ints:
    """Return a small code for each row: its decile or one of the commonest labels, with 0 for missing."""
    if column.codes is None or infer_type(column) == "continuous":
        finite = column.numbers[np.isfinite(column.numbers)]
        edges = np.unique(np.quantile(finite, np.linspace(0, 1, _BINS + 1), method="lower")) if len(finite) else finite
        return np.where(np.isnan(column.numbers), 0, np.searchsorted(edges, column.numbers, side="right") + 1)
    commonest_first = np.argsort(-np.bincount(column.codes + 1))
    ranks = np.argsort(commonest_first)
    return np.minimum(ranks[column.codes + 1], _BINS)


def _differ(columns: Iterable[Ints], groups: Collection[Flags], periods: Ints) -> bool:
    """Return whether, in any column, some group of rows differs from the rest."""
    is_even = periods % 2 == 0
    return any(_stands_out(cells, group, is_even) for cells in columns for group in groups)


def _stands_out(cells: Ints, group: Flags, is_even: Flags) -> bool:
    """Return whether the group differs from the other rows, in the same way in even periods as in odd ones."""
    overall = np.bincount(cells) / len(cells)
    gaps = []
    variances = []
    for half in (is_even, ~is_even):
        inside = cells[half & group]
        outside = cells[half & ~group]
        if not len(inside) or not len(outside):
            return False
        gaps.append(_shares(inside, len(overall)) - _shares(outside, len(overall)))
        variances.append(1 / len(inside) + 1 / len(outside))
    # Half the chi-square distance is close to KL. Sampling noise and one odd day cancel out of the product.
    distance = np.sum(gaps[0] * gaps[1] / np.maximum(overall, 0.01)) / 2
    noise = np.sqrt(len(overall) * variances[0] * variances[1]) / 2
    return bool(distance > max(_WORTH_A_SEASON, 6 * noise))


def _shares(cells: Ints, size: int) -> Floats:
    return np.bincount(cells, minlength=size) / len(cells)
