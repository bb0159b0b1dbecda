"""A column that was taken for categories, as one of only zeros is, and turns out to hold measurements."""

import math
import re
from bisect import bisect_left
from dataclasses import replace

import numpy as np

from driftmon.histograms.grid_types import type_of
from driftmon.histograms.grids import UNNAMED, Edges, Labels
from driftmon.histograms.inference import FEW_VALUES
from driftmon.histograms.snapshots import Snapshot

_NUMERAL = re.compile(r"-?(0|[1-9]\d*)(\.\d+)?(e[-+]?\d+)?")
# A rating scale may get a few halves, and a column of text many versions such as 4.2.
_MOST_FRACTIONS = {"number": 5, "text": 100}


def shows_measurements(snapshot: Snapshot) -> bool:
    """Return whether a snapshot of categories has more different numbers than codes or ratings would."""
    grid = snapshot.grid
    if not isinstance(grid, Labels) or type_of(grid) != "categorical" or grid.kind not in _MOST_FRACTIONS:
        return False
    # Labels are sorted, and a numeral starts with a minus or a digit.
    numerals = snapshot.labels[bisect_left(snapshot.labels, "-") : bisect_left(snapshot.labels, ":")]
    if len(numerals) <= _MOST_FRACTIONS[grid.kind]:
        return False
    numbers = [number for number in map(_number_of, numerals) if not math.isnan(number)]
    if grid.kind == "number" and len(numbers) > 2 * FEW_VALUES:
        return True
    return sum(not number.is_integer() for number in numbers) > _MOST_FRACTIONS[grid.kind]


def as_ranges(snapshot: Snapshot, grid: Edges) -> Snapshot | None:
    """Return a snapshot of categories as if it had been counted on `grid`, or None if some of its labels were cut."""
    if not isinstance(snapshot.grid, Labels):
        return snapshot
    if snapshot.cuts is not None and snapshot.cuts.any():
        return None
    numbers = np.array([_number_of(label) for label in snapshot.labels])
    cells = np.where(np.isnan(numbers), UNNAMED, np.searchsorted(grid.array, numbers, side="right"))
    return replace(snapshot.regrouped(cells.tolist(), grid.cells), grid=grid, labels=(), cuts=None)


def _number_of(label: str) -> float:
    return float(label) if _NUMERAL.fullmatch(label) else math.nan
