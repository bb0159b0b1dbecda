import itertools
import sqlite3
import threading
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from driftmon import queries
from driftmon.deadline import Deadline
from driftmon.errors import TimedOut
from driftmon.run import count, score
from tests.daily import BROKEN, CALM, Daily, by_day, date, drifting, noon, place_of, statuses
from tests.project import Project

BASELINES = [
    "previous",
    {"first": 2},
    {"rolling": 9},
    {"seasonal": "week", "periods": 2},
    {"from": date(0), "to": date(8)},
]


def shop_days(rng, days):
    def day(size):
        mean = rng.normal(0, 0.3) + 2 * (rng.random() < 0.1)
        return {
            "x": rng.normal(mean, size=size),
            "y": rng.zipf(1.6, size).astype(str),
            "shop": rng.choice(["p", "q", "r"], size, p=[0.7, 0.28, 0.02]),
        }

    return by_day([day(rng.integers(80, 160)) for _ in range(days)])


def in_order(results):
    return sorted(results, key=lambda each: (each["window_start"], each["feature"], str(each["segment"])))


@pytest.mark.parametrize("baseline", BASELINES, ids=str)
def test_rows_that_arrive_late_and_in_any_order_give_the_results_of_one_backfill(tmp_path, rng, baseline):
    rows = shop_days(rng, 24)
    # Late rows come up to five loads late, but for the first days, whose order decides what `first` pins.
    late = rng.integers(0, 6, len(rows)) * (rng.random(len(rows)) < 0.1) * (rows.day > date(9))
    loads = (rows.day - rows.day.min()).dt.days // 4 + late + 3 * (rows.day == date(13))
    stepwise, at_once = (Daily(Project(tmp_path / name)) for name in ("stepwise", "at once"))
    features = [{"name": "x", "edges": [-1, 0, 1]}, {"name": "y", "type": "categorical"}]
    for daily in (stepwise, at_once):
        daily.configure(baseline=baseline, features=features, segment_by=["shop"])
    for load, part in rows.groupby(loads):
        stepwise.project.write(f"rows/{load}.parquet", part)
        stepwise.run()
    at_once.project.write("rows/all.parquet", rows)
    assert in_order(stepwise.results()) == in_order(at_once.run())


class Interrupting(Deadline):
    """Times out at the first check after so many steps of progress."""

    def __init__(self, checks):
        super().__init__()
        self.checks, self.main = itertools.count(-checks), threading.current_thread()

    def check(self):
        if threading.current_thread() is self.main and next(self.checks) >= 0:
            raise TimedOut("Out of time.")


def test_a_backfill_in_interrupted_pieces_equals_one_at_once(tmp_path, rng, monkeypatch):
    rows, (pieces, at_once) = shop_days(rng, 30), (Daily(Project(tmp_path / name)) for name in ("pieces", "at once"))
    for daily in (pieces, at_once):
        daily.configure(baseline={"rolling": 3}, features=[{"name": "x", "edges": [0, 1]}, "y"], segment_by=["shop"])
        daily.project.write("rows/all.parquet", rows)
    expected, told = at_once.run(), []
    monkeypatch.setattr(count, "_PIECE_BYTES", 200_000)
    monkeypatch.setattr(score, "_WINDOWS_A_STEP", 2)
    for checks in itertools.count(1):
        outcome = pieces.outcome(deadline=Interrupting(checks))
        told += [alert.labels() for alert in outcome.alerts if alert.kind.alertname == "DistributionDrift"]
        if not (outcome.unfinished or outcome.error):
            break
    assert checks > 3 and pieces.results() == expected
    assert told == [alert.labels() for alert in at_once.alerts]


def test_a_repeated_run_counts_and_changes_nothing(daily):
    results = daily.run([CALM, BROKEN])
    outcome = daily.outcome()
    assert (outcome.windows, outcome.results, outcome.alerts, daily.results()) == (0, 0, [], results)


def test_late_rows_that_change_a_status_leave_a_revision_and_tell_of_a_fault_that_is_over(daily):
    daily.configure(baseline="first")
    daily.run([CALM] * 4)
    daily.write([["c"] * 2000], start=1, name="late")
    assert daily.told() == [False] and drifting(daily.results()) == [1]
    with daily.store() as store:
        versions = list(queries.versions(store, queries.Selection(["m"])))
    assert [(each.result.score.status, each.replaced is None) for each in versions[:2]] == [
        ("ok", False),
        ("drift", True),
    ]


