"""Counting by value, in bounded memory however many values there are: a categorical or multiple-choice feature."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pyarrow as pa

from driftmon.arrays import Floats, Ints
from driftmon.histograms.grids import Choices, Labels
from driftmon.histograms.snapshots import Snapshot
from driftmon.sources.base import Column
from driftmon.sources.counting.groups import Grouped, GroupLayout
from driftmon.sources.counting.workers import Turns
from driftmon.sources.sums import renumber, sum_by_key
from driftmon.sources.value_counts import ValueCounts, label_snapshots
from driftmon.values.arrow import from_numpy, is_list
from driftmon.values.choices import join_lists
from driftmon.values.derived import derive
from driftmon.values.labels import Coded, encode, labels_of

# What one window's distinct values and their counts may take: some ten million short ones.
MOST_BYTES_OF_A_WINDOW = 512 * 2**20
_BATCHES = 16


class TooManyValues(Exception):
    """One feature has too many values to be counted; the others still can be."""


@dataclass(frozen=True, eq=False)
class _Sums:
    values: pa.StringArray
    # Ascending, each `group * len(values) + place in values`.
    keys: Ints
    sums: Floats

    @property
    def size(self) -> int:
        return int(self.values.nbytes + self.keys.nbytes + self.sums.nbytes)

    def between(self, first: int, end: int) -> "_Sums":
        """Return the sums of these groups, with only the values that they use."""
        span = slice(*np.searchsorted(self.keys, np.array([first, end]) * len(self.values)))
        if span == slice(0, len(self.keys)) and len(self.values) <= len(self.keys):
            return self
        groups, codes = np.divmod(self.keys[span], len(self.values))
        used, codes = renumber(codes, len(self.values))
        return _Sums(self.values.take(from_numpy(used)), groups * len(used) + codes, self.sums[:, span].copy())


def _joined(pieces: Sequence[_Sums], groups: range) -> _Sums:
    if len(pieces) == 1:
        return pieces[0]
    coded = encode(pa.concat_arrays([piece.values for piece in pieces]))
    width = len(coded.values)
    offset = 0
    keys = []
    for piece in pieces:
        own_groups, codes = np.divmod(piece.keys, len(piece.values))
        keys.append((own_groups - groups.start) * width + coded.codes[offset + codes])
        offset += len(piece.values)
    amounts = list(np.concatenate([piece.sums for piece in pieces], axis=1))
    distinct, sums = sum_by_key(np.concatenate(keys), len(groups) * width, amounts)
    return _Sums(coded.values, distinct + groups.start * width, sums)


class LabelCounter:
    """The running sums of one feature by value. It joins the parts' sums whenever they fill its `budget` of bytes.

    If that frees too little, it gives up its later windows, which then need another pass.
    """

    def __init__(self, grid: Labels | Choices, layout: GroupLayout, budget: int) -> None:
        self._grid = grid
        self._layout = layout
        self._budget = budget
        self._pieces: list[_Sums] = []
        self._room = budget
        # How many of the layout's windows are being counted.
        self.windows = len(layout.windows)

    def add(self, columns: Sequence[Column], grouped: Grouped, turns: Turns) -> None:
        """Add a batch of rows to the sums."""
        column = grouped.rows.column(columns[0])
        if isinstance(self._grid, Labels):
            column = derive(column, self._grid.derivation)
        elif is_list(column.type):
            column = join_lists(column)
        coded = encode(column)
        # Text is tidied at the end, once for each value.
        values = coded.values if pa.types.is_string(coded.values.type) else labels_of(coded.values)
        keys, span = grouped.keys(coded.indices, len(values))
        keys, sums = sum_by_key(keys, span.stop - span.start, grouped.amounts)
        with turns.step():
            piece = _Sums(values, keys + span.start, sums).between(0, self.windows * self._layout.segments)
            if len(piece.keys):
                self._pieces.append(piece)
                self._room -= piece.size
            if self._room < 0:
                self._condense()

    def snapshots(self) -> Iterator[tuple[int, Snapshot]]:
        """Yield the start and the snapshot of each window that has rows."""
        for _, batch in self._batches():
            groups, codes = np.divmod(batch.keys, len(batch.values))
            windows, segments = np.divmod(groups, self._layout.segments)
            counts = ValueCounts(Coded(batch.values, codes), self._layout.starts[windows], segments, batch.sums)
            yield from label_snapshots(self._grid, counts).items()

    def _condense(self) -> None:
        kept: list[_Sums] = []
        size = 0
        for first_window, batch in self._batches():
            if kept and size + batch.size > self._budget * 3 // 4:
                self.windows = first_window
                break
            kept.append(batch)
            size += batch.size
        if size > MOST_BYTES_OF_A_WINDOW:
            self._pieces = []
            raise TooManyValues(
                f"Its {len(kept[0].values):,} distinct values in one window pass the limit of"
                f" {MOST_BYTES_OF_A_WINDOW >> 20} MB."
                " Leave out identifiers and free text; give numbers `type: continuous`."
            )
        # A window that is over the budget by itself may double, which keeps the cost in proportion to the rows.
        self._pieces = kept
        self._room = self._budget - size if size <= self._budget * 3 // 4 else size

    def _batches(self) -> Iterator[tuple[int, _Sums]]:
        """Yield the joined sums of a few windows at a time, each with its first window, to spare memory."""
        segments = self._layout.segments
        sizes = np.zeros(self.windows)
        for piece in self._pieces:
            windows = piece.keys // (len(piece.values) * segments)
            np.add.at(sizes, windows, piece.size / len(windows))
        filled = np.flatnonzero(sizes)
        _, firsts = np.unique(sizes.cumsum()[filled] // (self._budget / _BATCHES), return_index=True)
        for first, end in pairwise([*filled[firsts].tolist(), self.windows]):
            groups = range(first * segments, end * segments)
            pieces = [piece.between(groups.start, groups.stop) for piece in self._pieces]
            yield first, _joined([piece for piece in pieces if len(piece.keys)], groups)
