import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.distance import jensenshannon
from scipy.stats import chi2, entropy

from driftmon.scoring.chance import chi_squared
from driftmon.scoring.measures import MEASURES, Smoothing, other_measures, score

SMOOTHINGS = [Smoothing(), Smoothing("epsilon", 1e-4), Smoothing("epsilon", 0.4), Smoothing("pseudocount", 0.5)]
seeded = settings(derandomize=True, max_examples=60, deadline=None, database=None)


def histograms(least):
    pairs = st.lists(st.tuples(st.integers(least, 10**9), st.integers(least, 10**9)), min_size=1, max_size=30)
    return pairs.map(lambda bins: np.array(bins, float).T).filter(lambda sides: sides.any(axis=1).all())


@seeded
@given(histograms(least=1))
def test_without_empty_bins_every_measure_is_scipys(sides):
    current, baseline = sides
    others = other_measures(current, baseline, Smoothing())
    assert score("kl", current, baseline, Smoothing()) == approx(entropy(current, baseline), abs=1e-12)
    assert others["reverse_kl"] == approx(entropy(baseline, current), abs=1e-12)
    assert others["psi"] == approx(entropy(current, baseline) + entropy(baseline, current), abs=1e-12)
    assert others["js"] == approx(np.nan_to_num(jensenshannon(current, baseline)) ** 2, abs=1e-12)
    assert others["cross_entropy"] - entropy(current) == approx(entropy(current, baseline), abs=1e-9)


@seeded
@given(histograms(least=0), st.sampled_from(SMOOTHINGS), st.sampled_from(list(MEASURES)))
def test_a_score_is_finite_and_empty_bins_beside_it_change_no_digit(sides, smoothing, measure):
    plain = score(measure, *sides, smoothing)
    assert 0 <= plain < np.inf
    assert score(measure, *np.insert(sides, [0, 1, 1, len(sides[0])], 0, axis=1), smoothing) == plain


@pytest.mark.parametrize(
    ("smoothing", "current", "baseline"),
    [
        (Smoothing(), [6, 2, 0], [8, 0.5, 2]),
        (Smoothing("pseudocount", 2), [8, 4, 2], [10, 2, 4]),
        (Smoothing("epsilon", 0.01), [0.7425, 0.2475, 0.01], [0.792, 0.01, 0.198]),
    ],
)
def test_each_smoothing_fills_empty_bins_by_its_rule(smoothing, current, baseline):
    assert score("kl", np.array([6.0, 2, 0]), np.array([8.0, 0, 2]), smoothing) == approx(entropy(current, baseline))


def test_one_new_row_among_many_adds_almost_nothing_against_a_small_baseline():
    assert score("kl", np.array([999_999.0, 1]), np.array([10.0, 0]), Smoothing()) < 1e-9


def test_chi_squared_quantiles_are_scipys():
    freedom, alpha = np.arange(1.0, 400)[:, None], np.geomspace(1e-90, 0.9, 30)
    assert chi_squared(freedom, alpha) == approx(chi2.isf(alpha, freedom), rel=1e-9)
