"""Grids: the unchanging rules that put each row of a feature in one cell, the same for files and SQL.

Every snapshot has two more cells after its grid's own, `UNNAMED` and `MISSING`.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from driftmon.arrays import Flags, Floats, Ints
from driftmon.histograms.derivations import Derivation

# Text in a continuous feature; labels that were cut from a categorical one.
UNNAMED = -2
MISSING = -1
MISSING_LABEL = "(missing)"
NOT_A_NUMBER_LABEL = "(not a number)"
OTHER_LABEL = "(other)"


@dataclass(frozen=True)
class Labels:
    """A cell for each label. In a column of numbers or of booleans, all spellings of a value are one label."""

    kind: Literal["text", "number", "boolean"] = "text"
    # False while the column has been all missing, so that its type is yet to be inferred.
    settled: bool = True
    # Gives the labels, where they are not the values themselves.
    derivation: Derivation | None = None


@dataclass(frozen=True)
class Choices:
    """Multiple choice: a row counts once for each option that it ticks. A column of lists needs no separators."""

    separators: tuple[str, ...] = ()
    # Options that are never split, though they hold a separator, and never pooled.
    options: tuple[str, ...] = ()


@dataclass(frozen=True)
class Edges:
    """Ranges of numbers. A value is in cell `searchsorted(cuts, value, side="right")`.

    It is alone in its cell if it and the next float are both edges.
    """

    edges: tuple[float, ...]
    # A few of the edges, spread over the sample they came from, that later grids keep so as to stay comparable.
    landmarks: tuple[float, ...] = ()

    @property
    def cells(self) -> int:
        """The number of ranges."""
        return len(self.edges) + 1

    @cached_property
    def array(self) -> Floats:
        """The edges as an array."""
        return np.array(self.edges, dtype=np.float64)

    @cached_property
    def cuts(self) -> Floats:
        """The edges to hold values against. A fraction's own cell also takes what 32 bits round that fraction to."""
        cuts = self.array.copy()
        bounded = np.concatenate([[-np.inf], self.array, [np.inf]])
        for cell in np.flatnonzero(single_valued(self.array)).tolist():
            below, value, _, above = bounded[cell - 1 : cell + 3].tolist()
            rounding = rounding_of(value)
            if rounding and below < value - 2 * rounding and value + 2 * rounding < above:
                cuts[cell - 1 : cell + 1] = value - rounding, value + rounding
        return cuts

    @cached_property
    def narrowed(self) -> NDArray[np.float32]:
        """The edges to hold 32-bit values against, so that their 0.7 lands where a 64-bit 0.7 does. May repeat."""
        with np.errstate(over="ignore"):
            nearest = self.cuts.astype(np.float32)
        falls_short = nearest.astype(str).astype(np.float64) < self.cuts
        return np.where(falls_short, np.nextafter(nearest, np.float32(np.inf)), nearest)


@dataclass(frozen=True)
class Categories:
    """A categorical column of a joint feature. A label's code is its place here; all others share the next code."""

    labels: tuple[str, ...]
    kind: Literal["text", "number", "boolean"] = "text"
    derivation: Derivation | None = None

    @property
    def cells(self) -> int:
        """The number of codes."""
        return len(self.labels) + 1


@dataclass(frozen=True)
class Joint:
    """Regions over several columns. Each axis turns its column into a code, and `cell_table` the codes into a cell.

    A row is `MISSING` if any column is missing, or is not a number on an `Edges` axis.
    """

    axes: tuple[Edges | Categories, ...]
    # For each region and axis, its codes `[low, high)`. With none, each combination of codes is a cell.
    regions: tuple[tuple[tuple[int, int], ...], ...] = ()

    @property
    def shape(self) -> tuple[int, ...]:
        """The number of codes on each axis."""
        return tuple(axis.cells for axis in self.axes)

    @property
    def cells(self) -> int:
        """The number of cells."""
        return len(self.regions) or math.prod(self.shape)

    @cached_property
    def cell_of_codes(self) -> Ints:
        """The cell of each combination of codes, as an array of `shape`."""
        cells = np.arange(math.prod(self.shape), dtype=np.int64).reshape(self.shape)
        for cell, region in enumerate(self.regions):
            cells[tuple(slice(*codes) for codes in region)] = cell
        return cells

    @cached_property
    def cell_table(self) -> Ints:
        """`cell_of_codes`, with two more codes on each axis: those of text among numbers, and of missing values."""
        return np.pad(self.cell_of_codes, (0, 2), constant_values=self.cells + 2 + MISSING)


@dataclass(frozen=True)
class Crosstab(Joint):
    """A column, on the first axis, against a feature. Missing values keep a code of their own on either side.

    `regions` are those of the feature, if it is joint. A crosstab is counted for a cause, and never stored.
    """

    @property
    def cells(self) -> int:
        """The number of cells: for each of the column's codes, a run of the feature's."""
        return (self.axes[0].cells + 2) * (self._feature.cells + 2)

    @cached_property
    def cell_table(self) -> Ints:
        """The cell of each combination of codes."""
        width = self._feature.cells + 2
        across = self._feature.cell_table if isinstance(self._feature, Joint) else np.arange(width)
        return np.add.outer(np.arange(self.axes[0].cells + 2) * width, across)

    @cached_property
    def _feature(self) -> Edges | Categories | Joint:
        return Joint(self.axes[1:], self.regions) if len(self.axes) > 2 else self.axes[1]


Grid = Labels | Choices | Edges | Joint


def around(value: float) -> tuple[float, float]:
    """Return the two edges that give a value a cell to itself."""
    return value, math.nextafter(value, math.inf)


def rounding_of(value: float) -> float:
    """Return how far 32 bits may move a value. Whole numbers, halves and the like are the same in any width."""
    return abs(value) * 2**-22 if value * 1024 % 1 else 0


def single_valued(edges: Floats) -> Flags:
    """Return, for each cell, whether only one value fits in it."""
    return np.concatenate([[False], edges[1:] == np.nextafter(edges[:-1], np.inf), [False]])[: len(edges) + 1]
