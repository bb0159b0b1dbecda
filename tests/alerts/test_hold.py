"""A lasting change is one alert, and a second fault is told while the first still fires."""

import numpy as np
import pytest

from driftmon.alerts.checks.drift import DRIFT
from driftmon.alerts.state import AlertState
from driftmon.config import AlertPolicy
from driftmon.results import Score
from driftmon.tasks.backtest import backtest
from tests.daily import BROKEN, CALM, date, noon

POLICY = AlertPolicy(after=1, resolve_after=1)
WORSE = np.repeat(["a", "b", "c"], [50, 50, 900])


def score(ratio, signal="whole"):
    return Score("drift" if ratio > 1 else "ok", "kl", score=ratio, threshold=1, signal=signal if ratio > 1 else None)


def course(pairs):
    """A letter for each window's own and held score: F fired, T told again, f firing, and a dot for quiet."""
    state = AlertState()
    letters = ""
    for window, (own, held) in enumerate(pairs):
        state = state.after(window, own, held, POLICY)
        assert AlertState.decode(state.encode()) == state
        is_told = state.told is not None and state.told.window == window
        letters += "F" if state.fired == window else "T" if is_told else "f" if state.firing else "."
    return letters


def episodes(daily, days):
    daily.write(days)
    with daily.store() as store:
        found = backtest(store, daily.config.monitors[0], keep_results=True)
    return [each for each in found.episodes if each.kind == DRIFT], [result for result, _ in found.scored]


@pytest.mark.parametrize(
    ("ratios", "expected"),
    [([1.2, 0.9, 1.1, 0.7, 1.3, 0.4], "Fffff."), ([1.2, *[0.8] * 7], "Fffffff."), ([0.9, 0.9], "..")],
)
def test_an_alert_resolves_well_inside_its_limit_or_after_seven_ok_windows(ratios, expected):
    assert course((score(ratio), score(ratio)) for ratio in ratios) == expected


@pytest.mark.parametrize(
    ("pairs", "expected"),
    [
        ([(score(5), score(5)), (score(3, "missing"), score(5))], "FT"),
        ([(score(5), score(5)), (score(3, "missing"), score(5)), (score(2, "missing"), score(5))], "FTf"),
        ([(score(5), score(5)), (score(3, "spike"), score(5))], "Ff"),
        ([(score(5), score(5)), (score(11), score(11))], "FT"),
        ([(score(5), score(5)), (score(0.9), score(5)), (score(1.1), score(5))], "Fff"),
        ([(score(5), score(5)), (score(0.1), score(5)), (score(2), score(7))], "FfT"),
        ([(score(5), score(5)), (score(0.1), score(5)), (score(2), score(2))], "Fff"),
    ],
    ids=["signal", "only once", "general signal", "doubled", "flicker", "stepped anew", "eased"],
)
def test_only_a_further_fault_is_told_again(pairs, expected):
    assert course(pairs) == expected


@pytest.mark.parametrize("baseline", [{"rolling": 28}, {"seasonal": "week"}])
@pytest.mark.parametrize("step", [0.25, 0.35, 1])
def test_a_lasting_step_is_one_alert_which_starts_on_a_result_that_drifts(daily, rng, baseline, step):
    daily.configure(baseline=baseline)
    found, results = episodes(daily, [rng.normal(step * (day >= 40), size=4000) for day in range(120)])
    assert len(found) <= 1 and not any(each.told_again for each in found)
    assert {each.fired for each in found} <= {each.window for each in results if each.score.status == "drift"}
    assert found or step < 0.3


def test_a_second_fault_reaches_receivers_as_no_repeat_and_the_alert_keeps_its_start(daily):
    days = [CALM, BROKEN, BROKEN, WORSE]
    daily.run(days[:3], now=noon(3))
    (first,) = daily.alerts
    daily.run(days, now=noon(4))
    (second,) = daily.alerts
    assert second.firing and second.identity == first.identity and second.since > first.since
    assert second.summary == f"changed again: {daily.results()[-1]['summary']}"
    assert [alert.since for alert in daily.firing()] == [first.since]
    assert daily.told([*days, WORSE]) == daily.told([*days, WORSE, BROKEN]) == []
    assert daily.told([*days, WORSE, BROKEN, CALM]) == [False]


def test_a_backtest_names_the_window_of_a_second_fault(daily):
    ((episode,), _) = episodes(daily, [CALM, BROKEN, BROKEN, WORSE, CALM])
    assert [window.name for window in (episode.fired, *episode.told_again, episode.resolved)] == [*map(date, (1, 3, 4))]


def test_a_receiver_is_sent_the_words_of_the_second_fault(daily, sink):
    daily.top = {"receivers": [{"name": "hook", "webhook": sink.url}]}
    daily.configure()
    for days in ([CALM, BROKEN, BROKEN], [CALM, BROKEN, BROKEN, WORSE]):
        daily.write(days)
        daily.project.run()
    first, second = (alert["annotations"]["summary"] for alert in sink.alerts("firing"))
    assert "changed again" in second and "changed again" not in first


def test_a_window_too_small_to_show_the_fault_gives_no_all_clear(daily, rng):
    daily.configure(baseline={"rolling": 8}, alert={"rows": False})
    days = [rng.normal(size=1000) for _ in range(12)] + [rng.normal(0.5, size=1000)]
    assert daily.told(days) == [True]
    days += [rng.normal(0.5, size=8) for _ in range(10)] + [rng.normal(0.5, size=1000)]
    assert daily.told(days) == []
    assert daily.told([*days, rng.normal(size=300)]) == [False]


def test_an_alert_resolves_in_the_end_though_the_source_has_shrunk():
    fault = score(1.2)._replace(rows=1000)
    small = fault._replace(status="ok", rows=20, threshold=5, signal=None)
    assert course([(fault, fault), *[(small, small)] * 28]) == "F" + "f" * 27 + "."


def test_correcting_the_first_window_of_a_fault_is_no_second_fault(daily):
    assert daily.told([CALM] * 4 + [BROKEN] * 3) == [True]
    assert daily.told([CALM] * 5 + [BROKEN] * 2) == []


def test_new_settings_are_not_judged_by_a_window_too_small_to_show_the_fault(daily, rng):
    daily.configure(baseline={"rolling": 8}, alert={"rows": False})
    days = [rng.normal(size=1000) for _ in range(12)] + [rng.normal(0.5, size=size) for size in (1000, 1000, 8)]
    assert daily.told(days) == [True]
    daily.configure(baseline={"rolling": 10}, alert={"rows": False})
    assert daily.told() == []


def test_an_alert_whose_held_rows_aged_out_before_a_new_history_still_tells_of_a_second_fault(daily):
    assert daily.told([CALM] * 4 + [BROKEN] * 4) == [True]
    daily.configure(timezone="Europe/Oslo")
    assert daily.told([None] * 5 + [BROKEN] * 3) == []
    daily.run([None] * 5 + [BROKEN] * 3 + [np.where(BROKEN == "a", None, BROKEN)], now=noon(800))
    (told,) = daily.alerts
    assert told.summary.startswith("changed again: missing rose from 0% to 50%")
