"""`fit`, held against the models that made its data."""

import numpy as np
import pytest
from scipy import stats

from driftmon.config import load
from driftmon.errors import DriftmonError
from driftmon.tasks.fit import fit

ROWS = 5000
MAKERS = {
    "die": (lambda rng: rng.integers(1, 7, ROWS), "uniform", {}),
    "lottery": (lambda rng: rng.integers(1, 101, ROWS), "uniform", {}),
    "arms": (lambda rng: rng.choice(["control", "treatment"], ROWS), "uniform", {}),
    "hits": (lambda rng: rng.binomial(12, 0.6, ROWS), "binomial", {"n": 12, "p": 0.6}),
    "calls": (lambda rng: rng.poisson(2.5, ROWS), "poisson", {"mean": 2.5}),
    "visits": (lambda rng: rng.poisson(60, ROWS), "poisson", {"mean": 60}),
    "whole_heights": (lambda rng: rng.normal(170, 6, ROWS).round(), "normal", {"mean": 170, "sd": 6}),
    "far_from_zero": (lambda rng: rng.normal(1e6, 1e-3, ROWS), "normal", {"mean": 1e6, "sd": 1e-3}),
    "incomes": (lambda rng: rng.lognormal(10, 0.8, ROWS), "lognormal", {"mu": 10, "sigma": 0.8}),
}


def fitted(project, values):
    return fit(str(project.write("data.parquet", {"x": values})), "x")


@pytest.mark.parametrize("name", MAKERS)
def test_the_family_that_made_the_data_wins_with_its_parameters(project, name):
    make, family, parameters = MAKERS[name]
    values = make(np.random.default_rng(1))
    best = fitted(project, values).ranked[0].expect
    assert best.family == family
    if parameters:
        assert dict(getattr(best, family)) == pytest.approx(parameters, rel=0.04)


def test_more_parts_do_not_win_for_free(project):
    rng = np.random.default_rng(2)
    ranked = fitted(project, rng.normal(rng.choice([-5, 0, 6], ROWS, p=[0.2, 0.5, 0.3]))).ranked
    assert [[part.weight, part.mean, part.sd] for part in ranked[0].expect.mixture] == [
        pytest.approx(part, abs=0.15) for part in ([0.2, -5, 1], [0.5, 0, 1], [0.3, 6, 1])
    ]
    assert max(len(each.expect.mixture or ()) for each in ranked) > 3


def test_the_ranking_is_kl_plus_the_charge_of_bic(project):
    counts = np.array([30, 50, 15, 5])
    (poisson,) = (each for each in fitted(project, np.repeat(np.arange(4), counts)).ranked if each.expect.poisson)
    shares = stats.poisson.pmf(np.arange(4), 0.95)
    assert poisson.kl == pytest.approx(stats.entropy([*counts, 0], [*shares, 1 - shares.sum()]))
    assert poisson.total - poisson.kl == pytest.approx(np.log(100) / 200)


def test_a_sorted_file_larger_than_a_sample_is_fitted_as_a_whole(project):
    best = fitted(project, np.sort(np.random.default_rng(3).normal(5, 2, 400_000))).ranked[0].expect
    assert dict(best.normal) == pytest.approx({"mean": 5, "sd": 2}, rel=0.02)


@pytest.mark.parametrize("name", ["die", "hits", "visits", "whole_heights", "far_from_zero", "humps"])
def test_what_it_ends_with_can_be_pasted_and_finds_no_drift_in_its_own_data(project, name):
    rng = np.random.default_rng(4)
    project.write("data.csv", {"x": MAKERS[name][0](rng) if name in MAKERS else rng.normal(rng.choice([0, 8], ROWS))})
    ending = "expect:" + project.cli("fit", "data.csv", "--feature", "X").out.rpartition("expect:")[2]
    pasted = "".join(f"      {line}\n" for line in ending.splitlines())
    project.write("driftmon.yaml", f"monitors:\n- name: m\n  source: data.csv\n  features:\n    - name: x\n{pasted}")
    assert load(project.config).monitors[0].features[0].expect
    assert [result["status"] for result in project.run()] == ["ok"]


def test_missing_values_and_a_poor_fit_are_told(project):
    rng = np.random.default_rng(5)
    spend = np.where(rng.random(1000) < 0.4, 0, rng.exponential(5, 1000))
    project.write("data.parquet", {"spend": np.append(spend, [np.nan] * 250)})
    told = project.cli("fit", "data.parquet", "--feature", "spend").err
    assert "250 rows (20.0%) had no value" in told
    assert "fits poorly" in told


def test_without_scikit_learn_the_other_families_are_still_ranked(project, monkeypatch):
    monkeypatch.setattr("driftmon.tasks.fit.find_spec", lambda name: None)
    project.write("data.csv", {"x": np.random.default_rng(6).normal(size=500)})
    ended = project.cli("fit", "data.csv", "--feature", "x")
    assert "expect: {normal:" in ended.out
    assert "need scikit-learn" in ended.err


def test_a_small_sample_is_not_taken_for_a_poor_fit(project):
    samples = np.random.default_rng(7).normal(size=(10, 200))
    assert not any(fitted(project, sample).ranked[0].is_poor for sample in samples)


@pytest.mark.parametrize(
    ("values", "reason"),
    [
        ([0.5] * 50, "same value in every row"),
        ([1.5, 2.5], "at least 10 values"),
        ([np.nan] * 50, "has 0"),
        (["2024-01-01", "2024-01-02"] * 20, "neither numbers nor"),
    ],
)
def test_a_column_with_no_distribution_is_refused(project, values, reason):
    with pytest.raises(DriftmonError, match=reason):
        fitted(project, values)


def test_a_misspelt_column_gets_the_nearest_name(project):
    project.write("data.csv", {"height": range(20)})
    assert "Did you mean 'height'" in project.cli("fit", "data.csv", "--feature", "hieght", status=2).err
