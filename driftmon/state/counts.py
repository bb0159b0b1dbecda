"""Writing new snapshots over stored ones, and telling which segments that changed."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
import sqlalchemy as sa

from driftmon.histograms.grids import MISSING, UNNAMED, Grid
from driftmon.histograms.snapshots import ALL_ROWS, Snapshot
from driftmon.state import fingerprints
from driftmon.store.catalog import StoredFeature
from driftmon.store.deleting import delete_reference
from driftmon.store.snapshots import SnapshotWrite, read_grid_ids, read_snapshots, write_snapshots

# By feature id, its grids with their ids.
GridIds = Mapping[int, Mapping[Grid, int]]
# By window, the segments whose counts changed, or None for all of them.
ChangedSegments = dict[int, list[int] | None]


class FeatureCounts(NamedTuple):
    """What counting gave for one feature."""

    feature: StoredFeature
    # All its grids, oldest first, with any that were placed while counting.
    grids: Sequence[Grid]
    # By window. None removes the stored snapshot.
    snapshots: Mapping[int, Snapshot | None]
    # Those of the windows that have a stored snapshot.
    replaces: Sequence[int] = ()


def write_changes(db: sa.Connection, counts: Sequence[FeatureCounts], grids: GridIds) -> dict[int, ChangedSegments]:
    """Store the snapshots that differ from those stored, and return what changed, by feature id."""
    changes: dict[int, ChangedSegments] = {}
    writes = []
    for each in counts:
        feature_id = each.feature.id
        stored = read_snapshots(db, feature_id, grids[feature_id], each.replaces)
        changes[feature_id] = {}
        for window, snapshot in each.snapshots.items():
            segments = _changed_segments(stored.get(window), snapshot)
            if segments != []:
                changes[feature_id][window] = segments
                writes.append(SnapshotWrite(feature_id, window, snapshot))
    write_snapshots(db, writes, grids)
    return changes


def as_stored(counts: FeatureCounts, written: Iterable[int], grids: Iterable[Grid]) -> dict[int, Snapshot]:
    """Return those of the snapshots just `written` that are as reading would give them: on one of these very grids."""
    known = set(map(id, grids))
    return {window: each for window in written if (each := counts.snapshots[window]) and id(each.grid) in known}


def replace_reference(db: sa.Connection, counts: Sequence[FeatureCounts], grids: GridIds) -> bool:
    """Store a baseline source's snapshots, and return whether a feature that it had before now counts otherwise.

    Only all rows together are compared, since a segment that the monitor has newly met moves rows out of the pool.
    """
    has_changed = False
    writes = []
    for each in counts:
        feature_id = each.feature.id
        windows = read_grid_ids(db, feature_id, reference=True)
        stored = read_snapshots(db, feature_id, grids[feature_id], windows, reference=True)
        if stored and _totals(stored) != _totals(each.snapshots):
            has_changed = True
        writes += [SnapshotWrite(feature_id, window, snapshot) for window, snapshot in each.snapshots.items()]
    delete_reference(db, [each.feature.id for each in counts])
    write_snapshots(db, writes, grids, reference=True)
    return has_changed


def fingerprint_counts(counts: Sequence[FeatureCounts]) -> str:
    """Return a fingerprint of what all rows together hold."""
    return fingerprints.digest({each.feature.name: _totals(each.snapshots) for each in counts})


def _totals(snapshots: Mapping[int, Snapshot | None]) -> dict[int, object]:
    return {window: _by_segment(snapshot).get(ALL_ROWS) for window, snapshot in snapshots.items() if snapshot}


def _changed_segments(old: Snapshot | None, new: Snapshot | None) -> list[int] | None:
    """Return the segments whose counts differ, or None for all of them."""
    if old is None or new is None or old.grid != new.grid:
        return None
    arrays = ((old.segments, new.segments), (old.rows, new.rows), (old.counts, new.counts))
    if old.labels == new.labels and all(np.array_equal(before, after) for before, after in arrays):
        return []
    before = _by_segment(old)
    after = _by_segment(new)
    return sorted(segment for segment in before.keys() | after.keys() if before.get(segment) != after.get(segment))


def _by_segment(snapshot: Snapshot) -> dict[int, object]:
    """Return each segment's rows and filled cells, whatever labels only other segments have."""
    own_cells = snapshot.labels or range(snapshot.counts.shape[1] - 2)
    cells = [*own_cells, UNNAMED, MISSING]
    # A database may add weights up in another order each time.
    rounded = snapshot.counts if snapshot.squares is None else snapshot.counts.astype(np.float32)
    found: dict[int, object] = {}
    for segment, rows, counts in zip(snapshot.segments.tolist(), snapshot.rows.tolist(), rounded.tolist(), strict=True):
        filled = {repr(cell): float(count) for cell, count in zip(cells, counts, strict=True) if count}
        found[segment] = (float(rows), filled)
    return found
