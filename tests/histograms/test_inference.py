import numpy as np
import pandas as pd
import pytest

import driftmon

ROWS = 400
rng = np.random.default_rng(3)
LEFT_OUT = {
    "respondent": np.arange(1000, 1000 + ROWS),
    "orderId": rng.integers(0, 10**6, ROWS),
    "contact": [f"person{n % 20}@example.org" for n in range(ROWS)],
    "Last name": rng.choice([f"Surname{n}" for n in range(30)], ROWS),
    "surname": rng.choice(["Doe", "Roe"], ROWS),
    "card": rng.integers(4 * 10**15, 5 * 10**15, ROWS),
    "comments": [f"I would like more of number {n}" if n % 40 == 0 else None for n in range(ROWS)],
    "anything else": [f"my teacher number {n} is unfair" if n % 30 == 0 else "no" for n in range(ROWS)],
    "profile": [f'{{"mail": "p{n % 4}@example.org"}}' for n in range(ROWS)],
    "N°": np.arange(ROWS) % 45 + 1,
    "LocationLatitude": rng.normal(50, size=ROWS),
    "created_at": rng.integers(1_700_000_000, 1_710_000_000, ROWS),
    "date": rng.integers(45_000, 45_300, ROWS),
    "seen": pd.date_range("2024-01-01", periods=ROWS, freq="h").astype(str),
}
KEPT = {
    "income": rng.integers(20_000, 90_000, ROWS),
    "population": np.sort(rng.integers(400, 90_000, ROWS)),
    "birth_year": rng.integers(1940, 2005, ROWS),
    "store_id": rng.integers(1, 6, ROWS),
    "product_name": rng.choice([f"Product {n}" for n in range(40)], ROWS),
    "air_quality_index": rng.integers(0, 200, ROWS),
    "app_version": rng.choice(["1.2.3.4", "1.2.4.0"], ROWS),
    "git_sha": rng.choice([rng.bytes(20).hex() for _ in range(2)], ROWS),
    "paid": rng.random(ROWS) < 0.5,
}


def test_unasked_only_columns_that_are_neither_personal_nor_identifiers_nor_times_are_compared():
    frame = pd.DataFrame(LEFT_OUT | KEPT)
    assert [result.feature for result in driftmon.compare(frame, frame)] == ["comments[(missing)]", *KEPT]


def test_a_handful_of_prompts_is_already_text():
    frame = pd.DataFrame({"prompt": [f"tell me about number {n}" for n in range(6)]})
    assert "tell me" not in driftmon.compare(frame, frame, features=["prompt"]).to_json()


@pytest.mark.parametrize(
    ("values", "first_label"),
    [
        ([1, 2, 3, 4, 5] * 20, "1"),
        (["1", "2", "3", "don't know"] * 20, "1"),
        ([f"0{n}" for n in range(100, 130)] * 5, "0100"),
        ([*map(str, range(100)), "#DIV/0!"], "< 10"),
        (list(range(100)), "< 10"),
        (["(1)", "(2)", "(3)"] * 20, "(1)"),
    ],
)
def test_ratings_and_codes_are_categories_and_measurements_are_ranges(values, first_label):
    frame = pd.DataFrame({"x": values})
    assert driftmon.compare(frame, frame, features=["x"])[0].bins[0].label == first_label


def test_a_column_of_dicts_is_read_as_its_fields():
    frame = pd.DataFrame({"input": [{"size": n % 3, "shop": {"till": "a"}} for n in range(60)] + [None]})
    assert [result.feature for result in driftmon.compare(frame, frame)] == ["input.size", "input.shop.till"]
