import pytest

from driftmon.alerts.checks.stale import STALE
from tests.daily import CALM, noon

SOME = CALM[::10]
# 1970-01-01, counted from the first day.
EPOCH = -18267


@pytest.fixture
def daily(daily):
    daily.top = {"defaults": {}}
    daily.configure(alert={"rows": False})
    return daily


def days_until_stale(daily, places):
    """Gives these days rows, and returns how many days after the last one the source is found stale."""
    for place in places:
        daily.write([SOME], start=place, name=str(place))
    return next(waited for waited in range(60) if daily.told(now=noon(places[-1] + waited)))


@pytest.mark.parametrize(
    ("places", "waited"),
    [
        ([0, 1], 4),
        ([0, 1, 6], 9),
        ([0, 10, 20, 30], 19),
        ([EPOCH, 0, 1, 2], 4),
        ([EPOCH, EPOCH + 10957, 0, 1, 2], 4),
        ([0, 1, 2, 200, 201, 202], 4),
        ([0, 1, 20, 21, 40, 41], 37),
        ([0, 1, 20, 21, *range(40, 180, 3)], 5),
    ],
    ids=["steady", "weekend", "every tenth day", "1970", "1970 and 2000", "one outage", "recurring", "long ago"],
)
def test_a_source_is_stale_after_three_windows_or_twice_its_usual_pause(daily, places, waited):
    assert days_until_stale(daily, places) == waited


def shops_until(day):
    shops = [["open", *["closed"] * (place < 10), *["pop-up"] * (place in (2, 4, 9))] for place in range(day)]
    return [{"x": "a", "shop": names * 30} for names in shops]


def test_a_regular_segment_that_stops_is_stale_and_an_occasional_one_is_not(daily):
    daily.configure(segment_by=["shop"], alert={"rows": False})
    daily.run(shops_until(16), now=noon(16))
    assert [(each.kind, each.segment) for each in daily.alerts] == [(STALE, "shop=closed")]


def test_a_stale_segment_gets_no_all_clear_when_all_stop_and_a_true_reason_when_it_is_given_up(daily):
    daily.configure(segment_by=["shop"], alert={"rows": False})
    daily.run(shops_until(16), now=noon(16))
    assert daily.told(now=noon(30)) == [True]
    daily.run(shops_until(50), now=noon(50))
    assert {each.segment: each.reason for each in daily.alerts} == {
        "all": "it is no longer overdue",
        "shop=closed": "it has had no rows for so long that it is no longer expected",
    }
