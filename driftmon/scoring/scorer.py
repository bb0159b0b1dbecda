"""Scoring one feature: gathering each result's snapshots, and handing them to the statistics in batches."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Feature
from driftmon.histograms.matrix import CountMatrix, SnapshotAligner
from driftmon.histograms.snapshots import ALL_ROWS, Snapshot
from driftmon.results import Score, Scored
from driftmon.scoring import expected
from driftmon.scoring.answered import among_answered, expected_among_answered, with_missing_ratio
from driftmon.scoring.baselines import Chooser
from driftmon.scoring.cases import Case, Changes, Plan, Planner, as_rows
from driftmon.scoring.comparisons import Naming, scored_results
from driftmon.scoring.holds import Hold
from driftmon.scoring.labels import number
from driftmon.scoring.margins import with_sample_sizes
from driftmon.scoring.relabelling import renamed_model
from driftmon.scoring.rules import Rules
from driftmon.scoring.scales import Answers, with_order
from driftmon.scoring.verdicts import judge

# Windows are taken so many at a time, or fewer where they have many segments.
_MOST_WINDOWS = 512
_FEWEST_WINDOWS = 128
# These bound memory: the cells of a table, and the results judged at once, by their cells and by their number.
_TABLE_CELLS = 2_000_000
_BATCH_CELLS = 250_000
_RESULTS_A_BATCH = 1000
_MAPS_A_BATCH = 64


@dataclass
class WindowResults:
    """One feature's results in one window."""

    window: int
    # The segments that were looked at, which may not all have a result; None for all.
    segments: set[int] | None
    scored: list[Scored] = field(default_factory=list)


