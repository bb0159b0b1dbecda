"""The bins on which models are judged and drawn."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from driftmon.config import Expect
from driftmon.scoring.expected import label_shares, range_shares
from driftmon.stats.arrays import Floats
from driftmon.stats.samples import ColumnSample

_JUDGED_BINS = 100
_DRAWN_BINS = 40
# Beyond this, squares overflow.
_LARGEST = 1e150


@dataclass(frozen=True)
class ByRange:
    edges: Floats
    counts: Floats
    # The bins between `ends`.
    inner: ClassVar = slice(1, -1)

    def shares(self, expect: Expect) -> Floats:
        return range_shares(expect, self.edges, len(self.counts))

    @property
    def ends(self) -> tuple[str, str]:
        return f"{self.edges[0]:.4g}", f"{self.edges[-1]:.4g}"


@dataclass(frozen=True)
class ByLabel:
    labels: list[str]
    # Has a last, empty bin for what a model gives to other labels.
    counts: Floats
    inner: ClassVar = slice(0, -1)

    def shares(self, expect: Expect) -> Floats:
        seen = {label for label, count in zip(self.labels, self.counts, strict=False) if count}
        return label_shares(expect, self.labels, seen)[:-1]

    @property
    def ends(self) -> tuple[str, str]:
        return self.labels[0], self.labels[-1]


Histogram = ByRange | ByLabel


def finite_numbers(column: ColumnSample) -> Floats:
    """In ascending order."""
    return np.sort(column.numbers[np.abs(column.numbers) < _LARGEST])


def by_label(column: ColumnSample) -> ByLabel:
    if column.codes is None:
        values, counts = np.unique(finite_numbers(column), return_counts=True)
        return ByLabel([str(int(value)) for value in values], np.append(counts, 0.0))
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.labels))
    order = np.argsort(-counts, kind="stable")
    return ByLabel([column.labels[code] for code in order], np.append(counts[order], 0.0))


def by_mass(ordered: Floats) -> ByRange:
    """Bins of equal mass, and finer ones in the tails. Edges lie between values, so that rounding favours no model."""
    distinct = np.unique(ordered)
    bins = int(np.clip(len(ordered) // 10, 4, _JUDGED_BINS))
    tails = 0.5 ** np.arange(1, 5) / bins
    ranks = np.concatenate([np.arange(1, bins) / bins, tails, 1 - tails]) * len(ordered)
    above = np.searchsorted(distinct, ordered[ranks[(ranks > 4) & (ranks < len(ordered) - 4)].astype(int)])
    # Edges on both sides give a heavy value a bin to itself.
    heavy = np.flatnonzero(np.diff(np.searchsorted(ordered, distinct), append=len(ordered)) > len(ordered) / bins)
    above = np.unique(np.concatenate([above, heavy, heavy + 1]))
    above = above[(above > 0) & (above < len(distinct))]
    return _by_range(ordered, (distinct[above - 1] + distinct[above]) / 2)


def by_width(ordered: Floats) -> ByRange:
    """Bins of equal width, each a whole number of the data's own steps, or rounded values would draw a comb."""
    low, high = ordered[[len(ordered) // 200, -1 - len(ordered) // 200]]
    step = np.diff(np.unique(ordered)).min(initial=high - low or 1)
    width = (
        max(step * np.ceil((high - low) / _DRAWN_BINS / step), step)
        if step > (high - low) * 1e-9
        else (high - low) / _DRAWN_BINS
    )
    return _by_range(ordered, low - step / 2 + width * np.arange((high - low) // width + 2))


def _by_range(ordered: Floats, edges: Floats) -> ByRange:
    return ByRange(edges, np.diff(np.searchsorted(ordered, edges), prepend=0, append=len(ordered)).astype(np.float64))
