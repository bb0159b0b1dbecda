"""Counting the due windows in pieces, oldest first, and storing each piece in one transaction."""

import logging
import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import sqlalchemy as sa

from driftmon.config import SqlSource
from driftmon.histograms.grids import Edges, Grid, Joint
from driftmon.histograms.snapshots import ALL_ROWS, MOST_LABELS, Snapshot
from driftmon.run.choosing import has_known_type
from driftmon.run.faults import error_of
from driftmon.run.plan import RECOUNT, DueWindow, is_open, pack_files
from driftmon.run.preparing import Grids, note_pooled, segment_keys, store_grids
from driftmon.run.regridding import Job, count_jobs
from driftmon.sources.base import Counts, Source
from driftmon.state.monitor_state import MonitorState
from driftmon.state.watching import Watched
from driftmon.store import catalog
from driftmon.store.catalog import StoredWindow
from driftmon.store.snapshots import read_grid_ids, read_snapshots, write_snapshots

log = logging.getLogger(__name__)

# Counting holds about two copies of a piece's cells at its peak.
_PIECE_BYTES = 128 * 2**20
# A database is given minutes of work at a time, so that a timeout loses little.
_SQL_PIECE_VALUES = 500_000_000
_COMPARED = ("segments", "rows", "counts")


def count_in_pieces(
    state: MonitorState, source: Source, grids: Grids, due: Sequence[DueWindow]
) -> Iterator[Sequence[DueWindow]]:
    """Yields each piece once it is stored."""
    with state.store.read() as db:
        counted = {stored.id: read_grid_ids(db, stored.id) for _, stored in state.watched}
    for piece in _pieces(state, grids, due):
        jobs = [
            _job(watched, grids[watched.stored.id], counted[watched.stored.id], piece, due[-1])
            for watched in state.watched
        ]
        counts = count_jobs(source, jobs, segment_keys(state)) if any(job.windows for job in jobs) else Counts()
        for sentence in counts.set_aside:
            log.warning("%s: %s", state.monitor.name, sentence)
        newest = max(due[-1].start, state.newest or due[-1].start)
        at_newest = [watched for watched, job in zip(state.watched, jobs, strict=True) if newest in job.windows]
        errors = {each.config.name: error_of(state, each, source, counts, newest) for each in at_newest}
        forced = {each.start for each in piece if (old := state.windows.get(each.start)) and old.stamp == RECOUNT}
        with state.write() as db:
            reshaped = _store_windows(db, state, piece, counts)
            for watched, job in zip(state.watched, jobs, strict=True):
                changes = _store_snapshots(db, watched, job, grids[watched.stored.id], counts, forced)
                watched.stored.note_changes(changes | dict.fromkeys(reshaped))
                if job.feature.name in errors:
                    watched.stored.note_error(errors[job.feature.name], newest)
            catalog.features.save(db, [stored for _, stored in state.watched])
        yield piece


