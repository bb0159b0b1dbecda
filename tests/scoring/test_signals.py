import numpy as np
import pandas as pd
import pytest
from pytest import approx
from scipy.stats import chi2_contingency

import driftmon
from driftmon.scoring.pairs import CountPair
from tests.daily import drifting

ROWS = 3000
SHOPS = np.array([f"shop {number}" for number in range(400)])


def swinging(rng):
    """A day of a number and a label, whose ordinary days differ far more than sampling explains."""
    shares = rng.dirichlet([20, 15, 10, 8, 8])
    return pd.DataFrame({"x": rng.normal(20 + rng.normal(), 2, ROWS), "c": rng.choice(list("abcde"), ROWS, p=shares)})


def compared(before, now):
    (result,) = driftmon.compare(pd.DataFrame({"x": before}), pd.DataFrame({"x": now}))
    return result


@pytest.mark.parametrize(
    ("name", "spoil", "signal", "start"),
    [
        ("x", lambda x, draw: x.mask(draw < 0.02), "missing", "missing rose from 0% to"),
        ("x", lambda x, draw: x.mask(draw < 0.02, x * 1000), "alien", "values far above the usual range"),
        ("x", lambda x, draw: x.mask(draw < 0.15, 20.5), "spike", "values from 20."),
        ("x", lambda x, draw: x.round(), "spike", "values from"),
        ("c", lambda c, draw: c.mask(draw < 0.02, c.str.upper()), "alien", "A is new"),
        ("c", lambda c, draw: c.mask(draw < 0.02, "unknown"), "new", "unknown is new, at"),
        ("c", lambda c, draw: c.mask(c == "d", np.where(draw < 0.5, "a", "b")), "gone", "d fell from"),
    ],
)
def test_a_small_break_in_a_column_that_swings_is_named_and_leads_the_summary(daily, rng, name, spoil, signal, start):
    daily.configure(baseline={"rolling": 28}, features=[name])
    days = [swinging(rng) for _ in range(32)]
    days[-1][name] = spoil(days[-1][name], rng.random(ROWS))
    *ordinary, last = daily.run([dict(day) for day in days])
    assert (last["status"], last["signal"]) == ("drift", signal)
    assert last["summary"].startswith(start)
    assert all((each["signal"] is None) == (each["status"] != "drift") for each in ordinary)
    assert len(drifting(ordinary)) <= 2


def test_a_shift_is_the_whole_distributions(rng):
    assert compared(rng.normal(size=2000), rng.normal(0.4, size=2000)).signal == "whole"


def test_a_default_that_fills_the_gaps_is_told_as_fewer_missing(rng):
    before = np.where(rng.random(5000) < 0.02, np.nan, rng.normal(size=5000))
    result = compared(before, rng.normal(size=5000))
    assert result.signal == "missing" and result.summary.startswith("missing fell from 2%")


def test_a_summary_tells_of_the_same_rows_once(rng):
    now = np.where(rng.random(5000) < 0.03, -999, rng.normal(20, 2, 5000))
    summary = compared(rng.normal(20, 2, 5000), now).summary
    assert summary.startswith("values far below the usual range") and ";" not in summary


def test_a_fixed_threshold_names_no_signal(rng):
    sides = (pd.DataFrame({"x": rng.normal(mean, size=500)}) for mean in (0, 2))
    (result,) = driftmon.compare(*sides, threshold=0.1)
    assert (result.status, result.signal) == ("drift", None)


@pytest.mark.parametrize("rows", [2000, 20_000, 500_000])
def test_half_of_many_categories_vanishing_is_drift(rng, rows):
    before = rng.choice(SHOPS, rows)
    assert compared(before, rng.choice(SHOPS, rows)).status != "drift"
    result = compared(before, rng.choice(SHOPS[::2], rows))
    assert result.status == "drift" and "of the values together fell from" in result.summary


def test_many_categories_trading_places_is_drift(rng):
    weights = np.resize([1, 3], len(SHOPS))
    assert compared(rng.choice(SHOPS, 20_000), rng.choice(SHOPS, 20_000, p=weights / weights.sum())).status == "drift"


def test_labels_that_fall_either_side_of_a_snapshots_cut_are_no_drift(daily, rng):
    daily.configure(features=[{"name": "x", "type": "categorical"}], threshold={"usual": False})
    assert drifting(daily.run([rng.integers(0, 3000, rows) for rows in (30_000, 8000) * 4])) == []


def test_a_small_blip_may_recur(daily, rng):
    daily.configure(baseline={"rolling": 28})
    days = [rng.normal(size=2000) for _ in range(30)]
    days[15][:15] = days[25][:20] = np.nan
    assert drifting(daily.run(days)) == [15]


def test_outages_that_come_and_go_do_not_excuse_a_far_worse_one(daily, rng):
    daily.configure(baseline={"rolling": 14})
    lost = [*[0] * 14, *[0.3, 0, 0] * 4, 0.95]
    results = daily.run([np.where(rng.random(400) < share, np.nan, rng.normal(size=400)) for share in lost])
    assert (results[-1]["status"], results[-1]["signal"]) == ("drift", "missing")


def test_a_result_does_not_depend_on_what_is_scored_with_it(daily, rng):
    daily.configure(baseline={"rolling": 10})
    days = [rng.normal(0.3 * rng.normal() + 50 * (day > 15), size=400) for day in range(20)]
    for count in range(9, 21):
        one_by_one = daily.run(days[:count])
    at_once = daily.project.results("backtest", "m")
    assert [each["threshold"] for each in at_once] == approx([each["threshold"] for each in one_by_one])
    assert [each["signal"] for each in at_once] == [each["signal"] for each in one_by_one]


def test_the_g_of_a_share_is_scipys(rng):
    table = rng.integers(1, 200, (2, 6)).astype(float)
    cells = CountPair(*table)

    def g_of(observed):
        return chi2_contingency(observed, correction=False, lambda_="log-likelihood").statistic

    assert cells.cell_g(cells.summed()).sum() == approx(g_of(table))
    against_the_rest = [np.column_stack([cell, table.sum(axis=1) - cell]) for cell in table.T]
    assert cells.share_g(cells.summed()) == approx(list(map(g_of, against_the_rest)))
