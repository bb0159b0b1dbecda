from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from driftmon.formatting import percent
from driftmon.pages.maps import draw_maps
from driftmon.pages.ranges import on_common_ranges
from driftmon.pages.scores import cells, round_levels, score_chart
from driftmon.pages.shares import share_chart
from driftmon.pages.timeline import Timeline
from driftmon.pages.wording import nats
from driftmon.results import Axis, Bin, Detail, Map, Result, Score, Segment, Window
from driftmon.scoring.labels import range_labels
from driftmon.windows import DAY, Calendar


def result(day, score=0.0, status="ok", detail=None):
    window = Window(day * DAY, (day + 1) * DAY, Calendar("day").name(day * DAY))
    return Result("m", "f", Segment(0, {}), window, Score(status, "kl", score=score, threshold=0.1), detail)


def categories(**rows):
    return Detail("", [Bin(label, count, 1, 0, 0, 0) for label, count in rows.items()], {})


def ranges(values, edges):
    """Values against a baseline that fills its ranges evenly, with as many rows again under a special code."""
    counts = np.bincount(np.searchsorted(edges, values, side="right"), minlength=len(edges) + 1)
    bins = [Bin(label, count, 1, 0, 0, 0) for label, count in zip(range_labels(edges), counts.tolist(), strict=True)]
    return Detail("", [*bins, Bin("-999", len(values), 1, 0, 0, 0)], {}, ordered=True, edges=edges)


def test_gaps_in_time_are_drawn_to_scale_but_a_stray_date_takes_little_room():
    places = [slot.x for slot in Timeline(map(result, [0, 1, 4, 19])).slots.values()]
    assert places[2] - places[1] == pytest.approx(3 * (places[1] - places[0]), abs=0.01)
    assert Timeline(map(result, [0, *range(20_000, 20_100)])).slots[20_000 * DAY].x < 15


@given(st.sets(st.integers(0, 3000), min_size=1, max_size=366))
def test_ticks_name_their_windows_and_leave_each_other_room(days):
    timeline = Timeline(map(result, days))
    ticks = timeline.ticks
    assert ticks and all(right.x - left.x >= 7 for left, right in pairwise(ticks))
    for tick in ticks:
        under = min(timeline.slots.values(), key=lambda slot: abs(slot.x + timeline.width / 2 - tick.x))
        assert under.window.name.startswith(tick.label)


@given(st.floats(1e-9, 1e9))
def test_an_axis_runs_from_zero_to_just_past_its_highest_value(highest):
    found = round_levels(highest)
    assert found[0] == 0 and len(found) <= 6 and found[-2] < highest <= found[-1] * (1 + 1e-8)


def test_scores_are_drawn_in_proportion_and_drift_stands_taller_than_the_rest():
    results = [result(0, 0.05), result(1, 0.2, "drift"), result(2, None, "no_data"), result(3, 0.09, "inconclusive")]
    timeline = Timeline(results)
    marks = score_chart(timeline, results).marks
    assert marks[1].height == pytest.approx(4 * marks[0].height)
    ok, drift, no_data, inconclusive = cells(timeline, results)
    assert drift.height > ok.height == inconclusive.height > no_data.height


def test_a_category_without_a_bin_has_no_rows_unless_it_may_be_pooled():
    details = [categories(a=5, b=5), categories(a=9), categories(a=5, **{"(other)": 5})]
    results = [result(day, detail=detail) for day, detail in enumerate(details)]
    rows = {row.label: row for row in share_chart(Timeline(results), results, results[-1].window).rows}
    # Each of ten slots is 10 wide. The row of b is full, then empty, and ends before the third window.
    assert rows["b"].top == 0.5 and rows["b"].current == "M-0.70 100V0H9.30V100H19.30V100Z"
    assert rows["(other)"].current == "M-0.70 100V100H19.30V0H29.30V100Z"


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


def test_rounding_never_turns_some_rows_into_none_or_all():
    assert [percent(share) for share in (0, 1e-5, 0.1234, 0.99999, 1)] == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]
    assert [nats(score) for score in (None, -1e-9, 0.41589, -0.0123, 12.34)] == ["–", "0", "0.416", "−0.0123", "12.3"]
