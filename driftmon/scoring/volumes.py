"""Judging how many rows a window has, against a forecast from the windows before it. It needs no NumPy.

Row counts err by a factor rather than by an amount, so all of it works on their logarithms, here called levels.
"""

import math
from bisect import bisect_left
from collections.abc import Iterable, Mapping
from functools import cache
from statistics import median
from typing import NamedTuple

from driftmon.config import Rolling
from driftmon.results import Score, Scored, Volume
from driftmon.scoring.baselines import RECENT, Chooser, Timeline, skip_sparse_start
from driftmon.scoring.baselines.rolling import RollingBaseline
from driftmon.scoring.holds import Hold
from driftmon.windows import DAY, LENGTHS, WEEK, Calendar

# A forecast is the last window, the median of so many, or the median of the same window in so many earlier seasons.
_MEDIAN_OF = 8
_SEASONS = 4
# How far back the forecast of a day or an hour looks. The clocks may have changed since.
FORECAST_REACH = _SEASONS * WEEK + DAY
# A forecast may serve once so many of its errors are known.
_FEWEST_ERRORS = 7
# The upper quartile of a normal error's size, in standard deviations.
_QUARTILE = 1.15
# A window is odd beyond so many standard deviations, if its rows are also so many times too many or too few.
_DEVIATIONS = 4
_LEAST_FACTOR = 1.3
# After so many odd windows in a row, forecasts move to their level. An alert goes on holding the old one.
_NEW_LEVEL_AFTER = 8


class _Forecast(NamedTuple):
    level: float
    # How far off a level may be.
    limit: float


