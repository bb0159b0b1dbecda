import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

import driftmon
from driftmon.histograms.placing import MOST_EDGES, place_edges, roundest
from tests.daily import drifting

seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)
numbers = st.lists(st.floats() | st.sampled_from([0.0, -0.0, 1.0, 0.1]), min_size=1, max_size=60)


def compared(baseline, current):
    (result,) = driftmon.compare(pd.DataFrame({"x": baseline}), pd.DataFrame({"x": current}), features=["x"])
    return result


def rows_in(label, values):
    """An oracle that knows a bin only by its label."""
    if label == "(missing)":
        return np.isnan(values).sum()
    if label == "any number":
        return (~np.isnan(values)).sum()
    sign, _, edge = label.partition(" ")
    if sign in "<≤>≥":
        return {"<": np.less, "≤": np.less_equal, ">": np.greater, "≥": np.greater_equal}[sign](
            values, float(edge)
        ).sum()
    if label[0] not in "[(":
        return (values == float(label)).sum()
    low, high = map(float, label[1:-1].split(", "))
    return (
        (values >= low if label[0] == "[" else values > low) & (values < high if label[-1] == ")" else values <= high)
    ).sum()


@seeded
@given(numbers, numbers)
def test_every_number_lands_in_the_one_bin_whose_label_holds_it(baseline, current):
    baseline, current = np.array([*baseline, 0.5]), np.array(current)
    bins = compared(baseline, current).bins
    assert [(each["current"], each["baseline"]) for each in bins] == [
        (rows_in(each["label"], current), rows_in(each["label"], baseline)) for each in bins
    ]
    assert (sum(each["current"] for each in bins), sum(each["baseline"] for each in bins)) == (
        len(current),
        len(baseline),
    )


@seeded
@given(st.floats(-1e300, 1e300), st.floats(-1e300, 1e300))
def test_the_roundest_number_lies_in_its_range(one, other):
    low, high = sorted([one, other])
    assert low < roundest(low, high) <= high or low == high


def test_a_grid_stays_within_its_limit_however_many_came_before(rng):
    grids = []
    for step in range(12):
        grids.append(place_edges(rng.normal(100 * step, size=2000), earlier=grids))
    assert max(len(grid.edges) for grid in grids) <= MOST_EDGES


def test_bins_hold_about_equal_shares_of_the_baseline(rng):
    shares = [each["baseline_share"] for each in compared(rng.lognormal(size=40_000), rng.lognormal(size=40_000)).bins]
    assert shares[1:-1] == approx([0.1] * 10, abs=0.015)
    assert max(shares[0], shares[-1]) <= 0.001


def test_a_heavy_value_has_its_own_bin_and_the_rest_still_shows_a_change_of_unit(rng):
    def amounts(unit):
        return np.where(rng.random(20_000) < 0.9, 0, unit * rng.lognormal(size=20_000))

    result = compared(amounts(1), amounts(10))
    assert result.bins[0]["label"] == "0" and result.status == "drift"


def test_one_stray_reading_does_not_hide_a_change_of_unit(rng):
    result = compared(np.r_[rng.normal(5, size=9999), 1e12], 1000 * rng.normal(5, size=10_000))
    assert result.kl > 6


def test_a_new_label_among_hundreds_is_named(rng):
    labels = np.array([f"shop {number}" for number in range(300)])
    result = compared(rng.choice(labels, 20_000), np.r_[rng.choice(labels, 3000), ["newcomer"] * 12])
    assert {each["label"]: each["current"] for each in result.bins}["newcomer"] == 12
    assert len(result.bins) <= 27


@pytest.mark.parametrize("labels", [3000, 200_000])
def test_labels_that_were_merely_cut_from_a_snapshot_are_not_taken_for_new(rng, labels):
    result = compared(*(np.char.add("u", rng.integers(0, labels, 60_000).astype(str)) for _ in range(2)))
    assert result.status == "ok" and result.kl < 0.001


def test_labels_are_listed_as_people_would():
    labels = ["-5", "2", "10", "apple", "Banana", "size 2", "size 10"]
    assert [each["label"] for each in compared(labels[::-1], labels).bins] == labels


def test_special_codes_leave_the_ranges(daily):
    daily.configure(features=[{"name": "x", "edges": [0, 10], "special": [-999, 5]}])
    (result,) = daily.run([[-999, -1, 5, 6, 11, np.nan]] * 2)
    counts = {each["label"]: each["current"] for each in result["bins"]}
    assert counts == {"< 0": 1, "[0, 10)": 1, "≥ 10": 1, "-999": 1, "5": 1, "(missing)": 1}


@pytest.mark.parametrize("baseline", ["previous", {"rolling": 3}])
def test_a_feature_that_jumps_far_keeps_its_resolution_in_a_backfill(daily, rng, baseline):
    daily.configure(baseline=baseline, threshold=0.15)
    means = [1000 * (day // 5) + (day % 5 == 4) for day in range(60)]
    results = daily.run([rng.normal(mean, size=1500) for mean in means])
    assert set(drifting(results)) >= {day for day in range(4, 60) if day % 5 in (0, 4)}
    assert not [day for day in drifting(results) if day % 5 == 3]


def test_a_fixed_baseline_keeps_its_resolution_after_a_day_far_away(daily, rng):
    daily.configure(baseline="first", threshold=0.1)
    for day, mean in enumerate([0, 0, 900, -70, 0, 0.7]):
        daily.write([rng.normal(mean, size=3000)], day, name=str(day))
        results = daily.run()
    assert drifting(results) == [2, 3, 5]
    assert len(results[-1]["bins"]) >= 10


def test_a_column_that_is_empty_at_first_gets_its_type_later(daily, rng):
    daily.run([np.full(100, np.nan)] * 2)
    calm = rng.normal(size=1000)
    daily.write([calm, calm, calm + 2], 2, name="later")
    results = daily.run()
    assert drifting(results) == [2, 4]
    assert results[-1]["summary"].startswith("values")
