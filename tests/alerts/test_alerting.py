import numpy as np
import pytest

from driftmon.run.monitors import retire_monitors
from driftmon.tasks.backtest import backtest
from tests.daily import BROKEN, CALM, by_day, date, drifting, noon, statuses

FEW = np.array(["c"] * 3 + ["a"] * 2)


def told_day_by_day(daily, days):
    """A letter for each day: F fired, R resolved, and a dot for silence."""
    letters = {(): ".", (True,): "F", (False,): "R"}
    return "".join(letters[tuple(daily.told(days[: count + 1]))] for count in range(len(days)))


@pytest.mark.parametrize(
    ("keys", "days", "told"),
    [
        ({}, "ccbbcc", "..F.R."),
        ({"alert": {"hold": False}}, "ccbbcc", "..FRFR"),
        ({"baseline": {"rolling": 3}}, "cccbbbbcccc", "...F...R..."),
        ({"alert": {"after": 2}}, "cbccbbc", ".....FR"),
        ({"alert": {"resolve_after": 2}}, "cbcbcc", ".F...R"),
        ({"baseline": "first"}, "cbfc", ".F.R"),
        ({"features": [{"name": "x", "alert": {"after": 3}}]}, "cbbb", "...F"),
    ],
    ids=str,
)
def test_an_alert_follows_its_windows(daily, keys, days, told):
    daily.configure(**keys)
    assert told_day_by_day(daily, [{"c": CALM, "b": BROKEN, "f": FEW}[letter] for letter in days]) == told


def test_a_seasonal_baseline_holds_each_weekday_to_its_own(daily):
    daily.configure(baseline={"seasonal": "week", "periods": 1}, threshold=0.1, alert={"rows": False})
    days = [np.array(["z"] * 100) if 9 <= day < 19 else BROKEN if day % 7 > 4 else CALM for day in range(28)]
    assert told_day_by_day(daily, days) == "." * 9 + "F" + "." * 9 + "R" + "." * 8


def test_a_first_run_tells_only_what_stands_and_a_catch_up_tells_what_came_and_went(daily):
    daily.configure(baseline="first")
    assert daily.told([CALM, BROKEN, CALM]) == []
    assert daily.told([CALM, BROKEN, CALM, BROKEN, CALM]) == [False]
    assert daily.alerts[0].reason == f"it came in {date(3)} and was gone in {date(4)}"


@pytest.mark.parametrize(("days", "told"), [("ccbc", []), ("ccbb", [True]), ("cc" + "b" * 28, [True])])
def test_a_first_run_tells_of_a_recent_fault_that_still_lasts(daily, days, told):
    assert daily.told([{"c": CALM, "b": BROKEN}[letter] for letter in days]) == told


def test_a_change_from_long_before_the_first_run_is_no_news_and_nor_is_its_end(daily):
    days = [CALM] * 2 + [BROKEN] * 29
    assert daily.told(days) == daily.told([*days, CALM]) == []
    assert daily.told([*days, CALM, CALM, BROKEN]) == [True]


def test_a_first_run_on_years_tells_of_the_newest_alone_against_its_own_baseline(daily):
    daily.configure(window="year")
    years = [CALM, BROKEN, BROKEN, np.repeat(["a", "b", "c"], [100, 100, 800])]
    for place, year in enumerate(years):
        daily.write([year], start=366 * (place - 4), name=str(place))
    newest = daily.run()[-1]
    assert [alert.summary for alert in daily.alerts] == [newest["summary"]]


@pytest.mark.parametrize("days", ["cbcb", "cbbccb", "cbbbccccb"])
def test_a_fault_that_returns_in_the_first_runs_newest_window_fires(daily, days):
    assert daily.told([{"c": CALM, "b": BROKEN}[letter] for letter in days]) == [True]


def test_a_correction_of_the_newest_window_resolves_its_alert(daily):
    assert (daily.told([CALM, BROKEN]), daily.told([CALM, CALM]), daily.told([CALM, BROKEN])) == (
        [True],
        [False],
        [True],
    )


def test_a_change_of_severity_resolves_one_alert_and_fires_another(daily):
    daily.configure(baseline="first", alert={"critical": 1, "labels": {"team": "data"}})
    daily.run([CALM, BROKEN])
    daily.run([CALM, BROKEN, ["c"] * 1000])
    told = [(each.firing, each.severity, each.labels()["team"]) for each in daily.alerts]
    assert told == [(True, "critical", "data"), (False, "warning", "data")]


def test_an_open_window_is_shown_and_alerts_only_once_closed_and_past_its_delay(daily):
    daily.configure(delay="1d")
    assert daily.told([CALM, CALM, BROKEN], now=noon(2)) == daily.told(now=noon(3)) == []
    assert [(each["status"], each["provisional"]) for each in daily.results()] == [("ok", False), ("drift", True)]
    assert daily.told(now=noon(4)) == [True] and not daily.results()[-1]["provisional"]


def test_an_open_window_that_may_alert_counts_once_however_often_it_grows(daily):
    daily.configure(open_window="alert", baseline="first", alert={"after": 2})
    for copies in (1, 2, 3):
        assert daily.told([CALM, np.tile(BROKEN, copies)], now=noon(1)) == []
    assert daily.told([CALM, np.tile(BROKEN, 3), np.tile(BROKEN, 3)], now=noon(2)) == [True]


