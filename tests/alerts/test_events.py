import numpy as np
import pytest

from driftmon.errors import ConfigError
from driftmon.tasks.backtest import backtest
from tests.daily import BROKEN, CALM, date, drifting

SALE = {"name": "Sale", "from": date(3), "to": date(4)}


def told_each_day(daily, letters):
    days = [{"c": CALM, "b": BROKEN}[letter] for letter in letters]
    told = [daily.told(days[: count + 1]) for count in range(len(days))]
    return "".join({(): ".", (True,): "F", (False,): "R"}[tuple(each)] for each in told)


@pytest.mark.parametrize(("days", "told"), [("cccbbc", "......"), ("cccbbb", ".....F"), ("ccbccc", "..F..R")])
def test_an_event_neither_fires_nor_resolves(daily, days, told):
    daily.configure(events=[SALE])
    assert told_each_day(daily, days) == told
    with daily.store() as store:
        assert len(backtest(store, daily.config.monitors[0]).episodes) == told.count("F")


def test_an_event_is_scored_and_named_but_is_in_no_baseline(daily):
    daily.configure(events=[SALE])
    results = daily.run([CALM] * 3 + [BROKEN] * 2 + [CALM])
    assert [each["event"] for each in results] == [None, None, "Sale", "Sale", None]
    assert drifting(results) == [3, 4] and results[-1]["kl"] == 0
    assert "Sale" in daily.project.cli("history", "--all").out


def test_an_event_added_afterwards_resolves_its_alert_and_removing_it_brings_that_back(daily):
    daily.run([CALM] * 3 + [BROKEN] * 2)
    daily.configure(events=[SALE])
    assert daily.told() == [False]
    daily.configure()
    assert daily.told() == [True]


def test_an_event_added_afterwards_leaves_an_alert_that_has_outlasted_it(daily):
    daily.run([CALM] * 3 + [BROKEN] * 4)
    daily.configure(events=[SALE])
    assert daily.told() == [] and len(daily.firing()) == 1


def test_a_window_that_an_event_left_without_a_baseline_is_scored_again_once_the_event_is_removed(daily):
    assert daily.told([CALM, BROKEN]) == [True]
    daily.configure(events=[{"name": "Opening", "from": date(0)}])
    assert daily.run() == []
    daily.configure()
    assert [each["status"] for each in daily.run()] == ["drift"]


def test_a_first_baseline_moves_off_a_window_that_turns_out_to_be_an_event(daily):
    daily.configure(baseline="first")
    daily.run([BROKEN, CALM, CALM, CALM])
    daily.configure(baseline="first", events=[{"name": "Opening", "from": date(0)}])
    assert daily.told() == [False] and daily.results()[-1]["status"] == "ok"


def test_a_busy_event_raises_no_row_alert_and_misleads_no_forecast(daily):
    daily.configure(events=[{"name": "Sale", "from": date(20), "to": date(29)}])
    days = [np.tile(CALM, 3 if 20 <= day < 30 else 1) for day in range(32)]
    assert daily.told(days[:19]) == daily.told(days[:25]) == daily.told(days) == []


@pytest.mark.parametrize(
    ("event", "named"),
    [
        ({"from": date(2)}, [2]),
        ({"from": f"{date(1)} 22:00", "to": f"{date(2)} 02:00"}, [1, 2]),
        ({"from": date(2), "to": "2020-01"}, [2, 3]),
    ],
)
def test_an_event_takes_each_window_that_it_touches_in_the_monitors_zone(daily, event, named):
    daily.configure(timezone="Asia/Tokyo", events=[{"name": "Fair", **event}])
    assert [place for place, each in enumerate(daily.run([CALM] * 4), 1) if each["event"]] == named


def test_an_event_that_ends_before_it_begins_is_refused(daily):
    with pytest.raises(ConfigError, match="`to` is before `from`"):
        daily.configure(events=[{**SALE, "to": date(1)}])
