"""The bins on which models are judged and drawn."""

import math
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from driftmon.arrays import Floats
from driftmon.config import Expect
from driftmon.histograms.samples import ColumnSample
from driftmon.scoring.expected import label_shares, range_shares

_JUDGED_BINS = 100
_DRAWN_BINS = 40
# Beyond this, squares overflow.
_LARGEST = 1e150


@dataclass(frozen=True)
class RangeHistogram:
    """Numbers counted between edges, with an open bin at each end."""

    edges: Floats
    # In ascending order.
    values: Floats
    # The bins between `ends`.
    inner: ClassVar = slice(1, -1)

    @property
    def counts(self) -> Floats:
        """Return the number of values in each bin."""
        return self._counts_of(self.values)

    def shares(self, expect: Expect) -> Floats:
        """Return a model's share of each bin."""
        if expect.uniform:
            distinct = np.unique(self.values)
            return self._counts_of(distinct) / len(distinct)
        return range_shares(expect, self.edges, len(self.edges) + 1)

    @property
    def ends(self) -> tuple[str, str]:
        """Return the first and the last edge, rounded for an axis."""
        digits = 2 - math.floor(math.log10(self.edges[-1] - self.edges[0]))
        low, high = (f"{round(edge, digits) + 0.0:.15g}" for edge in self.edges[[0, -1]].tolist())
        return low, high

    def _counts_of(self, ordered: Floats) -> Floats:
        return np.diff(np.searchsorted(ordered, self.edges), prepend=0, append=len(ordered)).astype(np.float64)


@dataclass(frozen=True)
class LabelHistogram:
    """Values counted by their label."""

    labels: list[str]
    # Has a last, empty bin for what a model gives to other labels.
    counts: Floats
    inner: ClassVar = slice(0, -1)

    def shares(self, expect: Expect) -> Floats:
        """Return a model's share of each bin."""
        return label_shares(expect, self.labels, set(self.labels))[:-1]

    @property
    def ends(self) -> tuple[str, str]:
        """Return the first and the last label, for an axis."""
        return self.labels[0], self.labels[-1]


Histogram = RangeHistogram | LabelHistogram


def finite_numbers(column: ColumnSample) -> Floats:
    """Return the column's finite numbers, in ascending order."""
    return np.sort(column.numbers[np.abs(column.numbers) < _LARGEST])


def by_label(column: ColumnSample) -> LabelHistogram:
    """Count whole numbers in their order, or text with the commonest first."""
    if column.codes is None:
        values, counts = np.unique(finite_numbers(column), return_counts=True)
        return LabelHistogram([str(int(value)) for value in values], np.append(counts, 0.0))
    codes, counts = np.unique(column.codes[column.codes >= 0], return_counts=True)
    order = np.argsort(-counts, kind="stable")
    return LabelHistogram([column.labels[code] for code in codes[order]], np.append(counts[order], 0.0))


def by_mass(ordered: Floats) -> RangeHistogram:
    """Count in bins of equal mass, and finer ones in the tails.

    Edges lie between values, so that rounding favours no model.
    """
    distinct, counts = np.unique(ordered, return_counts=True)
    bins = int(np.clip(len(ordered) // 10, 4, _JUDGED_BINS))
    tails = 0.5 ** np.arange(1, 5) / bins
    ranks = np.concatenate([np.arange(1, bins) / bins, tails, 1 - tails]) * len(ordered)
    inner_ranks = ranks[(ranks > 4) & (ranks < len(ordered) - 4)].astype(int)
    above = np.searchsorted(distinct, ordered[inner_ranks])
    # A heavy value has a bin to itself, which at either end must not take in all that lies beyond.
    heavy = np.flatnonzero(counts > max(len(ordered) / bins, 1))
    padded = np.pad(distinct, 1, mode="reflect", reflect_type="odd")
    middles = (padded[:-1] + padded[1:]) / 2
    return RangeHistogram(np.unique(middles[np.concatenate([above, heavy, heavy + 1])]), ordered)


def by_width(ordered: Floats) -> RangeHistogram:
    """Count in bins of equal width: a whole number of the data's own steps, or rounded values would draw a comb."""
    low, high = ordered[[len(ordered) // 200, -1 - len(ordered) // 200]]
    step = max(np.diff(np.unique(ordered)).min(), (high - low) * 1e-9, np.spacing(abs(high)) * 4)
    width = step * max(np.ceil((high - low) / _DRAWN_BINS / step), 1)
    return RangeHistogram(low - step / 2 + width * np.arange((high - low) // width + 2), ordered)