def test_late_rows_rescore_only_the_segments_and_windows_that_depend_on_them(daily):
    day = {"x": np.r_[CALM, CALM], "shop": ["p"] * 1000 + ["q"] * 1000}
    daily.configure(segment_by=["shop"], threshold=0.1)
    daily.run([day] * 6)
    daily.configure(segment_by=["shop"], threshold=0.2)
    daily.write([{"x": ["a"], "shop": "p"}], start=2, name="late")
    rescored = {(place_of(each), each["segment"].get("shop")) for each in daily.run() if each["threshold"] == 0.2}
    assert rescored == {(2, None), (2, "p"), (3, None), (3, "p"), (5, None), (5, "p"), (5, "q")}


def test_rows_that_age_out_take_no_history_until_a_recount(daily, caplog):
    results = daily.run([CALM, BROKEN, CALM, CALM])
    daily.write([CALM[:10], CALM], start=2)
    assert daily.run() == results and "stored counts are kept" in caplog.text
    recounted = daily.project.run("--recount", date(1))
    assert [(place_of(each), each["rows"], each["baseline_rows"]) for each in recounted] == [
        (2, 10, 1000),
        (3, 1000, 10),
    ]


def test_a_new_threshold_applies_to_the_newest_window_and_to_others_on_request(daily):
    daily.run([CALM, BROKEN, CALM, BROKEN])
    daily.configure(threshold=5)
    assert daily.outcome().windows == 0 and drifting(daily.results()) == [1, 2]
    assert drifting(daily.project.run("--rescore", date(2))) == [1]


def test_new_edges_start_one_feature_anew_and_delete_nothing(daily, rng):
    days = [{"x": rng.normal(size=100), "y": CALM[::10]} for _ in range(4)]
    daily.configure(features=[{"name": "x", "edges": [0]}, "y"])
    before = daily.run(days)
    daily.write(days[2:], start=2)
    daily.configure(features=[{"name": "x", "edges": [1]}, "y"])
    anew = daily.run()
    assert statuses(anew, "y") == statuses(before, "y") and [
        each["bins"][0]["label"] for each in anew if each["feature"] == "x" and each["bins"]
    ] == ["< 1"]
    daily.configure(features=[{"name": "x", "edges": [0]}, "y"])
    assert daily.run() == before


def test_one_more_feature_and_a_moved_folder_disturb_no_history(daily):
    before = daily.run([{"x": CALM, "y": CALM}, {"x": BROKEN, "y": BROKEN}])
    (daily.project.folder / "rows").rename(daily.project.folder / "moved")
    daily.configure(source={"path": "moved"}, features=["x", "y"])
    after = daily.run()
    assert after[0]["bins"] == before[0]["bins"] and drifting(after, "y") == [1]


def test_stating_the_inferred_type_disturbs_no_history_and_another_starts_anew(daily):
    before = daily.run([[1, 2, 3] * 20] * 3)
    daily.write([[1, 2, 3] * 20] * 2, start=1)
    daily.configure(features=[{"name": "x", "type": "categorical"}])
    assert daily.run() == before
    daily.configure(features=[{"name": "x", "type": "continuous"}])
    assert statuses(daily.run()) == {1: "no_data", 2: "ok"}


def test_a_rescore_first_counts_what_the_new_settings_need(daily):
    daily.run([CALM, CALM, CALM])
    daily.project.write("training.parquet", {"x": BROKEN})
    daily.configure(baseline={"source": "training.parquet"})
    daily.project.cli("run", "--rescore", date(0))
    assert drifting(daily.results()) == [0, 1, 2]


def test_a_later_start_takes_bad_first_days_out_of_the_baseline(daily, caplog):
    daily.configure(baseline="first")
    daily.run([BROKEN, CALM, CALM, CALM])
    daily.configure(baseline="first", start=date(1))
    assert drifting(daily.run()) == [1, 2] and "lost rows" not in caplog.text


def test_a_feature_that_starts_anew_after_its_baseline_aged_out_is_an_error(daily):
    span = {"from": date(0), "to": date(0)}
    daily.configure(baseline=span, features=[{"name": "x", "edges": [1]}])
    daily.run([[0, 2]] * 3)
    daily.write([[0, 2]] * 2, start=1)
    daily.configure(baseline=span, features=[{"name": "x", "edges": [2]}])
    assert "left the source" in daily.outcome().error


def test_a_mistyped_setting_hides_no_history(daily):
    results = daily.run([CALM, BROKEN])
    daily.configure(time="dya")
    assert "dya" in daily.outcome().error and daily.results() == results


