"""The grids of joint features: regions, or a map, cut from a sample."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.histograms.grids import Categories, Edges, Joint
from driftmon.histograms.inference import infer_type
from driftmon.histograms.placing import quantile_edges, roundest
from driftmon.histograms.samples import ColumnSample

DEFAULT_REGIONS = 32
MAP_SIDE = 24
_BLOCKS_A_SIDE = 6
_MOST_CATEGORIES = 50
# So few cuts to choose from keep the combinations of codes, which SQL groups by, few.
_CUTS_A_COLUMN = 32
Region = tuple[tuple[int, int], ...]


class _CodedColumn(NamedTuple):
    """One column of a joint feature, as codes on an axis."""

    axis: Edges | Categories
    # -1 for missing.
    codes: Ints


def place_regions(columns: Sequence[ColumnSample], regions: int = DEFAULT_REGIONS) -> Joint | None:
    """Return regions of about equal mass, cut on one column after another, or None if no row has all the columns."""
    coded = [_coded(column) for column in columns]
    rows = np.column_stack([each.codes for each in coded])
    rows = rows[(rows >= 0).all(axis=1)]
    if not len(rows):
        return None
    cut = _cut(rows, tuple((0, each.axis.cells) for each in coded), regions, 0, 1)
    axes = []
    spans_by_axis = []
    for column, spans in zip(coded, zip(*cut, strict=True), strict=True):
        axis, place = _trimmed(column.axis, spans)
        axes.append(axis)
        spans_by_axis.append([(place[low], place[high]) for low, high in spans])
    return Joint(tuple(axes), tuple(zip(*spans_by_axis, strict=True)))


def place_map(columns: Sequence[ColumnSample]) -> Joint | None:
    """Return a fine grid on two continuous columns, to be smoothed, or None if either has no numbers."""
    finite = [np.sort(column.numbers[np.isfinite(column.numbers)]) for column in columns]
    return Joint(tuple(_map_axis(values) for values in finite)) if all(map(len, finite)) else None


def map_blocks(shape: Sequence[int]) -> tuple[Ints, Ints]:
    """Return the first cell of each block of a map, on each axis. Single cells hold too few rows to test or name."""
    x, y = (np.unique(np.arange(_BLOCKS_A_SIDE) * cells // _BLOCKS_A_SIDE) for cells in shape)
    return x, y


def in_blocks(counts: Floats, shape: Sequence[int]) -> Floats:
    """Return a map's counts summed by block, followed by `UNNAMED` and `MISSING`."""
    x, y = map_blocks(shape)
    plane = counts[..., :-2].reshape(*counts.shape[:-1], *shape)
    blocks = np.add.reduceat(np.add.reduceat(plane, x, axis=-2), y, axis=-1)
    return np.concatenate([blocks.reshape(*counts.shape[:-1], -1), counts[..., -2:]], axis=-1)


def _map_axis(ordered: Floats) -> Edges:
    """Return edges halfway between equal widths, which keep shapes, and equal masses, which cope with a long tail."""
    masses = np.linspace(0.002, 0.998, 499)
    values = ordered[(masses * len(ordered)).astype(int)]
    blend = masses + (values - values[0]) / (values[-1] - values[0] or 1)
    marks = np.interp(np.linspace(blend[0], blend[-1], 3 * MAP_SIDE + 1), blend, values).tolist()
    bands = list(pairwise(marks))
    return Edges(tuple(sorted({roundest(bands[at - 1][0], bands[at][1]) for at in range(3, len(bands), 3)})))


def _coded(column: ColumnSample) -> _CodedColumn:
    """Return a column as an axis, with the code of each row."""
    present = ~np.isnan(column.numbers)
    if column.codes is None or infer_type(column) == "continuous":
        finite = np.sort(column.numbers[np.isfinite(column.numbers)])
        axis = Edges(tuple(quantile_edges(finite, _CUTS_A_COLUMN)))
        return _CodedColumn(axis, np.where(present, np.searchsorted(axis.cuts, column.numbers, side="right"), -1))
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.labels))
    commonest = sorted(np.flatnonzero(counts), key=lambda code: (-counts[code], column.labels[code]))[:_MOST_CATEGORIES]
    recoded = np.full(len(counts) + 1, len(commonest))
    recoded[commonest] = np.arange(len(commonest))
    recoded[-1] = -1
    labels = tuple(column.labels[code] for code in commonest)
    return _CodedColumn(Categories(labels, column.label_kind), recoded[column.codes])


def _cut(rows: Ints, region: Region, wanted: int, turn: int, branch: int) -> list[Region]:
    """Return about `wanted` regions, by halving on the column whose turn it is, or else the next that can be cut."""
    if wanted <= 1:
        return [region]
    for ahead in range(len(region)):
        column = (turn + ahead) % len(region)
        below = np.bincount(rows[:, column]).cumsum()
        possible = np.flatnonzero((below > 0) & (below < len(rows)))
        if not len(possible):
            continue
        target = len(rows) * (wanted // 2) / wanted
        code = int(possible[np.abs(below[possible] - target).argmin()]) + 1
        wanted_below = min(max(round(wanted * below[code - 1] / len(rows)), 1), wanted - 1)
        low, high = region[column]
        lower = (*region[:column], (low, code), *region[column + 1 :])
        upper = (*region[:column], (code, high), *region[column + 1 :])
        is_below = rows[:, column] < code
        # Five halvings reach only five columns, so with more the branches take different ones.
        skipped = branch if len(region) > 5 else 0
        return [
            *_cut(rows[is_below], lower, wanted_below, column + 1, branch + 1),
            *_cut(rows[~is_below], upper, wanted - wanted_below, column + 1 + skipped, branch + 1),
        ]
    return [region]


def _trimmed(axis: Edges | Categories, spans: Sequence[tuple[int, int]]) -> tuple[Edges | Categories, dict[int, int]]:
    """Return the axis without the edges that no region uses, and where each bound of a region now is."""
    bounds = sorted({bound for span in spans for bound in span})
    if isinstance(axis, Categories):
        return axis, {bound: bound for bound in bounds}
    return Edges(tuple(axis.edges[bound - 1] for bound in bounds[1:-1])), {bound: at for at, bound in enumerate(bounds)}
