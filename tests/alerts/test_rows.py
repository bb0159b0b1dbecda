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
