"""The type that a grid gives its feature, and the grid of a feature whose type is yet to be inferred."""

from driftmon.histograms.derivations import NearestCentre, TextShape
from driftmon.histograms.grids import Categories, Edges, Grid, Joint, Labels


def untyped_grid(columns: int) -> Grid:
    """Return a grid that only tells missing values from others, until there are others to infer a type from."""
    return Labels(settled=False) if columns == 1 else Joint((Categories(()),) * columns)


def has_known_type(grid: Grid) -> bool:
    """Return whether a grid was placed from values."""
    return grid != untyped_grid(len(grid.axes) if isinstance(grid, Joint) else 1)


def is_superseded(grid: Grid, latest: Grid) -> bool:
    """Return whether counts on a grid are of no more use. Ranges can be lined up across grids, but regions cannot."""
    return isinstance(grid, Joint) and grid is not latest and has_known_type(grid)


def type_of(grid: Grid) -> str | None:
    """Return the type of the one column that is counted on a grid; None if that is unknown, or there are several."""
    if isinstance(grid, Joint) or not has_known_type(grid):
        return None
    match grid:
        case Edges():
            return "continuous"
        case Labels(derivation=TextShape()):
            return "text"
        case Labels(derivation=NearestCentre()):
            return "embedding"
        case _:
            return "categorical"
