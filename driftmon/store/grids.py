"""Grids in the store. Their names and keys here are the stored format, whatever the classes come to be called."""

from base64 import b64decode, b64encode
from collections.abc import Collection, Mapping
from typing import Any

import sqlalchemy as sa

from driftmon.histograms.derivations import Derivation, IsMissing, NearestCentre, TextShape
from driftmon.histograms.grids import Categories, Choices, Edges, Grid, Joint, Labels
from driftmon.store import tables
from driftmon.store.records import insert


def read_grids(db: sa.Connection, feature_ids: Collection[int]) -> dict[int, dict[Grid, int]]:
    """Return each feature's grids, oldest first, with their ids."""
    found: dict[int, dict[Grid, int]] = {feature_id: {} for feature_id in feature_ids}
    table = tables.grids
    for row in db.execute(sa.select(table).where(table.c.feature_id.in_(feature_ids)).order_by(table.c.id)):
        found[row.feature_id][decode_grid(row.grid)] = row.id
    return found


def add_grid(db: sa.Connection, feature_id: int, grid: Grid) -> int:
    """Store a feature's new grid, and return its id."""
    return insert(db, tables.grids, {"feature_id": feature_id, "grid": encode_grid(grid)})


def encode_grid(grid: Grid | Categories) -> dict[str, Any]:
    """Return a grid, or an axis of one, as JSON values."""
    match grid:
        case Labels():
            return {"grid": "Labels", "kind": grid.kind, "settled": grid.settled, **_encode_derivation(grid.derivation)}
        case Choices():
            return {"grid": "Choices", "separators": grid.separators, "options": grid.options}
        case Edges():
            return {"grid": "Edges", "edges": grid.edges, "landmarks": grid.landmarks}
        case Categories():
            return {"grid": "Categories", "labels": grid.labels, "kind": grid.kind}
        case Joint():
            return {"grid": "Joint", "axes": [encode_grid(axis) for axis in grid.axes], "regions": grid.regions}


def decode_grid(stored: Mapping[str, Any]) -> Grid:
    """Return the grid that `encode_grid` gave these values for."""
    match stored["grid"]:
        case "Labels":
            return Labels(stored["kind"], stored["settled"], _decode_derivation(stored))
        case "Choices":
            return Choices(tuple(stored["separators"]), tuple(stored["options"]))
        case "Edges":
            return _decode_edges(stored)
        case _:
            axes = tuple(_decode_axis(axis) for axis in stored["axes"])
            regions = tuple(tuple((low, high) for low, high in region) for region in stored["regions"])
            return Joint(axes, regions)


def _encode_derivation(derivation: Derivation | None) -> dict[str, Any]:
    match derivation:
        case IsMissing():
            return {"derivation": "is missing"}
        case TextShape():
            return {"derivation": "text shape"}
        case NearestCentre(packed, dimensions, far):
            centres = b64encode(packed).decode()
            return {"derivation": "nearest centre", "centres": centres, "dimensions": dimensions, "far": far}
        case _:
            return {}


def _decode_derivation(stored: Mapping[str, Any]) -> Derivation | None:
    match stored.get("derivation"):
        case "is missing":
            return IsMissing()
        case "text shape":
            return TextShape()
        case "nearest centre":
            return NearestCentre(b64decode(stored["centres"]), stored["dimensions"], stored["far"])
        case _:
            return None


def _decode_axis(stored: Mapping[str, Any]) -> Edges | Categories:
    if stored["grid"] == "Edges":
        return _decode_edges(stored)
    return Categories(tuple(stored["labels"]), stored["kind"])


def _decode_edges(stored: Mapping[str, Any]) -> Edges:
    return Edges(tuple(stored["edges"]), tuple(stored["landmarks"]))
