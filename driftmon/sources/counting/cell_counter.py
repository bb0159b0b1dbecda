"""Counting on a grid whose cells are known beforehand: a continuous or a joint feature."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from driftmon.arrays import AnyInts, narrowest
from driftmon.histograms.grids import MISSING, UNNAMED, Categories, Edges, Joint
from driftmon.histograms.snapshots import Snapshot
from driftmon.sources.base import Column
from driftmon.sources.counting.cells import Binner
from driftmon.sources.counting.groups import Grouped, GroupLayout
from driftmon.sources.counting.workers import Turns
from driftmon.sources.sums import add_at
from driftmon.sources.value_counts import filled_snapshots
from driftmon.values.arrow import from_numpy, is_null, to_numpy
from driftmon.values.derived import derive
from driftmon.values.labels import as_written, encode, places_of
from driftmon.values.numbers import read_numbers, were_32_bits

_MOST_CODES_KEPT = 64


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

    def add(self, columns: Sequence[Column], grouped: Grouped, turns: Turns) -> None:
        """Add a batch of rows to the sums."""
        if isinstance(self._grid, Joint):
            cells = self._locate(self._grid, columns, grouped)
        else:
            cells = self._axes[0].codes_of(grouped.rows.column(columns[0]))
        keys, span = grouped.keys(cells, self._width)
        with turns.step():
            add_at(self._sums[:, span], keys, grouped.amounts)

    def snapshots(self) -> Iterator[tuple[int, Snapshot]]:
        """Yield the start and the snapshot of each window that has rows."""
        sums = self._sums.reshape(self._layout.sums, self.windows, self._layout.segments, self._width)
        return filled_snapshots(self._grid, self._layout.starts, sums)

    def _locate(self, grid: Joint, columns: Sequence[Column], grouped: Grouped) -> AnyInts:
        places: AnyInts = np.zeros(len(grouped.rows), dtype=narrowest(grid.cell_table.size))
        for axis, column in zip(self._axes, columns, strict=True):
            places *= axis.grid.cells + 2
            places += axis.shared_codes(grouped, column)
        return grid.cell_table.take(places, mode="clip")


class _AxisCoder:
    """Gives each row its code. After the grid's own come those of text among numbers, and of missing values."""

    def __init__(self, grid: Edges | Categories) -> None:
        self.grid = grid
        self._binners: dict[bool, Binner] = {}

    def shared_codes(self, grouped: Grouped, column: Column) -> AnyInts:
        """Return the rows' codes, which are worked out once for all the crosstabs that have this axis."""
        key = column, self.grid
        if (codes := grouped.recent_codes.pop(key, None)) is None:
            codes = self.codes_of(grouped.rows.column(column)).astype(narrowest(self.grid.cells + 2), copy=False)
        grouped.recent_codes[key] = codes
        if len(grouped.recent_codes) > _MOST_CODES_KEPT:
            del grouped.recent_codes[next(iter(grouped.recent_codes))]
        return codes

    def codes_of(self, column: pa.Array) -> AnyInts:
        """Return each value's code."""
        if isinstance(self.grid, Categories):
            coded = encode(derive(column, self.grid.derivation))
            places = places_of(coded.values, self.grid.labels, self.grid.kind)
            # Labels have no code for text among numbers, so the missing ones skip it.
            places[places == self.grid.cells] += 1
            return places.take(coded.codes)
        if pa.types.is_dictionary(column.type) or pa.types.is_float16(column.type):
            coded = encode(column)
            values = from_numpy(as_written(coded.values)) if pa.types.is_float16(coded.values.type) else coded.values
            return self.codes_of(values).take(coded.codes)
        if pa.types.is_floating(column.type) or pa.types.is_integer(column.type):
            values = to_numpy(column)
            missing = is_null(column) if column.null_count else None
            narrow = pa.types.is_float32(column.type) or were_32_bits(values, missing)
            return self._binner(self.grid, narrow).cells_of(values, missing)
        numbers = read_numbers(column)
        cells = self._binner(self.grid, were_32_bits(numbers.values)).cells_of(numbers.values)
        return cells if numbers.text is None else np.where(numbers.text, self.grid.cells + 2 + UNNAMED, cells)

    def _binner(self, grid: Edges, narrow: bool) -> Binner:
        if narrow not in self._binners:
            edges = grid.narrowed.astype(np.float64) if narrow else grid.cuts
            self._binners[narrow] = Binner(edges, grid.cells + 2 + MISSING)
        return self._binners[narrow]