@dataclass(frozen=True)
class Scorer:
    """Scores one feature.

    A result depends on snapshots and settings alone: not on earlier results, nor on what else is scored with it.
    """

    feature: Feature
    rules: Rules
    chooser: Chooser
    # The snapshots of those of some windows that have one.
    load: Callable[[Collection[int]], Mapping[int, Snapshot]]
    # How many features the monitor scores in a window.
    features_in: Callable[[int], int]
    # For `expect: uniform`, the window in which each label was first seen.
    seen: Mapping[str, int] = field(default_factory=dict)
    answers: Answers = field(default_factory=Answers)

    def score(self, windows: Sequence[int], changes: Changes | None = None) -> Iterator[list[WindowResults]]:
        """Yield the windows' results a batch at a time. With `changes`, only those that depend on them."""
        segments = max((len(self.chooser.timeline.segments.get(window, ())) for window in windows), default=1)
        step = max(_FEWEST_WINDOWS, _MOST_WINDOWS // max(segments, 1))
        for at in range(0, len(windows), step):
            batch = self._score_batch(windows[at : at + step], changes)
            if looked_at := [results for results in batch if results.segments != set()]:
                yield looked_at

    def score_held(self, holds: Iterable[Hold]) -> dict[Hold, Scored]:
        """Score any number of windows and segments at once, each as of its own moment. Some may have no result."""
        wanted = set(holds)
        moments = sorted({(hold.window, hold.as_of) for hold in wanted})
        plans = list(filter(None, (self._planner.plan(*moment) for moment in moments)))
        segments = sorted({hold.segment for hold in wanted})
        results = self._results(plans, lambda _, case: _hold_of(case) in wanted, segments)
        return {_hold_of(case): scored for case, scored in results}

    def _score_batch(self, windows: Sequence[int], changes: Changes | None) -> list[WindowResults]:
        batch = {window: WindowResults(window, None) for window in windows}
        plans = list(filter(None, (self._planner.plan(window, window) for window in windows)))
        if changes is not None:
            plans = [plan for plan in plans if not plan.inputs.isdisjoint(changes)]
            for window, results in batch.items():
                results.segments = None if changes.get(window, ()) is None else set()

        def is_wanted(plan: Plan, case: Case) -> bool:
            segments = batch[case.window].segments
            if segments is None:
                return True
            if plan.is_touched(case, changes or {}):
                segments.add(case.segment)
            return case.segment in segments

        for _, scored in self._results(plans, is_wanted):
            batch[scored.window].scored.append(scored)
        return list(batch.values())

    @cached_property
    def _planner(self) -> Planner:
        return Planner(self.chooser, self.rules.learns_usual)

    def _results(
        self, plans: Sequence[Plan], is_wanted: Callable[[Plan, Case], bool], segments: Sequence[int] = ()
    ) -> Iterator[tuple[Case, Scored]]:
        if not plans:
            return
        snapshots = self.load(_inputs_of(plans))
        segments = segments or sorted({ALL_ROWS}.union(*(each.segments.tolist() for each in snapshots.values())))
        if self.rules.among_answered:
            for case, scored in self._results_from(among_answered(snapshots), plans, is_wanted, segments):
                yield case, with_missing_ratio(scored, snapshots.get(case.window))
        else:
            yield from self._results_from(snapshots, plans, is_wanted, segments)

    def _results_from(
        self,
        snapshots: Mapping[int, Snapshot],
        plans: Sequence[Plan],
        is_wanted: Callable[[Plan, Case], bool],
        segments: Sequence[int],
    ) -> Iterator[tuple[Case, Scored]]:
        feature = self.feature
        stated = [*self.seen, *expected.likely_labels(renamed_model(feature))] if feature.expect else []
        aligner = SnapshotAligner(snapshots, {number(code): code for code in feature.special}, stated)
        naming = Naming(feature, aligner.joint)
        # A baseline source without the segment columns stands for every segment.
        reference = [window for window in self.chooser.reference if window in snapshots]
        shared = reference if all(len(snapshots[window].segments) == 1 for window in reference) else []
        cells_a_segment = (len(snapshots) + 1) * (aligner.cells + 2)
        if cells_a_segment > _TABLE_CELLS and len(plans) > _FEWEST_WINDOWS:
            # Where labels come and go, half the windows have a quarter of the cells.
            for half in (plans[: len(plans) // 2], plans[len(plans) // 2 :]):
                inputs = _inputs_of(half)
                needed = {window: each for window, each in snapshots.items() if window in inputs}
                yield from self._results_from(needed, half, is_wanted, segments)
            return
        step = max(1, _TABLE_CELLS // cells_a_segment)
        for some in (segments[at : at + step] for at in range(0, len(segments), step)):
            table = aligner.table([ALL_ROWS, *some] if shared else some)
            common = {window: table.rows_of[ALL_ROWS][window] for window in shared}
            rows = {segment: table.rows_of.get(segment, {}) | common for segment in some}
            cases = [
                case for plan in plans for segment in some if is_wanted(plan, case := plan.case(segment, rows[segment]))
            ]
            yield from self._score_cases(cases, table, naming, snapshots.keys())

    def _score_cases(
        self, cases: Iterable[Case], table: CountMatrix, naming: Naming, counted: Collection[int]
    ) -> Iterator[tuple[Case, Scored]]:
        """Yield the result of each case that has one. `counted` has the windows in which the column is there."""
        with_baseline = []
        with_model = []
        for case in cases:
            has_rows = case.window in case.rows
            if has_rows and case.baseline_windows:
                with_baseline.append(case)
            elif has_rows and case.baseline_windows is not None and self.feature.expect:
                with_model.append(case)
            elif scored := self._without_data(case, table, case.window in counted):
                yield case, scored
        yield from self._judge(with_baseline, table, naming)
        yield from self._judge(with_model, table, naming)

    def _without_data(self, case: Case, table: CountMatrix, has_column: bool) -> Scored | None:
        """Return a result that says which side has no rows, or None for a segment that has rows on neither."""
        measure = self.rules.measure
        if case.window not in case.rows and (case.baseline_windows or case.segment == ALL_ROWS):
            reason = "this segment has no rows" if has_column else "the column is absent in this window"
            return Scored(case.window, case.segment, Score("no_data", measure), reason)
        if case.window in case.rows and case.baseline_windows == []:
            score = Score("no_data", measure, round(table.rows[case.rows[case.window]]))
            return Scored(case.window, case.segment, score, "the baseline has no rows")
        return None

    def _judge(self, cases: Sequence[Case], table: CountMatrix, naming: Naming) -> Iterator[tuple[Case, Scored]]:
        """Yield the cases' results. Either all have a baseline, or none has and they are held against the model."""
        rules = naming.rules(self.rules)
        most = _MAPS_A_BATCH if rules.smoothing.shape else _RESULTS_A_BATCH
        step = max(1, min(most, _BATCH_CELLS // table.counts.shape[1]))
        for batch in (cases[at : at + step] for at in range(0, len(cases), step)):
            rate_shares = list(map(self._rate_share, batch))
            rows = as_rows(batch, rate_shares, None if batch[0].baseline_windows else self._expected(table, batch))
            places = [(case.window, case.segment) for case in batch]
            results = scored_results(places, table, judge(table, rows, rules), rules, naming)
            results = with_sample_sizes(results, table, rows)
            yield from zip(batch, with_order(results, table, rows, self.feature, self.answers), strict=True)

    def _rate_share(self, case: Case) -> float:
        """Return a result's share of the rate of false alarms. All rows get as much as their segments together."""
        share = 1 / self.features_in(case.window)
        segments = len(self.chooser.timeline.segments[case.window]) - 1
        if not segments:
            return share
        return share / 2 / (1 if case.segment == ALL_ROWS else segments)

    def _expected(self, table: CountMatrix, cases: Sequence[Case]) -> Floats:
        model = renamed_model(self.feature)
        if table.edges is not None:
            return np.tile(expected.range_shares(model, table.edges, table.counts.shape[1]), (len(cases), 1))
        seen = {
            case.window: frozenset(label for label, first in self.seen.items() if first <= case.window)
            for case in cases
        }
        shares = {labels: expected.label_shares(model, table.labels, labels) for labels in set(seen.values())}
        stated = np.array([shares[seen[case.window]] for case in cases])
        return expected_among_answered(stated) if self.rules.among_answered else stated


def _inputs_of(plans: Iterable[Plan]) -> set[int]:
    inputs: set[int] = set()
    for plan in plans:
        inputs |= plan.inputs
    return inputs


def _hold_of(case: Case) -> Hold:
    return Hold(case.window, case.segment, case.as_of)
