from datetime import datetime

import numpy as np
import pandas as pd
import pytest

from driftmon.windows import HOUR, Calendar, local_to_instants, to_instant

ZONES = ["UTC", "Europe/Berlin", "America/Sao_Paulo", "Australia/Lord_Howe", "Asia/Kathmandu", "Pacific/Apia"]


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize("window", ["year", "quarter", "month", "week", "day", 6 * HOUR, HOUR, 900])
def test_every_instant_lies_in_one_window_whose_end_starts_the_next(rng, window, zone):
    calendar, instants = Calendar(window, zone), rng.integers(1_300_000_000, 1_350_000_000, 300)
    bounds = calendar.bounds(instants)
    for instant, start in zip(instants.tolist(), bounds[np.searchsorted(bounds, instants, "right") - 1], strict=True):
        end = calendar.end_of(instant)
        assert start == calendar.start_of(instant) <= instant < end == calendar.start_of(end)


@pytest.mark.parametrize("zone", ZONES)
@pytest.mark.parametrize(
    ("window", "period"), [("year", "Y"), ("quarter", "Q"), ("month", "M"), ("week", "W"), ("day", "D")]
)
def test_windows_group_instants_as_pandas_periods_do(rng, window, period, zone):
    instants = rng.integers(1_300_000_000, 1_350_000_000, 3000)
    periods = pd.to_datetime(instants, unit="s", utc=True).tz_convert(zone).tz_localize(None).to_period(period)
    starts = [Calendar(window, zone).start_of(instant) for instant in instants.tolist()]
    assert len(set(zip(starts, periods, strict=True))) == len(set(starts)) == len(set(periods))


@pytest.mark.parametrize(("day", "hours"), [(datetime(2021, 3, 28), 23), (datetime(2021, 10, 31), 25)])
def test_a_day_on_which_the_clocks_change_has_a_window_for_each_of_its_hours(day, hours):
    start = to_instant(day, "Europe/Berlin")
    end = Calendar("day", "Europe/Berlin").end_of(start)
    assert end - start == hours * HOUR
    assert len({Calendar(HOUR, "Europe/Berlin").start_of(at) for at in range(start, end, 600)}) == hours
    assert len({Calendar(6 * HOUR, "Europe/Berlin").start_of(at) for at in range(start, end, 600)}) == 4


def test_times_without_a_zone_are_read_as_pandas_reads_them():
    clock = pd.date_range("2021-01-01", "2021-12-31", freq="17min", unit="s")
    zoned = clock.tz_localize(
        "America/New_York", ambiguous=np.ones(len(clock), bool), nonexistent=pd.Timedelta(hours=1)
    )
    assert (local_to_instants(clock.asi8, "America/New_York") == zoned.asi8).all()


def test_a_season_earlier_is_the_same_hour_on_the_clock():
    calendar = Calendar(HOUR, "Europe/Berlin")
    earlier = calendar.seasons_before(to_instant(datetime(2021, 4, 1, 9), "Europe/Berlin"), "week", 1)
    assert calendar.name(earlier) == "2021-03-25 09:00"
