from driftmon import queries
from tests.daily import BROKEN, CALM, date, noon


def status_of(daily):
    with daily.store() as store:
        return queries.status(store, ["m"])[0]


def test_a_monitor_is_waiting_until_a_window_has_a_result(daily):
    assert status_of(daily).state == "waiting"
    daily.run([CALM])
    assert status_of(daily).state == "waiting"
    daily.run([CALM, CALM])
    assert status_of(daily).state == "ok"
    daily.run([CALM, CALM, BROKEN])
    assert status_of(daily).state == "warning"


def test_the_current_window_is_the_one_that_alerts_judged_and_not_an_open_one(daily):
    daily.configure(open_window="show")
    daily.run([CALM, CALM, BROKEN], now=noon(2))
    assert status_of(daily).window.name == date(1)
    with daily.store() as store:
        selection = queries.Selection(["m"])
        assert [each.window.name for each in queries.newest(store, selection, may_alert=True)] == [date(1)]
        assert [each.window.name for each in queries.newest(store, selection)] == [date(2)]
