import numpy as np
import pytest
from pytest import approx
from scipy.stats import binom, entropy, poisson

from tests.daily import drifting


def correlated(rng, rho, rows=3000):
    x, noise = rng.normal(size=(2, rows))
    return {"x": x, "y": rho * x + np.sqrt(1 - rho**2) * noise}


@pytest.mark.parametrize("against", ["data", "model"])
def test_finer_bins_approach_the_kl_of_two_normals_from_below(daily, rng, against):
    model = {"expect": {"normal": {"mean": 0, "sd": 1}}} if against == "model" else {}
    daily.configure(features=[{"name": f"x{bins}", "column": "x", "bins": bins, **model} for bins in (3, 10, 80)])
    scores = [each["kl"] for each in daily.run([rng.normal(size=300_000), rng.normal(0.5, 0.8, 300_000)])[-3:]]
    closed_form = np.log(1 / 0.8) + (0.8**2 + 0.5**2) / 2 - 0.5
    assert scores == sorted(scores) and scores[-1] == approx(closed_form, rel=0.03) and scores[0] < 0.9 * closed_form


def test_finer_regions_approach_the_kl_of_two_correlations(daily, rng):
    daily.configure(features=[{"name": f"xy{bins}", "columns": ["x", "y"], "bins": bins} for bins in (4, 32, 100)])
    scores = [each["kl"] for each in daily.run([correlated(rng, 0, 200_000), correlated(rng, 0.6, 200_000)])]
    closed_form = -np.log(1 - 0.6**2) / 2
    assert scores == sorted(scores) and 0.8 * closed_form < scores[-1] < closed_form


@pytest.mark.parametrize("smoothing", ["auto", "kernel"])
def test_a_weakened_correlation_shows_jointly_and_its_region_is_named(daily, rng, smoothing):
    daily.configure(features=["x", {"name": "xy", "columns": ["x", "y"], "smoothing": smoothing}], baseline="first")
    results = daily.run([correlated(rng, rho) for rho in (0.7, 0.7, 0.3)])
    assert (drifting(results), drifting(results, "xy")) == ([], [2])
    assert " with " in results[-1]["summary"]
    assert sum(each["contribution"] for each in results[-1]["bins"]) == approx(results[-1]["score"])
    assert sum(each["current"] for each in results[-1]["bins"]) == 3000


def test_categories_and_numbers_go_together(daily, rng):
    def day(dear):
        shop = rng.choice(["north", "south"], 3000)
        return {"shop": shop, "price": rng.normal(10 + 3 * (shop == dear))}

    daily.configure(features=[{"name": "x", "columns": ["shop", "price"]}])
    results = daily.run([day("north"), day("north"), day("south")])
    assert drifting(results) == [2] and "shop = " in results[-1]["summary"]


def test_counts_are_held_against_scipys_distributions(daily):
    rows = np.array([5, 20, 40, 25, 10])
    expect = {"b": {"binomial": {"n": 4, "p": 0.5}}, "p": {"poisson": 2}, "u": "uniform"}
    daily.configure(
        features=[{"name": name, "column": "x", "expect": model} for name, model in expect.items()], baseline=None
    )
    scores, shares = [each["kl"] for each in daily.run([np.repeat(np.arange(5), rows)])], rows / 100
    against_poisson = np.sum(shares * np.log(shares / poisson.pmf(np.arange(5), 2)))
    assert scores == approx([entropy(rows, binom.pmf(np.arange(5), 4, 0.5)), against_poisson, entropy(rows, [1] * 5)])


def test_a_value_that_the_model_rules_out_scores_finitely_and_is_named(daily):
    daily.configure(features=[{"name": "x", "expect": {"shares": {"A": 0.5, "B": 0.5}}}], baseline=None)
    (result,) = daily.run([["A", "B"] * 45 + ["C"] * 10])
    assert result["kl"] == approx(entropy([45, 45, 10], [50, 50, 0.5]))
    assert (result["status"], result["baseline_rows"]) == ("drift", None)
    assert result["summary"].startswith("C came to 10%, though the model rules that out")


def test_uniform_remembers_a_category_that_has_gone(daily):
    daily.configure(features=[{"name": "x", "expect": "uniform"}], baseline=None)
    results = daily.run([["a", "b"] * 50, ["a", "b", "c"] * 50, ["a", "b"] * 50])
    assert [each["kl"] for each in results] == approx([0, 0, np.log(1.5)])


@pytest.mark.parametrize("rows", [30, 300])
def test_data_that_follows_its_model_keeps_the_promise(daily, rng, rows):
    models = {"x": {"lognormal": {"mu": 1, "sigma": 0.5}}, "y": {"poisson": 3}, "z": {"poisson": 400}}
    daily.configure(features=[{"name": name, "expect": model} for name, model in models.items()], baseline=None)
    days = [
        {"x": rng.lognormal(1, 0.5, rows), "y": rng.poisson(3, rows), "z": rng.poisson(400, rows)} for _ in range(300)
    ]
    assert len({each["window_start"] for each in daily.run(days) if each["status"] == "drift"}) <= binom.ppf(
        0.999, 300, 0.01
    )
