"""Which windows go into each result: its own, its baseline's and its usual ones. No histogram is looked at here."""

import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.histograms.matrix import NO_ROW
from driftmon.histograms.snapshots import ALL_ROWS
from driftmon.scoring.baselines import RECENT, Choice, Chooser
from driftmon.scoring.batch import Cases
from driftmon.scoring.rules import ENOUGH_WINDOWS

# By window, the segments whose counts changed, or None for all.
Changes = Mapping[int, Collection[int] | None]
_MOST_USUAL_WINDOWS = 64


class Case(NamedTuple):
    """One result to be."""

    window: int
    segment: int
    as_of: int
    # For each window in which the segment has rows, its row of the table.
    rows: Mapping[int, int]
    # None while the segment has no baseline yet.
    baseline_windows: list[int] | None
    usual_windows: Sequence[int] = ()
    # Each usual window is compared with the others of its group, and with none they are all one group.
    usual_groups: Sequence[int] = ()
    # Whether it is compared with the one before it instead.
    by_steps: bool = False


class Plan(NamedTuple):
    """What one window is scored with, whichever the segment."""

    window: int
    as_of: int
    choice: Choice
    # The windows that show what is usual if the baseline has too few; None if `usual` is off.
    recent: list[int] | None
    # Under a seasonal baseline, the same by their place in the season.
    seasons: Mapping[int, int]

    @property
    def inputs(self) -> set[int]:
        """Every window that any segment's result may depend on."""
        return {self.window, *self.choice.candidates(), *(self.recent or ()), *self.seasons}

    def case(self, segment: int, rows: Mapping[int, int]) -> Case:
        """Return one segment's case, given the windows in which it has rows."""
        baseline = self.choice.baseline_windows(self.window, segment, rows)
        start = (self.window, segment, self.as_of, rows, baseline)
        if baseline is None or self.recent is None:
            return Case(*start)
        if len(baseline) > _MOST_USUAL_WINDOWS:
            # At random rather than evenly, which could meet the same hour of every day.
            return Case(*start, sorted(random.Random(0).sample(baseline, _MOST_USUAL_WINDOWS)))
        if len(baseline) >= ENOUGH_WINDOWS:
            return Case(*start, baseline)
        seasonal = {window: group for window, group in self.seasons.items() if window in rows}
        if seasonal and len(seasonal) - len(set(seasonal.values())) >= ENOUGH_WINDOWS:
            return Case(*start, list(seasonal), list(seasonal.values()))
        return Case(*start, [window for window in self.recent if window in rows], by_steps=True)

    def is_touched(self, case: Case, changes: Changes) -> bool:
        """Return whether a case depends on counts that changed."""
        used = {self.window, *(case.baseline_windows or ()), *case.usual_windows}
        # A window in which the segment has just lost all its rows is no longer used, yet its loss counts.
        is_full = len(case.baseline_windows or ()) == self.choice.most
        inputs = self.inputs
        earliest = min(used if is_full else inputs)
        used.update(window for window in inputs if window >= earliest and window not in case.rows)
        return any(window in changes and case.segment in (changes[window] or [case.segment]) for window in used)


class Planner:
    """Makes the plans of one feature."""

    def __init__(self, chooser: Chooser, learns_usual: bool) -> None:
        self._chooser = chooser
        self._learns_usual = learns_usual
        self._season_before = cache(chooser.season_before)

    def plan(self, window: int, as_of: int) -> Plan | None:
        """Return the plan for a window as things stood at `as_of`, or None if it has no rows or no baseline."""
        chooser = self._chooser
        choice = chooser.choose(window, as_of) if window in chooser.timeline.rows else None
        if choice is None:
            return None
        if not self._learns_usual:
            return Plan(window, as_of, choice, None, {})
        recent = chooser.timeline.before(as_of, RECENT)
        is_seasonal = chooser.baseline.season_before(window) is not None
        return Plan(window, as_of, choice, recent, self._by_season(recent) if is_seasonal else {})

    def _by_season(self, windows: Sequence[int]) -> dict[int, int]:
        """Return a number for each window's place in the season, such as Mondays, oldest first.

        A window that is alone in its place is joined by the one a season before it.
        """
        places: dict[int, int] = {}
        for window, before in zip(windows, map(self._season_before, windows), strict=True):
            places[window] = window if before is None else places.get(before, before)
        partners = {place: place for place, size in Counter(places.values()).items() if size == 1}
        return dict(sorted((partners | places).items()))


def as_rows(cases: Sequence[Case], rate_shares: Sequence[float], expected: Floats | None) -> Cases:
    """Return the same cases by their rows of the table."""
    baselines = _padded([list(map(case.rows.__getitem__, case.baseline_windows or ())) for case in cases])
    usual = _padded([list(map(case.rows.__getitem__, case.usual_windows)) for case in cases])
    return Cases(
        current=np.array([case.rows[case.window] for case in cases]),
        baseline_windows=baselines,
        usual_windows=usual,
        usual_groups=_padded([case.usual_groups for case in cases], usual.shape[1]),
        by_steps=np.array([case.by_steps for case in cases]),
        rate_share=np.array(rate_shares),
        is_segment=np.array([case.segment != ALL_ROWS for case in cases]),
        expected=expected,
    )


def _padded(lists: Sequence[Sequence[int]], width: int = 0) -> Ints:
    lengths = np.fromiter(map(len, lists), np.int64)
    filled = np.arange(max(width, lengths.max())) < lengths[:, None]
    padded = np.full(filled.shape, NO_ROW)
    padded[filled] = np.fromiter(chain.from_iterable(lists), np.int64)
    return padded
