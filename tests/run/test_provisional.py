import os
from datetime import UTC, datetime

import pytest

from tests.daily import BROKEN, CALM, noon


def moment(year, month, day):
    return datetime(year, month, day, tzinfo=UTC)


def save_waves(daily, rows_this_year, saved):
    waves = {"x": [*CALM, *CALM, *BROKEN[:: 1000 // rows_this_year]], "day": [2018] * 1000 + [2019] * 1000}
    waves["day"] += [2020] * rows_this_year
    os.utime(daily.project.write("rows/waves.parquet", waves), (saved.timestamp(), saved.timestamp()))


def test_a_small_yearly_wave_alerts_once_it_has_stopped_growing_for_a_week(daily):
    daily.configure(window="year", baseline="first")
    save_waves(daily, 100, moment(2020, 3, 1))
    assert daily.told(now=moment(2020, 3, 2)) == []
    save_waves(daily, 250, moment(2020, 3, 6))
    assert daily.told(now=moment(2020, 3, 10)) == []
    # Saving the same rows again is no growth.
    save_waves(daily, 250, moment(2020, 3, 13))
    assert daily.told(now=moment(2020, 3, 14)) == [True]


@pytest.mark.parametrize(("today", "provisional"), [(4, True), (5, False)])
def test_a_small_newest_day_awaits_its_rows_for_one_more_day(daily, today, provisional):
    assert daily.run([CALM, CALM, CALM, BROKEN[::5]], now=noon(today))[-1]["provisional"] == provisional
    assert any(alert.feature == "x" for alert in daily.firing()) != provisional
