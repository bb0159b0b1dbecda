"""`retention` deletes what is old, and changes no verdict."""

import numpy as np
import pytest

from driftmon import queries
from tests.daily import BROKEN, CALM, Daily, date, noon, statuses
from tests.project import Project

BASELINES = ["previous", "first", {"rolling": 8}, {"seasonal": "week"}, {"from": date(1), "to": date(2)}]


@pytest.mark.parametrize("baseline", BASELINES, ids=str)
def test_a_short_retention_gives_the_results_and_alerts_of_none(tmp_path, rng, baseline):
    # Weekends are small and look different, which only enough earlier weeks show to be usual.
    sizes = [300, 300, 300, 300, 300, 80, 80] * 21
    days = [rng.choice(list("abc"), size, p=[0.5, 0.4, 0.1] if size > 80 else [0.4, 0.4, 0.2]) for size in sizes]
    days[143:] = [rng.choice(list("cd"), size) for size in sizes[143:]]
    short, whole = (Daily(Project(tmp_path / name)) for name in ("short", "whole"))
    short.configure(baseline=baseline, retention="2d")
    whole.configure(baseline=baseline)
    for count in (130, 131, 132, 139, 144, 147):
        results = short.run(days[:count])
        assert list(statuses(results)) == list(range(count - 3, count))
        assert results == whole.run(days[:count])[-3:]
        assert [each.labels() for each in short.firing()] == [each.labels() for each in whole.firing()]
    assert short.firing() and short.outcome().windows == 0
    with short.store() as store:
        assert len(queries.windows(store, queries.Selection(["m"]))) < 45


def test_a_fault_that_began_in_a_downtime_longer_than_the_retention_fires(daily):
    daily.configure(retention="3d")
    daily.run([CALM] * 10)
    daily.write([CALM] * 3 + [BROKEN] * 100, start=10, name="meanwhile")
    assert daily.told() == [True] and len(daily.results()) == 4


def test_late_rows_for_a_window_whose_results_are_gone_give_no_all_clear(daily):
    daily.configure(retention="2d")
    assert daily.told([CALM] * 10 + [BROKEN] * 10) == [True]
    daily.write([np.repeat("a", 5)], start=8, name="late")
    assert daily.told() == [] and daily.firing()


def test_a_row_ahead_of_the_clock_pushes_no_history_out(daily):
    daily.configure(retention="1d")
    assert list(statuses(daily.run([CALM, CALM, CALM, ["a"]], now=noon(2)))) == [1, 2, 3]
