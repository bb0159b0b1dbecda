"""The same values, stored in another way, are no drift."""

import numpy as np
import pandas as pd
import pytest

import driftmon
from driftmon.config import Feature
from driftmon.histograms.grids import Labels
from driftmon.histograms.snapshots import Snapshot
from driftmon.scoring.relabelling import relabelled

PAID = np.arange(600) % 3 == 0
FRACTIONS = np.where(np.arange(600) % 2, np.linspace(0, 1, 600) ** 0.9, np.tile([1 / 3, 1 / 3, 0.7, 0.7], 150))
WAYS = {
    "booleans": [PAID, PAID.astype(int), PAID.astype(float), np.where(PAID, "TRUE", "FALSE")],
    "missing ratings": [[1, 2, None] * 200, ["1", "2", "NA"] * 200, ["1.0", "2.0", "\\N"] * 200],
    "missing booleans": [[True, False, None] * 200, ["TRUE", "FALSE", "NA"] * 200, ["1", "0", "null"] * 200],
    "words": [["New York", "Oslo", None] * 200, ["New\u00a0York", " Oslo", "\\N"] * 200],
    "floats": [FRACTIONS, FRACTIONS.astype("f4"), FRACTIONS.astype("f4").astype("f8")],
}


@pytest.mark.parametrize("kind", WAYS)
def test_each_way_of_storing_values_has_the_counts_of_each_other(kind):
    frames = [pd.DataFrame({"x": values}) for values in WAYS[kind]]
    for baseline in frames:
        for current in frames:
            (result,) = driftmon.compare(baseline, current)
            assert [each.current for each in result.bins] == [each.baseline for each in result.bins]


def test_among_words_na_and_true_stay_answers():
    (result,) = driftmon.compare(*(pd.DataFrame({"x": ["NA", "NO", "1", "true"] * 50}) for _ in range(2)))
    assert {each.label for each in result.bins} == {"NA", "NO", "1", "true"}


@pytest.mark.parametrize(("kind", "labels"), [("boolean", ("false", "true")), ("number", ("0", "1"))])
def test_expect_and_map_may_spell_booleans_as_python_does(kind, labels):
    snapshot = Snapshot.of(Labels(kind), np.array([[7.0, 3, 0, 0]]), np.array([10.0]), labels=labels)
    expected = Feature.model_validate({"name": "x", "expect": {"shares": {"True": 0.3, "False": 0.7}}})
    assert relabelled(snapshot, expected).labels == ("False", "True")
    assert relabelled(snapshot, Feature(name="x", map={"True": "paid"})).labels == (labels[0], "paid")


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_saved_index_is_no_feature_and_is_not_missed(project, suffix):
    rows = pd.DataFrame({"x": ["a", "b"] * 5000})
    save = getattr(pd.DataFrame, f"to_{suffix}")
    save(rows[:5000].sample(500, random_state=1), project.folder / f"a.{suffix}")
    save(rows[5000:].sample(500, random_state=2), project.folder / f"b.{suffix}", index=False)
    assert [each["feature"] for each in project.results("compare", f"a.{suffix}", f"b.{suffix}")] == ["x"]
