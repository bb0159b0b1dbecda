"""Snapshots in the store, each one compressed array for all its segments."""

import json
import zlib
from collections.abc import Collection, Mapping

import numpy as np
import sqlalchemy as sa

from driftmon.histograms.grids import Grid
from driftmon.histograms.snapshots import Snapshot
from driftmon.store import tables
from driftmon.store.grids import add_grid as add_grid
from driftmon.store.grids import read_grids as read_grids
from driftmon.store.records import remove, upsert

_ARRAYS = ("counts", "rows", "squares", "cuts")
# Keeps a list of windows within what every database takes as parameters of one statement.
_WINDOWS_A_QUERY = 10_000


def read_grid_ids(db: sa.Connection, feature_id: int, reference: bool = False) -> dict[int, int]:
    """The grid of each window that has a snapshot, oldest first."""
    table = tables.snapshots
    query = sa.select(table.c.window_start, table.c.grid_id).order_by(table.c.window_start)
    rows = db.execute(query.where(table.c.feature_id == feature_id, table.c.reference == reference)).all()
    return dict(rows)


def read_snapshots(
    db: sa.Connection, feature_id: int, grids: Mapping[Grid, int], windows: Collection[int], reference: bool = False
) -> dict[int, Snapshot]:
    table, by_id, wanted = tables.snapshots, {grid_id: grid for grid, grid_id in grids.items()}, sorted(windows)
    query = sa.select(table.c.window_start, table.c.grid_id, table.c.packed)
    query = query.where(table.c.feature_id == feature_id, table.c.reference == reference)
    return {
        window: _unpack(packed, by_id[grid_id])
        for at in range(0, len(wanted), _WINDOWS_A_QUERY)
        for window, grid_id, packed in db.execute(
            query.where(table.c.window_start.in_(wanted[at : at + _WINDOWS_A_QUERY]))
        )
    }


def write_snapshots(
    db: sa.Connection,
    feature_id: int,
    grids: Mapping[Grid, int],
    snapshots: Mapping[int, Snapshot | None],
    reference: bool = False,
) -> None:
    """None removes a window's snapshot."""
    table, key = tables.snapshots, {"feature_id": feature_id, "reference": reference}
    kept = [
        {**key, "window_start": window, "grid_id": grids[snapshot.grid], "packed": _pack(snapshot)}
        for window, snapshot in snapshots.items()
        if snapshot
    ]
    upsert(db, table, kept)
    remove(db, table, [{**key, "window_start": window} for window, snapshot in snapshots.items() if not snapshot])


def _pack(snapshot: Snapshot) -> bytes:
    """A line of JSON that describes the arrays, then their bytes, little-endian, in the narrowest exact type."""
    arrays = {}
    for name in _ARRAYS:
        if (array := getattr(snapshot, name)) is not None:
            whole = array.max() < 2**53 and (array == np.floor(array)).all()
            narrowest = np.min_scalar_type(int(array.max())) if whole else array.dtype
            arrays[name] = array.astype(narrowest.newbyteorder("<"))
    head = {
        "segments": snapshot.segments.tolist(),
        "labels": snapshot.labels,
        "arrays": [(name, array.dtype.str, array.shape) for name, array in arrays.items()],
    }
    return zlib.compress(b"".join([json.dumps(head).encode(), b"\n", *(each.tobytes() for each in arrays.values())]), 3)


def _unpack(packed: bytes, grid: Grid) -> Snapshot:
    line, _, body = zlib.decompress(packed).partition(b"\n")
    head, arrays, offset = json.loads(line), {}, 0
    for name, kind, shape in head["arrays"]:
        array = np.ndarray(shape, kind, body, offset)
        arrays[name], offset = array.astype(np.float64), offset + array.nbytes
    return Snapshot(grid, np.array(head["segments"]), labels=tuple(head["labels"]), **arrays)
