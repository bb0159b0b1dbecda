"""Which windows go into each result: its own, its baseline's and its usual ones. No histogram is looked at here."""

import random
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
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


@dataclass(frozen=True)
class Plan:
    """What one window is scored with, whichever the segment."""

    chooser: Chooser
    window: int
    as_of: int
    choice: Choice
    # The windows that show what is usual if the baseline has too few; none if `usual` is off.
    recent: list[int] | None

    @staticmethod
    def of(chooser: Chooser, window: int, as_of: int, learns_usual: bool) -> "Plan | None":
        """Return the plan for a window as things stood at `as_of`, or None if it has no rows or no baseline."""
        choice = chooser.choose(window, as_of) if window in chooser.timeline.rows else None
        if choice is None:
            return None
        return Plan(chooser, window, as_of, choice, chooser.timeline.before(as_of, RECENT) if learns_usual else None)

    @cached_property
    def inputs(self) -> set[int]:
        """Every window that any segment's result may depend on."""
        return {self.window, *self.choice.candidates(), *(self.recent or ()), *self._season_of}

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
        seasonal = {window: group for window, group in self._season_of.items() if window in rows}
        if len(seasonal) - len(set(seasonal.values())) >= ENOUGH_WINDOWS:
            return Case(*start, list(seasonal), list(seasonal.values()))
        return Case(*start, [window for window in self.recent if window in rows], by_steps=True)

    def is_touched(self, case: Case, changes: Changes) -> bool:
        """Return whether a case depends on counts that changed."""
        used = {self.window, *(case.baseline_windows or ()), *case.usual_windows}
        # A window in which the segment has just lost all its rows is no longer used, yet its loss counts.
        is_full = len(case.baseline_windows or ()) == self.choice.most
        earliest = min(used if is_full else self.inputs)
        used.update(window for window in self.inputs if window >= earliest and window not in case.rows)
        return any(window in changes and case.segment in (changes[window] or [case.segment]) for window in used)

    @cached_property
    def _season_of(self) -> dict[int, int]:
        """Under a seasonal baseline, the recent windows with a number for each place in the season, such as Mondays.

        A window that is alone in its place is joined by the one a season before it.
        """
        if not self.recent or self.chooser.baseline.season_before(self.window) is None:
            return {}
        earlier = {window: self.chooser.season_before(window) for window in self.recent}
        groups: dict[int, int] = {}
        for window, before in earlier.items():
            groups[window] = window if before is None else groups.get(before, before)
        sizes = Counter(groups.values())
        partners = {group: group for group, size in sizes.items() if size == 1}
        return dict(sorted((partners | groups).items()))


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