def test_a_half_loaded_window_waits_one_more_window(daily):
    assert daily.told([CALM, CALM, BROKEN[-400:]], now=noon(3)) == [] and daily.results()[-1]["provisional"]
    assert daily.told(now=noon(4)) == [True]


def test_accepting_resolves_moves_the_baseline_and_can_be_undone(daily):
    daily.configure(baseline="first")
    before = daily.run([CALM, BROKEN])
    daily.project.cli("accept", "m", "--note", "a new supplier")
    assert daily.firing() == [] and daily.results() == before
    assert daily.told([CALM, BROKEN, BROKEN]) == [] and statuses(daily.results()) == {1: "drift", 2: "ok"}
    daily.project.cli("accept", "m", "--undo")
    assert len(daily.firing()) == 1 and drifting(daily.results()) == [1, 2]


def test_a_moving_baseline_moves_on_from_an_accepted_window(daily):
    daily.configure(baseline={"rolling": 4})
    daily.run([CALM] * 4 + [BROKEN])
    daily.project.cli("accept", "m")
    results = daily.run([CALM] * 4 + [BROKEN] * 4)
    assert [(each["status"], each["baseline_rows"]) for each in results[1:]] == [
        ("ok", 1000),
        ("ok", 2000),
        ("ok", 3000),
    ]


def test_an_acceptance_undone_later_brings_back_the_held_alert(daily):
    daily.run([CALM, BROKEN])
    daily.project.cli("accept", "m")
    daily.run([CALM, BROKEN, BROKEN, BROKEN])
    daily.project.cli("accept", "m", "--undo")
    assert len(daily.firing()) == 1 and daily.told([CALM, BROKEN, BROKEN, BROKEN, CALM]) == [False]


def test_a_window_of_a_few_stray_rows_cannot_be_accepted(daily):
    daily.run([CALM, CALM, BROKEN, FEW])
    assert "only 5 rows" in daily.project.cli("accept", "m", "--feature", "x", status=2).err


def test_an_accepted_weekday_makes_no_weekend_fire(daily):
    daily.configure(baseline={"seasonal": "week", "periods": 2}, threshold=0.1, alert={"rows": False})
    days = [np.r_[BROKEN if day % 7 > 4 else CALM, ["new"] * 900 * (day >= 16)] for day in range(30)]
    assert daily.told(days[:17]) == [True]
    daily.project.cli("accept", "m")
    assert daily.told(days) == [] and daily.told([*days, CALM]) == [True]


def test_a_new_fault_in_the_season_after_an_acceptance_fires(daily):
    daily.configure(baseline={"seasonal": "week", "periods": 2}, alert={"rows": False})
    days = [np.r_[BROKEN if day % 7 > 4 else CALM, ["new"] * 900 * (day >= 30)] for day in range(35)]
    daily.run(days[:31])
    daily.project.cli("accept", "m")
    assert daily.told(days) == []
    assert daily.told([*days, [*days[30][::2], *[None] * 950]]) == [True]
    assert "missing" in daily.alerts[0].summary


def test_a_new_training_set_supersedes_an_acceptance(daily):
    daily.configure(baseline={"source": "training.parquet"})
    daily.project.write("training.parquet", {"x": CALM})
    daily.run([BROKEN])
    daily.project.cli("accept", "m")
    daily.project.write("training.parquet", {"x": ["z"] * 500})
    assert statuses(daily.run([BROKEN, ["z"] * 1000]))[1] == "ok"


def test_a_changed_baseline_supersedes_an_acceptance(daily):
    daily.configure(baseline="first")
    daily.run([CALM, BROKEN])
    daily.project.cli("accept", "m")
    daily.configure(baseline={"from": date(0), "to": date(0)})
    assert daily.told([CALM, BROKEN, BROKEN]) == [True]


def test_two_failed_runs_alert_and_leave_drift_firing(daily):
    daily.run([CALM, BROKEN])
    daily.write([CALM]).write_bytes(b"PAR1 cut off")
    told = [[each.kind.alertname for each in daily.outcome().alerts] for _ in range(3)]
    assert told == [[], ["DriftmonMonitorFailing"], []] and len(daily.firing()) == 2
    assert daily.told([CALM, BROKEN]) == [False]


def test_removing_a_feature_or_a_monitor_resolves_its_alerts_and_says_why(daily):
    daily.configure(features=["x", "y"])
    daily.run([{"x": CALM, "y": CALM}, {"x": BROKEN, "y": BROKEN}])
    daily.configure(features=["x"])
    assert daily.told() == [False] and "feature is no longer" in daily.alerts[0].reason
    daily.configure(name="renamed")
    with daily.store() as store:
        retire_monitors(store, daily.config)
    assert daily.firing() == []


@pytest.mark.parametrize("has_run", [True, False])
def test_a_backtest_gives_a_runs_results_and_the_alerts_of_every_window(daily, has_run):
    daily.project.write("rows/all.parquet", by_day([CALM, BROKEN, BROKEN, CALM, CALM, BROKEN]))
    if has_run:
        daily.run()
    with daily.store() as store:
        tried, strict = (
            backtest(store, daily.config.monitors[0], threshold, keep_results=True) for threshold in (None, 5)
        )
    spans = [(each.fired.name, each.resolved and each.resolved.name) for each in tried.episodes]
    assert spans == [(date(1), date(3)), (date(5), None)] and strict.episodes == []
    assert len(daily.results()) == 5 * has_run
    assert [each.to_json() for each in tried.detailed()] == daily.run()
