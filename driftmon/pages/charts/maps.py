"""Two columns as maps: where the rows were, where they are, and where the score comes from."""

from collections import defaultdict
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, floor, log10
from typing import NamedTuple

from driftmon.pages.charts.axes import Layer, Tick
from driftmon.pages.wording import number
from driftmon.results import Axis, Map

_SHADES = 6
_TICKS = 4

Grid = list[list[float]]


class MapSide(NamedTuple):
    """One axis of a map."""

    column: str
    cells: int
    ticks: list[Tick]


@dataclass(frozen=True)
class Maps:
    """Three maps on the same axes, as paths in which a cell is 1 by 1."""

    x: MapSide
    y: MapSide
    baseline: list[Layer]
    current: list[Layer]
    divergence: list[Layer]


def draw_maps(found: Map) -> Maps:
    """Return the maps of a joint feature's result."""
    densest = max(max(row) for row in found.current_shares + found.baseline_shares)
    gained: Grid = []
    lost: Grid = []
    for rows in zip(found.contributions, found.current_shares, found.baseline_shares, strict=True):
        parts = [(abs(part), current > baseline) for part, current, baseline in zip(*rows, strict=True)]
        gained.append([part if rose else 0 for part, rose in parts])
        lost.append([0 if rose else part for part, rose in parts])
    largest = max(max(row) for row in gained + lost)
    return Maps(
        _side(found.x),
        _side(found.y),
        _layers(found.baseline_shares, densest, "was"),
        _layers(found.current_shares, densest, "is"),
        _layers(gained, largest, "gained") + _layers(lost, largest, "lost"),
    )


def _layers(grid: Grid, darkest: float, look: str) -> list[Layer]:
    # Cells that lost rows are diamonds, to be told apart without colour.
    shape = "m.5 0l.5 .5l-.5 .5l-.5-.5z" if look == "lost" else "h1v1h-1z"
    paths: dict[int, list[str]] = defaultdict(list)
    for x, column in enumerate(grid):
        for y, value in enumerate(reversed(column)):
            if value > darkest / 50:
                paths[ceil(_SHADES * (value / darkest))].append(f"M{x} {y}{shape}")
    return [Layer(f"{look} shade{shade}", "".join(cells)) for shade, cells in sorted(paths.items())]


def _side(axis: Axis) -> MapSide:
    """Return an axis with a few of its edges labelled, in as few digits as tell each from its neighbours."""
    cells = len(axis.edges) + 1
    every = max(1, ceil(len(axis.edges) / _TICKS))
    labelled = list(enumerate(axis.edges, 1))[every // 2 :: every]
    nearest = min((high - low for (_, low), (_, high) in pairwise(labelled)), default=0)
    digits = -floor(log10(nearest / 2)) if nearest else 12
    ticks = [Tick(round(100 * place / cells, 2), number(round(edge, digits))) for place, edge in labelled]
    return MapSide(axis.column, cells, ticks)
