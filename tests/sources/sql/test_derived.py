"""Derived features and crosstabs give a file's counts, many to a scan."""

import math
from itertools import product

import numpy as np
import pyarrow as pa
import pytest

from driftmon.histograms.derivations import IsMissing, NearestCentre, TextShape
from driftmon.histograms.grids import Categories, Crosstab, Edges, Labels
from driftmon.sources.base import WHOLE, Scope
from tests.sources.sql.databases import pick, requests_for

PROMPTS = [
    *("", " ", "\t\r\n ", "\u00a0", " a", "ab", "Ünïcödé wörds", "привет мир", "你好 ab", "\u212a\u212b", "µµ", "😀😀"),
    *("12 34", "a1", "--", "back\\slash", " " * 250 + "late", "1" * 101 + "a" * 500, "word " * 700),
]
IS_MISSING = Labels(derivation=IsMissing())
SHAPE = Labels(derivation=TextShape())


def test_the_shape_of_text_and_whether_a_value_is_missing_are_as_in_a_file(database):
    rng = np.random.default_rng(1)
    numbers = [1.5, *[math.nan] * database.has_nan]
    columns = {"prompt": PROMPTS, "number": numbers, "whole": [7, 123], "flag": [True], "shop": ["x", "y"]}
    database.load({name: pick(rng, values, 300) for name, values in columns.items()})
    some_shapes = Categories(("length 2 (Latin letters)", "length 10–14 (another script)"), derivation=TextShape())
    grids = [
        *((name, IS_MISSING) for name in columns),
        ("prompt", SHAPE),
        ("whole", SHAPE),
        (("number", "prompt"), Crosstab((Categories(("yes",), derivation=IsMissing()), some_shapes))),
    ]
    database.assert_agrees_with_file(Scope(segment_by=("shop",), weight="whole"), grids)


def test_an_empty_list_is_missing(database_with_lists):
    answers = pick(np.random.default_rng(1), [[], ["Go"], [None]], 50, pa.list_(pa.string()))
    database_with_lists.load({"clubs": answers})
    database_with_lists.assert_agrees_with_file(Scope(), {"clubs": IS_MISSING})


@pytest.mark.parametrize(
    ("engine", "derivation", "named"),
    [("sqlite", NearestCentre(b"\0" * 8, 2, 1.0), "`type: embedding`"), ("portable", TextShape(), "`type: text`")],
)
def test_a_feature_that_a_database_cannot_derive_fails_alone(open_database, engine, derivation, named):
    database = open_database(engine)
    database.load({"a": ["x"], "b": ["y"]})
    with database.table() as table:
        refused, counted = requests_for({"a": Labels(derivation=derivation), "b": IS_MISSING}, [WHOLE])
        counts = table.count([refused, counted], [])
    assert named in counts.errors[refused.feature]
    assert list(counts.snapshots) == [(counted.feature, WHOLE)]


def test_hundreds_of_crosstabs_take_few_scans_and_give_the_counts_of_a_file(database):
    rng = np.random.default_rng(2)
    numbers = {f"n{place}": pick(rng, [0.5, 1.5, 2.5], 200) for place in range(10)}
    texts = {f"t{place}": pick(rng, ["a", " a", "b", "c"], 200) for place in range(5)}
    database.load(numbers | texts)
    axes = dict.fromkeys(numbers, Edges((1.0, 2.0))) | dict.fromkeys(texts, Categories(("a", "b")))
    grids = {pair: Crosstab((axes[pair[0]], axes[pair[1]])) for pair in product(axes, repeat=2)}
    database.assert_agrees_with_file(Scope(), grids)
    with database.table() as table:
        statements = table.statements(requests_for(grids, table.index().windows), [])
    assert len([statement for statement in statements if "GROUP BY" in statement]) <= len(grids) / 20
