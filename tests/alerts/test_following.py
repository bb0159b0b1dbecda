"""What fires follows from the data and the settings, whatever came first."""

import numpy as np
import pytest

from driftmon import queries
from driftmon.run.monitors import retire_monitors
from tests.daily import BROKEN, CALM, by_day, date

SHOPS = ["north", "south"] * 500
LASTING = [CALM] * 6 + [BROKEN] * 3
CHANGES = [
    {"segment_by": ["shop"]},
    {"timezone": "America/Lima"},
    {"baseline": {"rolling": 2}},
    {"baseline": {"rolling": 28}},
    {"baseline": {"seasonal": "week"}},
    {"baseline": "first"},
    {"window": "12h"},
    {"measure": "psi"},
    {"alert": {"after": 3}},
]


def write(daily, days):
    rows = by_day([{"x": day, "shop": SHOPS, "till": SHOPS[::-1]} for day in days])
    daily.project.write("rows/all.parquet", rows.assign(day=(rows.day + np.timedelta64(15, "h")).dt.tz_localize("UTC")))


def firing(daily):
    return {alert.segment for alert in daily.firing() if alert.feature}


@pytest.mark.parametrize("change", CHANGES, ids=str)
def test_new_settings_and_their_rollback_give_no_all_clear_until_the_data_recovers(daily, change):
    write(daily, LASTING)
    assert daily.told() == [True]
    for keys in (change, {}, change):
        daily.configure(**keys)
        daily.run()
        assert "all" in firing(daily) and all(alert.firing for alert in daily.alerts if alert.segment == "all")
    write(daily, [*LASTING, *[CALM] * 3])
    daily.run()
    assert firing(daily) == set()


def test_a_fault_of_long_standing_is_found_again_in_new_segments(daily):
    daily.configure(segment_by=["shop"])
    for days in (LASTING, LASTING + [BROKEN] * 60):
        write(daily, days)
        daily.run()
    daily.configure(segment_by=["till"])
    daily.run()
    assert firing(daily) == {"all", "till=north", "till=south"}


@pytest.mark.parametrize("lenient", [{"threshold": 0.5}, {"baseline": {"from": date(6), "to": date(7)}}], ids=str)
def test_settings_that_allow_a_change_resolve_its_alert_and_rolling_them_back_fires_it(daily, lenient):
    daily.run(LASTING)
    daily.configure(**lenient)
    assert daily.told() == [False] and "new settings" in daily.alerts[0].reason
    assert daily.told([*LASTING, BROKEN, BROKEN]) == []
    daily.configure()
    assert daily.told() == [True]


def test_a_monitor_or_feature_that_comes_back_fires_again(daily):
    write(daily, LASTING)
    daily.run()
    daily.configure(name="other")
    with daily.store() as store:
        retire_monitors(store, daily.config)
    daily.configure()
    assert daily.told() == [True]
    daily.configure(features=["shop"])
    assert daily.told() == [False]
    daily.configure()
    assert daily.told() == [True]


def test_a_bulk_that_comes_after_a_few_early_rows_fires(daily):
    few = CALM[::100]
    daily.configure(baseline="first", alert={"rows": False})
    assert daily.told([CALM, CALM, few, few]) == []
    assert daily.told([CALM, CALM, BROKEN, BROKEN]) == [True]


def test_a_correction_of_the_window_that_began_a_fault_resolves_it(daily):
    daily.run([CALM, CALM, BROKEN, BROKEN])
    assert daily.told([CALM] * 4) == [False]


def test_late_rows_tell_of_no_past_fault_twice(daily):
    daily.run([CALM])
    assert daily.told([CALM, BROKEN, BROKEN, CALM, CALM]) == [False]
    assert daily.told([CALM, BROKEN, np.r_[BROKEN, BROKEN[::10]], CALM, CALM]) == []


@pytest.mark.parametrize("seed", range(4))
def test_corrections_in_any_order_leave_the_alerts_of_one_run_over_the_final_rows(daily, seed):
    rng = np.random.default_rng(seed)
    keys = {"baseline": ["previous", {"rolling": 3}][seed % 2], "alert": {"after": 1 + seed // 2}}
    daily.configure(**keys)
    days = [CALM] * 4
    for _ in range(10):
        days.append([CALM, BROKEN][rng.integers(2)])
        days[rng.integers(3, len(days))] = [CALM, BROKEN][rng.integers(2)]
        daily.run(days)
    daily.configure(name="at_once", **keys)
    daily.outcome()

    def periods(monitor):
        with daily.store() as store:
            contents = queries.contents(store, monitor)
            return queries.alert_periods(store, contents.history.id, contents.features[0].id)

    assert periods("m") == periods("at_once")
    assert [alert.monitor for alert in daily.firing()] in ([], ["at_once", "m"])


def test_deleting_the_only_window_that_drifted_resolves_its_alert(daily):
    daily.run([CALM, CALM, BROKEN])
    daily.write([CALM, CALM])
    daily.project.cli("run", "--once", "--recount", date(0))
    assert daily.firing() == []
    assert daily.told([CALM, CALM, CALM, BROKEN]) == [True]


def test_a_feature_that_fails_in_the_window_that_fired_gives_no_all_clear(daily):
    daily.run([CALM, CALM, BROKEN])
    daily.project.write("rows/all.parquet", by_day([{"y": day} for day in (CALM, CALM, BROKEN)]))
    assert daily.outcome().error and firing(daily) == {"all"}


@pytest.mark.parametrize("baseline", ["previous", "first"])
@pytest.mark.parametrize("change", [{"segment_by": ["shop"]}, {"timezone": "Europe/Oslo"}], ids=str)
def test_a_change_that_was_accepted_stays_so_in_a_new_history(daily, baseline, change):
    daily.configure(baseline=baseline)
    write(daily, LASTING)
    daily.run()
    daily.project.cli("accept", "m")
    daily.configure(baseline=baseline, **change)
    assert daily.told() == []
