"""Counting by value, in bounded memory however many values there are: a categorical or multiple-choice feature."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from driftmon.sources.arrow import from_numpy, is_list
from driftmon.sources.choices import join_lists
from driftmon.sources.counting.groups import Grouped, Layout
from driftmon.sources.counting.workers import Turns
from driftmon.sources.labels import Coded, encode, labels_of
from driftmon.sources.sums import renumber, sum_by_key
from driftmon.sources.tallies import ValueCounts, label_snapshots
from driftmon.stats.arrays import Floats, Ints
from driftmon.stats.grids import Choices, Labels
from driftmon.stats.snapshots import Snapshot

# What one window's distinct values and their counts may take: some ten million short ones.
MOST_BYTES_OF_A_WINDOW = 512 * 2**20


class TooManyValues(Exception):
    """One feature cannot be counted; the others still can."""


@dataclass(frozen=True, eq=False)
class _Sums:
    values: pa.StringArray
    # Ascending, each `group * len(values) + place in values`.
    keys: Ints
    sums: Floats

    @property
    def size(self) -> int:
        return int(self.values.nbytes + self.keys.nbytes + self.sums.nbytes)

    def below(self, group: int) -> "_Sums":
        """The sums of lower groups, with only the values that those use."""
        end = np.searchsorted(self.keys, group * len(self.values))
        groups, codes = np.divmod(self.keys[:end], max(len(self.values), 1))
        used, codes = renumber(codes, len(self.values))
        return _Sums(self.values.take(from_numpy(used)), groups * len(used) + codes, self.sums[:, :end].copy())


class LabelCounter:
    """Past its `budget` of bytes it gives up its later windows, which then need another pass."""

    def __init__(self, grid: Labels | Choices, layout: Layout, budget: int) -> None:
        self._grid, self._layout, self._budget = grid, layout, budget
        self._pieces: list[_Sums] = []
        self._room = budget // 4
        # How many of the layout's windows are being counted.
        self.windows = len(layout.windows)

    def add(self, columns: Sequence[pa.Array], grouped: Grouped, turns: Turns) -> None:
        (column,) = columns
        coded = encode(join_lists(column) if isinstance(self._grid, Choices) and is_list(column.type) else column)
        # Text is tidied at the end, once for each value.
        values = coded.values if pa.types.is_string(coded.values.type) else labels_of(coded.values)
        keys, span = grouped.keys(coded.codes, len(values))
        keys, sums = sum_by_key(keys, span.stop - span.start, grouped.amounts)
        piece = _Sums(values, keys + span.start, sums)
        with turns.step():
            self._keep(piece, int(grouped.windows[-1]))

    def snapshots(self) -> Iterator[tuple[int, Snapshot]]:
        if self._pieces:
            whole = self._joined()
            groups, codes = np.divmod(whole.keys, len(whole.values))
            windows, segments = np.divmod(groups, self._layout.segments)
            counts = ValueCounts(Coded(whole.values, codes), self._layout.starts[windows], segments, whole.sums)
            yield from label_snapshots(self._grid, counts).items()

    def _keep(self, piece: _Sums, last_window: int) -> None:
        if last_window >= self.windows or len(piece.values) > len(piece.keys):
            piece = piece.below(self.windows * self._layout.segments)
        if not len(piece.keys):
            return
        self._pieces.append(piece)
        self._room -= piece.size
        if self._room < 0:
            whole = self._joined()
            self._pieces = [self._shed(whole) if whole.size > self._budget else whole]
            # Joining only once as much again has come keeps its cost in proportion to the rows.
            self._room = max(self._pieces[0].size, self._budget // 4)

    def _joined(self) -> _Sums:
        pieces, self._pieces = self._pieces, []
        if len(pieces) == 1:
            return pieces[0]
        coded = encode(pa.concat_arrays([piece.values for piece in pieces]))
        width, offset, keys = len(coded.values), 0, []
        for piece in pieces:
            groups, codes = np.divmod(piece.keys, len(piece.values))
            keys.append(groups * width + coded.codes[offset + codes])
            offset += len(piece.values)
        amounts = list(np.concatenate([piece.sums for piece in pieces], axis=1))
        return _Sums(coded.values, *sum_by_key(np.concatenate(keys), self._layout.groups * width, amounts))

    def _shed(self, whole: _Sums) -> _Sums:
        last_kept = whole.keys[len(whole.keys) * self._budget // whole.size * 3 // 4]
        first, cut = np.array([whole.keys[0], last_kept]) // (len(whole.values) * self._layout.segments)
        self.windows = int(max(cut, first + 1))
        whole = whole.below(self.windows * self._layout.segments)
        if whole.size > MOST_BYTES_OF_A_WINDOW:
            raise TooManyValues(
                f"Its {len(whole.values):,} distinct values in one window take over {MOST_BYTES_OF_A_WINDOW >> 20} MB."
                " Leave out an identifier or free text, and give numbers `type: continuous`."
            )
        return whole
