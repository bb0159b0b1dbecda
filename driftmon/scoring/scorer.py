"""Scoring one feature: gathering each result's snapshots, and handing them to the statistics in batches."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Feature
from driftmon.histograms.matrix import CountMatrix, SnapshotAligner
from driftmon.histograms.snapshots import ALL_ROWS, Snapshot, segments_in
from driftmon.results import Score, Scored
from driftmon.scoring import expected
from driftmon.scoring.answered import among_answered, expected_among_answered, with_missing_ratio
from driftmon.scoring.baselines import Chooser
from driftmon.scoring.cases import Case, Changes, Plan
from driftmon.scoring.comparisons import Naming, scored_results
from driftmon.scoring.holds import Hold
from driftmon.scoring.labels import number
from driftmon.scoring.margins import with_sample_sizes
from driftmon.scoring.planner import Judged, Planner, Plans, TableCases
from driftmon.scoring.relabelling import renamed_model
from driftmon.scoring.rules import Rules
from driftmon.scoring.scales import Answers, with_order
from driftmon.scoring.verdicts import judge

# Windows are taken so many at a time, or fewer where they have many segments.
_MOST_WINDOWS = 1024
_FEWEST_WINDOWS = 128
# These bound memory: the cells of a table, and the results judged at once, by their cells and by their number.
_TABLE_CELLS = 2_000_000
_BATCH_CELLS = 250_000
_RESULTS_A_BATCH = 1024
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
    planner: Planner
    # The snapshots of those of some windows that have one.
    load: Callable[[Collection[int]], Mapping[int, Snapshot]]
    # For `expect: uniform`, the window in which each label was first seen.
    seen: Mapping[str, int] = field(default_factory=dict)
    answers: Answers = field(default_factory=Answers)

    @property
    def chooser(self) -> Chooser:
        """The baseline, the timeline and the accepted windows."""
        return self.planner.chooser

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
        plans = Plans(self.planner.plans_as_of(moments), lambda _, case: case.place in wanted)
        return dict(self._results(plans, sorted({hold.segment for hold in wanted})))

    def _score_batch(self, windows: Sequence[int], changes: Changes | None) -> list[WindowResults]:
        batch = {window: WindowResults(window, None) for window in windows}
        plans = self.planner.plans(windows)
        if changes is not None:
            plans = _touched(plans, changes, batch)
        for _, scored in self._results(plans):
            batch[scored.window].scored.append(scored)
        return list(batch.values())

    def _results(self, plans: Plans, segments: Sequence[int] = ()) -> Iterator[tuple[Hold, Scored]]:
        if not plans.plans:
            return
        snapshots = self.load(plans.inputs)
        segments = segments or segments_in(snapshots.values())
        if self.rules.among_answered:
            for place, scored in self._results_from(among_answered(snapshots), plans, segments):
                yield place, with_missing_ratio(scored, snapshots.get(place.window))
        else:
            yield from self._results_from(snapshots, plans, segments)

    def _results_from(
        self, snapshots: Mapping[int, Snapshot], plans: Plans, segments: Sequence[int]
    ) -> Iterator[tuple[Hold, Scored]]:
        feature = self.feature
        stated = [*self.seen, *expected.likely_labels(renamed_model(feature))] if feature.expect else []
        aligner = SnapshotAligner(snapshots, {number(code): code for code in feature.special}, stated)
        naming = Naming(feature, aligner.joint)
        # A baseline source without the segment columns stands for every segment.
        reference = [window for window in self.chooser.reference if window in snapshots]
        shared = reference if all(len(snapshots[window].segments) == 1 for window in reference) else []
        cells_a_segment = (len(snapshots) + 1) * (aligner.cells + 2)
        if cells_a_segment > _TABLE_CELLS and len(plans.plans) > _FEWEST_WINDOWS:
            # Where labels come and go, half the windows have a quarter of the cells.
            for half in plans.halves:
                needed = {window: each for window, each in snapshots.items() if window in half.inputs}
                yield from self._results_from(needed, half, segments)
            return
        # A power of two, so that features of about the same width have the same cases.
        step = 1 << (max(1, _TABLE_CELLS // cells_a_segment).bit_length() - 1)
        for some in (segments[at : at + step] for at in range(0, len(segments), step)):
            table = aligner.table([ALL_ROWS, *some] if shared else some)
            cases = self.planner.cases(plans, table, some, shared)
            yield from self._score_cases(cases, table, naming, snapshots.keys())

    def _score_cases(
        self, cases: TableCases, table: CountMatrix, naming: Naming, counted: Collection[int]
    ) -> Iterator[tuple[Hold, Scored]]:
        """Yield the result of each case that has one. `counted` has the windows in which the column is there."""
        nothing = Score("no_data", self.rules.measure)
        for case in cases.without_rows:
            if case.baseline_windows or case.segment == ALL_ROWS:
                reason = "this segment has no rows" if case.window in counted else "the column is absent in this window"
                yield case.place, Scored(case.window, case.segment, nothing, reason)
        yield from self._judge(cases.with_baseline, table, naming)
        if self.feature.expect:
            yield from self._judge(cases.without_baseline, table, naming)
            return
        places, rows = cases.without_baseline
        for place, size in zip(places, table.rows[rows.current].tolist(), strict=True):
            score = nothing._replace(rows=round(size))
            yield place, Scored(place.window, place.segment, score, "the baseline has no rows")

    def _judge(self, cases: Judged, table: CountMatrix, naming: Naming) -> Iterator[tuple[Hold, Scored]]:
        """Yield the cases' results. Either all have a baseline, or none has and they are held against the model."""
        rules = naming.rules(self.rules)
        most = _MAPS_A_BATCH if rules.smoothing.shape else _RESULTS_A_BATCH
        for places, rows in cases.batches(max(1, min(most, _BATCH_CELLS // table.counts.shape[1]))):
            if not rows.baseline_windows.size:
                rows = rows._replace(expected=self._expected(table, [place.window for place in places]))
            results = scored_results(places, table, judge(table, rows, rules), rules, naming)
            results = with_sample_sizes(results, table, rows)
            yield from zip(places, with_order(results, table, rows, self.feature, self.answers), strict=True)

    def _expected(self, table: CountMatrix, windows: Sequence[int]) -> Floats:
        model = renamed_model(self.feature)
        if table.edges is not None:
            return np.tile(expected.range_shares(model, table.edges, table.counts.shape[1]), (len(windows), 1))
        seen = {window: frozenset(label for label, first in self.seen.items() if first <= window) for window in windows}
        shares = {labels: expected.label_shares(model, table.labels, labels) for labels in set(seen.values())}
        stated = np.array([shares[seen[window]] for window in windows])
        return expected_among_answered(stated) if self.rules.among_answered else stated


def _touched(plans: Plans, changes: Changes, batch: Mapping[int, WindowResults]) -> Plans:
    """Return the plans for the results that depend on changes. The batch notes their segments as they are met."""
    for window, results in batch.items():
        results.segments = None if changes.get(window, ()) is None else set()

    def is_wanted(plan: Plan, case: Case) -> bool:
        segments = batch[case.window].segments
        if segments is None:
            return True
        if plan.is_touched(case, changes):
            segments.add(case.segment)
        return case.segment in segments

    return Plans([plan for plan in plans.plans if not plan.inputs.isdisjoint(changes)], is_wanted)
