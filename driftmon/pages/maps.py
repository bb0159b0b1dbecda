"""Two columns as maps: where the rows were, where they are, and where the score comes from."""

from collections import defaultdict
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

from driftmon.results import Axis, Map

_SHADES = 6
_TICKS = 4

Grid = list[list[float]]


class Layer(NamedTuple):
    """All cells of one look, as an SVG path in which a cell is 1 by 1."""

    look: str
    path: str


class Side(NamedTuple):
    column: str
    cells: int
    # Each as a percentage of the side's length, and its label.
    ticks: list[tuple[float, str]]


@dataclass(frozen=True)
class Maps:
    x: Side
    y: Side
    baseline: list[Layer]
    current: list[Layer]
    divergence: list[Layer]


def draw_maps(found: Map) -> Maps:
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


def _side(axis: Axis) -> Side:
    cells, every = len(axis.edges) + 1, max(1, ceil(len(axis.edges) / _TICKS))
    labelled = list(enumerate(axis.edges, 1))[every // 2 :: every]
    return Side(axis.column, cells, [(round(100 * place / cells, 2), _short(edge)) for place, edge in labelled])


def _short(edge: float) -> str:
    return f"{edge:.{3 if abs(edge) < 100 else 5}g}".replace("-", "−")
