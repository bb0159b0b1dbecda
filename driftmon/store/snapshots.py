"""Snapshots in the store, each one compressed array for all its segments."""

import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
import orjson
import sqlalchemy as sa
from numpy.typing import NDArray

from driftmon.arrays import Floats, Ints
from driftmon.histograms.grids import Grid
from driftmon.histograms.snapshots import Snapshot
from driftmon.store import tables
from driftmon.store.compressing import compressed, decompressed
from driftmon.store.records import remove, upsert_tuples

# Keeps a list of windows within what every database takes as parameters of one statement.
_WINDOWS_A_QUERY = 10_000

_ARRAYS = ("counts", "rows", "squares", "cuts")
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
    for feature_id, own in groupby(writes, lambda each: each.feature_id):
        snapshots = {}
        for _, window, snapshot in own:
            if snapshot is None:
                removed.append({"feature_id": feature_id, "reference": reference, "window_start": window})
            else:
                snapshots[window] = snapshot
        # By identity, since hashing a grid hashes all its edges.
        in_use = {id(each.grid): each.grid for each in snapshots.values()}
        grid_ids = {key: grids[feature_id][grid] for key, grid in in_use.items()}
        encoded = encode_snapshots(list(snapshots.values()))
        for (window, snapshot), packed in zip(snapshots.items(), encoded, strict=True):
            kept.append((feature_id, reference, window, grid_ids[id(snapshot.grid)], packed))
    upsert_tuples(db, _table, kept)
    remove(db, _table, removed)


def encode_snapshots(snapshots: Sequence[Snapshot]) -> Iterator[bytes]:
    """Yield for each snapshot a line of JSON that describes its arrays, then their bytes, all compressed."""
    heads: list[list[tuple[str, str, tuple[int, ...]]]] = [[] for _ in snapshots]
    bodies = [b""] * len(snapshots)
    for name in _ARRAYS:
        arrays = {place: array for place, each in enumerate(snapshots) if (array := getattr(each, name)) is not None}
        if not arrays:
            continue
        values = _narrowed(np.concatenate(list(arrays.values()), axis=None, dtype="<f8"))
        kind = values.dtype.str
        stream = io.BytesIO(values.tobytes())
        for place, array in arrays.items():
            heads[place].append((name, kind, array.shape))
            bodies[place] += stream.read(array.size * values.itemsize)
    for snapshot, described, body in zip(snapshots, heads, bodies, strict=True):
        head = {"segments": snapshot.segments.tolist(), "labels": snapshot.labels, "arrays": described}
        yield compressed(orjson.dumps(head, option=orjson.OPT_APPEND_NEWLINE) + body)


def decode_snapshot(packed: bytes, grid: Grid) -> Snapshot:
    """Return the snapshot that `encode_snapshots` gave these bytes for."""
    line, _, body = decompressed(packed).partition(b"\n")
    segments, labels, described = _decode_head(line)
    arrays = {}
    offset = 0
    for name, kind, shape in described:
        array = np.ndarray(shape, kind, body, offset)
        arrays[name] = array.astype(np.float64)
        offset += array.nbytes
    return Snapshot(grid, segments, labels=labels, **arrays)


# A feature's windows mostly have the same.
@lru_cache(maxsize=8)
def _decode_head(line: bytes) -> tuple[Ints, tuple[str, ...], list[tuple[str, np.dtype, list[int]]]]:
    head = orjson.loads(line)
    described = [(name, np.dtype(kind), shape) for name, kind, shape in head["arrays"]]
    return np.array(head["segments"], dtype=np.int64), tuple(head["labels"]), described


def _narrowed(values: Floats) -> NDArray[Any]:
    """Return values in the narrowest little-endian type that holds them exactly."""
    largest = float(values.max())
    if largest < 2**53:
        whole = values.astype(next(kind for limit, kind in _WHOLE_TYPES if largest < limit))
        if (whole == values).all():
            return whole
    return values
