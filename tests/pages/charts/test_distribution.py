import re

import numpy as np
import pytest

from driftmon.histograms.placing import place_edges
from driftmon.pages.charts.distribution import distribution_chart
from driftmon.scoring.fine_counts import FineCounts

SHAPES = {
    "normal": lambda rng: rng.normal(59.91, 0.004, 20_000),
    "skewed": lambda rng: rng.lognormal(14, 1, 20_000),
    "whole numbers": lambda rng: rng.poisson(30, 20_000).astype(float),
    "half zeros": lambda rng: rng.exponential(5, 20_000) * (rng.random(20_000) < 0.45),
    "nearly all zeros": lambda rng: rng.exponential(5, 20_000) * (rng.random(20_000) < 0.03),
}


def chart_of(baseline, current):
    edges = place_edges(baseline).edges
    sides = (
        np.bincount(np.searchsorted(edges, each, side="right"), minlength=len(edges) + 1)
        for each in (current, baseline)
    )
    return distribution_chart(FineCounts(list(edges), *(side.tolist() for side in sides)))


@pytest.mark.parametrize("shape", SHAPES)
def test_percentiles_lie_within_two_points_of_the_true_ones(rng, shape):
    baseline = SHAPES[shape](rng)
    current = SHAPES[shape](rng)
    for share, value in zip((0.05, 0.25, 0.5, 0.75, 0.95), chart_of(baseline, current).current.values, strict=True):
        assert np.quantile(current, share - 0.02) <= value <= np.quantile(current, share + 0.02)


@pytest.mark.parametrize("shape", SHAPES)
def test_the_bars_and_what_lies_beyond_them_hold_all_the_numbers(rng, shape):
    chart = chart_of(SHAPES[shape](rng), SHAPES[shape](rng))
    top = float(chart.levels[-1].label.removesuffix("%")) / 100
    drawn = sum((100 - float(y)) / 100 * top for y in re.findall(r"V(-?[\d.]+)H", chart.current.path))
    assert drawn + chart.current.beyond == pytest.approx(1, abs=0.01)


def test_no_shape_is_drawn_for_a_constant_or_for_numbers_that_the_cells_do_not_resolve(rng):
    assert chart_of(np.full(100, 3.0), np.full(100, 3.0)) is None
    assert chart_of(rng.normal(size=1000), rng.normal(1e9, size=1000)) is None
