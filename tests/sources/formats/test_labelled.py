"""SPSS and Stata files."""

import datetime
import gzip
import sys

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from driftmon.errors import SourceError
from driftmon.histograms.codebook import Question
from driftmon.values.labels import labels_of

PLACES = {3: "City", 1: "Village", 2: "Town"}


@pytest.fixture
def spss(tmp_path):
    def spss(columns, name="data.sav", **options):
        pyreadstat.write_sav(pd.DataFrame(columns), tmp_path / name, **options)
        return name

    return spss


@pytest.mark.parametrize("packing", [{}, {"row_compress": True}, {"compress": True}])
def test_labels_stand_for_codes_and_user_missing_codes_are_missing(spss, read, packing):
    name = spss(
        {"place": [1, 3, 7, 8, 9, 99, None], "sex": ["m", "f", "x", "", "?", "m", "f"]},
        variable_value_labels={"place": {**PLACES, 9: "Refused"}, "sex": {"m": "Man", "f": "Woman"}},
        missing_ranges={"place": [{"lo": 8, "hi": 9}, 99], "sex": ["?"]},
        **packing,
    )
    assert read(name=name) == {
        "place": ["Village", "City", "7", None, None, None, None],
        "sex": ["Man", "Woman", "x", None, None, "Man", "Woman"],
    }


def test_numbers_stay_where_most_have_no_label(spss, read):
    name = spss({"rating": [0, 4, 5, 6, 10]}, variable_value_labels={"rating": {0: "Not at all", 10: "Very"}})
    assert read(name=name) == {"rating": [0, 4, 5, 6, 10]}


def test_the_codebook_has_titles_and_the_labels_in_the_order_of_their_codes(spss, opened):
    name = spss({"q": [1], "n": [2]}, column_labels={"q": "Where do\nyou live?"}, variable_value_labels={"q": PLACES})
    assert opened(name=name).codebook == {
        "q": Question("Where do you live?", ("Village", "Town", "City")),
        "n": (None, ()),
    }


def test_dates_are_dates(spss, read):
    days = [datetime.date(2024, 3, 1), None]
    assert read(name=spss({"day": days, "n": [1, 2]}))["day"] == days


def test_statas_lettered_missing_values_are_missing(tmp_path, read, opened):
    frame = pd.DataFrame({"place": pd.Series([1, "a", 3, "z", np.nan], dtype=object)})
    labels = {"place": {**PLACES, "a": "Refused"}}
    pyreadstat.write_dta(
        frame, tmp_path / "d.dta", variable_value_labels=labels, missing_user_values={"place": ["a", "z"]}
    )
    assert read(name="d.dta") == {"place": ["Village", None, "City", None, None]}
    assert opened(name="d.dta").codebook["place"].answers[:3] == ("Village", "Town", "City")


@pytest.mark.parametrize("version", [114, 117, 118])
def test_stata_files_from_another_writer_read_the_same(tmp_path, opened, version):
    frame = pd.DataFrame({"q": pd.Categorical(["Oui", "Très peu", None]), "x": np.float32([0.1, 2, np.nan])})
    frame.to_stata(tmp_path / "d.dta", write_index=False, version=version)
    (part,) = opened(name="d.dta").parts(["q", "x"])
    assert [labels_of(part.column(name)).to_pylist() for name in "qx"] == [
        ["Oui", "Très peu", None],
        ["0.1", "2", None],
    ]


def test_columns_that_are_asked_for_a_few_at_a_time_are_all_right(spss, opened):
    columns = {f"q{number}": [number, number + 1] for number in range(40)}
    file = opened(name=spss(columns))
    for name in reversed(columns):
        (part,) = file.parts([name])
        assert part.column(name).to_pylist() == columns[name]


def test_a_zipped_file_is_read(spss, read, tmp_path):
    content = gzip.compress((tmp_path / spss({"n": [1, 2]})).read_bytes())
    assert read(content, "data.sav.gz") == {"n": [1, 2]}


@pytest.mark.parametrize("kind", ["sav", "packed.sav", "zsav", "dta"])
def test_a_file_that_is_cut_off_anywhere_is_named(tmp_path, read, kind):
    path = tmp_path / f"whole.{kind}"
    frame = pd.DataFrame({"q": np.arange(300.0) % 3 + 1, "text": ["a", "bb", "ccc"] * 100})
    if kind == "dta":
        pyreadstat.write_dta(frame, path, variable_value_labels={"q": PLACES})
    else:
        packing = {"row_compress": kind == "packed.sav", "compress": kind == "zsav"}
        pyreadstat.write_sav(frame, path, variable_value_labels={"q": PLACES}, **packing)
    content = path.read_bytes()
    for size in range(1, len(content) - 60, len(content) // 80):
        with pytest.raises(SourceError, match=f"cut.{kind} cannot be read as"):
            read(content[:size], f"cut.{kind}")


def test_a_header_that_promises_a_billion_rows_is_refused_before_memory_is_taken(spss, read, tmp_path):
    content = bytearray((tmp_path / spss({"n": [1, 2]})).read_bytes())
    content[80:84] = (10**9).to_bytes(4, sys.byteorder)
    with pytest.raises(SourceError, match="too short"):
        read(bytes(content), "data.sav")


def test_a_file_that_crashes_the_parser_is_named_and_the_next_is_read(spss, read, tmp_path):
    name = spss({"q": [1, 2]}, variable_value_labels={"q": PLACES})
    content = bytearray((tmp_path / name).read_bytes())
    # The first variable's type, which makes its numeric codes pass for text.
    content[180] = 103
    with pytest.raises(SourceError, match=r"bad\.sav cannot be read as SPSS"):
        read(bytes(content), "bad.sav")
    assert read(name=name) == {"q": ["Village", "Town"]}


def test_a_header_without_the_number_of_rows_is_read_to_its_end(spss, read, tmp_path):
    content = bytearray((tmp_path / spss({"n": [1, 2]})).read_bytes())
    content[80:84] = b"\xff" * 4
    assert read(bytes(content), "data.sav") == {"n": [1, 2]}


def test_without_the_library_the_error_names_the_extra(spss, read, monkeypatch):
    name = spss({"n": [1]})
    monkeypatch.setitem(sys.modules, "pyreadstat", None)
    with pytest.raises(SourceError, match=r"data\.sav needs the extra `surveys`"):
        read(name=name)
