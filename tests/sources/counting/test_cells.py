import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmon.sources.counting.cells import Binner

NAN_CELL = 999
ROWS = 6000
SHAPES = {
    "bell": lambda rng: rng.normal(size=ROWS),
    "narrow": lambda rng: rng.normal(40.75, 1e-13, ROWS),
    "long tail": lambda rng: rng.lognormal(0, 30, ROWS),
    "two long tails": lambda rng: rng.standard_cauchy(ROWS),
    "zeros": lambda rng: rng.lognormal(size=ROWS) * (rng.random(ROWS) < 0.1),
    "common values": lambda rng: np.where(rng.random(ROWS) < 0.5, rng.normal(size=ROWS), rng.integers(-2, 2, ROWS) / 3),
    "constant": lambda rng: np.full(ROWS, -7.5),
    "tiny": lambda rng: rng.integers(-50, 50, ROWS) * 5e-324,
    "huge": lambda rng: rng.uniform(-1, 1, ROWS) * 1.7e308,
    "nothing": lambda rng: np.full(ROWS, np.nan),
    "any bits": lambda rng: rng.integers(-(2**63), 2**63, ROWS).view(np.float64),
}


def by_binary_search(values, edges):
    return np.where(np.isnan(values), NAN_CELL, np.searchsorted(edges, values, side="right"))


@pytest.mark.parametrize("shape", SHAPES)
@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.integers(0, 2**32), st.integers(0, 200), st.lists(st.floats(), max_size=20))
def test_every_value_lands_where_a_binary_search_puts_it(shape, seed, quantiles, odd):
    rng = np.random.default_rng(seed)
    values = SHAPES[shape](rng)
    edges = np.unique([*rng.choice(values, quantiles), *odd])
    edges = edges[~np.isnan(edges)]
    with np.errstate(over="ignore"):
        above, below = np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf)
    values = rng.permutation([*values, *odd, *edges, *above, *below, np.inf, -np.inf, np.nan, -np.nan, 0.0, -0.0])
    edges = np.sort([*edges, *above[::3], *edges[::7]])
    assert (Binner(edges, NAN_CELL).cells_of(values) == by_binary_search(values, edges)).all()


@pytest.mark.parametrize(
    "kind, low, high",
    [("i1", -128, 127), ("u1", 0, 255), ("i4", -5, 900), ("i8", 2**53, 2**53 + 99), ("i8", -(2**63), 2**63 - 1)],
)
def test_whole_numbers_of_any_width_land_where_their_floats_do(kind, low, high):
    values = np.random.default_rng(0).integers(low, high, ROWS, dtype=kind, endpoint=True)
    edges = np.unique(values[:40].astype(float))
    assert (Binner(edges, NAN_CELL).cells_of(values) == by_binary_search(values.astype(float), edges)).all()


def test_a_table_made_for_one_part_is_right_for_any_other():
    rng = np.random.default_rng(0)
    parts = [shape(rng) for shape in SHAPES.values()]
    edges = np.unique([rng.choice(np.nan_to_num(values), 20) for values in parts])
    binner = Binner(edges, NAN_CELL)
    for place in rng.integers(0, len(parts), 100):
        nulls = rng.random(ROWS) < 0.2
        expected = by_binary_search(np.where(nulls, np.nan, parts[place]), edges)
        assert (binner.cells_of(parts[place], nulls) == expected).all()
