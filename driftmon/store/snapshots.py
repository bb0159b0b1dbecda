"""Snapshots in the store, each one compressed array for all its segments."""

import zlib
from collections.abc import Collection, Iterable, Mapping
from typing import NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa

from driftmon.arrays import Floats
from driftmon.histograms.grids import Grid
from driftmon.histograms.snapshots import Snapshot
from driftmon.store import tables
from driftmon.store.records import remove, upsert

# Keeps a list of windows within what every database takes as parameters of one statement.
_WINDOWS_A_QUERY = 10_000

_WHOLE_TYPES = ((2**8, "u1"), (2**16, "<u2"), (2**32, "<u4"), (2**64, "<u8"))

_table = tables.snapshots
_OF_FEATURE = (_table.c.feature_id == sa.bindparam("feature_id"), _table.c.reference == sa.bindparam("reference"))
_GRID_IDS = sa.select(_table.c.window_start, _table.c.grid_id).where(*_OF_FEATURE).order_by(_table.c.window_start)
_SNAPSHOTS = sa.select(_table.c.window_start, _table.c.grid_id, _table.c.packed).where(
    *_OF_FEATURE, _table.c.window_start.in_(sa.bindparam("windows", expanding=True))
)


class SnapshotWrite(NamedTuple):
    """One feature's snapshot in one window. None removes the stored one."""

    feature_id: int
    window: int
    snapshot: Snapshot | None


def read_grid_ids(db: sa.Connection, feature_id: int, reference: bool = False) -> dict[int, int]:
    """Return the id of the grid of each window in which a feature has a snapshot, oldest first."""
    return dict(db.execute(_GRID_IDS, {"feature_id": feature_id, "reference": reference}).all())


def read_grid_ids_between(
    db: sa.Connection, feature_ids: Collection[int], first: int, last: int
) -> dict[int, dict[int, int]]:
    """Return what `read_grid_ids` does for each of many features, in the monitor's windows from `first` to `last`."""
    query = sa.select(_table.c.feature_id, _table.c.window_start, _table.c.grid_id).where(
        _table.c.feature_id.in_(feature_ids),
        _table.c.reference == sa.false(),
        _table.c.window_start.between(first, last),
    )
    found: dict[int, dict[int, int]] = {feature_id: {} for feature_id in feature_ids}
    for feature_id, window, grid_id in db.execute(query):
        found[feature_id][window] = grid_id
    return found


def read_snapshots(
    db: sa.Connection, feature_id: int, grids: Mapping[Grid, int], windows: Collection[int], reference: bool = False
) -> dict[int, Snapshot]:
    """Return a feature's snapshots in those of these windows that have one."""
    by_id = {grid_id: grid for grid, grid_id in grids.items()}
    wanted = sorted(windows)
    found = {}
    for at in range(0, len(wanted), _WINDOWS_A_QUERY):
        parameters = {"feature_id": feature_id, "reference": reference, "windows": wanted[at : at + _WINDOWS_A_QUERY]}
        for window, grid_id, packed in db.execute(_SNAPSHOTS, parameters).all():
            found[window] = decode_snapshot(packed, by_id[grid_id])
    return found


def write_snapshots(
    db: sa.Connection,
    writes: Iterable[SnapshotWrite],
    grids: Mapping[int, Mapping[Grid, int]],
    reference: bool = False,
) -> None:
    """Store snapshots. `grids` has each feature's grids with their ids."""
    kept = []
    removed = []
    for feature_id, window, snapshot in writes:
        key = {"feature_id": feature_id, "reference": reference, "window_start": window}
        if snapshot is None:
            removed.append(key)
        else:
            kept.append({**key, "grid_id": grids[feature_id][snapshot.grid], "packed": encode_snapshot(snapshot)})
    upsert(db, _table, kept)
    remove(db, _table, removed)


def encode_snapshot(snapshot: Snapshot) -> bytes:
    """Return a line of JSON that describes a snapshot's arrays, then their bytes, all compressed."""
    named = {"counts": snapshot.counts, "rows": snapshot.rows, "squares": snapshot.squares, "cuts": snapshot.cuts}
    arrays = {name: _narrowed(array) for name, array in named.items() if array is not None}
    head = {
        "segments": snapshot.segments.tolist(),
        "labels": snapshot.labels,
        "arrays": [(name, array.dtype.str, array.shape) for name, array in arrays.items()],
    }
    body = b"".join(each.tobytes() for each in arrays.values())
    return zlib.compress(orjson.dumps(head) + b"\n" + body, 1)


def decode_snapshot(packed: bytes, grid: Grid) -> Snapshot:
    """Return the snapshot that `encode_snapshot` gave these bytes for."""
    line, _, body = zlib.decompress(packed).partition(b"\n")
    head = orjson.loads(line)
    arrays = {}
    offset = 0
    for name, kind, shape in head["arrays"]:
        array = np.ndarray(shape, kind, body, offset)
        arrays[name] = array.astype(np.float64)
        offset += array.nbytes
    return Snapshot(
        grid,
        segments=np.array(head["segments"]),
        labels=tuple(head["labels"]),
        counts=arrays["counts"],
        rows=arrays["rows"],
        squares=arrays.get("squares"),
        cuts=arrays.get("cuts"),
    )


def _narrowed(array: Floats) -> np.ndarray:
    """Return an array in the narrowest little-endian type that holds it exactly."""
    largest = array.max()
    if largest < 2**53:
        whole = array.astype(next(kind for limit, kind in _WHOLE_TYPES if largest < limit))
        if (whole == array).all():
            return whole
    return array.astype("<f8")
