"""Counting features in tables: each part is read once, one column at a time, for all of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, lru_cache, partial

import pyarrow as pa

from driftmon.deadline import Deadline
from driftmon.histograms.grids import Edges, Joint
from driftmon.histograms.snapshots import Snapshot
from driftmon.sources.base import Column, CountRequest, Counts, Scope, SegmentKey
from driftmon.sources.counting.batches import RowBatch, batches
from driftmon.sources.counting.cell_counter import CellCounter
from driftmon.sources.counting.contents import SetAside, describe_bad_weights
from driftmon.sources.counting.groups import Grouped, GroupLayout, group
from driftmon.sources.counting.label_counter import LabelCounter, TooManyValues
from driftmon.sources.counting.tables import InputTable, tables_in_windows
from driftmon.sources.counting.workers import Turns, in_turns
from driftmon.sources.segments import segment_numbers
from driftmon.sources.value_counts import empty_snapshot

# Bytes for the distinct values of all features together, and the least that one of them gets.
_BUDGET = 128 * 2**20
_SMALLEST_BUDGET = 8 * 2**20


def count(
    tables: Sequence[InputTable],
    scope: Scope,
    requests: Sequence[CountRequest],
    segments: Sequence[SegmentKey],
    deadline: Deadline,
) -> Counts:
    """Count the requested features in the tables. It takes a further pass only for labels that overflow memory."""
    counts = Counts()
    requests = [request for request in requests if request.windows]
    while requests:
        jobs = _jobs(requests, scope, segments)
        set_aside = _read(tables, jobs, scope, segments, deadline)
        # Any further pass reads rows that the first has told of.
        counts.set_aside = counts.set_aside or set_aside
        counts.errors |= {job.request.feature: job.error for job in jobs if job.error}
        requests = [job.left_over for job in jobs if job.left_over.windows and job.request.feature not in counts.errors]
        # Each counter is let go as its snapshots are made, so that the counts are not held twice.
        while jobs:
            deadline.check()
            counts.snapshots |= jobs.pop().snapshots()
    counts.snapshots = {key: snapshot for key, snapshot in counts.snapshots.items() if key[0] not in counts.errors}
    return counts


@dataclass
class _CountingJob:
    """One request, while it is being counted."""

    request: CountRequest
    layout: GroupLayout
    counter: CellCounter | LabelCounter
    # The windows in which some table has the feature's columns.
    asked_in: set[int] = field(default_factory=set)
    error: str = ""

    @property
    def left_over(self) -> CountRequest:
        """The request for the windows that its counter gave up."""
        return replace(self.request, windows=frozenset(self.layout.starts[self.counter.windows :].tolist()))

    def add(self, grouped: Grouped | None, turns: Turns) -> None:
        if self.error or grouped is None or grouped.span.start >= self.counter.windows * self.layout.segments:
            return
        try:
            self.counter.add(self.request.columns, grouped, turns)
        except TooManyValues as error:
            self.error = str(error)
        except pa.ArrowInvalid as error:
            self.error = f"Its values in {grouped.rows.origin.table.place} cannot be read ({error}). Export them again."

    def snapshots(self) -> dict[tuple[str, int], Snapshot]:
        found = dict(self.counter.snapshots())
        nothing = empty_snapshot(self.request.grid, weighted=self.layout.sums > 1)
        counted = [start for start in self.layout.starts[: self.counter.windows].tolist() if start in self.asked_in]
        return {(self.request.feature, start): found.get(start, nothing) for start in counted}


def _jobs(requests: Sequence[CountRequest], scope: Scope, segments: Sequence[SegmentKey]) -> list[_CountingJob]:
    by_value = sum(not isinstance(request.grid, Edges | Joint) for request in requests)
    budget = max(_BUDGET // max(by_value, 1), _SMALLEST_BUDGET)
    layout_of = cache(partial(GroupLayout.of, scope=scope, segments=segments))
    jobs = []
    # Requests for one column are neighbours, so that it is decoded once for them all.
    for request in sorted(requests, key=lambda request: request.columns):
        grid = request.grid
        layout = layout_of(request.windows)
        if isinstance(grid, Edges | Joint):
            jobs.append(_CountingJob(request, layout, CellCounter(grid, layout)))
        else:
            jobs.append(_CountingJob(request, layout, LabelCounter(grid, layout, budget)))
    return jobs


def _read(
    tables: Sequence[InputTable],
    jobs: Sequence[_CountingJob],
    scope: Scope,
    segments: Sequence[SegmentKey],
    deadline: Deadline,
) -> list[str]:
    """Make one pass over the parts in the jobs' windows. Returns a sentence for each kind of row set aside."""
    windows = frozenset[int]().union(*{job.request.windows for job in jobs})
    columns: list[Column] = [(name,) for name in (*scope.segment_by, scope.weight, scope.count) if name]
    columns += [column for job in jobs for column in job.request.columns]
    tables = tables_in_windows(tables, windows)

    def count_batch(load: Callable[[], RowBatch], turns: Turns) -> tuple[int, list[tuple[str, SetAside]]]:
        batch = load()
        for job in jobs:
            if all(map(batch.rows.origin.has, job.request.columns)):
                job.asked_in.update(batch.starts)
        if len(batch.rows):
            numbers = segment_numbers(batch.rows.segment_columns(), segments) if scope.segment_by else None
            grouped = lru_cache(maxsize=4)(partial(group, batch, numbers))
            for step, job in enumerate(jobs):
                turns.skip_to(step)
                deadline.check()
                job.add(grouped(job.layout), turns)
        return batch.parts, batch.set_aside

    done = 0
    total = sum(len(table.contents.extents) for table in tables)
    set_aside = []
    loads = batches(tables, list(dict.fromkeys(columns)), windows, deadline)
    for parts, found in in_turns(count_batch, loads, len(jobs), deadline):
        done += parts
        set_aside += found
        deadline.progress("Counting", done, total)
    return describe_bad_weights(set_aside)
