"""One question in the files of several years."""

import pytest

from driftmon.histograms.codebook import Question
from driftmon.histograms.grids import Labels
from driftmon.sources.base import Scope
from driftmon.windows import Calendar, to_moment
from tests.sources.kit import StoredNotes, by_label, counted, files, save

YEARLY = Scope(time="year", calendar=Calendar("year"))


def answers_by_year(source, column):
    return {to_moment(start).year: [*by_label(each)] for start, each in counted(source, column, Labels()).items()}


@pytest.mark.parametrize(
    ("name", "year"),
    [
        ("BOING-CANDY-2022-Responses.csv", 2022),
        ("v2 candy2024.csv", 2024),
        ("poll 2021-2022, exported 2023-01-05.csv", 2021),
        ("Form(1-2015) 2023.csv", 2023),
        ("id 120230 n=1500 2019.csv", 2019),
    ],
)
def test_a_year_beside_a_wildcard_is_the_first_that_stands_alone(tmp_path, name, year):
    save(tmp_path / name, {"q": ["a"]})
    save(tmp_path / "codebook 20230.csv", {"q": ["the question"]})
    assert answers_by_year(files(tmp_path / "*{year}*.csv", YEARLY), "q") == {year: ["a"]}


def test_a_question_goes_by_its_name_in_the_newest_file(tmp_path):
    save(tmp_path / "b 2023.csv", {"1. Fruit?": ["apple"]})
    save(tmp_path / "a 2024.csv", {"Q6 | Fruit?": ["pear"]})
    source = files(tmp_path / "*{year}*.csv", YEARLY)
    assert source.columns() == ["Q6 | Fruit?", "year"]
    assert answers_by_year(source, "Q6 | Fruit?") == {2023: ["apple"], 2024: ["pear"]}
    assert source.columns() == ["Q6 | Fruit?", "year"]


def test_a_question_with_a_namesake_in_any_file_is_not_guessed_in_the_others(tmp_path):
    save(tmp_path / "2023.csv", {"Q9 | Why?": ["old"]})
    save(tmp_path / "2024.csv", {"Q9 | Why?": ["old"], "Q10 | Why?": ["new"]})
    assert answers_by_year(files(tmp_path / "{year}.csv", YEARLY), "Q10 | Why?") == {2024: ["new"]}


def test_a_question_about_the_year_is_not_hidden_by_the_files_year(tmp_path):
    save(tmp_path / "2024.csv", {"Q3 | Year": ["seventh"]})
    assert answers_by_year(files(tmp_path / "{year}.csv", YEARLY), "Q3 | Year") == {2024: ["seventh"]}


def test_rename_leaves_alone_a_file_that_has_the_new_name_already(tmp_path):
    save(tmp_path / "2022.csv", {"Q1": ["fruit"], "Q2": ["sport"]})
    save(tmp_path / "2023.csv", {"Q2": ["fruit"], "Q3": ["sport"]})
    save(tmp_path / "2024.csv", {"Q1": ["new"], "Q2": ["fruit"], "Q3": ["sport"]})
    source = files(tmp_path / "{year}.csv", YEARLY, rename={"Q1": "Q2", "Q2": "Q3"})
    assert answers_by_year(source, "Q2") == dict.fromkeys((2022, 2023, 2024), ["fruit"])  # noqa: RUF024
    assert answers_by_year(source, "Q3") == dict.fromkeys((2022, 2023, 2024), ["sport"])  # noqa: RUF024


def test_qualtrics_question_texts_are_remembered_without_opening_the_files_again(tmp_path, monkeypatch):
    for year in (2023, 2024):
        rows = ["Old,Q2", f"Fruit in {year}?,Q2", '"{""ImportId"":""a""}","{""ImportId"":""b""}"', "apple,yes"]
        (tmp_path / f"{year}.csv").write_text("\n".join(rows), encoding="utf-8")
    notes = StoredNotes()
    expected = [{"Q1": Question(f"Fruit in {year}?"), "Q2": Question()} for year in (2024, 2023)]
    for _ in range(2):
        assert files(tmp_path / "{year}.csv", YEARLY, notes, rename={"Old": "Q1"}).index().codebooks == expected
        monkeypatch.setattr("driftmon.sources.files.source.open_file", None)
