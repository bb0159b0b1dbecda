"""Counting on a grid whose cells are known beforehand: a continuous or a joint feature."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from driftmon.sources.arrow import is_null, to_numpy
from driftmon.sources.counting.cells import Cells, cells_of
from driftmon.sources.counting.groups import Grouped, Layout
from driftmon.sources.counting.workers import Turns
from driftmon.sources.labels import as_written, encode, places_of
from driftmon.sources.numbers import read_numbers
from driftmon.sources.sums import add_at
from driftmon.sources.tallies import snapshot_of
from driftmon.stats.arrays import Flags
from driftmon.stats.grids import MISSING, UNNAMED, Categories, Edges, Joint
from driftmon.stats.snapshots import Snapshot


class CellCounter:
    def __init__(self, grid: Edges | Joint, layout: Layout) -> None:
        self._grid, self._layout, self._width = grid, layout, grid.cells + 2
        self._sums = np.zeros((layout.sums, layout.groups * self._width))
        # How many of the layout's windows are being counted.
        self.windows = len(layout.windows)

    def add(self, columns: Sequence[pa.Array], grouped: Grouped, turns: Turns) -> None:
        grid = self._grid
        cells = _locate(grid, columns) if isinstance(grid, Joint) else _bin(grid, columns[0])
        keys, span = grouped.keys(cells, self._width)
        with turns.step():
            add_at(self._sums[:, span], keys, grouped.amounts)

    def snapshots(self) -> Iterator[tuple[int, Snapshot]]:
        sums = self._sums.reshape(self._layout.sums, self.windows, self._layout.segments, self._width)
        for window in np.flatnonzero(sums[0].any(axis=(1, 2))):
            yield int(self._layout.starts[window]), snapshot_of(self._grid, sums[:, window])


def _locate(grid: Joint, columns: Sequence[pa.Array]) -> Cells:
    places, lost = np.zeros(len(columns[0]), dtype=np.int64), np.zeros(len(columns[0]), dtype=np.bool_)
    for axis, column in zip(grid.axes, columns, strict=True):
        codes = _bin(axis, column) if isinstance(axis, Edges) else _categorise(axis, column)
        places *= axis.cells
        places += codes
        lost |= codes >= axis.cells
    return _or_missing(grid.cell_of_codes.take(places, mode="clip"), lost, grid.cells + 2 + MISSING)


def _or_missing(cells: Cells, flags: Flags, missing: int) -> Cells:
    # It is the last cell, and unlike `where` a maximum does not stumble over flags that come at random.
    return np.maximum(cells, flags * cells.dtype.type(missing))


def _categorise(axis: Categories, column: pa.Array) -> Cells:
    coded = encode(column)
    return places_of(coded.values, axis.labels, axis.kind).take(coded.codes)


def _bin(grid: Edges, column: pa.Array) -> Cells:
    """The cell of each row, counting `UNNAMED` and `MISSING` from the end of a snapshot."""
    unnamed, missing = grid.cells + 2 + UNNAMED, grid.cells + 2 + MISSING
    if pa.types.is_dictionary(column.type):
        coded = encode(column)
        return _bin(grid, coded.values).take(coded.codes)
    if pa.types.is_float16(column.type):
        coded = encode(column)
        return cells_of(as_written(coded.values), grid.array, missing).take(coded.codes)
    if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
        edges = grid.narrowed.astype(np.float64) if pa.types.is_float32(column.type) else grid.array
        cells = cells_of(to_numpy(column), edges, missing)
        return _or_missing(cells, is_null(column), missing) if column.null_count else cells
    numbers = read_numbers(column)
    cells = cells_of(numbers.values, grid.array, missing)
    return cells if numbers.text is None else np.where(numbers.text, unnamed, cells)