class VolumeScorer:
    """Scores a monitor's row counts as a `Scorer` does a feature, so that the same alerts can follow them.

    An odd window must not mislead later forecasts, so each verdict depends on those before it. Windows without rows
    are judged only if they are among the `skipped`, and no forecast draws on them.
    """

    def __init__(self, timeline: Timeline, accepted: Iterable[int] = (), skipped: Iterable[int] = ()) -> None:
        closed = {window: rows for window, rows in timeline.rows.items() if window not in timeline.provisional}
        # The rows of each window that can be judged, oldest first.
        self.rows = dict(sorted((dict.fromkeys(skipped, 0) | closed).items()))
        self._timeline = timeline
        self._accepted = set(accepted)
        # After a recovery, the forecasts may be at the fault's level for as long as their errors are remembered.
        reach = RollingBaseline(Rolling(rolling=RECENT), timeline.calendar)
        self.chooser = Chooser(reach, timeline, sorted(self._accepted))
        self._seasons = _seasons_of(timeline.calendar)
        self._season_before = cache(lambda window, season: timeline.calendar.seasons_before(window, season, 1))
        self._forecasts = cache(self._forecasts_of)
        self._errors = cache(self._errors_in)
        self._first = next(iter(skip_sparse_start(timeline.rows)), 0)
        # The windows that forecasts draw on. For each: its level, and its level or, if it was odd, the forecast one.
        self._known: list[int] = []
        self._actual: dict[int, float] = {}
        self._steady: list[float] = []
        # Those levels leave out the steps that were accepted or that lasted, which add up to this after each window.
        self._steps: list[float] = []
        # The errors of the odd windows that came last, in a row; and the windows that were odd after an odd one.
        self._odd_run: list[float] = []
        self._odd_again: set[int] = set()

    def judge(self, windows: Iterable[int]) -> list[Scored]:
        """Score the windows that follow those added so far, and add each in its turn."""
        judged = []
        for window in windows:
            judged.append(self._scored(window, window))
            self.add(volume_of(judged[-1]))
        return judged

    def add(self, volume: Volume) -> None:
        """Let later forecasts draw on a window that has been judged."""
        window = volume.window
        if not volume.rows or window < self._first or window in self._timeline.excluded:
            return
        step = self._steps[-1] if self._steps else 0.0
        level = math.log(volume.rows)
        error = level - math.log(volume.expected_rows) if volume.expected_rows and volume.status == "drift" else 0.0
        if error and self._odd_run:
            self._odd_again.add(window)
        self._odd_run = [*self._odd_run, error] if error else []
        self._known.append(window)
        self._actual[window] = level - step
        self._steady.append(level - error - step)
        if error and (window in self._accepted or len(self._odd_run) == _NEW_LEVEL_AFTER):
            change = error if window in self._accepted else median(self._odd_run)
            step += change
            for each in self._known[-len(self._odd_run) :]:
                self._actual[each] -= change
            self._odd_run = []
        self._steps.append(step)

    def score_held(self, holds: Iterable[Hold]) -> dict[Hold, Scored]:
        """Score windows by the forecasts that stood at earlier moments."""
        return {hold: self._scored(hold.window, hold.as_of) for hold in holds if hold.window in self.rows}

    def _scored(self, window: int, as_of: int) -> Scored:
        rows = self.rows[window]
        forecast = self._best_forecast(window, bisect_left(self._known, as_of))
        if forecast is None:
            return Scored(window, 0, Score("no_data", "rows", rows, None), "")
        error = math.log(max(rows, 1)) - forecast.level
        is_odd = abs(error) > forecast.limit
        expected = max(1, round(math.exp(forecast.level)))
        score = Score("drift" if is_odd else "ok", "rows", rows, expected, score=abs(error), threshold=forecast.limit)
        return Scored(window, 0, score, "")

    def _best_forecast(self, window: int, known: int) -> _Forecast | None:
        """Return the forecast that has lately erred least, from the first `known` windows."""
        if known < _MEDIAN_OF or self._known[known - 1] - self._first < _time_to_learn(self._timeline.calendar):
            return None
        levels = self._forecasts(window, known)
        lately = list(map(self._errors, range(max(1, known - RECENT), known)))
        errors = {name: [each[name] for each in lately if name in each] for name in levels}
        proven = [name for name in levels if len(errors[name]) >= _FEWEST_ERRORS]
        if not proven:
            return None
        # By the mean, since a quartile would not see a forecast fail on every Sunday.
        best = min(proven, key=lambda name: sum(errors[name]) / len(errors[name]))
        quartile = sorted(errors[best])[math.ceil(0.75 * len(errors[best])) - 1]
        level = levels[best] + self._steps[known - 1]
        # Rows that arrive by chance vary by their square root, however steady the last few windows happened to be.
        deviation = math.sqrt((quartile / _QUARTILE) ** 2 + math.exp(-level))
        return _Forecast(level, max(_DEVIATIONS * deviation, math.log(_LEAST_FACTOR)))

    def _forecasts_of(self, window: int, known: int) -> dict[str, float]:
        """Return each forecast of a window's level from the first `known` windows, by name."""
        levels = {"median": median(self._steady[max(0, known - _MEDIAN_OF) : known]), "last": self._steady[known - 1]}
        for season in self._seasons:
            # Odd windows count as they were: the median passes over one, and a new weekly pattern is learnt.
            if alike := self._same_in_earlier_seasons(window, season, self._known[known - 1]):
                levels[season] = median(alike)
        return levels

    def _same_in_earlier_seasons(self, window: int, season: str, last_known: int) -> list[float]:
        earlier = self._season_before(window, season)
        while earlier > last_known:
            earlier = self._season_before(earlier, season)
        levels = []
        for _ in range(_SEASONS):
            if earlier in self._actual:
                levels.append(self._actual[earlier])
            earlier = self._season_before(earlier, season)
        return levels

    def _errors_in(self, place: int) -> Mapping[str, float]:
        """Return how far each forecast was off in a window. A run of odd windows counts once."""
        window = self._known[place]
        if window in self._odd_again:
            return {}
        level = math.log(self.rows[window]) - self._steps[place - 1]
        return {name: abs(level - forecast) for name, forecast in self._forecasts(window, place).items()}


def volume_of(scored: Scored) -> Volume:
    """Return a row count's score as the store keeps it and people read it."""
    score = scored.score
    return Volume(scored.window, score.rows, score.baseline_rows, score.status)


def _seasons_of(calendar: Calendar) -> tuple[str, ...]:
    if calendar.length < DAY:
        return "day", "week"
    return ("week",) if calendar.length == DAY else ("year",)


def _time_to_learn(calendar: Calendar) -> int:
    """Return how long windows must have come before any is judged, so that a first night or weekend is not odd."""
    shortest = _seasons_of(calendar)[0]
    return 0 if shortest == "year" else 2 * LENGTHS[shortest] - calendar.length
