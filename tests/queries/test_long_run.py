"""A change too slow for a moving baseline is shown, and pages nobody."""

import numpy as np
import pytest
from scipy.stats import entropy

from tests.daily import CALM, date

DAYS = 120
MOVING = ["previous", {"rolling": 28}, {"seasonal": "week"}]


def creeping(day):
    """`c` takes three rows from `b` each day."""
    return np.repeat(["a", "b", "c"], [500, 450 - 3 * day, 50 + 3 * day])


def long_run(daily, *options):
    (result,) = daily.project.results("explain", "m", "x", *options)
    return result["long_run"]


def test_the_newest_baseline_is_scored_against_the_oldest(daily):
    daily.configure(baseline={"rolling": 10})
    assert daily.told(list(map(creeping, range(DAYS)))) == []
    oldest, newest = (
        np.unique(np.concatenate([creeping(day) for day in days]), return_counts=True)[1]
        for days in (range(10), range(DAYS - 11, DAYS - 1))
    )
    found = long_run(daily)
    assert (found["since"][:10], found["kl"]) == (date(0), pytest.approx(entropy(newest, oldest)))
    assert "c rose from 6" in found["summary"]
    assert f"since {date(0)}" in daily.project.cli("explain", "m", "x").out


@pytest.mark.parametrize("baseline", MOVING, ids=str)
def test_only_the_segment_that_creeps_has_one(daily, baseline):
    daily.configure(baseline=baseline, segment_by=["shop"])
    shops = np.repeat(["old", "new"], 1000)
    daily.run([{"x": np.concatenate([creeping(day), CALM]), "shop": shops} for day in range(DAYS)])
    assert long_run(daily, "--segment", "shop=old")["kl"] > 0.3
    assert long_run(daily, "--segment", "shop=new") is None


@pytest.mark.parametrize("baseline", MOVING, ids=str)
def test_a_feature_that_only_swings_has_none(daily, rng, baseline):
    daily.configure(baseline=baseline)
    daily.run([rng.normal(rng.normal(0, 0.2), size=1000) for _ in range(DAYS)])
    assert [long_run(daily, "--window", date(day)) for day in range(80, DAYS, 4)] == [None] * 10


def test_it_looks_back_a_year_at_most_and_not_past_an_acceptance(daily):
    daily.configure(baseline={"rolling": 10})
    days = [creeping(day // 4) for day in range(400)]
    daily.run(days)
    assert long_run(daily)["since"][:10] == date(399 - 365)
    daily.project.cli("accept", "m", "--feature", "x")
    daily.run(days + days[-1:] * 30)
    assert long_run(daily) is None


def test_a_baseline_that_stands_still_has_none(daily):
    daily.configure(baseline="first")
    daily.run(list(map(creeping, range(60))))
    assert long_run(daily) is None
