"""Samples: the few rows that leave a source, to infer types and place edges."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, TypeVar

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.histograms.clustering import Vectors
from driftmon.histograms.codebook import Codebook

SAMPLE_ROWS = 50_000
# A sample of so many values takes some tens of megabytes.
_VALUES_A_SAMPLE = 5_000_000
_MOST_COLUMNS_A_SAMPLE = 1000

Item = TypeVar("Item")


def sampled_together(columns: Sequence[Item], rows: int = SAMPLE_ROWS) -> Iterator[Sequence[Item]]:
    """Yield as many columns at a time as one sample holds, of a source with so many rows. Each sample reads it anew."""
    step = min(_VALUES_A_SAMPLE // max(min(rows, SAMPLE_ROWS), 1), _MOST_COLUMNS_A_SAMPLE)
    return (columns[at : at + step] for at in range(0, len(columns), step))


@dataclass(frozen=True, eq=False)
class ColumnSample:
    """One column of a sample. Its arrays have an entry for each of the sample's rows."""

    # What the values are, however they are stored: text is "number", "boolean" or "time" if all of it reads as such
    # (leaving aside the words for missing). Codes like 007 and versions like 3.9 beside 3.10 stay "text".
    kind: Literal["number", "text", "boolean", "time", "list", "vector", "other"]
    # As a continuous feature would read them; NaN for missing values and for text.
    numbers: Floats
    # As a categorical feature would read them: places in `labels`, or -1 for missing. None for kind "number".
    # For kind "list" there is an entry for each item, not each row.
    codes: Ints | None = None
    labels: tuple[str, ...] = ()
    # Of lists of numbers, some of those with the commonest length. The kind is "vector" if they hold fractions.
    vectors: Vectors | None = None

    def at(self, rows: Ints) -> "ColumnSample":
        """Return the sample of some rows. The items of a list column all stay."""
        codes = self.codes if self.codes is None or self.kind == "list" else self.codes[rows]
        return replace(self, numbers=self.numbers[rows], codes=codes)

    @property
    def present(self) -> int:
        """How many of its values are not missing."""
        return int(np.count_nonzero(~np.isnan(self.numbers) if self.codes is None else self.codes >= 0))

    @property
    def label_kind(self) -> Literal["text", "number", "boolean"]:
        """How its values are spelt as labels."""
        return self.kind if self.kind in ("number", "boolean") else "text"


@dataclass(frozen=True, eq=False)
class Sample:
    """Some rows of a source, column by column."""

    # Columns that the sampled rows lack are left out.
    columns: dict[str, ColumnSample]
    # The start of each row's window.
    windows: Ints
    # Of the files that were previewed. A source that has been indexed gives its codebooks in its index.
    codebook: Codebook = field(default_factory=dict)

    def repeated(self, counts: Floats) -> "Sample":
        """Return the sample with each row as often as its count says, or in proportion if that is too many."""
        ends = np.where(np.isfinite(counts) & (counts > 0), counts, 0).cumsum()
        if not len(ends) or not ends[-1]:
            return self
        size = min(math.ceil(ends[-1]), SAMPLE_ROWS)
        rows = np.searchsorted(ends, (np.arange(size) + 0.5) * ends[-1] / size)
        columns = {name: column.at(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, windows=self.windows[rows])
