"""`init` pairs the columns that depend on each other, so that a broken join shows."""

import numpy as np
import pandas as pd
import pytest

from driftmon.config import load


def trips(rng, day, rows=500):
    distance = rng.gamma(2, 3, rows)
    city = rng.choice(4, rows)
    is_card = rng.random(rows) < 0.9
    return pd.DataFrame(
        {
            "day": pd.Timestamp("2024-01-01") + pd.Timedelta(days=day),
            "distance, km": distance,
            "stars": rng.integers(1, 6, rows),
            "fare": 3 + 2 * distance + rng.normal(size=rows),
            "minutes": 3 * distance + rng.normal(0, 8, rows),
            "city": np.array(["Oslo", "Lima", "Pune", "Graz"])[city],
            "currency": np.array(["NOK", "PEN", "INR", "EUR"])[city],
            "card": is_card.astype(int),
            "tip": np.where(is_card, rng.exponential(size=rows), 0),
        }
    )


def pairs_in(project):
    return {feature.name: feature.columns for feature in load(project.config).monitors[0].features if feature.columns}


def test_each_column_joins_its_closest_partner_and_a_shuffle_of_one_is_drift(project):
    rng = np.random.default_rng(3)
    days = [trips(rng, day) for day in range(13)]
    pd.concat(days[:-1]).to_parquet(project.folder / "trips.parquet")
    project.cli("init", "trips.parquet")
    assert pairs_in(project) == {
        "city+currency": ("city", "currency"),
        "distance, km+fare": ("distance, km", "fare"),
        "card+tip": ("card", "tip"),
    }

    days[-1]["currency"] = rng.permutation(days[-1]["currency"])
    pd.concat(days).to_parquet(project.folder / "trips.parquet")
    project.cli("run", "--once")
    drifts = [each for each in project.results("history") if each["status"] == "drift"]
    assert [(each["window_start"][:10], each["feature"]) for each in drifts] == [("2024-01-13", "city+currency")]


@pytest.mark.parametrize("rows", [30, 150, 3000])
def test_independent_columns_get_no_pair_however_few_the_rows(project, rows):
    rng = np.random.default_rng(rows)
    frame = pd.DataFrame({f"x{place}": rng.normal(size=rows) for place in range(60)})
    frame.assign(empty=np.nan, same=1).to_parquet(project.folder / "noise.parquet")
    project.cli("init", "noise.parquet")
    assert pairs_in(project) == {}
