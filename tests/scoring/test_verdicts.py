import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import binom, entropy

import driftmon
from tests.daily import BROKEN, CALM, by_day, date, drifting, statuses

WITHOUT_USUAL = {"usual": False}


@pytest.mark.parametrize("rows", [30, 300])
@pytest.mark.parametrize("measure", ["kl", "js"])
def test_with_no_change_at_most_one_window_in_a_hundred_drifts(daily, rng, rows, measure):
    draw = {
        "x": rng.exponential,
        "y": lambda size: rng.zipf(1.5, size).astype(str),
        "shop": lambda size: rng.integers(0, 2, size),
    }
    daily.configure(
        features=["x", {"name": "y", "type": "categorical"}],
        segment_by=["shop"],
        threshold=WITHOUT_USUAL,
        measure=measure,
    )
    results = daily.run([{name: values(size=rows) for name, values in draw.items()} for _ in range(301)])
    assert all((each["status"] == "drift") == (each["score"] > each["threshold"]) for each in results)
    assert len({each["window_start"] for each in results if each["status"] == "drift"}) <= binom.ppf(0.999, 300, 0.01)


def test_uneven_weights_raise_no_more_false_alarms(daily, rng):
    daily.configure(weight="w", threshold=WITHOUT_USUAL)
    results = daily.run([{"x": rng.integers(0, 5, 200), "w": rng.lognormal(sigma=1.2, size=200)} for _ in range(301)])
    assert len(drifting(results)) <= binom.ppf(0.999, 300, 0.01)


def test_weights_shape_the_shares_and_bad_ones_are_set_aside(daily, caplog):
    daily.configure(weight="w", threshold=0.1)
    (result,) = daily.run([{"x": ["a", "b"], "w": [1, 1]}, {"x": ["a", "b", "b"], "w": [30, 10, -5]}])
    assert (result["rows"], result["kl"]) == (2, approx(entropy([3, 1], [1, 1])))
    assert [each["current"] for each in result["bins"]] == approx([1.5, 0.5])
    assert "Set aside 1 row" in caplog.text


def test_a_window_whose_weights_are_all_zero_has_no_data(daily):
    daily.configure(weight="w")
    assert statuses(daily.run([{"x": ["a", "b"], "w": [1, 1]}, {"x": ["a", "b"], "w": [0, 0]}])) == {1: "no_data"}


def test_a_window_whose_rows_all_count_for_nothing_has_no_result(daily):
    daily.configure(count="n")
    results = daily.run([{"x": ["a", "b"], "n": counts} for counts in ([50, 50], [0, 0], [50, 50], [0, -1])])
    assert statuses(results) == {2: "ok"}


def test_a_window_too_small_to_judge_is_never_an_all_clear(daily, rng):
    results = daily.run([rng.choice(["a", "b"], 4, p=[0.9, 0.1]) for _ in range(30)])
    assert set(statuses(results).values()) == {"inconclusive"}
    assert results[0]["summary"].startswith("too few rows (4)")


def test_a_real_but_small_change_is_ok_and_says_so(rng):
    (result,) = driftmon.compare(*(pd.DataFrame({"x": rng.normal(mean, size=200_000)}) for mean in (0, 0.1)))
    assert (result.status, result.threshold_from) == ("ok", "minimum")
    assert result.summary.startswith("the change is real but small")


@pytest.mark.parametrize(("before", "now", "signal"), [(0, 0.012, "new"), (0.015, 0.001, "gone")])
def test_a_small_category_that_comes_or_goes_drifts_at_a_quarter_of_the_minimum(rng, before, now, signal):
    sides = (pd.DataFrame({"x": np.where(rng.random(50_000) < share, "refund", "sale")}) for share in (before, now))
    (result,) = driftmon.compare(*sides)
    assert (result.status, result.signal) == ("drift", signal) and result.summary.startswith("refund")


@pytest.mark.parametrize("baseline", ["previous", {"rolling": 28}, {"from": date(0), "to": date(27)}], ids=str)
def test_weekends_neither_alarm_nor_deafen(daily, rng, baseline):
    daily.configure(baseline=baseline)
    results = daily.run([rng.normal(2 * (day % 7 > 4), 1 + (day == 51), 1500) for day in range(60)])
    assert [day for day in drifting(results) if day >= 28 and day != 52] == [51]


def test_an_outage_of_several_days_does_not_hide_the_next(daily, rng):
    daily.configure(baseline={"rolling": 28})
    lost = [0.3 if day in (12, 13, 14, 15, 28) else 0 for day in range(30)]
    results = daily.run([np.where(rng.random(1500) < share, np.nan, rng.normal(size=1500)) for share in lost])
    assert [day for day in drifting(results) if day > 15] == [28]


@pytest.mark.parametrize("baseline", ["previous", "first"])
def test_one_past_incident_does_not_excuse_its_repeat(daily, baseline):
    daily.configure(baseline=baseline)
    assert 9 in drifting(daily.run([CALM] * 4 + [BROKEN] * 3 + [CALM] * 2 + [BROKEN]))


def test_a_few_trial_rows_at_the_start_are_passed_over_once_real_ones_come(daily):
    daily.configure(baseline="first")
    days = [CALM[::200], CALM[::100], *[CALM] * 4]
    for count in range(1, 7):
        results = daily.run(days[:count])
    assert (results[-1]["status"], results[-1]["baseline_rows"]) == ("ok", 1000)


