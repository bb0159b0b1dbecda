"""Counting features in tables: each part is read once, one column at a time, for all of them."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial

import numpy as np

from driftmon.deadline import Deadline
from driftmon.sources.base import Column, Counts, Scope, SegmentKey, Tally
from driftmon.sources.counting.cell_counter import CellCounter
from driftmon.sources.counting.contents import Unusable
from driftmon.sources.counting.groups import Grouped, Layout, group, weigh
from driftmon.sources.counting.label_counter import LabelCounter, TooManyValues
from driftmon.sources.counting.rows import rows_in_scope
from driftmon.sources.counting.tables import Plan, Stretch, Table, parts_in, stretches
from driftmon.sources.counting.workers import Turns, in_order
from driftmon.stats.grids import Edges, Joint
from driftmon.stats.snapshots import Snapshot

# Bytes for the distinct values of all features together, and the least that one of them gets.
_BUDGET, _SMALLEST_BUDGET = 96 * 2**20, 8 * 2**20


def count(
    tables: Sequence[Table], scope: Scope, tallies: Sequence[Tally], segments: Sequence[SegmentKey], deadline: Deadline
) -> Counts:
    counts = Counts()
    while tallies := [tally for tally in tallies if tally.windows and tally.feature not in counts.errors]:
        jobs = _jobs(tallies, scope, segments)
        set_aside = _Pass(jobs, scope, segments, deadline).read(tables)
        # Any further pass reads rows that the first has told of.
        counts.set_aside = counts.set_aside or set_aside
        counts.errors |= {job.tally.feature: job.error for job in jobs if job.error}
        tallies = [job.left_over for job in jobs]
        # Each counter is let go as its snapshots are made, so that the counts are not held twice.
        for snapshots in in_order(_Job.snapshots, (jobs.pop(0) for _ in range(len(jobs))), deadline):
            counts.snapshots |= snapshots
    counts.snapshots = {key: snapshot for key, snapshot in counts.snapshots.items() if key[0] not in counts.errors}
    return counts


@dataclass
class _Job:
    tally: Tally
    layout: Layout
    counter: CellCounter | LabelCounter
    # The windows in which some table has the feature's columns, as places in the layout.
    asked_in: set[int] = field(default_factory=set)
    error: str = ""

    @property
    def left_over(self) -> Tally:
        return replace(self.tally, windows=frozenset(self.layout.starts[self.counter.windows :].tolist()))

    def add(self, grouped: Grouped | None, turns: Turns) -> None:
        if self.error or grouped is None or grouped.windows[0] >= self.counter.windows:
            turns.skip()
            return
        if all(map(grouped.rows.stretch.source.has, self.tally.columns)):
            self.asked_in.update(grouped.windows.tolist())
        try:
            self.counter.add([grouped.rows.column(column) for column in self.tally.columns], grouped, turns)
        except TooManyValues as error:
            self.error = str(error)

    def snapshots(self) -> dict[tuple[str, int], Snapshot]:
        asked_in = set(self.layout.starts[np.array([*self.asked_in], dtype=np.int64)].tolist())
        return {(self.tally.feature, start): each for start, each in self.counter.snapshots() if start in asked_in}


def _jobs(tallies: Sequence[Tally], scope: Scope, segments: Sequence[SegmentKey]) -> list[_Job]:
    by_value = sum(not isinstance(tally.grid, Edges | Joint) for tally in tallies)
    budget = max(_BUDGET // max(by_value, 1), _SMALLEST_BUDGET)
    layout_of = cache(partial(Layout.of, scope=scope, segments=segments))
    jobs = []
    # Tallies of one column are neighbours, so that it is decoded once for them all.
    for tally in sorted(tallies, key=lambda tally: tally.columns):
        grid, layout = tally.grid, layout_of(tally.windows)
        counter = CellCounter(grid, layout) if isinstance(grid, Edges | Joint) else LabelCounter(grid, layout, budget)
        jobs.append(_Job(tally, layout, counter))
    return jobs


class _Pass:
    """One reading of the parts that overlap the jobs' windows."""

    def __init__(self, jobs: Sequence[_Job], scope: Scope, segments: Sequence[SegmentKey], deadline: Deadline) -> None:
        self._jobs, self._segments, self._deadline = jobs, segments, deadline
        self._windows = frozenset[int]().union(*{job.tally.windows for job in jobs})
        self._columns: list[Column] = [(name,) for name in (*scope.segment_by, scope.weight, scope.count) if name]
        self._columns += [column for job in jobs for column in job.tally.columns]

    def read(self, tables: Sequence[Table]) -> list[str]:
        """Gives a sentence for each kind of row that was set aside."""
        plan = parts_in(tables, self._windows)
        total = sum(len(parts) for _, parts in plan)
        set_aside: defaultdict[str, Unusable] = defaultdict(Unusable)
        for done, found in enumerate(in_order(self._count_part, self._tasks(plan), self._deadline), 1):
            self._deadline.progress("Counting", done, total)
            for name, unusable in found.items():
                set_aside[name] = set_aside[name].plus(unusable)
        return [line for name, each in set_aside.items() for line in each.tell(f"{name!r} is negative or not a number")]

    def _tasks(self, plan: Plan) -> Iterator[tuple[Stretch, Turns]]:
        turns = None
        for stretch in stretches(plan, self._columns, self._deadline):
            turns = Turns(len(self._jobs), turns)
            yield stretch, turns

    def _count_part(self, task: tuple[Stretch, Turns]) -> dict[str, Unusable]:
        stretch, turns = task
        try:
            self._deadline.check()
            rows = rows_in_scope(stretch)[0].within(self._windows)
            if not len(rows):
                return {}
            weighed, set_aside = weigh(rows, self._segments)
            grouped = lru_cache(maxsize=4)(partial(group, weighed))
            for job in self._jobs:
                self._deadline.check()
                job.add(grouped(job.layout), turns)
            return set_aside
        finally:
            turns.forgo()
