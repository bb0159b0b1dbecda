"""No column is left out, or given the wrong type, for good because of how it began."""

import numpy as np
import pytest

from tests.daily import CALM, date, drifting, statuses

TOWNS = ["Oslo", "Bergen", "Molde", "Hamar", "Alta", "Moss", "Skien", "Voss"]


def watched(results):
    return {each["feature"] for each in results if each["window_start"] == results[-1]["window_start"]}


def test_a_column_that_looked_like_an_identifier_in_a_tiny_first_run_is_counted_from_the_start(daily):
    daily.configure(features=None, baseline={"from": date(0), "to": date(1)})
    days = [{"x": CALM[:8], "town": TOWNS}, *[{"x": CALM, "town": TOWNS * 125}] * 2, {"x": CALM, "town": "Oslo"}]
    daily.run(days[:1])
    daily.write(days[1:], start=1, name="later")
    daily.run()
    results = daily.run()
    assert statuses(results, "town") == {2: "ok", 3: "drift"}
    assert {each["baseline_rows"] for each in results} == {1008}


def test_a_column_is_judged_anew_however_slowly_its_rows_come(daily):
    daily.configure(features=None)
    for day in range(4):
        daily.write([{"x": CALM[:8], "town": TOWNS}], start=day, name=day)
        results = daily.run()
    assert watched(results) == {"x", "town"}


def test_an_identifier_that_passed_in_a_tiny_first_run_is_left_out_later(daily):
    daily.configure(features=None)
    daily.run([{"x": CALM[:6], "order": range(6)}])
    daily.write([{"x": CALM, "order": range(6 + 1000 * day, 1006 + 1000 * day)} for day in range(3)], 1, "later")
    assert watched(daily.run()) == {"x"}


def test_a_fault_that_fills_a_column_with_identifiers_does_not_end_its_watch(daily):
    daily.configure(features=None)
    daily.run([{"x": CALM[::10], "y": CALM[::10]}] * 2)
    daily.write([{"x": CALM, "y": [f"id{n}" for n in range(1000)]}], start=2, name="later")
    assert drifting(daily.run(), "y") == [2]


@pytest.mark.parametrize("beginning", [[0] * 500, [0, 1] * 250, ["0", "unknown"] * 250], ids=["0", "0 and 1", "text"])
@pytest.mark.parametrize("baseline", ["previous", "first"])
def test_a_column_that_began_as_zeros_is_watched_as_numbers(daily, rng, beginning, baseline):
    daily.configure(baseline=baseline)
    daily.run([beginning] * 2)
    (daily.project.folder / "rows" / "all.parquet").unlink()
    daily.write([rng.normal(mean, 1, 500) for mean in (10, 10, 11)], start=2, name="later")
    results = daily.run()
    assert drifting(results) == ([2, 4] if baseline == "previous" else [2, 3, 4])
    assert sum(each["baseline"] for each in results[1]["bins"]) == 500
    assert not any(each["label"] == "(other)" for each in results[-1]["bins"])


def test_stated_categories_and_ratings_with_a_few_new_codes_stay_categories(daily, rng):
    daily.configure(features=["x", {"name": "y", "type": "categorical"}])
    daily.run([{"x": [1, 2, 3] * 100, "y": 0}])
    daily.write([{"x": [1, 2, 2.5, 3, 99] * 60, "y": rng.integers(0, 100, 300)}], start=1, name="later")
    x, y = ([each["label"] for each in result["bins"]] for result in daily.run())
    assert x == ["1", "2", "2.5", "3", "99"] and "(other)" in y


@pytest.mark.parametrize("spoil", ["{} kg".format, lambda _: "#REF!", "error {}".format], ids=["unit", "word", "text"])
def test_a_column_that_had_partly_turned_to_text_before_the_first_run_is_watched_as_numbers(daily, rng, spoil):
    days = [np.round(rng.normal(mean, 1, 500), 3).astype(str) for mean in (10, 10, 11, 11, 11)]
    days[3:] = [list(map(spoil, day)) for day in days[3:]]
    daily.configure(features=None)
    results = daily.run(days)
    assert drifting(results) == [2, 3] and "(not a number)" in [each["label"] for each in results[2]["bins"]]


@pytest.mark.parametrize("smoothing", ["auto", "kernel"])
def test_a_joint_feature_that_began_as_zeros_gets_regions_once_it_has_values(daily, rng, smoothing):
    def day(slope):
        a = rng.normal(size=2000)
        return {"a": a, "b": slope * a + rng.normal(0, 0.5, 2000)}

    daily.configure(features=[{"name": "both", "columns": ["a", "b"], "smoothing": smoothing}])
    daily.run([{"a": [0.0] * 500, "b": 0.0}] * 2)
    daily.write([day(1), day(1), day(-1)], start=2, name="later")
    daily.run()
    assert statuses(daily.run(), "both") == {1: "ok", 2: "drift", 3: "ok", 4: "drift"}
    assert daily.outcome().windows == 0
