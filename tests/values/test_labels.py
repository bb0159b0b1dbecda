import uuid
from datetime import date, datetime, time
from decimal import Decimal

import numpy as np
import pyarrow as pa
import pytest

from driftmon.values.labels import encode, labels_of, matches, places_of


def labels(values, kind="text"):
    return labels_of(values if isinstance(values, pa.Array) else pa.array(values), kind).to_pylist()


@pytest.mark.parametrize(
    "label, spellings",
    [
        ("1", [[1], [1.0], [Decimal("1.00")], ["1.0"], [" 1 "], np.ones(1, "f2"), np.ones(1, "u1"), [b"1"]]),
        ("0", [[-0.0], [Decimal("0E-8")]]),
        ("0.1", [[0.1], np.array([0.1], "f4"), np.array([0.1], "f2"), [Decimal("0.100")]]),
        ("12345678901", [[12345678901], [12345678901.0]]),
        ("12345678901234567891", [[Decimal("12345678901234567891.0")], ["12345678901234567891"]]),
        (
            "é",
            [["é"], ["e\u0301"], ["\u00a0é\t"], pa.array(["é"], pa.large_string()), pa.array(["é"], pa.string_view())],
        ),
        ("2024-01-31", [[date(2024, 1, 31)], [datetime(2024, 1, 31)]]),
        ("2024-01-31 10:00:00", [pa.array([datetime(2024, 1, 31, 10)], pa.timestamp(unit)) for unit in ("s", "ns")]),
        ("10:00:00.5", [[time(10, 0, 0, 500000)]]),
        (None, [[None], [""], ["  "], [np.nan], ["(missing)"], pa.array([None], pa.float32())]),
    ],
)
def test_all_ways_of_storing_a_value_give_one_label(label, spellings):
    assert [labels(each) for each in spellings] == [[label]] * len(spellings)


def test_text_keeps_its_case_its_zeros_and_the_words_for_missing():
    answers = ["NA", "None", "NaN", "TRUE", "007", "3.10", "Oslo", "oslo"]
    assert labels(answers) == answers


def test_in_a_column_of_numbers_every_spelling_of_one_is_one_label():
    assert labels(["2.50", "2,5", "25e-1", "NaN", "NA", "9007199254740993"], "number") == [
        *["2.5"] * 3,
        None,
        "NA",
        "9007199254740993",
    ]


def test_in_a_column_of_booleans_case_does_not_count():
    assert labels(["TRUE", "True", "false", "Maybe"], "boolean") == [*labels([True, True, False]), "Maybe"]


def test_values_that_are_not_text_still_get_a_label():
    assert labels([b"\xff"]) == ["\\xff"]
    assert labels(pa.array([b"caf\xe9"]).view(pa.string())) == ["caf\\xe9"]
    assert labels([[1, 2], None]) == ["[1, 2]", None]
    assert labels(pa.array([bytes(16)], pa.uuid())) == [str(uuid.UUID(int=0))]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(["b", None, "a", "b"]),
        pa.array(["x", "b", None, "a", "b"]).dictionary_encode()[1:],
        pa.array([True, None, False] * 5)[7:],
        pa.array([Decimal("1.5"), None]),
        pa.array(np.array([1, np.nan], "f2")),
        pa.nulls(3),
        pa.array([], pa.string()),
    ],
)
def test_encoding_loses_nothing(column):
    coded = encode(column)
    assert labels(coded.values.take(coded.codes)) == labels(column)


def test_places_tell_other_labels_from_missing_ones():
    assert places_of(pa.array(["b", "z", "", " a"]), ["a", "b"], "text").tolist() == [1, 2, 3, 0]


def test_where_matches_by_label():
    assert matches(pa.array([Decimal("2.500"), Decimal(3)]), ["2.50"]).tolist() == [True, False]
    assert matches(pa.array([2.5, 3.0, None]), ["2.50", None]).tolist() == [True, False, True]
    assert matches(pa.array(["TRUE", "7", "007", "no"]), ["true", "007", "NO"]).tolist() == [True, False, True, False]
