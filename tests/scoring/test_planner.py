"""Features share their plans, and long baselines their sums. Each result must still have its own baseline."""

import numpy as np
import pandas as pd
import pytest

from tests.daily import by_day, date, place_of

DAYS = 90


@pytest.mark.parametrize("length", [3, 40])
def test_a_rolling_baseline_is_each_features_and_segments_own_last_windows(daily, rng, length):
    frame = by_day([{"shop": rng.integers(0, 3, 30), "a": rng.choice(["p", "q"], 30)} for _ in range(DAYS)])
    frame["place"] = np.repeat(np.arange(DAYS), 30)
    frame = frame[(frame.shop > 0) | (frame.place % 7 > 1)].assign(b=lambda rows: rows.a, c=lambda rows: rows.a)
    # `b` begins late, so its plans cannot be those of the features on either side of it.
    daily.project.write("rows/early.parquet", frame[frame.place < 20].drop(columns="b"))
    daily.project.write("rows/late.parquet", frame[frame.place >= 20])
    events = [{"name": "sale", "from": date(50), "to": date(52)}]
    daily.configure(features=["a", "b", "c"], segment_by=["shop"], baseline={"rolling": length}, events=events)

    scored = [result for result in daily.run() if result["bins"]]
    assert len(scored) > 700
    by_shop = pd.crosstab([frame.shop.astype(str), frame.place], frame.a)
    for result in scored:
        days = by_shop.loc[result["segment"]["shop"]] if result["segment"] else by_shop.groupby("place").sum()
        first = 20 if result["feature"] == "b" else 0
        usable = days.loc[first : place_of(result) - 1].drop([50, 51, 52], errors="ignore")
        expected = {label: rows for label, rows in usable[-length:].sum().items() if rows}
        assert {each["label"]: each["baseline"] for each in result["bins"] if each["baseline"]} == expected


def test_a_huge_count_spoils_no_baseline_that_it_has_left(daily):
    daily.configure(count="n", baseline={"rolling": 30})
    results = daily.run([{"x": ["p", "q"], "n": [1e17 if place == 0 else 3, 5]} for place in range(DAYS)])
    assert [each["baseline"] for each in results[-1]["bins"]] == [90, 150]
