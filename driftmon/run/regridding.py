"""Counting windows, and counting again on a better grid those that outgrew theirs."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Feature
from driftmon.histograms.grids import MISSING, UNNAMED, Edges, Grid, Labels
from driftmon.histograms.placing import is_crowded, place_edges, would_crowd
from driftmon.histograms.samples import Sample
from driftmon.histograms.snapshots import Snapshot
from driftmon.run.choosing import first_grid, has_known_type
from driftmon.sources.base import CountRequest, Counts, SegmentKey, Source

# So that one sample has a few hundred rows for each.
_WINDOWS_A_SAMPLE = 100
# A feature that moves in a cycle, such as with the hour, finds a grid that fits among its latest.
_GRIDS_TRIED = 32


@dataclass
class Job:
    """One feature to count. New grids are added to `grids`."""

    feature: Feature
    grids: list[Grid]
    windows: Mapping[int, Grid]

    def tallies(self) -> Iterator[CountRequest]:
        by_grid: dict[int, tuple[Grid, set[int]]] = {}
        for window, grid in self.windows.items():
            by_grid.setdefault(id(grid), (grid, set()))[1].add(window)
        for grid, windows in by_grid.values():
            yield CountRequest(self.feature.name, self.feature.reads, grid, frozenset(windows))


def count_jobs(source: Source, jobs: Sequence[Job], segments: Sequence[SegmentKey]) -> Counts:
    counts = source.count([tally for job in jobs for tally in job.tallies()], segments)
    outgrown = [(job, found) for job in jobs if (found := _outgrown(job, counts))]
    windows = sorted({window for _, found in outgrown for window in found})
    moves: dict[str, dict[int, Grid]] = {job.feature.name: {} for job, _ in outgrown}
    for at in range(0, len(windows), _WINDOWS_A_SAMPLE):
        some = set(windows[at : at + _WINDOWS_A_SAMPLE])
        concerned = [(job, sorted(some.intersection(found))) for job, found in outgrown if not some.isdisjoint(found)]
        sample = source.sample(
            list(dict.fromkeys(column for job, _ in concerned for column in job.feature.reads)), some
        )
        for job, its_windows in concerned:
            for window in its_windows:
                if (grid := _better_grid(job, window, sample)) != job.windows[window]:
                    moves[job.feature.name][window] = grid
    if again := [tally for job, _ in outgrown for tally in replace(job, windows=moves[job.feature.name]).tallies()]:
        counts.snapshots |= source.count(again, segments).snapshots
    return counts


def _outgrown(job: Job, counts: Counts) -> list[int]:
    snapshots = ((window, counts.snapshots.get((job.feature.name, window))) for window in job.windows)
    return [window for window, snapshot in snapshots if snapshot and not job.feature.edges and _has_outgrown(snapshot)]


def _has_outgrown(snapshot: Snapshot) -> bool:
    cells = snapshot.counts[0]
    if isinstance(snapshot.grid, Edges):
        numbers = cells[:UNNAMED]
        return is_crowded(snapshot.grid, numbers, snapshot.rows[0] * numbers.sum() / (cells.sum() or 1))
    return not has_known_type(snapshot.grid) and bool(cells[:MISSING].any())


def _better_grid(job: Job, window: int, sample: Sample) -> Grid:
    feature, grid = job.feature, job.windows[window]
    if not has_known_type(job.grids[-1]):
        settled = first_grid(feature, [sample])
        # Values too rare for the sample to meet have been counted as labels, and stay so.
        job.grids.append(settled if has_known_type(settled) or feature.columns else Labels())
    if not isinstance(grid, Edges):
        return job.grids[-1]
    column = sample.columns.get(feature.reads[0][0])
    values: Floats = column.numbers[sample.windows == window] if column else np.empty(0)
    earlier = [each for each in job.grids if isinstance(each, Edges)]
    for known in (grid, earlier[0], *earlier[-_GRIDS_TRIED:]):
        if not would_crowd(known, values):
            return known
    job.grids.append(place_edges(values, feature.bins or 10, feature.special, earlier))
    return job.grids[-1]
