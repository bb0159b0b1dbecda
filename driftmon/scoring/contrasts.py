"""What signals measure: windows against what they are compared with, in fine cells and in each result's bins.

Arrays have an axis for the results, one for each result's windows, and one for the cells.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from driftmon.arrays import Flags, Floats, ratio, total
from driftmon.histograms.grids import MISSING, UNNAMED
from driftmon.histograms.matrix import CountMatrix
from driftmon.histograms.regions import in_blocks
from driftmon.scoring.binning import Bins, range_bins
from driftmon.scoring.chance import effective_sample_size
from driftmon.scoring.pairs import CountPair
from driftmon.scoring.rules import Rules

# From a value for each row and cell of a table, and any bins to merge the cells into, to the two sides' values.
Gather = Callable[[Floats, Bins | None], tuple[Floats, Floats]]
# A stated distribution is tested as a sample so many times the window's size, which leaves it no sampling error.
_AS_IF_EXACT = 1e6
# The baseline's range leaves out this share at each end, or one stray reading would stretch it over everything.
_STRAY_SHARE = 0.002


@dataclass(frozen=True, eq=False)
class Contrast:
    """Some windows of each result, each against its own baseline: the result's window, or its usual windows."""

    table: CountMatrix
    rules: Rules
    gather: Gather
    bins: Bins
    # Where grids differ: for each result, the edges at which all these windows can be cut.
    usable: Flags | None
    # Whether the baseline is a stated distribution.
    is_model: bool = False

    @property
    def has_ranges(self) -> bool:
        """Whether the first cells are ranges of numbers."""
        return self.table.edges is not None

    @property
    def has_labels(self) -> bool:
        """Whether the cells are categories."""
        return not (self.has_ranges or self.rules.are_regions)

    @property
    def labels(self) -> Sequence[str]:
        """The labels of the last cells of `values`: categories, or a continuous feature's codes."""
        return self.table.labels

    @cached_property
    def binned(self) -> CountPair:
        """The counts in each result's bins."""
        return self.cells if self.rules.are_regions else self._pair(self.bins)

    @cached_property
    def cells(self) -> CountPair:
        """The counts in the finest cells that the windows share, then `UNNAMED` and `MISSING`."""
        cells = self._pair(self._shared_ranges)
        shape = self.rules.smoothing.shape
        return cells.mapped(lambda counts: in_blocks(counts, shape)) if shape else cells

    @cached_property
    def rows(self) -> CountPair:
        """All rows, as one cell."""
        return self.binned.summed()

    @cached_property
    def absent(self) -> CountPair:
        """The rows without a value, as one cell. In a continuous feature, text is as good as missing."""
        return self.binned[..., self._first_absent :].summed()

    @cached_property
    def present(self) -> CountPair:
        """The rows that have a value, as one cell."""
        return self.binned[..., : self._first_absent].summed()

    @cached_property
    def values(self) -> CountPair:
        """The cells that have a name or a range.

        Snapshots drop their rarest labels, so a label's count is raised toward the other side's by what may be lost.
        """
        values = self.cells[..., :UNNAMED]
        if not self.table.cuts.any():
            return values
        lost_now, lost_before = self.gather(self.table.cuts[:, None], None)
        scale_now, scale_before = self._scales
        size = ratio(self.present.current, self.present.baseline)
        current = np.clip(values.baseline * size, values.current, values.current + lost_now * scale_now)
        most_before = values.baseline + (0 if self.is_model else lost_before * scale_before)
        return CountPair(current, np.clip(ratio(current, size), values.baseline, most_before), values.squares)

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """The lower and the upper edge of each range of `values`, infinite at the ends."""
        assert self.table.edges is not None
        edges = np.concatenate([[-np.inf], self.table.edges, [np.inf]])
        shared = self._shared_ranges
        if shared is None:
            shape = (len(self.bins.start), 1, len(edges) - 1)
            return np.broadcast_to(edges[:-1], shape), np.broadcast_to(edges[1:], shape)
        ranges = slice(UNNAMED - len(self.labels))
        return edges[shared.start[:, None, ranges]], edges[shared.stop[:, None, ranges]]

    @cached_property
    def ranges(self) -> CountPair:
        """Those of `values` that are ranges of numbers."""
        return self.values[..., : self.bounds[0].shape[-1]]

    @cached_property
    def baseline_range(self) -> tuple[Floats, Floats]:
        """The lowest and the highest of the baseline's numbers, but for strays."""
        lower, upper = self.bounds
        below = self.ranges.baseline.cumsum(axis=-1)
        mass = below[..., -1:]
        first = (below > _STRAY_SHARE * mass).argmax(axis=-1, keepdims=True)
        last = (below >= (1 - _STRAY_SHARE) * mass).argmax(axis=-1, keepdims=True)
        # The outermost cells can be very wide, so their inner edges are the better guess.
        low = np.take_along_axis(upper, first, axis=-1)
        high = np.take_along_axis(lower, last, axis=-1)
        return np.minimum(low, high), np.maximum(low, high)

    @property
    def _first_absent(self) -> int:
        return UNNAMED if self.has_ranges else MISSING

    @cached_property
    def _shared_ranges(self) -> Bins | None:
        return None if self.usable is None else range_bins(self.usable, self.table.counts.shape[1])

    @cached_property
    def _scales(self) -> tuple[Floats | float, Floats | float]:
        """What each side's counts are multiplied by, to sum to its effective sample size."""
        now: Floats | float = 1.0
        before: Floats | float = 1.0
        if self.table.squares is not None:
            weights = self.gather(total(self.table.counts), None)
            squares = self.gather(total(self.table.squares), None)
            now, before = map(ratio, map(effective_sample_size, weights, squares), weights)
        return now, _AS_IF_EXACT if self.is_model else before

    def _pair(self, bins: Bins | None) -> CountPair:
        current, baseline = self.gather(self.table.counts, bins)
        if self.table.squares is None and not self.is_model:
            return CountPair(current, baseline)
        now, before = self._scales
        if self.table.squares is None:
            return CountPair(current, baseline * before)
        squares_now, squares_before = self.gather(self.table.squares, bins)
        squares_before = baseline * before if self.is_model else squares_before * before**2
        return CountPair(current * now, baseline * before, squares_now * now**2 + squares_before)
