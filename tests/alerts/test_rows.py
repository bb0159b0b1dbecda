import numpy as np
import pytest

from driftmon.alerts.checks.rows import ROWS
from driftmon.tasks.backtest import backtest
from tests.daily import date, noon
from tests.servers import execute


def weeks(days, times=lambda day: 1):
    """Days of 1,000 rows, and weekends of 300."""
    return [np.tile(["a", "b"], int(times(day) * (150 if day % 7 > 4 else 500))) for day in range(days)]


def from_day(first, factor, until=1000):
    return lambda day: factor if first <= day < until else 1


@pytest.mark.parametrize(
    ("factor", "words"), [(0.6, "600 rows, which is 60% of"), (2, "2,000 rows, which is 2.0 times")]
)
def test_a_short_or_doubled_load_fires_and_the_next_whole_one_resolves(daily, factor, words):
    assert daily.told(weeks(30)) == []
    days = weeks(32, from_day(30, factor, until=31))
    daily.run(days[:31])
    assert [(each.kind, each.summary) for each in daily.alerts] == [
        (ROWS, f"{date(30)} has {words} the 1,000 expected")
    ]
    assert daily.told(days) == [False]
    odd = execute(daily.config.store.get_secret_value(), "SELECT * FROM driftmon_volumes WHERE status = 'drift'")
    assert [(row[0], row[1][:10], *row[3:]) for row in odd] == [("m", date(30), 1000 * factor, 1000, "drift")]


def test_a_lasting_step_fires_until_the_rows_return_and_their_return_is_no_alert(daily):
    days = weeks(100, from_day(30, 0.5, until=70))
    assert [daily.told(days[:count]) for count in (30, 31, 70, 71, 100)] == [[], [True], [], [False], []]
    with daily.store() as store:
        (episode,) = backtest(store, daily.config.monitors[0]).episodes
    assert (episode.kind, episode.fired.name, episode.resolved.name) == (ROWS, date(30), date(70))


def test_accepting_moves_the_forecast_with_its_weekly_pattern_and_can_be_undone(daily):
    days = weeks(50, from_day(30, 2))
    daily.run(days[:31])
    daily.project.cli("accept", "m")
    assert daily.firing() == [] and daily.told(days) == []
    daily.project.cli("accept", "m", "--undo")
    assert [alert.kind for alert in daily.firing()] == [ROWS]


def test_the_rest_of_a_load_resolves_the_alert_even_after_later_windows(daily):
    daily.run(weeks(32, from_day(30, 0.6)))
    assert daily.told(weeks(32)) == [False]


@pytest.mark.parametrize("open_window", ["show", "alert"])
def test_a_window_that_is_still_open_is_not_judged(daily, open_window):
    daily.configure(open_window=open_window)
    assert daily.told(weeks(31, from_day(30, 0.6)), now=noon(30)) == []


def test_it_can_be_turned_off_and_on(daily):
    daily.run(weeks(31, from_day(30, 2)))
    daily.configure(alert={"rows": False})
    assert daily.told() == [False] and daily.told(weeks(33, from_day(30, 2))) == []
    daily.configure()
    assert daily.told() == [True]


def without(days, *places):
    return [None if place in places else day for place, day in enumerate(days)]


def test_a_day_that_never_loaded_fires_as_the_next_arrives_and_resolves_with_the_one_after(daily):
    days = without(weeks(33), 30)
    assert daily.told(days[:30]) == []
    daily.run(days[:32])
    assert [(each.firing, each.summary) for each in daily.alerts] == [
        (True, f"{date(30)} has no rows, where 1,000 were expected")
    ]
    assert [daily.told(), daily.told(days)] == [[], [False]]
    with daily.store() as store:
        (episode,) = backtest(store, daily.config.monitors[0]).episodes
    assert (episode.kind, episode.fired.name, episode.resolved.name) == (ROWS, date(30), date(31))


@pytest.mark.parametrize("remedy", ["load", "accept", "event"])
def test_the_alert_for_a_skipped_day_ends_by_its_rows_an_acceptance_or_an_event(daily, remedy):
    daily.run(weeks(30))
    assert daily.told(without(weeks(32), 30)) == [True]
    if remedy == "load":
        daily.write(weeks(32))
    elif remedy == "accept":
        daily.project.cli("accept", "m")
    else:
        daily.configure(events=[{"name": "Stocktaking", "from": date(30)}])
    daily.run()
    assert daily.firing() == []
    assert daily.told([*weeks(30), weeks(31)[30] if remedy == "load" else None, *weeks(34)[31:]]) == []


def test_days_that_retention_deleted_were_not_skipped(daily):
    daily.configure(baseline={"first": 20}, retention="3d")
    assert [daily.told(weeks(count)) for count in (30, 90, 91, 92)] == [[]] * 4
    assert execute(daily.config.store.get_secret_value(), "SELECT * FROM driftmon_volumes WHERE status = 'drift'") == []


@pytest.mark.parametrize("keys", [{"window": "year"}, {"time": None, "window": None}])
def test_years_and_sources_without_time_have_no_volumes(daily, keys):
    daily.configure(**keys)
    daily.run(weeks(3))
    assert execute(daily.config.store.get_secret_value(), "SELECT * FROM driftmon_volumes") == []