def test_a_baseline_source_that_moves_far_keeps_its_resolution(daily, rng):
    daily.configure(baseline={"source": "training.parquet"})
    daily.project.write("training.parquet", {"x": rng.normal(size=5000)})
    daily.run([rng.normal(size=3000)])
    daily.project.write("training.parquet", {"x": rng.normal(9000, size=5000)})
    daily.write([rng.normal(9000, size=3000), rng.normal(9001, size=3000)], start=1, name="later")
    assert [each["kl"] for each in daily.run()[1:]] == approx([0, 0.47], abs=0.06)


def test_a_named_feature_that_the_baseline_source_lacks_is_an_error_until_it_is_there(daily):
    daily.configure(baseline={"source": "training.parquet"}, features=["x", "y"])
    daily.project.write("training.parquet", {"x": CALM})
    daily.write([{"x": CALM, "y": CALM}])
    assert "y: The baseline source lacks" in daily.outcome().error
    daily.project.write("training.parquet", {"x": CALM, "y": CALM})
    assert statuses(daily.run(), "y") == {0: "ok"}


def test_rows_with_a_count_give_the_result_of_the_rows_that_they_stand_for(daily, rng):
    days = [rng.normal(mean, size=20_000).round(2) for mean in (0, 0.5)]
    (plain,) = daily.run(days)
    daily.configure(count="n")
    (counted,) = daily.run([dict(zip("xn", np.unique(day, return_counts=True), strict=True)) for day in days])
    assert counted == plain


def test_a_change_of_unit_shows_even_where_every_day_is_far_from_the_last(daily, rng):
    results = daily.run([rng.normal(20 + rng.normal(0, 3), size=40) * (100 if day == 35 else 1) for day in range(36)])
    late = [day for day in drifting(results) if day > 10]
    assert 35 in late and len(late) <= 3


def test_ordinary_wobble_is_quiet_from_the_fourth_window(daily, rng):
    results = daily.run([rng.normal(0.2 * (-1) ** day, size=5000) for day in range(9)])
    assert drifting(results) == [1, 2]
    assert results[-1]["threshold_from"] == "usual"


def test_a_lasting_shift_goes_on_drifting_against_a_fixed_baseline(daily, rng):
    daily.configure(baseline="first")
    assert drifting(daily.run([rng.normal(0.5 * (day > 0), size=3000) for day in range(40)])) == list(range(1, 40))


@pytest.mark.parametrize(
    ("baseline", "first_result", "baseline_days"),
    [
        ("previous", 1, [20]),
        ("first", 1, [0]),
        ({"first": 3}, 3, [0, 1, 2]),
        ({"rolling": 3}, 3, [17, 18, 20]),
        ({"rolling": 12}, 8, [*range(8, 19), 20]),
        ({"seasonal": "week", "periods": 2}, 7, [7, 14]),
        ({"from": date(2), "to": date(4)}, 5, [2, 3, 4]),
    ],
    ids=str,
)
def test_each_baseline_is_the_windows_that_it_names(daily, baseline, first_result, baseline_days):
    daily.configure(baseline=baseline, features=[{"name": "x", "type": "categorical"}])
    results = daily.run([None if day == 19 else [day] * 5 for day in range(22)])
    assert min(statuses(results)) == first_result and 19 not in statuses(results)
    assert sorted(int(each["label"]) for each in results[-1]["bins"] if each["baseline"]) == baseline_days


def test_first_passes_over_strays_and_stays_pinned_when_older_rows_arrive(daily):
    daily.configure(baseline="first")
    daily.write([["a"], None, CALM, CALM], start=5)
    assert [each["baseline_rows"] for each in daily.run()] == [1000]
    daily.write([BROKEN], name="older")
    daily.write([CALM], start=9, name="newer")
    assert statuses(daily.run()) == {8: "ok", 9: "ok"}


def test_a_late_segment_gets_its_own_first_window(daily):
    daily.configure(baseline="first", segment_by=["shop"])
    both = {"x": np.r_[CALM, BROKEN], "shop": ["old"] * 1000 + ["new"] * 1000}
    results = daily.run([{"x": CALM, "shop": "old"}, both, both, {"x": CALM, "shop": "old"}])
    assert statuses(results, shop="new") == {2: "ok", 3: "no_data"}


def test_a_baseline_source_is_split_by_the_segments_that_it_has(daily):
    training = {"x": np.r_[CALM, BROKEN], "shop": ["p"] * 1000 + ["q"] * 1000}
    daily.configure(baseline={"source": {"path": "training.parquet"}}, segment_by=["shop"])
    daily.project.write("training.parquet", training)
    assert {each["kl"] for each in daily.run([training])} == {0}
    daily.project.write("training.parquet", {"x": CALM})
    assert [each["status"] for each in daily.run()] == ["drift", "ok", "drift"]


def test_a_baseline_source_with_times_knows_the_usual_from_the_first_day(daily, rng):
    daily.project.write("training.parquet", by_day([rng.normal(rng.normal(0, 0.3), size=2000) for _ in range(20)]))
    daily.configure(baseline={"source": {"path": "training.parquet"}})
    daily.write([rng.normal(0.45, size=2000)], start=30)
    (result,) = daily.run()
    assert (result["status"], result["threshold_from"], result["baseline_rows"]) == ("ok", "usual", 40_000)
    (daily.project.folder / "training.parquet").unlink()
    assert daily.run() == [result]


def test_a_baseline_that_can_never_fill_is_an_error_that_says_why(daily):
    daily.configure(baseline={"from": "2019-01-01", "to": "2019-01-31"})
    daily.write([CALM, CALM])
    error = daily.outcome().error
    assert "never be filled" in error and date(0) in error
