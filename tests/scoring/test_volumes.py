import numpy as np
import pytest

from driftmon.scoring.baselines import Timeline
from driftmon.scoring.volumes import VolumeScorer, volume_of
from driftmon.windows import DAY, HOUR, Calendar

# A Monday.
FIRST = 1_704_067_200


def scorer_of(sizes, window="day"):
    calendar = Calendar(window)
    starts = [FIRST]
    while len(starts) < len(sizes):
        starts.append(calendar.end_of(starts[-1]))
    return VolumeScorer(Timeline(calendar, dict(zip(starts, map(int, sizes), strict=True)), {}))


def odd_places(sizes, window="day"):
    scorer = scorer_of(sizes, window)
    return [place for place, each in enumerate(scorer.judge(scorer.rows)) if each.score.status == "drift"]


def noisy(rng, means):
    return np.maximum(1, rng.poisson(means * rng.lognormal(0, 0.04, len(means))))


DAYS = np.arange(400)
HOURS = np.arange(24 * 60)
PATTERNS = {
    "steady": ("day", np.full(400, 5000)),
    "few rows": ("day", np.full(400, 30)),
    "quiet Sundays": ("day", np.where(DAYS % 7 == 6, 200, 5000)),
    "growth": ("day", 1000 * 1.01**DAYS),
    "day and night": (HOUR, 2000 + 1800 * np.sin(HOURS * 2 * np.pi * HOUR / DAY)),
}


@pytest.mark.parametrize("pattern", PATTERNS)
def test_ordinary_patterns_are_seldom_odd(rng, pattern):
    window, means = PATTERNS[pattern]
    assert len(odd_places(noisy(rng, means), window)) <= len(means) / 100


@pytest.mark.parametrize("pattern", sorted(PATTERNS.keys() - {"few rows"}))
@pytest.mark.parametrize("factor", [0.5, 2])
def test_each_window_of_a_fault_is_odd_and_those_after_it_are_not(rng, pattern, factor):
    window, means = PATTERNS[pattern]
    sizes = noisy(rng, means)[:300].astype(float)
    sizes[250:255] *= factor
    assert [place for place in odd_places(sizes, window) if place >= 250] == [*range(250, 255)]


def test_forecasts_move_to_a_step_that_lasts_and_keep_the_weekly_pattern():
    sizes = np.where(DAYS % 7 > 4, 300, 1000) * np.where(DAYS >= 50, 3, 1)
    assert odd_places(sizes) == [*range(50, 58)]


def test_going_on_from_stored_volumes_gives_what_one_pass_does(rng):
    sizes = noisy(rng, np.where(DAYS % 7 > 4, 300, 1000) * np.where(DAYS % 90 > 70, 2, 1))
    whole = scorer_of(sizes)
    judged = whole.judge(whole.rows)
    for done in (20, 75, 80, 95, 399):
        resumed = scorer_of(sizes)
        for each in judged[:done]:
            resumed.add(volume_of(each))
        assert resumed.judge(list(resumed.rows)[done:]) == judged[done:]
