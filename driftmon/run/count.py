"""Counting the due windows in pieces, oldest first. Each piece is stored in one transaction."""

import logging
import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

from driftmon.errors import TimedOut
from driftmon.histograms.grid_types import has_known_type, is_superseded
from driftmon.histograms.grids import MISSING_LABEL, Edges, Joint
from driftmon.histograms.snapshots import ALL_ROWS, MOST_LABELS, POOLED, Snapshot, segments_in
from driftmon.run.ageing import pack_files
from driftmon.run.plan import DueWindow
from driftmon.run.provisional import is_open
from driftmon.run.regridding import CountJob, count_jobs
from driftmon.sources.base import Counts, Source
from driftmon.sources.names import find_column, no_such_column
from driftmon.state.counts import FeatureCounts
from driftmon.state.monitor_state import MonitorState
from driftmon.state.watching import Watched
from driftmon.store.catalog import GONE, RECOUNT, StoredWindow
from driftmon.store.snapshots import read_grid_ids, read_grid_ids_between

log = logging.getLogger(__name__)

# Counting holds about two copies of a piece's cells at its peak.
_PIECE_BYTES = 128 * 2**20
# A database is given minutes of work at a time, so that a timeout loses little.
_QUERIED_PIECE_VALUES = 500_000_000


def count_in_pieces(state: MonitorState, source: Source, due: Sequence[DueWindow]) -> Iterator[Sequence[DueWindow]]:
    """Count and store the due windows, and yield each piece once it is stored."""
    for piece in _pieces(state, due):
        try:
            _count_piece(state, source, piece, last_due=due[-1].start)
        except TimedOut:
            # Not even one piece fitted in the run, so the next run tries smaller ones.
            if piece[0] is due[0]:
                state.record_backlog(state.history.windows_left, piece_windows=max(1, len(piece) // 4))
            raise
        yield piece


def _pieces(state: MonitorState, due: Sequence[DueWindow]) -> Iterator[Sequence[DueWindow]]:
    grids = [list(state.grids_of(stored))[-1] for _, stored in state.watched]
    cells = sum(grid.cells if isinstance(grid, Edges | Joint) else MOST_LABELS for grid in grids)
    arrays = 3 if state.monitor.weight else 1
    window_bytes = 8 * cells * (len(state.segments) + 1) * arrays
    most_windows = min(max(1, _PIECE_BYTES // max(window_bytes, 1)), state.history.piece_windows or len(due))
    most_rows = _QUERIED_PIECE_VALUES / max(len(grids), 1) if state.monitor.source.is_queried else math.inf
    piece: list[DueWindow] = []
    rows = 0
    for window in due:
        if piece and (len(piece) == most_windows or rows + window.contents.rows > most_rows):
            yield piece
            piece = []
            rows = 0
        piece.append(window)
        rows += window.contents.rows
    if piece:
        yield piece


def _count_piece(state: MonitorState, source: Source, piece: Sequence[DueWindow], last_due: int) -> None:
    feature_ids = [stored.id for _, stored in state.watched]
    with state.store.read() as db:
        counted = read_grid_ids_between(db, feature_ids, piece[0].start, piece[-1].start)
    jobs = [_job(state, watched, counted[watched.stored.id], piece, last_due) for watched in state.watched]
    counts = Counts()
    if any(job.windows for job in jobs):
        counts = count_jobs(source, jobs, state.segment_keys, hide_private=state.monitor.hides_private)
    _drop_unknown_segments(state, piece, counts)
    for sentence in counts.set_aside:
        log.warning("%s: %s", state.monitor.name, sentence)

    newest = last_due if state.newest is None else max(last_due, state.newest)
    # A year with none of the questions is more likely the wrong file.
    has_any = any(start == newest for _, start in counts.snapshots) or any(newest in each for each in counted.values())
    may_drop = state.monitor.window == "year" and has_any
    features = []
    errors = {}
    for watched, job in zip(state.watched, jobs, strict=True):
        features.append(_feature_counts(state, watched, job, counts, counted[watched.stored.id]))
        if newest in job.windows:
            errors[watched.config.name] = _error_in_newest(state, watched, source, counts, newest, may_drop=may_drop)
    state.record_counts(_stored_windows(state, piece, counts), features, errors)


def _drop_unknown_segments(state: MonitorState, piece: Sequence[DueWindow], counts: Counts) -> None:
    """Where a file lacks a `segment_by` column, keep its rows out of the segments whose value is really missing."""
    unknown = {}
    for due in piece:
        if lacking := due.contents.lacking:
            segments = (each for each in state.segments if MISSING_LABEL in map(each.labels.get, lacking))
            unknown[due.start] = [POOLED, *(each.segment for each in segments)]
    for (feature, start), snapshot in counts.snapshots.items():
        if start in unknown:
            counts.snapshots[feature, start] = snapshot.without(unknown[start])


def _job(
    state: MonitorState, watched: Watched, counted: Mapping[int, int], piece: Sequence[DueWindow], last_due: int
) -> CountJob:
    """Return the windows of a piece that one feature needs counted.

    A window keeps its grid, so that counting it again changes only what its rows changed.
    """
    grids = state.grids_of(watched.stored)
    latest = list(grids)[-1]
    usable = {grid_id: grid for grid, grid_id in grids.items() if not is_superseded(grid, latest)}
    by_id = {grid_id: grid for grid_id, grid in usable.items() if has_known_type(grid)}
    counted = {start: grid_id for start, grid_id in counted.items() if grid_id in usable}
    retried = last_due if watched.stored.error else None
    wanted = [each.start for each in piece if each.count_again or each.start not in counted or each.start == retried]
    return CountJob(watched.config, list(grids), {start: by_id.get(counted.get(start, -1), latest) for start in wanted})


def _feature_counts(
    state: MonitorState, watched: Watched, job: CountJob, counts: Counts, counted: Collection[int]
) -> FeatureCounts:
    """Return a feature's new snapshots. A column that went missing keeps its old ones, but for a recount."""
    snapshots: dict[int, Snapshot | None] = {}
    for start in job.windows:
        snapshot = counts.snapshots.get((job.feature.name, start))
        if snapshot or (start in counted and state.windows[start].stamp == RECOUNT):
            snapshots[start] = snapshot
    return FeatureCounts(watched.stored, job.grids, snapshots, [start for start in snapshots if start in counted])


def _stored_windows(state: MonitorState, piece: Sequence[DueWindow], counts: Counts) -> list[StoredWindow]:
    by_window: dict[int, list[Snapshot]] = {}
    for (_, start), snapshot in counts.snapshots.items():
        by_window.setdefault(start, []).append(snapshot)
    features = state.counted_features()
    windows = []
    for due in piece:
        if due.count_again:
            windows.append(_counted_window(state, due, by_window.get(due.start, []), features))
        else:
            windows.append(replace(state.windows[due.start], features=features))
    return windows


def _counted_window(state: MonitorState, due: DueWindow, snapshots: Sequence[Snapshot], features: str) -> StoredWindow:
    monitor = state.monitor
    end = monitor.calendar.end_of(due.start) if monitor.time else due.start + 1
    old = state.windows.get(due.start)
    now = int(state.now)
    is_same_size = old is not None and old.source_rows == due.contents.rows
    return StoredWindow(
        history_id=state.history.id,
        window_start=due.start,
        window_end=end,
        provisional=old.provisional if old else is_open(monitor, end, state.now),
        rows=math.ceil(max((each.rows[0] for each in snapshots), default=due.contents.rows)),
        source_rows=due.contents.rows,
        stamp=due.contents.stamp,
        files=pack_files(due.contents.files),
        features=features,
        segments=bytes(segments_in(snapshots) if monitor.segment_by else [ALL_ROWS]),
        grew=old.grew if old and is_same_size else min(due.contents.saved or now, now),
    )


def _error_in_newest(
    state: MonitorState, watched: Watched, source: Source, counts: Counts, newest: int, *, may_drop: bool
) -> str | None:
    """Return why a feature cannot be scored in the newest window while others can, or None.

    Only a named feature must be there. With `may_drop`, as in a yearly survey, an earlier file's having it will do.
    """
    feature = watched.config
    if feature.name in counts.errors or state.monitor.features is None:
        return counts.errors.get(feature.name)
    if (feature.name, newest) in counts.snapshots:
        return None if feature.expect else _why_baseline_lost(state, watched)
    columns = source.columns()
    if may_drop and all(find_column(names, columns) for names in feature.reads):
        return None
    wanted = [names[0] for names in feature.reads]
    absent = next((column for column in wanted if column not in columns), wanted[0])
    place = f"The newest window, {state.history.window_name(newest)},"
    return no_such_column(absent, [column for column in columns if column != absent], place)


def _why_baseline_lost(state: MonitorState, watched: Watched) -> str | None:
    def counted() -> Collection[int]:
        with state.store.read() as db:
            return read_grid_ids(db, watched.stored.id, reference=state.baseline.source is not None)

    is_gone = {start: window.stamp == GONE for start, window in state.windows.items()}
    return state.baseline.why_lost(is_gone, counted)
