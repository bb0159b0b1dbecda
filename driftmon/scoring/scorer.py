"""Scoring one feature: gathering each result's snapshots, and handing them to the statistics in batches."""

import random
from bisect import bisect_left
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from driftmon.config import Feature
from driftmon.results import Score, Scored
from driftmon.scoring import expected
from driftmon.scoring.baselines import RECENT, Choice, Chooser
from driftmon.scoring.comparisons import Wording, scored_results
from driftmon.scoring.labels import number
from driftmon.scoring.relabelling import renamer
from driftmon.stats.arrays import Floats, Ints
from driftmon.stats.snapshots import ALL_ROWS, Snapshot
from driftmon.stats.table import NO_ROW, Lineup, Table
from driftmon.stats.usual import ENOUGH_PEERS
from driftmon.stats.verdicts import Cases, Rules, judge

# By window, the segments whose counts changed, or None for all.
Changes = Mapping[int, Collection[int] | None]
_MOST_PEERS = 64
_WINDOWS_A_BATCH = 128
# These bound memory: the cells of a table, and of the results judged at once.
_TABLE_CELLS = 2_000_000
_BATCH_CELLS = 250_000
_MAPS_A_BATCH = 64


@dataclass
class WindowResults:
    window: int
    # The segments that were looked at, which may not all have a result; None for all.
    segments: set[int] | None
    scored: list[Scored] = field(default_factory=list)


class _Plan(NamedTuple):
    """What one window needs, whichever the segment."""

    results: WindowResults
    choice: Choice
    # The windows that steps are taken from, each with the one a season before it, if that counts.
    recent: Mapping[int, int | None]

    def inputs(self) -> set[int]:
        seasons = (window for window in self.recent.values() if window is not None)
        return {self.results.window, *self.choice.candidates(), *self.recent, *seasons}


