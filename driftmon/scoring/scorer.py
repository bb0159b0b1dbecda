"""Scoring one feature: gathering each result's snapshots, and handing them to the statistics in batches."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Feature
from driftmon.histograms.matrix import CountMatrix, SnapshotAligner
from driftmon.histograms.snapshots import ALL_ROWS, Snapshot
from driftmon.results import Score, Scored
from driftmon.scoring import expected
from driftmon.scoring.baselines import Chooser
from driftmon.scoring.cases import Case, Changes, Plan, as_rows
from driftmon.scoring.comparisons import Naming, scored_results
from driftmon.scoring.labels import number
from driftmon.scoring.relabelling import renamed_model
from driftmon.scoring.rules import Rules
from driftmon.scoring.verdicts import judge

_WINDOWS_A_BATCH = 128
# These bound memory: the cells of a table, and the results judged at once, by their cells and by their number.
_TABLE_CELLS = 2_000_000
_BATCH_CELLS = 250_000
_RESULTS_A_BATCH = 1000
_MAPS_A_BATCH = 64


@dataclass
class WindowResults:
    window: int
    # The segments that were looked at, which may not all have a result; None for all.
    segments: set[int] | None
    scored: list[Scored] = field(default_factory=list)


@dataclass(frozen=True)
class Scorer:
    """A result depends on snapshots and settings alone: not on earlier results, nor on what else is scored with it."""

    feature: Feature
    rules: Rules
    chooser: Chooser
    # The snapshots of those of some windows that have one.
    load: Callable[[Collection[int]], Mapping[int, Snapshot]]
    # How many features the monitor scores in a window.
    features_in: Callable[[int], int]
    # For `expect: uniform`, the window in which each label was first seen.
    seen: Mapping[str, int] = field(default_factory=dict)

    def score(self, windows: Sequence[int], changes: Changes | None = None) -> Iterator[list[WindowResults]]:
        """A batch of windows at a time. With `changes`, only the results that depend on them."""
        for at in range(0, len(windows), _WINDOWS_A_BATCH):
            batch = {
                window: WindowResults(window, None if changes is None or changes.get(window, ()) is None else set())
                for window in windows[at : at + _WINDOWS_A_BATCH]
            }
            plans = filter(None, (self._plan(window, window) for window in batch))

            def is_wanted(plan: Plan, case: Case, batch: Mapping[int, WindowResults] = batch) -> bool:
                segments = batch[case.window].segments
                if segments is not None and plan.is_touched(case, changes or {}):
                    segments.add(case.segment)
                return segments is None or case.segment in segments

            touched = [plan for plan in plans if changes is None or not plan.inputs.isdisjoint(changes)]
            for scored in self._results(touched, is_wanted):
                batch[scored.window].scored.append(scored)
            if looked_at := [results for results in batch.values() if results.segments != set()]:
                yield looked_at

    def score_held(self, window: int, held: Mapping[int, int]) -> Iterator[Scored]:
        """Each segment of `held` against the baseline and `usual` that stood at the window given for it."""
        plans = {as_of: self._plan(window, as_of) for as_of in set(held.values())}
        return self._results(
            list(filter(None, plans.values())), lambda plan, case: plan is plans[held[case.segment]], list(held)
        )

    def _plan(self, window: int, as_of: int) -> Plan | None:
        return Plan.of(self.chooser, window, as_of, self.rules.learns_usual)

    def _results(
        self, plans: Sequence[Plan], is_wanted: Callable[[Plan, Case], bool], segments: Sequence[int] = ()
    ) -> Iterator[Scored]:
        if not plans:
            return
        feature, snapshots = self.feature, self.load(set().union(*(plan.inputs for plan in plans)))
        stated = [*self.seen, *expected.likely_labels(renamed_model(feature))] if feature.expect else []
        lineup = SnapshotAligner(snapshots, {number(code): code for code in feature.special}, stated)
        naming = Naming(feature, lineup.joint)
        segments = segments or sorted({ALL_ROWS}.union(*(each.segments.tolist() for each in snapshots.values())))
        # A baseline source without the segment columns stands for every segment.
        reference = [window for window in self.chooser.reference if window in snapshots]
        shared = reference if all(len(snapshots[window].segments) == 1 for window in reference) else []
        step = max(1, _TABLE_CELLS // ((len(snapshots) + 1) * (lineup.cells + 2)))
        for some in (segments[at : at + step] for at in range(0, len(segments), step)):
            table = lineup.table([ALL_ROWS, *some] if shared else some)
            common = {window: table.rows_of[ALL_ROWS][window] for window in shared}
            rows = {segment: table.rows_of.get(segment, {}) | common for segment in some}
            cases = [
                case for plan in plans for segment in some if is_wanted(plan, case := plan.case(segment, rows[segment]))
            ]
            yield from filter(None, (self._without_data(case, table, case.window in snapshots) for case in cases))
            ready = [case for case in cases if case.window in case.rows and case.members is not None]
            yield from self._judge([case for case in ready if case.members], table, naming)
            yield from self._judge([case for case in ready if feature.expect and not case.members], table, naming)

    def _without_data(self, case: Case, table: CountMatrix, has_column: bool) -> Scored | None:
        """A segment that has rows neither in the window nor in its baseline gets no result at all."""
        measure = self.rules.measure
        if case.window not in case.rows and (case.members or case.segment == ALL_ROWS):
            reason = "this segment has no rows" if has_column else "the column is absent in this window"
            return Scored(case.window, case.segment, Score("no_data", measure), reason)
        if case.window in case.rows and case.members == [] and not self.feature.expect:
            score = Score("no_data", measure, round(table.rows[case.rows[case.window]]))
            return Scored(case.window, case.segment, score, "the baseline has no rows")
        return None

    def _judge(self, cases: Sequence[Case], table: CountMatrix, naming: Naming) -> Iterator[Scored]:
        """Either all the cases have members, or none has and they are held against the model."""
        rules, segments = naming.rules(self.rules), self.chooser.timeline.segments
        most = _MAPS_A_BATCH if rules.smoothing.shape else _RESULTS_A_BATCH
        step = max(1, min(most, _BATCH_CELLS // table.counts.shape[1]))
        for batch in (cases[at : at + step] for at in range(0, len(cases), step)):
            tests = [self.features_in(case.window) * len(segments[case.window]) for case in batch]
            verdicts = judge(
                table, as_rows(batch, tests, None if batch[0].members else self._expected(table, batch)), rules
            )
            yield from scored_results([(case.window, case.segment) for case in batch], table, verdicts, rules, naming)

    def _expected(self, table: CountMatrix, cases: Sequence[Case]) -> Floats:
        model = renamed_model(self.feature)
        if table.edges is not None:
            return np.tile(expected.range_shares(model, table.edges, table.counts.shape[1]), (len(cases), 1))
        seen = {
            case.window: frozenset(label for label, first in self.seen.items() if first <= case.window)
            for case in cases
        }
        shares = {labels: expected.label_shares(model, table.labels, labels) for labels in set(seen.values())}
        return np.array([shares[seen[case.window]] for case in cases])
