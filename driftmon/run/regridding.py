"""Counting windows, and counting again on a better grid those that outgrew theirs."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress, groupby

import numpy as np

from driftmon.arrays import Floats, ratio
from driftmon.config import Feature
from driftmon.histograms.grid_types import has_known_type
from driftmon.histograms.grids import MISSING, UNNAMED, Edges, Grid, Labels
from driftmon.histograms.inference import infer_type
from driftmon.histograms.placing import is_crowded, place_edges, would_crowd
from driftmon.histograms.retyping import shows_measurements
from driftmon.histograms.samples import Sample
from driftmon.histograms.snapshots import Snapshot
from driftmon.run.choosing import first_grid
from driftmon.scoring.relabelling import without_private
from driftmon.sources.base import CountRequest, Counts, SegmentKey, Source

# So that one sample has a few hundred rows for each.
_WINDOWS_A_SAMPLE = 100
# A feature that moves in a cycle, such as with the hour, finds a grid that fits among its latest.
_GRIDS_TRIED = 32


@dataclass
class CountJob:
    """One feature to count, with the grid for each window. Grids that are placed meanwhile are added to `grids`."""

    feature: Feature
    grids: list[Grid]
    windows: Mapping[int, Grid]

    def requests(self) -> Iterator[CountRequest]:
        """Yield a request for each grid in use."""
        # By identity, since hashing a grid hashes all its edges.
        grids = {id(grid): grid for grid in self.windows.values()}
        windows: dict[int, set[int]] = {key: set() for key in grids}
        for window, grid in self.windows.items():
            windows[id(grid)].add(window)
        for key, grid in grids.items():
            yield CountRequest(self.feature.name, self.feature.reads, grid, frozenset(windows[key]))


def count_jobs(
    source: Source, jobs: Sequence[CountJob], segments: Sequence[SegmentKey], *, hide_private: bool
) -> Counts:
    """Count the jobs, then once more any window whose values no longer fit its grid."""
    counts = source.count([request for job in jobs for request in job.requests()], segments)
    outgrown = [(job, windows) for job in jobs if (windows := _outgrown_windows(job, counts))]
    moves = _better_grids(source, outgrown)
    again = [request for job, _ in outgrown for request in replace(job, windows=moves[job.feature.name]).requests()]
    if again:
        counts.snapshots |= source.count(again, segments).snapshots
    if hide_private:
        counts.snapshots = {key: without_private(each, key[0]) for key, each in counts.snapshots.items()}
    return counts


def _outgrown_windows(job: CountJob, counts: Counts) -> list[int]:
    if job.feature.edges:
        return []
    name = job.feature.name
    snapshots = {window: each for window in job.windows if (each := counts.snapshots.get((name, window)))}
    outgrown: list[int] = []
    for _, run in groupby(snapshots, lambda window: id(snapshots[window].grid)):
        windows = list(run)
        outgrown += compress(windows, _have_outgrown(job.feature, [snapshots[window] for window in windows]))
    return outgrown


def _have_outgrown(feature: Feature, snapshots: Sequence[Snapshot]) -> Iterable[bool]:
    """Return whether each of some snapshots has outgrown the grid that they share."""
    grid = snapshots[0].grid
    if isinstance(grid, Edges):
        cells = np.array([each.counts[0] for each in snapshots])
        rows = np.array([each.rows[0] for each in snapshots])
        numbers = cells[:, :UNNAMED]
        return is_crowded(grid, numbers, ratio(rows * numbers.sum(axis=1), cells.sum(axis=1)))
    if not has_known_type(grid):
        return [bool(each.counts[0, :MISSING].any()) for each in snapshots]
    return [feature.stated_type is None and shows_measurements(each) for each in snapshots]


def _better_grids(source: Source, outgrown: Sequence[tuple[CountJob, list[int]]]) -> dict[str, dict[int, Grid]]:
    """Return, by feature and window, the grid to count on in place of one that was outgrown."""
    moves: dict[str, dict[int, Grid]] = {job.feature.name: {} for job, _ in outgrown}
    all_windows = sorted({window for _, windows in outgrown for window in windows})
    for at in range(0, len(all_windows), _WINDOWS_A_SAMPLE):
        sampled = set(all_windows[at : at + _WINDOWS_A_SAMPLE])
        concerned = [(job, windows) for job, windows in outgrown if not sampled.isdisjoint(windows)]
        columns = dict.fromkeys(column for job, _ in concerned for column in job.feature.reads)
        sample = source.sample(list(columns), sampled)
        for job, windows in concerned:
            for window in sorted(sampled.intersection(windows)):
                grid = _better_grid(job, window, sample)
                if grid != job.windows[window]:
                    moves[job.feature.name][window] = grid
    return moves


def _better_grid(job: CountJob, window: int, sample: Sample) -> Grid:
    feature = job.feature
    grid = job.windows[window]
    if not has_known_type(job.grids[-1]):
        typed = first_grid(feature, [sample])
        # Values too rare for the sample to meet have been counted as labels, and stay so.
        job.grids.append(typed if has_known_type(typed) or feature.columns else Labels())
    if not has_known_type(grid):
        return job.grids[-1]
    name = feature.reads[0][0]
    column = sample.columns.get(name)
    if isinstance(grid, Labels) and (column is None or infer_type(column, name) != "continuous"):
        return grid
    values: Floats = column.numbers[sample.windows == window] if column else np.empty(0)
    earlier = [each for each in job.grids if isinstance(each, Edges)]
    for known in (grid, *earlier[:1], *earlier[-_GRIDS_TRIED:]):
        if isinstance(known, Edges) and not would_crowd(known, values):
            return known
    job.grids.append(place_edges(values, feature.bins or 10, feature.special, earlier))
    return job.grids[-1]
