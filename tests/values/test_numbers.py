import math
import random
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmon.values.numbers import read_numbers

SPELLINGS = {
    " 12 ": 12,
    "+1e3": 1000,
    ".5": 0.5,
    "-Infinity": -math.inf,
    "2,5": 2.5,
    "0,125": 0.125,
    "1,5E-03": 0.0015,
    "1,234": 1234,
    "1.234": 1.234,
    "1,234,567.5": 1234567.5,
    "12,34,567": 1234567,
    "1.234.567": 1234567,
    "1.234,5": 1234.5,
    "1 234,5": 1234.5,
    "1\u202f234": 1234,
    "1 234,567": 1234.567,
    "1'234.50": 1234.5,
    "−3": -3,
    "(1,200.50)": -1200.5,
    "7.5-": -7.5,
    "-$5": -5,
    "$-5": -5,
    "($5)": -5,
    "12,50\u00a0€": 12.5,
    "12.5%": 0.125,
    "１２．５": 12.5,
    "01:02:03": 3723,
    "-0:00:01.5": -1.5,
    "59:30": 3570,
    "2 days 00:15:00": 173_700,
    "-1 days +23:59:00": -60,
    "1 day, 0:00:01": 86_401,
    "P1DT0H15M3.5S": 87_303.5,
    "PT15M": 900,
}
MISSING = ["", "  ", "NA", "n/a", "null", "NULL", "NaN", "#N/A", "None", None]
TEXT = [
    "#DIV/0!",
    "12 kg",
    "18+",
    "18-24",
    "1,2,3",
    "1.2.3",
    "1,23.4",
    "0x10",
    "1_000",
    "-",
    "$",
    "--5",
    "(-5)",
    "10²",
    "16:9",
    "1:75",
    "PT",
    "2024-01-01 10:00",
]


@pytest.mark.parametrize("text", SPELLINGS)
def test_a_number_is_read_however_it_is_spelt_and_whatever_stands_beside_it(text):
    for others in ([], ["1"] * 100, ["oops"]):
        assert read_numbers(pa.array([*others, text])).values[-1] == SPELLINGS[text]


def test_missing_values_are_told_from_text():
    numbers = read_numbers(pa.array(MISSING + TEXT))
    assert np.isnan(numbers.values).all()
    assert numbers.text.tolist() == [False] * len(MISSING) + [True] * len(TEXT)
    assert read_numbers(pa.array(MISSING)).text is None


@pytest.mark.parametrize(
    "array",
    [
        pa.array([9, 3, None], pa.uint8())[1:],
        pa.array([Decimal("3.00"), None]),
        pa.array(["9", "3", None]).dictionary_encode()[1:],
        pa.array(["3", None], pa.large_string()),
    ],
)
def test_any_type_of_column_gives_floats(array):
    np.testing.assert_array_equal(read_numbers(array).values, [3, np.nan])


def test_random_numbers_survive_every_style():
    rng = random.Random(1)
    numbers = [round(rng.uniform(-1, 1) * 10 ** rng.randint(0, 10), 2) for _ in range(2000)]
    for thousands, decimal in [("", "."), (",", "."), ("", ","), (".", ","), ("\u00a0", ","), ("'", ".")]:
        marks = {ord(","): thousands, ord("."): decimal}
        assert read_numbers(pa.array([f"{n:,.2f}".translate(marks) for n in numbers])).values.tolist() == numbers


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.text("0019.,-+e ()%$naif−\n", max_size=7), max_size=8))
def test_a_value_means_the_same_alone_as_among_others_and_as_to_python(texts):
    together = read_numbers(pa.array(texts, pa.string()))
    for row, text in enumerate(texts):
        alone = read_numbers(pa.array([text]))
        np.testing.assert_equal(together.values[row], alone.values[0])
        assert (together.text is not None and together.text[row]) == (alone.text is not None)
        try:
            expected = float(text)
        except ValueError:
            continue
        np.testing.assert_equal(alone.values[0], expected)
