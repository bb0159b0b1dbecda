"""Which windows go into each result: its own, its baseline's and its usual_windows'. No histogram is looked at here."""

import random
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.histograms.matrix import NO_ROW
from driftmon.scoring.baselines import RECENT, Choice, Chooser
from driftmon.scoring.batch import Cases
from driftmon.scoring.usual import ENOUGH_PEERS

# By window, the segments whose counts changed, or None for all.
Changes = Mapping[int, Collection[int] | None]
_MOST_PEERS = 64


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
    # For each kind of step, the window that each peer is held against; none where the peers make up the baseline.
    compared_with: Sequence[Sequence[int | None]] = ()


@dataclass(frozen=True)
class Plan:
    """What one window is scored with, whichever the segment."""

    window: int
    as_of: int
    choice: Choice
    learns_usual: bool
    # The windows that steps are taken from, each with the one a season before it, if that counts.
    recent: Mapping[int, int | None]

    @staticmethod
    def of(chooser: Chooser, window: int, as_of: int, learns_usual: bool) -> "Plan | None":
        if window not in chooser.timeline.rows or (choice := chooser.choose(window, as_of)) is None:
            return None
        recent = chooser.timeline.before(as_of, RECENT + 1) if learns_usual else []
        return Plan(window, as_of, choice, learns_usual, {each: chooser.season_before(each) for each in recent})

    @cached_property
    def inputs(self) -> set[int]:
        seasons = (window for window in self.recent.values() if window is not None)
        return {self.window, *self.choice.candidates(), *self.recent, *seasons}

    def case(self, segment: int, rows: Mapping[int, int]) -> Case:
        baseline_windows = self.choice.baseline_windows(self.window, segment, rows)
        if baseline_windows is None or not self.learns_usual:
            return Case(self.window, segment, self.as_of, rows, baseline_windows)
        if len(baseline_windows) > _MOST_PEERS:
            # At random rather than evenly, which could meet the same hour of every day.
            return Case(
                self.window,
                segment,
                self.as_of,
                rows,
                baseline_windows,
                sorted(random.Random(0).sample(baseline_windows, _MOST_PEERS)),
            )
        if len(baseline_windows) >= ENOUGH_PEERS:
            return Case(self.window, segment, self.as_of, rows, baseline_windows, baseline_windows)
        recent = [window for window in self.recent if window in rows]
        seasons = [earlier if (earlier := self.recent[window]) in rows else None for window in recent[1:]]
        compared_with: list[Sequence[int | None]] = [recent[:-1], *([seasons] if set(seasons) - {None} else [])]
        return Case(self.window, segment, self.as_of, rows, baseline_windows, recent[1:], compared_with)

    def is_touched(self, case: Case, changes: Changes) -> bool:
        compared_with = (rival for kind in case.compared_with for rival in kind if rival is not None)
        used = {self.window, *(case.baseline_windows or ()), *case.usual_windows, *compared_with}
        # A window in which the segment has just lost all its rows is no longer used, yet its loss counts.
        earliest = min(used if len(case.baseline_windows or ()) == self.choice.most else self.inputs)
        used.update(window for window in self.inputs if window >= earliest and window not in case.rows)
        return any(window in changes and case.segment in (changes[window] or [case.segment]) for window in used)


def as_rows(cases: Sequence[Case], tests: Sequence[int], expected: Floats | None) -> Cases:
    """The same cases by their rows of the table."""

    def padded(lists: Sequence[Sequence[int | None]], width: int = 0) -> Ints:
        width = max(width, *map(len, lists))
        found = [
            [NO_ROW if window is None else case.rows[window] for window in windows] + [NO_ROW] * (width - len(windows))
            for case, windows in zip(cases, lists, strict=True)
        ]
        return np.array(found, dtype=np.int64)

    usual_windows, kinds = (
        padded([case.usual_windows for case in cases]),
        max(1, *(len(case.compared_with) for case in cases)),
    )
    compared_with = [
        padded(
            [case.compared_with[kind] if kind < len(case.compared_with) else () for case in cases],
            usual_windows.shape[1],
        )
        for kind in range(kinds)
    ]
    current, baseline_windows = (
        np.array([case.rows[case.window] for case in cases]),
        padded([case.baseline_windows or () for case in cases]),
    )
    return Cases(current, baseline_windows, usual_windows, np.stack(compared_with, axis=2), np.array(tests), expected)
