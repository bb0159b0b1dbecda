"""Counts of windows beside those that they are compared with, and the G statistics of their differences."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from driftmon.arrays import Flags, Floats, Ints, ratio, total
from driftmon.scoring.chance import g_statistics


@dataclass(frozen=True, eq=False)
class CountPair:
    """Two arrays of counts, with cells on the last axis. Under weights they are scaled to effective sample sizes."""

    current: Floats
    baseline: Floats
    # Under weights, the sum of squared weights of both sides together.
    squares: Floats | None = None

    def __getitem__(self, index: Any) -> "CountPair":
        return self.mapped(lambda counts: counts[index])

    @cached_property
    def both(self) -> Floats:
        """The counts of the two sides together."""
        return self.current + self.baseline

    def mapped(self, merge: Callable[[Floats], Floats]) -> "CountPair":
        """Return the pair with its cells picked or added up by `merge`."""
        return CountPair(
            merge(self.current), merge(self.baseline), None if self.squares is None else merge(self.squares)
        )

    def at(self, places: Ints) -> "CountPair":
        """Return the cells at some places, counted through all axes. This is far quicker than a mask for each array."""
        return self.mapped(lambda counts: counts.take(places))

    def summed(self, where: Flags | None = None) -> "CountPair":
        """Return the sum of all cells, or of those marked, as one cell."""
        return self.mapped(lambda counts: total(counts if where is None else counts * where))

    def rose(self, among: "CountPair", times: float = 1) -> Flags:
        """Return where a cell's share of `among` is over so many times the baseline's."""
        return self.current * among.baseline > times * self.baseline * among.current

    def fell(self, among: "CountPair", times: float = 1) -> Flags:
        """Return where the baseline's share of `among` is over so many times a cell's."""
        return times * self.current * among.baseline < self.baseline * among.current

    def cell_g(self, among: "CountPair") -> Floats:
        """Return what each cell adds to the G statistic of all the cells that make up `among`."""
        return self._discounted(g_statistics(self.current, self.baseline, among.current, among.baseline))

    def share_g(self, among: "CountPair") -> Floats:
        """Return the G statistic of each cell against the rest of `among`."""
        own = g_statistics(self.current, self.baseline, among.current, among.baseline)
        rest_now = np.maximum(among.current - self.current, 0)
        rest_before = np.maximum(among.baseline - self.baseline, 0)
        return self._discounted(own + g_statistics(rest_now, rest_before, among.current, among.baseline))

    def _discounted(self, g: Floats) -> Floats:
        if self.squares is None:
            return g
        # A cell filled by a few heavy weights is less sure than its share of the effective size says.
        return g / np.maximum(ratio(self.squares, self.both), 1)
