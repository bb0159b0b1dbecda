"""Sizing moves, and finding the run of neighbouring ranges that moved most. Arrays have a row for each result."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, padded, ratio, taken
from driftmon.results import Comparison


class BothSides(NamedTuple):
    """Numbers of rows in the window and in the baseline."""

    now: Floats
    before: Floats

    def minus(self, other: "BothSides") -> "BothSides":
        """Return these rows without the others."""
        return BothSides(self.now - other.now, self.before - other.before)

    def at(self, places: Ints) -> "BothSides":
        """Return the rows in some cells of each result."""
        return BothSides(taken(self.now, places), taken(self.before, places))

    def rose(self, among: "BothSides") -> Flags:
        """Return whether their share of some rows rose."""
        return self.now * among.before > self.before * among.now

    def size(self, among: "BothSides") -> Floats:
        """Return the size of the move in their share of some rows, or 0 where a side has none."""
        sizes = move_size(ratio(abs(self.now), among.now), ratio(abs(self.before), among.before))
        return np.where((among.now > 0) & (among.before > 0), sizes, 0)


def move_size(share: Floats | float, baseline_share: Floats | float) -> Floats:
    """Return a move's part of the squared Hellinger distance, which treats rises and falls alike without smoothing."""
    size: Floats = (np.sqrt(share) - np.sqrt(baseline_share)) ** 2
    return size


class RangeRun(NamedTuple):
    """For each result, the filled ranges `[low, high)`."""

    size: Floats
    low: Ints
    high: Ints


class RunFinder:
    """Finds runs of neighbouring ranges, among those that either side fills."""

    def __init__(self, bases: Sequence[Comparison], cells: BothSides, present: BothSides) -> None:
        self._present = present
        self.ranges = np.array([[len(basis.edges) + 1] for basis in bases])
        is_filled = (cells.now + cells.before > 0) & (np.arange(cells.now.shape[1]) < self.ranges)
        self.filled: Ints = is_filled.sum(axis=1, keepdims=True)
        # The place among all ranges of each filled one.
        self._places = np.argsort(~is_filled, kind="stable")
        self._below = BothSides(*(np.pad(side.cumsum(axis=1), ((0, 0), (1, 0))) for side in cells.at(self._places)))
        bounds = padded([[np.nan, *basis.edges, np.nan] for basis in bases], width=cells.now.shape[1] + 1)
        holds_one_value = bounds[:, 1:] == np.nextafter(bounds[:, :-1], np.inf)
        self._is_value = taken(holds_one_value, self._places)

    def best(self, start: Ints, stop: Ints, among: BothSides) -> RangeRun:
        """Return the best of the runs from either end, the single values, and the stretches that all moved one way."""
        each = np.broadcast_to(np.arange(self._places.shape[1]), self._places.shape)
        inside = (start <= each) & (each < stop)
        rises = self._rows_between(each, each + 1).rose(among)
        turns = rises != np.roll(rises, 1, axis=1)
        stretch_start = np.maximum.accumulate(np.where(turns | (each == start), each, 0), axis=1)
        ends_stretch = np.roll(turns, -1, axis=1) | (each == stop - 1)
        low = np.hstack(np.broadcast_arrays(start, each, stretch_start, each))
        high = np.hstack(np.broadcast_arrays(each + 1, stop, each + 1, each + 1))
        is_run = np.hstack([inside, inside, inside & ends_stretch, inside & self._is_value])
        sizes = np.where(is_run, self._sizes(low, high, among), 0)
        size = sizes.max(axis=1, keepdims=True)
        # Of equals, the highest.
        chosen = np.where(is_run & (sizes == size), low * high.shape[1] + high, -1).argmax(axis=1, keepdims=True)
        return RangeRun(size, taken(low, chosen), taken(high, chosen))

    def second_best(self, first: RangeRun) -> RangeRun:
        """Return the best run on either side of the first, among the other rows. Its size is 0 unless it rose."""
        others = self._present.minus(self.rows_in(first))
        below = self.best(np.zeros_like(first.low), first.low, others)
        above = self.best(first.high, self.filled, others)
        second = RangeRun._make(np.where(below.size > above.size, *pair) for pair in zip(below, above, strict=True))
        return second._replace(
            size=np.minimum(second.size, 0.99 * first.size) * self.rows_in(second).rose(self._present)
        )

    def rows_in(self, run: RangeRun) -> BothSides:
        """Return the rows in a run."""
        return self._rows_between(run.low, run.high)

    def spans(self, run: RangeRun) -> list[list[int]]:
        """Return the places of each run's two edges. A run at either end is open there, unless it is one value."""
        is_value = self._is_one_value(run.low, run.high)
        lowest = self._of_filled(self._places, run.low)
        highest = self._of_filled(self._places, run.high - 1)
        low = np.where(is_value | (run.low > 0), lowest - 1, -1)
        high = np.where(is_value | (run.high < self.filled), highest, -1)
        spans: list[list[int]] = np.hstack([low, high]).tolist()
        return spans

    def _sizes(self, low: Ints, high: Ints, among: BothSides) -> Floats:
        """Return less for what is harder to picture: a band than a tail or a value, a fall than a rise, nearly all."""
        present = self._present
        rows = self._rows_between(low, high)
        size = rows.size(among) + among.minus(rows).size(among)
        is_tail = (low == 0) | (high == self.filled)
        nearly_all = (rows.before > 0.6 * present.before) | (rows.now > 0.9 * present.now)
        eased = size * np.where(is_tail, 1, 0.55) * np.where(nearly_all, 0.8, 1) * np.where(rows.rose(present), 1, 0.9)
        return np.where(self._is_one_value(low, high), size * 1.2, eased)

    def _is_one_value(self, low: Ints, high: Ints) -> Flags:
        flags: Flags = (high - low == 1) & self._of_filled(self._is_value, low)
        return flags

    def _of_filled(self, values: np.ndarray, places: Ints) -> np.ndarray:
        return taken(values, places.clip(0, values.shape[1] - 1))

    def _rows_between(self, low: Ints, high: Ints) -> BothSides:
        return self._below.at(high).minus(self._below.at(low))