class _Case(NamedTuple):
    """One result to be, by windows."""

    results: WindowResults
    segment: int
    members: list[int]
    peers: list[int]
    # For each kind of step, the window that each peer is held against; none where the peers are the members.
    rivals: list[list[int | None]]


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

    def score(
        self, windows: Sequence[int], *, changes: Changes | None = None, held: Mapping[int, int] | None = None
    ) -> Iterator[list[WindowResults]]:
        """A batch of windows at a time. With `changes`, only the results that depend on them.

        With `held`, only its segments, each against the baseline and `usual` that stood at the window it gives.
        """
        for at in range(0, len(windows), _WINDOWS_A_BATCH):
            batch, plans = [], []
            for window in windows[at : at + _WINDOWS_A_BATCH]:
                for as_of in sorted(set(held.values())) if held else [window]:
                    segments = {segment for segment in held if held[segment] == as_of} if held else None
                    plan = self._plan(WindowResults(window, segments), as_of)
                    if plan is None and (changes is None or window in changes):
                        batch.append(WindowResults(window, segments))
                    elif plan and (changes is None or not plan.inputs().isdisjoint(changes)):
                        batch.append(plan.results)
                        plans.append(plan)
            if plans:
                self._carry_out(plans, changes)
            if batch := [results for results in batch if results.segments != set()]:
                yield batch

    def needs(self, window: int, as_of: int) -> set[int]:
        """The windows whose snapshots scoring this one may read."""
        plan = self._plan(WindowResults(window, None), as_of)
        return plan.inputs() if plan else set()

    def _plan(self, results: WindowResults, as_of: int) -> _Plan | None:
        chooser = self.chooser
        if (choice := chooser.choose(results.window, as_of)) is None:
            return None
        recent = chooser.timeline.before(as_of, RECENT + 1) if self.rules.learns_usual else []
        return _Plan(results, choice, {window: chooser.season_before(window) for window in recent})

    def _carry_out(self, plans: list[_Plan], changes: Changes | None) -> None:
        feature, snapshots = self.feature, self.load(set().union(*(plan.inputs() for plan in plans)))
        stated = [*self.seen, *map(renamer(feature), expected.likely_labels(feature.expect))] if feature.expect else []
        lineup = Lineup(snapshots, {number(code): code for code in feature.special}, stated)
        segments = sorted({ALL_ROWS}.union(*(each.segments.tolist() for each in snapshots.values())))
        # A baseline source without the segment columns stands for every segment.
        shared = [window for window in self.chooser.reference if window in snapshots]
        shared = shared if all(len(snapshots[window].segments) == 1 for window in shared) else []
        for plan in plans:
            if changes is not None and changes.get(plan.results.window, ()) is not None:
                plan.results.segments = set()
        step = max(1, _TABLE_CELLS // ((len(snapshots) + 1) * (lineup.cells + 2)))
        for at in range(0, len(segments), step):
            some = segments[at : at + step]
            table = lineup.table([ALL_ROWS, *some] if shared else some)
            rows = {segment: dict.fromkeys(shared, NO_ROW) for segment in some}
            for (window, segment), row in table.row_of.items():
                for each in some if window in shared else [segment] if segment in rows else []:
                    rows[each][window] = row
            cases = [
                case
                for plan in plans
                for segment in some
                if (case := self._case(plan, segment, rows[segment], changes, plan.results.window in snapshots))
            ]
            self._judge(table, lineup, rows, cases)

    def _case(
        self, plan: _Plan, segment: int, filled: Collection[int], changes: Changes | None, has_column: bool
    ) -> _Case | None:
        """None where there is nothing to work out; a result without a score is noted here."""
        results, window = plan.results, plan.results.window
        if changes is None and results.segments is not None and segment not in results.segments:
            return None
        members = plan.choice.members(window, segment, filled)
        peers, rivals = self._peers(plan, members or [], filled)
        if changes is not None and results.segments is not None:
            used = {
                window,
                *(members or ()),
                *peers,
                *(rival for each in rivals for rival in each if rival is not None),
            }
            # A segment that lost all its rows in a window is no longer using it, yet depends on that.
            earliest = min(used) if plan.choice.most else window
            used |= {
                each for each in plan.inputs() if each not in filled and (each >= earliest or not plan.choice.most)
            }
            if not any(each in changes and segment in (changes[each] or [segment]) for each in used):
                return None
            results.segments.add(segment)
        if window not in filled:
            if members or segment == ALL_ROWS:
                reason = "this segment has no rows" if has_column and segment else "the column is absent or has no rows"
                results.scored.append(Scored(window, segment, Score("no_data", self.rules.measure), reason))
            return None
        return None if members is None else _Case(results, segment, members, peers, rivals)

    def _peers(
        self, plan: _Plan, members: list[int], filled: Collection[int]
    ) -> tuple[list[int], list[list[int | None]]]:
        if not self.rules.learns_usual:
            return [], []
        if len(members) >= ENOUGH_PEERS:
            # At random rather than evenly, which could meet the same hour of every day.
            return members if len(members) <= _MOST_PEERS else sorted(random.Random(0).sample(members, _MOST_PEERS)), []
        recent = [window for window in plan.recent if window in filled]
        seasons = [earlier if (earlier := plan.recent[window]) in filled else None for window in recent[1:]]
        return recent[1:], [list(recent[:-1]), *([seasons] if any(each is not None for each in seasons) else [])]

    def _judge(self, table: Table, lineup: Lineup, rows: Mapping[int, Mapping[int, int]], cases: list[_Case]) -> None:
        wording = Wording(self.feature, lineup.joint)
        rules = wording.rules(self.rules)
        against_data, against_model = [], []
        for case in cases:
            if case.members:
                against_data.append(case)
            elif self.feature.expect:
                against_model.append(case)
            else:
                size = round(table.rows[rows[case.segment][case.results.window]])
                score = Score("no_data", rules.measure, size)
                case.results.scored.append(Scored(case.results.window, case.segment, score, "the baseline has no rows"))
        step = _MAPS_A_BATCH if rules.smoothing.shape else min(2000, max(1, _BATCH_CELLS // table.counts.shape[1]))
        for group in (against_data, against_model):
            for batch in (group[at : at + step] for at in range(0, len(group), step)):
                as_rows = self._as_rows(batch, rows, self._expected(table, batch) if group is against_model else None)
                places = [(case.results.window, case.segment) for case in batch]
                scored = scored_results(places, table, judge(table, as_rows, rules), rules, wording)
                for case, result in zip(batch, scored, strict=True):
                    case.results.scored.append(result)

    def _as_rows(self, cases: list[_Case], rows: Mapping[int, Mapping[int, int]], model: Floats | None) -> Cases:
        def padded(lists: Sequence[Sequence[int | None]], width: int = 0) -> Ints:
            width = max(width, *map(len, lists))
            found = [
                [NO_ROW if window is None else row_of[window] for window in windows] + [NO_ROW] * (width - len(windows))
                for row_of, windows in zip((rows[case.segment] for case in cases), lists, strict=True)
            ]
            return np.array(found, dtype=np.int64)

        peers = padded([case.peers for case in cases])
        kinds = range(max(1, *(len(case.rivals) for case in cases)))
        rivals = [
            padded([case.rivals[kind] if kind < len(case.rivals) else [] for case in cases], peers.shape[1])
            for kind in kinds
        ]
        segments = self.chooser.timeline.segments
        tests = [self.features_in(case.results.window) * len(segments[case.results.window]) for case in cases]
        current = padded([[case.results.window] for case in cases])[:, 0]
        return Cases(
            current, padded([case.members for case in cases]), peers, np.stack(rivals, axis=2), np.array(tests), model
        )

    def _expected(self, table: Table, cases: list[_Case]) -> Floats:
        expect, rename = self.feature.expect, renamer(self.feature)
        assert expect is not None
        if table.edges is not None:
            return np.tile(expected.range_shares(expect, table.edges, table.counts.shape[1]), (len(cases), 1))
        if expect.shares:
            joined: dict[str, float] = {}
            for label, share in expect.shares.items():
                joined[rename(label)] = joined.get(rename(label), 0) + share
            expect = expect.model_copy(update={"shares": joined})
        arrivals = sorted(self.seen.values())
        counts = [bisect_left(arrivals, case.results.window + 1) for case in cases]
        by_count = {
            count: expected.label_shares(
                expect, table.labels, set(sorted(self.seen, key=self.seen.__getitem__)[:count])
            )
            for count in set(counts)
        }
        return np.array([by_count[count] for count in counts])
