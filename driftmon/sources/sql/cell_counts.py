"""Counting on grids whose cells are known beforehand: continuous, joint and derived features."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.histograms.grids import Edges, Joint, Labels
from driftmon.histograms.snapshots import Snapshot
from driftmon.sources.base import Counts
from driftmon.sources.sql.axes import SqlAxis
from driftmon.sources.sql.columns import Row, Select
from driftmon.sources.sql.grouping import Grouping, GroupKey, code_offsets
from driftmon.sources.sql.selections import WindowSelection
from driftmon.sources.sums import add_at
from driftmon.sources.value_counts import ValueCounts, filled_snapshots, label_snapshots
from driftmon.values.arrow import from_texts
from driftmon.values.labels import Coded

# An answer's columns are the code, the window, the segment, any unparsed texts, and the sums.
_FIRST_TEXT = 3


@dataclass(frozen=True, eq=False)
class CellFeature:
    """A feature for which SQL gives each row a code on each axis. `Labels` here are those of a derivation."""

    name: str
    grid: Edges | Joint | Labels
    axes: Sequence[SqlAxis]

    @cached_property
    def key(self) -> GroupKey:
        """Return what its rows are grouped by."""
        texts = [axis.numbers.unparsed for axis in self.axes if axis.numbers]
        values = {f"text_{place}": text for place, text in enumerate(texts) if text is not None}
        return GroupKey([(axis.code, axis.size) for axis in self.axes], values)

    @property
    def scan_kind(self) -> Hashable:
        """Return what the features of one scan must have in common."""
        return tuple(self.key.values)

    @property
    def width(self) -> int:
        """Return the number of its cells, with `UNNAMED` and `MISSING`."""
        return self.grid.cells + 2 if isinstance(self.grid, Joint) else self.axes[0].size

    def cells(self, packed: Ints, texts: Sequence[Sequence[Any]]) -> Ints:
        """Return the cell of each group, from its code and its unparsed texts."""
        codes = np.unravel_index(packed, [axis.size for axis in self.axes])
        incomplete = [(axis, own) for axis, own in zip(self.axes, codes, strict=True) if axis.numbers]
        for (axis, own), unparsed in zip(incomplete, texts, strict=True):
            axis.complete(own, unparsed)
        cells: Ints = self.grid.cell_table[codes] if isinstance(self.grid, Joint) else codes[0]
        return cells

    def snapshots(self, starts: Ints, sums: Floats) -> dict[int, Snapshot]:
        """Return the snapshots of the windows that have rows, from sums by kind, window, segment and cell."""
        if not isinstance(self.grid, Labels):
            return dict(filled_snapshots(self.grid, starts, sums))
        assert self.grid.derivation is not None
        windows, segments, cells = np.nonzero(sums[0])
        labels = self.grid.derivation.labels
        column = Coded(from_texts([*labels, None]), np.minimum(cells, len(labels)))
        return label_snapshots(
            self.grid, ValueCounts(column, starts[windows], segments, sums[:, windows, segments, cells])
        )


class CellQuery:
    """One scan for some features. Its answer is added up as it arrives, so its length costs no memory."""

    def __init__(self, features: Sequence[CellFeature], selection: WindowSelection, grouping: Grouping) -> None:
        self._features = features
        self._selection = selection
        self._grouping = grouping
        self._starts = np.array(selection.starts, dtype=np.int64)
        self._offsets = code_offsets([feature.key for feature in features])

    @property
    def statement(self) -> Select:
        """Return the query."""
        return self._grouping.groups(self._selection, [feature.key for feature in self._features])

    def count(self, counts: Counts) -> None:
        """Run the query, and add its snapshots to `counts`."""
        shape = (len(self._grouping.sums), len(self._starts), self._grouping.segments)
        sums = [np.zeros((*shape, feature.width)) for feature in self._features]
        for chunk in self._grouping.scoped.session.chunks(self.statement):
            self._add(chunk, sums)
        for feature, own in zip(self._features, sums, strict=True):
            for start, snapshot in feature.snapshots(self._starts, own).items():
                counts.snapshots[feature.name, start] = snapshot

    def _add(self, chunk: Sequence[Row], sums: Sequence[Floats]) -> None:
        columns = list(zip(*chunk, strict=True))
        sum_count = len(self._grouping.sums)
        codes, windows, segments = np.array(columns[:_FIRST_TEXT], dtype=np.int64)
        texts = columns[_FIRST_TEXT:-sum_count]
        amounts = np.array(columns[-sum_count:], dtype=np.float64)
        groups = np.searchsorted(self._starts, windows) * self._grouping.segments + segments
        owners = np.searchsorted(self._offsets, codes, side="right") - 1
        # Where a database keeps no snapshot, a row may have arrived in a window that the index found empty.
        is_wanted = np.isin(windows, self._starts)
        for owner in np.unique(owners[is_wanted]).tolist():
            feature = self._features[owner]
            own = np.flatnonzero(is_wanted & (owners == owner))
            cells = feature.cells(codes[own] - self._offsets[owner], [[each[at] for at in own] for each in texts])
            add_at(sums[owner].reshape(sum_count, -1), groups[own] * feature.width + cells, list(amounts[:, own]))
