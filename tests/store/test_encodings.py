"""What is stored keeps the form that 0.1.0 gave it, whatever the classes and their fields are called."""

import json
from dataclasses import asdict

import numpy as np
import pytest

from driftmon.histograms.grids import Categories, Choices, Edges, Joint, Labels
from driftmon.histograms.snapshots import Snapshot
from driftmon.results import Axis, Comparison
from driftmon.store.grids import decode_grid, encode_grid
from driftmon.store.results import decode_basis, encode_basis
from driftmon.store.snapshots import decode_snapshot, encode_snapshots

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


@pytest.mark.parametrize("largest", [255, 256, 2**32, 2**60, 0.1])
def test_snapshots_of_any_shape_that_are_encoded_together_each_read_back_exactly(largest):
    wide = np.arange(1200.0).reshape(2, -1) % 7
    snapshots = [
        Snapshot(Labels(), np.array([0]), np.array([[1.0, 0, 2]]), np.array([3.0]), labels=("a",)),
        Snapshot(Labels(), np.array([0, 2]), wide, np.array([9.0, 8]), squares=wide**2, cuts=np.array([1.0, 0])),
        Snapshot(Labels(), np.array([0]), np.array([[largest, 0.0]]), np.array([1.0])),
    ]
    for snapshot, packed in zip(snapshots, encode_snapshots(snapshots), strict=True):
        np.testing.assert_equal(asdict(decode_snapshot(packed, Labels())), asdict(snapshot))