def test_an_absent_column_is_an_error_only_while_its_window_is_the_newest(daily):
    daily.configure(features=["x", "y"])
    daily.write([{"x": CALM, "y": CALM}] * 2)
    daily.write([{"x": CALM}], start=2, name="short")
    assert "'y'" in daily.outcome().error
    assert (statuses(daily.results(), "y"), statuses(daily.results())[2]) == ({1: "ok", 2: "error"}, "ok")
    daily.write([{"x": CALM, "y": CALM}], start=3, name="whole")
    assert statuses(daily.run(), "y") == {1: "ok", 2: "no_data", 3: "ok"}


def test_a_renamed_answer_is_joined_in_history_without_reading_the_source(daily):
    assert drifting(daily.run([["Bike", "Bus"] * 50, ["Bicycle", "BUS"] * 50])) == [1]
    daily.configure(features=[{"name": "x", "map": {"Bike": "Bicycle"}, "labels": "fold"}])
    assert daily.outcome().windows == 0 and daily.results()[0]["kl"] == 0


def test_a_new_option_is_a_feature_from_its_first_window_and_write_ins_are_pooled(daily):
    daily.configure(features=[{"name": "x", "split": ";"}], threshold=0.1)
    results = daily.run([["Chess"] * 100] * 2 + [["Chess;Choir"] * 60 + [f"Chess;my own {n}" for n in range(40)]])
    assert [(place_of(each), each["feature"], each["status"]) for each in results] == [
        (1, "x[Chess]", "ok"),
        (2, "x[(other)]", "drift"),
        (2, "x[Chess]", "ok"),
        (2, "x[Choir]", "drift"),
    ]


def test_unnamed_features_leave_out_what_is_personal_and_take_up_new_columns(daily):
    people = {"x": CALM, "user_id": np.arange(1000), "contact": [f"p{n % 30}@example.org" for n in range(1000)]}
    daily.configure(features=None)
    daily.run([people, people])
    daily.write([{**people, "pet": CALM}] * 2, start=2, name="later")
    assert {each["feature"] for each in daily.run()} == {"x", "pet"}


def test_segments_beyond_the_first_hundred_are_pooled(daily):
    day = {"x": "a", "shop": np.repeat(np.arange(120), np.arange(120) + 1)}
    daily.configure(segment_by=["shop"])
    rows = {each["segment"].get("shop"): each["rows"] for each in daily.run([day, day])}
    assert len(rows) == 102 and rows["(other)"] == sum(range(1, 21)) and rows["119"] == 120


def test_a_recount_finds_old_rows_that_were_loaded_into_a_table_later(daily):
    daily.configure(source={"url": "sqlite:///source.db", "table": "t"})
    with closing(sqlite3.connect(daily.project.folder / "source.db")) as db:
        by_day([CALM] * 6, start=10).to_sql("t", db)
        daily.run()
        by_day([CALM] * 2).to_sql("t", db, if_exists="append")
    assert list(statuses(daily.project.run("--recount", date(0)))) == [1, *range(10, 16)]


def test_without_time_a_changed_file_is_a_new_window_and_an_unchanged_one_is_not(daily):
    daily.configure(time=None, window=None)
    daily.run([CALM], now=noon(0))
    assert daily.run(now=noon(1)) == []
    (result,) = daily.run([BROKEN], now=noon(2))
    assert (result["status"], result["provisional"], pd.Timestamp(result["window_start"])) == ("drift", False, noon(2))


def test_an_acceptance_outlives_a_baseline_file_being_saved_again_but_not_its_counts_changing(daily):
    daily.project.write("training.parquet", {"x": CALM, "y": CALM})
    daily.configure(baseline={"source": "training.parquet"})
    assert daily.told([{"x": CALM, "y": CALM}, {"x": BROKEN, "y": CALM}]) == [True]
    daily.project.cli("accept", "m")
    daily.write([{"x": BROKEN, "y": CALM}], start=2, name="later")
    daily.project.write("training.parquet", {"x": CALM[::-1], "y": CALM})
    daily.configure(baseline={"source": "training.parquet"}, features=["x", "y"])
    daily.run()
    daily.project.run("--recount", date(0))
    assert not daily.firing()
    daily.project.write("training.parquet", {"x": CALM[:950], "y": CALM[:950]})
    daily.run()
    assert [each.feature for each in daily.firing()] == ["x"]
