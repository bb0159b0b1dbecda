"""Planning a batch of results. Plans do not depend on counts, so a monitor's features mostly share them."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Ints
from driftmon.histograms.matrix import NO_ROW, CountMatrix
from driftmon.histograms.snapshots import ALL_ROWS
from driftmon.scoring.baselines import RECENT, Chooser
from driftmon.scoring.batch import Cases
from driftmon.scoring.cases import Case, Plan
from driftmon.scoring.holds import Hold

IsWanted = Callable[[Plan, Case], bool]
# What is kept for the next feature may name so many windows, which takes some tens of megabytes.
_MOST_KEPT = 3_000_000


@dataclass(frozen=True, eq=False)
class Plans:
    """The plans of some windows. With `is_wanted`, only some of their cases are to be scored."""

    plans: Sequence[Plan]
    is_wanted: IsWanted | None = None

    @cached_property
    def inputs(self) -> set[int]:
        """Every window that any of their results may depend on."""
        return set(chain.from_iterable(plan.inputs for plan in self.plans))

    @cached_property
    def halves(self) -> tuple["Plans", "Plans"]:
        """The earlier plans and the later."""
        middle = len(self.plans) // 2
        return Plans(self.plans[:middle], self.is_wanted), Plans(self.plans[middle:], self.is_wanted)


class Judged(NamedTuple):
    """Cases that are judged alike: which results they are, and their rows of the table."""

    places: Sequence[Hold]
    rows: Cases

    def batches(self, size: int) -> Iterator["Judged"]:
        """Yield the cases so many at a time."""
        for at in range(0, len(self.places), size):
            yield Judged(self.places[at : at + size], self.rows.at(slice(at, at + size)))


class TableCases(NamedTuple):
    """The cases in one table."""

    with_baseline: Judged
    # The window has rows and the baseline none, as is so against a stated distribution.
    without_baseline: Judged
    without_rows: Sequence[Case]


@dataclass
class Planner:
    """Makes plans and their cases. Equal planners make the same, so one may serve for another."""

    chooser: Chooser
    learns_usual: bool
    # How many features the monitor scores in a window.
    features_in: Callable[[int], int]

    def __post_init__(self) -> None:
        self._season_before = cache(self.chooser.season_before)
        self._plans: dict[Hashable, Plans] = {}
        self._cases: dict[Hashable, TableCases] = {}
        # Nothing is evicted: each feature asks in the same order, so the oldest is what the next one needs first.
        self._room = _MOST_KEPT

    def plans(self, windows: Sequence[int]) -> Plans:
        """Return the plans of those of some windows that have rows and a baseline."""
        key = tuple(windows)
        if (found := self._plans.get(key)) is None:
            found = Plans(self.plans_as_of(zip(windows, windows, strict=True)))
            self._room -= sum(len(plan.choice.windows) + 3 * RECENT for plan in found.plans)
            if self._room > 0:
                self._plans[key] = found
        return found

    def plans_as_of(self, moments: Iterable[tuple[int, int]]) -> list[Plan]:
        """Return the plans of windows, each as things stood at the window that it is paired with."""
        return [plan for window, as_of in moments if (plan := self._plan(window, as_of))]

    def cases(self, plans: Plans, table: CountMatrix, segments: Sequence[int], shared: Sequence[int]) -> TableCases:
        """Return some segments' cases. In the `shared` windows, all rows stand for every segment."""
        key = plans, table.windows.tobytes(), table.segments.tobytes(), tuple(segments), tuple(shared)
        if (found := self._cases.get(key)) is None:
            found = self._cases_in(plans, table, segments, shared)
            if plans.is_wanted is None:
                self._room -= found.with_baseline.rows.size + RECENT * len(plans.plans) * len(segments)
                if self._room > 0:
                    self._cases[key] = found
        return found

    def _plan(self, window: int, as_of: int) -> Plan | None:
        chooser = self.chooser
        choice = chooser.choose(window, as_of) if window in chooser.timeline.rows else None
        if choice is None:
            return None
        if not self.learns_usual:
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

    def _cases_in(self, plans: Plans, table: CountMatrix, segments: Sequence[int], shared: Sequence[int]) -> TableCases:
        common = {window: table.rows_of[ALL_ROWS][window] for window in shared}
        rows = {segment: table.rows_of.get(segment, {}) | common for segment in segments}
        with_baseline = []
        without_baseline = []
        without_rows = []
        for plan in plans.plans:
            for segment in segments:
                case = plan.case(segment, rows[segment])
                if plans.is_wanted and not plans.is_wanted(plan, case):
                    continue
                if case.window not in case.rows:
                    without_rows.append(case)
                elif case.baseline_windows:
                    with_baseline.append(case)
                elif case.baseline_windows is not None:
                    without_baseline.append(case)
        return TableCases(self._as_rows(with_baseline), self._as_rows(without_baseline), without_rows)

    def _as_rows(self, cases: Sequence[Case]) -> Judged:
        baselines = _padded([list(map(case.rows.__getitem__, case.baseline_windows or ())) for case in cases])
        usual = _padded([list(map(case.rows.__getitem__, case.usual_windows)) for case in cases])
        rows = Cases(
            current=np.array([case.rows[case.window] for case in cases], dtype=np.int64),
            baseline_windows=baselines,
            usual_windows=usual,
            usual_groups=_padded([case.usual_groups for case in cases], usual.shape[1]),
            by_steps=np.array([case.by_steps for case in cases]),
            rate_share=np.array(list(map(self._rate_share, cases))),
            is_segment=np.array([case.segment != ALL_ROWS for case in cases]),
        )
        return Judged([case.place for case in cases], rows)

    def _rate_share(self, case: Case) -> float:
        """Return a result's share of the rate of false alarms. All rows get as much as their segments together."""
        share = 1 / self.features_in(case.window)
        segments = len(self.chooser.timeline.segments[case.window]) - 1
        if not segments:
            return share
        return share / 2 / (1 if case.segment == ALL_ROWS else segments)


def _padded(lists: Sequence[Sequence[int]], width: int = 0) -> Ints:
    lengths = np.fromiter(map(len, lists), np.int64)
    filled = np.arange(lengths.max(initial=width)) < lengths[:, None]
    padded = np.full(filled.shape, NO_ROW)
    padded[filled] = np.fromiter(chain.from_iterable(lists), np.int64)
    return padded
