import numpy as np
import pandas as pd
import pytest

import driftmon


def counts(**rows):
    return [None if label == "missing" else label for label, count in rows.items() for _ in range(count)]


def spread(*parts):
    return np.concatenate([np.linspace(low, high, rows, endpoint=False) for low, high, rows in parts])


@pytest.mark.parametrize(
    ("baseline", "current", "summary"),
    [
        (counts(a=500, b=400, c=100), counts(a=500, b=100, c=400), "c rose from 10% to 40%; b fell from 40% to 10%"),
        (counts(a=490, b=490, missing=20), counts(a=215, b=215, missing=570), "missing rose from 2% to 57%"),
        (
            counts(a=900, b=100),
            counts(a=250, b=250, missing=500),
            "missing rose from 0% to 50%; of the rest, b rose from 10% to 50%",
        ),
        (
            counts(bus=700, car=300),
            counts(bus=700, Car=300),
            "Car is new, at 30% (it differs from car only by case); car fell from 30% to none",
        ),
        (counts(fine=9980, fraud=20), counts(fine=9800, fraud=200), "fraud rose from 0.2% to 2%"),
        (spread((0, 100, 5000)), spread((0, 90, 2500), (90, 100, 2500)), "values of 90 or more rose from 10% to 50%"),
        (spread((1, 9, 5000)), np.r_[spread((1, 9, 3000)), [0] * 2000], "values of exactly 0 rose from 0% to 40%"),
        (counts(a=500, b=500), counts(a=500, b=500), "no change"),
    ],
)
def test_the_summary_says_what_moved(baseline, current, summary):
    (result,) = driftmon.compare(pd.DataFrame({"x": baseline}), pd.DataFrame({"x": current}))
    assert result.summary == summary


def test_a_wider_spread_names_both_tails(rng):
    (result,) = driftmon.compare(*(pd.DataFrame({"x": rng.normal(0, sd, 5000)}) for sd in (1, 2)))
    assert "or more rose" in result.summary and "values below" in result.summary
