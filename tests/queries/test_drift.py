import re

import numpy as np

from driftmon import queries
from tests.daily import BROKEN, CALM, date, drifting
from tests.web.site import application, read


def test_explain_and_the_page_date_a_drift_alike_across_a_window_of_few_rows(daily):
    daily.configure(baseline="first")
    results = daily.run([CALM, CALM, BROKEN, BROKEN, ["a", "c", "c", "a"], BROKEN, BROKEN])
    assert drifting(results) == [2, 3, 5, 6]
    assert f"since {date(2)} (4 windows)" in daily.project.cli("explain", "m", "x").out
    with application(daily.project) as app:
        assert f"since {date(2)} (4 windows)" in read(app.test_client(), "/feature?monitor=m&feature=x").text


def test_a_drift_is_dated_from_the_first_window_of_its_period(daily):
    daily.configure(baseline="first", threshold=0.3)
    kinds = [CALM, BROKEN, ["a", "c", "c", "a"], None]
    daily.run([CALM, *(kinds[choice] for choice in np.random.default_rng(3).integers(len(kinds), size=60))])
    with daily.store() as store:
        results = list(queries.results(store, queries.Selection(["m"])))
        periods = queries.drift_periods(results)
        assert len(periods) > 3
        for period in periods:
            first = period[0].window
            assert queries.drifting_since(store, period[-1]) == (first.start, first.name, len(period))
        assert not any(queries.drifting_since(store, each) for each in results if each.score.status == "ok")


def test_an_alert_that_outlasts_an_ok_window_is_dated_as_its_result_is(daily, visit):
    daily.configure(baseline="first", alert={"resolve_after": 2})
    for days in range(2, 6):
        daily.run([CALM, CALM, BROKEN, CALM, BROKEN][:days])
    client = visit(daily.project)
    for address in ("/", "/monitor?monitor=m", "/feature?monitor=m&feature=x"):
        assert set(re.findall(r"Drifting since ([\d-]+)", read(client, address).text)) == {date(4)}
