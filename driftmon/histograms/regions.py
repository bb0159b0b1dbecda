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

MAP_SIDE = 24
_BLOCKS_A_SIDE = 6
_MOST_CATEGORIES = 50
# So few cuts to choose from keep the combinations of codes, which SQL groups by, few.
_CUTS_A_COLUMN = 32
Region = tuple[tuple[int, int], ...]


class _Coded(NamedTuple):
    axis: Edges | Categories
    # -1 for missing.
    codes: Ints


def place_regions(columns: Sequence[ColumnSample], regions: int = 32) -> Joint | None:
    """Regions of about equal mass, cut on one column after another. None if no row has all the columns."""
    coded = [_coded(column) for column in columns]
    rows = np.column_stack([each.codes for each in coded])
    rows = rows[(rows >= 0).all(axis=1)]
    if not len(rows):
        return None
    cut = _cut(rows, tuple((0, each.axis.cells) for each in coded), regions, 0, 1)
    axes, places = zip(
        *(_trimmed(each.axis, [region[at] for region in cut]) for at, each in enumerate(coded)), strict=True
    )
    renumbered = (zip(places, region, strict=True) for region in cut)
    return Joint(axes, tuple(tuple((place[low], place[high]) for place, (low, high) in each) for each in renumbered))


def place_map(columns: Sequence[ColumnSample]) -> Joint | None:
    """A fine grid on two continuous columns, to be smoothed."""
    finite = [np.sort(column.numbers[np.isfinite(column.numbers)]) for column in columns]
    return Joint(tuple(_map_axis(values) for values in finite)) if all(map(len, finite)) else None


def map_blocks(shape: Sequence[int]) -> tuple[Ints, Ints]:
    """A map's cells hold too few rows to test or name, so they go in blocks: the first cell of each, on each axis."""
    x, y = (np.unique(np.arange(_BLOCKS_A_SIDE) * cells // _BLOCKS_A_SIDE) for cells in shape)
    return x, y


def in_blocks(counts: Floats, shape: Sequence[int]) -> Floats:
    x, y = map_blocks(shape)
    plane = counts[..., :-2].reshape(*counts.shape[:-1], *shape)
    blocks = np.add.reduceat(np.add.reduceat(plane, x, axis=-2), y, axis=-1)
    return np.concatenate([blocks.reshape(*counts.shape[:-1], -1), counts[..., -2:]], axis=-1)


def _map_axis(ordered: Floats) -> Edges:
    """Halfway between equal widths, which keep shapes, and equal masses, which cope with a long tail."""
    masses = np.linspace(0.002, 0.998, 499)
    values = ordered[(masses * len(ordered)).astype(int)]
    blend = masses + (values - values[0]) / (values[-1] - values[0] or 1)
    marks = np.interp(np.linspace(blend[0], blend[-1], 3 * MAP_SIDE + 1), blend, values).tolist()
    bands = list(pairwise(marks))
    return Edges(tuple(sorted({roundest(bands[at - 1][0], bands[at][1]) for at in range(3, len(bands), 3)})))


def _coded(column: ColumnSample) -> _Coded:
    present = ~np.isnan(column.numbers)
    if column.codes is None or infer_type(column) == "continuous":
        finite = np.sort(column.numbers[np.isfinite(column.numbers)])
        axis = Edges(tuple(quantile_edges(finite, _CUTS_A_COLUMN)))
        return _Coded(axis, np.where(present, np.searchsorted(axis.array, column.numbers, side="right"), -1))
    counts = np.bincount(column.codes[column.codes >= 0], minlength=len(column.labels))
    commonest = sorted(np.flatnonzero(counts), key=lambda code: (-counts[code], column.labels[code]))[:_MOST_CATEGORIES]
    recoded = np.full(len(counts) + 1, len(commonest))
    recoded[commonest], recoded[-1] = np.arange(len(commonest)), -1
    labels = tuple(column.labels[code] for code in commonest)
    return _Coded(Categories(labels, column.label_kind), recoded[column.codes])


def _cut(rows: Ints, region: Region, wanted: int, turn: int, branch: int) -> list[Region]:
    """Halves a region on the column whose turn it is, or else the next one that can be cut."""
    for column in [(turn + ahead) % len(region) for ahead in range(len(region))] if wanted > 1 else []:
        below = np.bincount(rows[:, column]).cumsum()
        possible = np.flatnonzero((below > 0) & (below < len(rows)))
        if not len(possible):
            continue
        code = int(possible[np.abs(below[possible] - len(rows) * (wanted // 2) / wanted).argmin()]) + 1
        low_share = min(max(round(wanted * below[code - 1] / len(rows)), 1), wanted - 1)
        low, high = region[column]
        sides = (
            (rows[:, column] < code, (low, code), low_share),
            (rows[:, column] >= code, (code, high), wanted - low_share),
        )
        return [
            part
            for side, (chosen, codes, share) in enumerate(sides)
            # Five halvings reach only five columns, so with more the branches take different ones.
            for next_turn in [column + 1 + (side * branch if len(region) > 5 else 0)]
            for part in _cut(
                rows[chosen], (*region[:column], codes, *region[column + 1 :]), share, next_turn, branch + 1
            )
        ]
    return [region]


def _trimmed(axis: Edges | Categories, spans: Sequence[tuple[int, int]]) -> tuple[Edges | Categories, dict[int, int]]:
    """The axis without the edges that no region uses, and where each bound of a region now is."""
    bounds = sorted({bound for span in spans for bound in span})
    if isinstance(axis, Categories):
        return axis, {bound: bound for bound in bounds}
    return Edges(tuple(axis.edges[bound - 1] for bound in bounds[1:-1])), {bound: at for at, bound in enumerate(bounds)}
