from datetime import date, time
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from driftmon.histograms.samples import SAMPLE_ROWS
from driftmon.sources.base import Scope
from driftmon.sources.samples import column_sample, join_pieces
from tests.sources.kit import day, files, on_days, save


@pytest.mark.parametrize(
    "kind, values",
    [
        ("number", [1, None]),
        ("number", [Decimal("1.5")]),
        ("number", ["1.5", " 2", "NA", "", "0.5", "0", "1,200.50"]),
        ("number", ["3.10", "3.90"]),
        ("text", ["007", "12"]),
        ("text", ["3.9", "3.10"]),
        ("text", ["1,2", "1,20", "3"]),
        ("number", ["1,2", "0,20", "3"]),
        ("number", ["1,25", "1,20", "3,50"]),
        ("number", [f"0:{minute:02}:30" for minute in range(30)]),
        ("number", [time(9, minute) for minute in range(30)]),
        ("text", ["09:00", "09:30"]),
        ("boolean", ["true", "0", "1.0"]),
        ("text", ["1", "two"]),
        ("text", [None, None]),
        ("boolean", [True, None]),
        ("boolean", ["TRUE", "false", "NA", None]),
        ("time", [date(2024, 1, 1)]),
        ("time", ["2024-01-01", "13/01/2024"]),
        ("list", [["a"], None]),
        ("other", [b"a"]),
    ],
)
def test_a_column_is_known_by_its_values(kind, values):
    assert column_sample(pa.array(values)).kind == kind


def test_text_is_read_both_as_numbers_and_as_labels():
    sample = column_sample(pa.array(["1.0", "x", None, " 1"]).dictionary_encode())
    assert np.array_equal(sample.numbers, [1, np.nan, np.nan, 1], equal_nan=True)
    assert (sample.labels, sample.codes.tolist()) == (("1", "x"), [0, 1, -1, 0])


def test_lists_of_codes_are_not_read_as_decimals():
    assert np.isnan(column_sample(pa.array(["1,10", "1,2,3", "4", "none"])).numbers).all()


def test_narrow_floats_are_sampled_as_they_are_written():
    assert column_sample(pa.array([0.7], pa.float32())).numbers.tolist() == [0.7]


def test_pieces_of_different_types_are_joined():
    assert column_sample(join_pieces([pa.array([1]), pa.array(["2.5"]), pa.array([3.0])])).numbers.tolist() == [
        1,
        2.5,
        3,
    ]
    assert join_pieces([pa.nulls(1), pa.array([[1]]), pa.array(["a"])]).to_pylist() == [None, ["1"], ["a"]]


@pytest.mark.parametrize("census", [True, False])
def test_a_small_source_is_sampled_whole(tmp_path, census):
    save(tmp_path / "a.csv", on_days(1, 2, x=[1, 2], keep=["yes", "no"]))
    save(tmp_path / "b.parquet", on_days(3, keep="yes"))
    source = files(tmp_path, where={"keep": ["yes"]})
    if census:
        source.index()
    sample = source.sample([("new name", "x"), ("absent",)])
    assert (list(sample.columns), sample.windows.tolist()) == (["new name"], [day(1), day(3)])
    assert np.array_equal(sample.columns["new name"].numbers, [1, np.nan], equal_nan=True)


@pytest.fixture(scope="module")
def many(tmp_path_factory):
    """Files of a thousand rows that number themselves, of which only one has the column `rare`."""
    folder = tmp_path_factory.mktemp("many")
    for number in range(150):
        frame = pd.DataFrame({"at": day(1 + number // 5), "row": np.arange(1000) + 1000 * number})
        save(folder / f"{number:03}.parquet", frame.assign(rare=1) if number == 77 else frame)
    return folder


@pytest.mark.parametrize("census", [True, False])
def test_a_sample_comes_from_all_over_without_reading_all_and_is_always_the_same(many, opened, census):
    def draw():
        source = files(many, Scope())
        if census:
            source.index()
            source.close()
        opened.clear()
        return source.sample([("row",)]).columns["row"].numbers

    rows = draw()
    assert len(opened) < 75
    assert len(np.unique(rows)) == SAMPLE_ROWS
    assert np.histogram(rows, 5, (0, 150_000))[0].min() > SAMPLE_ROWS / 7
    assert rows.min() < 1000 and rows.max() >= 149_000
    assert np.array_equal(rows, draw())


def test_a_column_that_only_one_file_has_is_sampled(many):
    source = files(many)
    source.index()
    assert np.nansum(source.sample([("row",), ("rare",)]).columns["rare"].numbers) > 0


def test_a_sample_of_some_windows_has_only_their_rows(many):
    source = files(many)
    source.index()
    sample = source.sample([("row",)], [day(2)])
    assert set(sample.windows) == {day(2)}
    assert sample.columns["row"].numbers.tolist() == list(range(5000, 10_000))
