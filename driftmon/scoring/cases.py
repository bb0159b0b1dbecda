"""Which windows go into each result: its own, its baseline's and its usual ones. No histogram is looked at here."""

import random
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from driftmon.scoring.baselines import Choice
from driftmon.scoring.holds import Hold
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

    @property
    def place(self) -> Hold:
        """Which result it is."""
        return Hold(self.window, self.segment, self.as_of)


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
            return Case(*start, [baseline[place] for place in _usual_places(len(baseline))])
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


@lru_cache(maxsize=1024)
def _usual_places(windows: int) -> list[int]:
    """Return which of a long baseline's windows show what is usual. Even steps could meet the same hour of each day."""
    return sorted(random.Random(0).sample(range(windows), _MOST_USUAL_WINDOWS))
