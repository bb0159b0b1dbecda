"""Counting on a grid whose cells are known beforehand: a continuous or a joint feature."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from driftmon.histograms.grids import MISSING, UNNAMED, Categories, Edges, Joint
from driftmon.histograms.snapshots import Snapshot
from driftmon.sources.counting.cells import Binner, Cells, or_last
from driftmon.sources.counting.groups import Grouped, GroupLayout
from driftmon.sources.counting.workers import Turns
from driftmon.sources.sums import add_at
from driftmon.sources.value_counts import snapshot_of
from driftmon.values.arrow import from_numpy, is_null, to_numpy
from driftmon.values.labels import as_written, encode, places_of
from driftmon.values.numbers import read_numbers


class CellCounter:
    """The running sums of one feature, by window, segment and cell."""

    def __init__(self, grid: Edges | Joint, layout: GroupLayout) -> None:
        self._grid = grid
        self._layout = layout
        self._width = grid.cells + 2
        self._sums = np.zeros((layout.sums, layout.groups * self._width))
        self._axes = [_AxisCoder(axis) for axis in (grid.axes if isinstance(grid, Joint) else [grid])]
        # How many of the layout's windows are being counted.
        self.windows = len(layout.windows)

    def add(self, columns: Sequence[pa.Array], grouped: Grouped, turns: Turns) -> None:
        """Add a batch of rows to the sums."""
        grid = self._grid
        cells = self._locate(grid, columns) if isinstance(grid, Joint) else self._axes[0].codes_of(columns[0])
        keys, span = grouped.keys(cells, self._width)
        with turns.step():
            add_at(self._sums[:, span], keys, grouped.amounts)

    def snapshots(self) -> Iterator[tuple[int, Snapshot]]:
        """Yield the start and the snapshot of each window that has rows."""
        sums = self._sums.reshape(self._layout.sums, self.windows, self._layout.segments, self._width)
        for window in np.flatnonzero(sums[0].any(axis=(1, 2))):
            yield int(self._layout.starts[window]), snapshot_of(self._grid, sums[:, window])

    def _locate(self, grid: Joint, columns: Sequence[pa.Array]) -> Cells:
        places = np.zeros(len(columns[0]), dtype=np.int64)
        lost = np.zeros(len(columns[0]), dtype=np.bool_)
        for axis, column in zip(self._axes, columns, strict=True):
            codes = axis.codes_of(column)
            places *= axis.grid.cells
            places += codes
            lost |= codes >= axis.grid.cells
        return or_last(grid.cell_of_codes.take(places, mode="clip"), lost, self._width + MISSING)


class _AxisCoder:
    """Gives each row its code. After the grid's own come those of text among numbers, and of missing values."""

    def __init__(self, grid: Edges | Categories) -> None:
        self.grid = grid
        self._binners: dict[bool, Binner] = {}

    def codes_of(self, column: pa.Array) -> Cells:
        if isinstance(self.grid, Categories):
            coded = encode(column)
            return places_of(coded.values, self.grid.labels, self.grid.kind).take(coded.codes)
        if pa.types.is_dictionary(column.type) or pa.types.is_float16(column.type):
            coded = encode(column)
            values = from_numpy(as_written(coded.values)) if pa.types.is_float16(coded.values.type) else coded.values
            return self.codes_of(values).take(coded.codes)
        binner = self._binner(self.grid, narrow=pa.types.is_float32(column.type))
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            return binner.cells_of(to_numpy(column), is_null(column) if column.null_count else None)
        numbers = read_numbers(column)
        cells = binner.cells_of(numbers.values)
        return cells if numbers.text is None else np.where(numbers.text, self.grid.cells + 2 + UNNAMED, cells)

    def _binner(self, grid: Edges, narrow: bool) -> Binner:
        if narrow not in self._binners:
            edges = grid.narrowed.astype(np.float64) if narrow else grid.array
            self._binners[narrow] = Binner(edges, grid.cells + 2 + MISSING)
        return self._binners[narrow]