def _pieces(state: MonitorState, grids: Grids, due: Sequence[DueWindow]) -> Iterator[Sequence[DueWindow]]:
    latest = [next(reversed(grids[stored.id])) for _, stored in state.watched]
    cells = sum(grid.cells if isinstance(grid, Edges | Joint) else MOST_LABELS for grid in latest)
    window_bytes = 8 * cells * (len(state.segments) + 1) * (3 if state.monitor.weight else 1)
    most_windows = max(1, _PIECE_BYTES // max(window_bytes, 1))
    most_rows = _SQL_PIECE_VALUES / max(len(latest), 1) if isinstance(state.monitor.source, SqlSource) else math.inf
    piece: list[DueWindow] = []
    rows = 0
    for each in due:
        if piece and (len(piece) == most_windows or rows + each.holding.rows > most_rows):
            yield piece
            piece, rows = [], 0
        piece.append(each)
        rows += each.holding.rows
    if piece:
        yield piece


def _job(
    watched: Watched, grids: dict[Grid, int], counted: Mapping[int, int], piece: Sequence[DueWindow], last: DueWindow
) -> Job:
    """A window keeps its grid, so that counting it again changes only what its rows changed."""
    own = {grid_id: grid for grid, grid_id in grids.items() if has_known_type(grid)}
    latest, retry = next(reversed(grids)), last.start if watched.stored.error else None
    wanted = [each.start for each in piece if each.count_again or each.start not in counted or each.start == retry]
    return Job(watched.config, list(grids), {start: own.get(counted.get(start, -1), latest) for start in wanted})


def _store_windows(db: sa.Connection, state: MonitorState, piece: Sequence[DueWindow], counts: Counts) -> list[int]:
    """Returns the windows that are new or whose segments changed, which bears on every result in them."""
    by_window: dict[int, list[Snapshot]] = {}
    for (_, start), snapshot in counts.snapshots.items():
        by_window.setdefault(start, []).append(snapshot)
    monitor, features, reshaped = state.monitor, state.counted_features(), []
    for start, holding, count_again in piece:
        old, snapshots = state.windows.get(start), by_window.get(start, [])
        if old and not count_again:
            old.features = features
            continue
        rows = math.ceil(max((each.rows[0] for each in snapshots), default=holding.rows))
        segments = bytes(sorted({ALL_ROWS}.union(*(each.segments.tolist() for each in snapshots))))
        end, files = monitor.calendar.end_of(start) if monitor.time else start + 1, pack_files(holding.files)
        window = StoredWindow(
            state.history.id, start, end, False, rows, holding.rows, holding.stamp, files, features, segments
        )
        window.provisional = old.provisional if old else is_open(monitor, window, state.now)
        reshaped += [] if old and old.segments == segments else [start]
        state.windows[start] = window
        note_pooled(db, state, segments)
    state.windows = dict(sorted(state.windows.items()))
    catalog.windows.save(db, [state.windows[each.start] for each in piece])
    return reshaped


def _store_snapshots(
    db: sa.Connection, watched: Watched, job: Job, grids: dict[Grid, int], counts: Counts, forced: set[int]
) -> dict[int, list[int] | None]:
    """Returns, for each window that changed, the segments that did. A column that went missing takes no history."""
    feature_id = watched.stored.id
    store_grids(db, watched.stored, grids, job.grids)
    old = read_snapshots(db, feature_id, grids, job.windows)
    new = {start: counts.snapshots.get((job.feature.name, start)) for start in job.windows}
    changes = {
        start: segments
        for start, snapshot in new.items()
        if (snapshot or (start in forced and start in old))
        and (segments := _changed_segments(old.get(start), snapshot)) != []
    }
    write_snapshots(db, feature_id, grids, {start: new[start] for start in changes})
    return changes


def _changed_segments(old: Snapshot | None, new: Snapshot | None) -> list[int] | None:
    """None for all of them."""
    if old is None or new is None or old.grid != new.grid:
        return None
    if old.labels == new.labels and all(np.array_equal(getattr(old, name), getattr(new, name)) for name in _COMPARED):
        return []
    before, after = _by_segment(old), _by_segment(new)
    return sorted(segment for segment in before.keys() | after.keys() if before.get(segment) != after.get(segment))


def _by_segment(snapshot: Snapshot) -> dict[int, object]:
    """What each segment holds, whatever labels only other segments have."""
    cells = [*(snapshot.labels or range(snapshot.counts.shape[1] - 2)), -2, -1]
    # A database may add weights up in another order each time.
    rounded = snapshot.counts.astype(np.float32) if snapshot.squares is not None else snapshot.counts
    return {
        segment: (rows, [(cell, count) for cell, count in zip(cells, counts, strict=True) if count])
        for segment, rows, counts in zip(
            snapshot.segments.tolist(), snapshot.rows.tolist(), rounded.tolist(), strict=True
        )
    }
