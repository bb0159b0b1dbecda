import re
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmon.pages.charts.axes import round_levels
from driftmon.pages.charts.maps import draw_maps
from driftmon.pages.charts.ranges import on_common_ranges
from driftmon.pages.charts.scores import score_chart
from driftmon.pages.charts.shares import share_chart
from driftmon.pages.charts.time_axis import TimeAxis
from driftmon.results import Axis, Bin, Detail, Map, Result, Score, Segment, Window
from driftmon.scoring.labels import range_labels
from driftmon.windows import DAY, Calendar


def result(day, score=0.0, status="ok", detail=None):
    window = Window(day * DAY, (day + 1) * DAY, Calendar("day").name(day * DAY))
    return Result("m", "f", Segment(0, {}), window, Score(status, "kl", score=score, threshold=0.1), detail)


def axis_of(days):
    return TimeAxis([result(day).window for day in sorted(days)])


def categories(**rows):
    return Detail("", [Bin(label, count, 1, 0, 0, 0) for label, count in rows.items()], {})


def ranges(values, edges):
    """Values against a baseline that fills its ranges evenly, with as many rows again under a special code."""
    counts = np.bincount(np.searchsorted(edges, values, side="right"), minlength=len(edges) + 1)
    bins = [Bin(label, count, 1, 0, 0, 0) for label, count in zip(range_labels(edges), counts.tolist(), strict=True)]
    return Detail("", [*bins, Bin("-999", len(values), 1, 0, 0, 0)], {}, ordered=True, edges=edges)


def test_gaps_in_time_are_drawn_to_scale_but_a_stray_date_takes_little_room():
    axis = axis_of([0, 1, 4, 19])
    places = [axis.middle(window.start) for window in axis.windows]
    assert places[2] - places[1] == pytest.approx(3 * (places[1] - places[0]), abs=0.01)
    assert axis_of([0, *range(20_000, 20_100)]).middle(20_000 * DAY) < 15


@given(st.sets(st.integers(0, 3000), min_size=1, max_size=366))
def test_ticks_name_their_windows_and_leave_each_other_room(days):
    axis = axis_of(days)
    names = {axis.middle(window.start): window.name for window in axis.windows}
    assert axis.ticks and all(right.place - left.place >= 7 for left, right in pairwise(axis.ticks))
    assert all(names[tick.place].startswith(tick.label) for tick in axis.ticks)


@given(st.sets(st.integers(0, 3000), min_size=1, max_size=1000), st.data())
def test_targets_are_wide_enough_to_hit_and_lead_to_the_most_urgent_window_under_them(days, data):
    axis = axis_of(days)
    worst = data.draw(st.sampled_from(axis.windows))
    targets = axis.targets({window.start: window == worst for window in axis.windows})
    assert all(each.fine.width >= 3.33 and (not each.coarse or each.coarse.width >= 9.99) for each in targets)
    assert all(sum(left.fine) <= right.fine.x + 0.02 for left, right in pairwise(targets))
    (found,) = (each for each in targets if each.window == worst)
    assert all(zone.x <= axis.middle(worst.start) <= sum(zone) for zone in (found.fine, found.coarse))


@given(st.floats(1e-9, 1e9))
def test_an_axis_runs_from_zero_to_just_past_its_highest_value(highest):
    found = round_levels(highest)
    assert found[0] == 0 and len(found) <= 6 and found[-2] < highest <= found[-1] * (1 + 1e-8)


def test_only_drift_reaches_above_the_line_of_the_threshold():
    results = [result(0, 0.099), result(1, 0.11, "drift"), result(2, 30, "drift"), result(3, 0.09, "inconclusive")]
    chart = score_chart(axis_of(range(4)), results)
    for look, path in chart.layers:
        heights = [100 * float(height) / 160 for height in re.findall(r"v-([\d.]+)", path)]
        assert all((chart.levels[0].place < height <= 100) == ("drift" in look) for height in heights)


def test_a_category_without_a_bin_has_no_rows_unless_it_may_be_pooled():
    details = [categories(a=5, b=5), categories(a=9), categories(a=5, **{"(other)": 5})]
    results = [result(day, detail=detail) for day, detail in enumerate(details)]
    rows = {
        row.label: row
        for row in share_chart(TimeAxis([each.window for each in results], room=5), results, results[-1].window, 9).rows
    }
    # The windows take the last three fifths. The row of b is full, then empty, and ends before the third window.
    assert rows["b"].top == 0.5 and rows["b"].current == "M40.00 100V0H60.00V100H80.00V100Z"
    assert rows["(other)"].current == "M40.00 100V100H80.00V0H100.00V100Z"


@given(st.lists(st.sets(st.sampled_from([5.0, 15.0, 25.0, 35.0])), min_size=2, max_size=8))
def test_windows_with_ranges_of_their_own_get_their_true_shares_on_the_common_ones(more_edges):
    values = np.random.default_rng(1).uniform(0, 40, (len(more_edges), 50))
    details = [ranges(each, sorted({10.0, 20.0, 30.0, *more})) for each, more in zip(values, more_edges, strict=True)]
    common = sorted({10, 20, 30} | set.intersection(*more_edges))
    for histogram, each in zip(on_common_ranges(details), values, strict=True):
        expected = [*np.histogram(each, [0, *common, 40])[0] / 100, 0.5]
        assert [shares.current for shares in histogram.values()] == pytest.approx(expected)


def test_a_window_that_lacks_a_common_edge_leaves_the_ranges_beside_it_blank():
    *_, odd = on_common_ranges([ranges([1], [1.0, 2.0, 3.0])] * 200 + [ranges([1], [1.0, 3.0])])
    assert [label for label, shares in odd.items() if shares is None] == ["[1, 2)", "[2, 3)"]


def test_ranges_that_move_with_their_baseline_are_drawn_by_their_place_in_it():
    first, second = on_common_ranges([ranges([50], [shift + step for step in range(9)]) for shift in (0.5, 100.5)])
    assert first["Highest fifth"].current == second["Lowest fifth"].current == first["-999"].current == 0.5


def test_a_map_has_x_to_the_right_and_y_upwards():
    current, baseline = [[0, 0], [0, 1]], [[1, 0], [0, 0]]
    maps = draw_maps(Map(Axis("x", [0]), Axis("y", [0]), current, baseline, [[0.3, 0], [0, 0.3]]))
    assert [(layer.look.split()[0], layer.path[:4]) for layer in maps.divergence] == [
        ("gained", "M1 0"),
        ("lost", "M0 1"),
    ]


@pytest.mark.parametrize("edges", [np.linspace(59.9, 59.92, 22), np.linspace(1e6, 4e6, 22), [0.5], [1e-7, 3e-7]])
def test_a_maps_ticks_are_distinct_and_short(edges):
    cells = [[0.1] * 2] * (len(edges) + 1)
    side = draw_maps(Map(Axis("x", list(map(float, edges))), Axis("y", [0]), cells, cells, cells)).x
    labels = [tick.label for tick in side.ticks]
    assert len(set(labels)) == len(labels) and max(map(len, labels)) <= 7 and "e+" not in "".join(labels)
