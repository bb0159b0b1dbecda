"""What is stored keeps the form that 0.1.0 gave it, whatever the classes and their fields are called."""

import json

import pytest

from driftmon.histograms.grids import Categories, Choices, Edges, Joint, Labels
from driftmon.results import Axis, Comparison
from driftmon.store.grids import decode_grid, encode_grid
from driftmon.store.results import decode_basis, encode_basis

EDGES = '{"grid": "Edges", "edges": [1.0, 2.5], "landmarks": [2.5]}'
GRIDS = {
    '{"grid": "Labels", "kind": "number", "settled": false}': Labels("number", settled=False),
    '{"grid": "Choices", "separators": [";"], "options": ["a;b"]}': Choices((";",), ("a;b",)),
    EDGES: Edges((1.0, 2.5), (2.5,)),
    f'{{"grid": "Joint", "axes": [{EDGES}, {{"grid": "Categories", "labels": ["a"], "kind": "text"}}], '
    '"regions": [[[0, 3], [0, 1]], [[0, 3], [1, 2]]]}': Joint(
        (Edges((1.0, 2.5), (2.5,)), Categories(("a",))), (((0, 3), (0, 1)), ((0, 3), (1, 2)))
    ),
}
BASES = {
    '"No rows."': "No rows.",
    '["map",[1,2],[3,4.5],["a"],[0.5],["kernel",0.1],true,[["x",[1.5]]]]': Comparison(
        kind="map",
        current=[1, 2],
        baseline=[3, 4.5],
        labels=["a"],
        edges=[0.5],
        smoothing=("kernel", 0.1),
        small=True,
        axes=(Axis("x", [1.5]),),
    ),
}


@pytest.mark.parametrize(("stored", "grid"), GRIDS.items())
def test_a_grid_is_stored_as_it_was_in_the_first_release(stored, grid):
    assert json.dumps(encode_grid(grid)) == stored
    assert decode_grid(json.loads(stored)) == grid


@pytest.mark.parametrize(("stored", "basis"), BASES.items())
def test_the_counts_behind_a_result_are_stored_as_they_were_in_the_first_release(stored, basis):
    assert encode_basis(basis) == stored
    assert decode_basis(stored) == basis
