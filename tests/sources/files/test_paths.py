import os
from dataclasses import replace

import pytest

from driftmon.errors import SourceError
from driftmon.histograms.grids import Labels
from driftmon.sources.base import WHOLE, Scope
from driftmon.sources.files.storage import Disk
from driftmon.windows import Calendar
from tests.sources.kit import DAILY, by_label, counted, day, files, rows_by_window


def make(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("x,y\n1,2\n", encoding="utf-8")


def listed(path):
    return set(files(path, Scope()).index().windows[WHOLE].files)


@pytest.mark.parametrize(
    "pattern, expected",
    [
        ("", {"a.csv", "b.tsv", "logs/c.csv", "logs/old/d.csv", "logs/000000_0"}),
        ("*.csv", {"a.csv"}),
        ("[!a].?sv", {"b.tsv"}),
        ("*/*.csv", {"logs/c.csv"}),
        ("**/*.csv", {"a.csv", "logs/c.csv", "logs/old/d.csv"}),
        ("**/old/**", {"logs/old/d.csv"}),
        ("l*", {"logs/c.csv", "logs/old/d.csv", "logs/000000_0"}),
        ("logs/app.log*", {"app.log", "app.log.1"}),
        ("logs/app.log", {"app.log"}),
        ("_own/*", {"e.csv"}),
        ("_o*/*", {"_own/e.csv"}),
    ],
)
def test_a_path_finds_data_files_and_passes_over_the_rest(tmp_path, pattern, expected):
    make(tmp_path, "a.csv", "b.tsv", "logs/c.csv", "logs/old/d.csv", "logs/000000_0", "logs/app.log", "logs/app.log.1")
    make(tmp_path, "_own/e.csv", "_SUCCESS", ".a.csv", "~$a.xlsx", "a.csv.tmp", "a.tmp.csv", "README", "notes.docx")
    make(tmp_path, "_temporary/0/a.csv", ".ipynb_checkpoints/a.csv", "logs/app.log.tmp", "logs/app.log~")
    assert listed(tmp_path / pattern) == expected


def test_brackets_in_the_name_of_a_real_file_or_folder_are_no_pattern(tmp_path):
    make(tmp_path, "{work} [1]/Survey [2024].csv", "{work} [1]/Survey 2.csv")
    assert listed(tmp_path / "{work} [1]/Survey [2024].csv") == {"Survey [2024].csv"}
    assert listed(tmp_path / "[{]work} [[]1]/*.csv") == {"Survey [2024].csv", "Survey 2.csv"}


@pytest.mark.skipif(os.name == "nt", reason="Making links takes a privilege on Windows.")
def test_links_are_followed_but_no_file_is_read_twice(tmp_path):
    make(tmp_path, "data/monday/a.csv", "elsewhere/b.csv")
    for link, target in {"latest": "monday", "monday/up": "..", "more": "../elsewhere", "broken.csv": "gone"}.items():
        (tmp_path / "data" / link).symlink_to(target)
    (tmp_path / "data/newest.csv").symlink_to("monday/a.csv")
    assert files(tmp_path / "data", Scope()).index().windows[WHOLE].rows == 2


@pytest.mark.parametrize("pattern", ["nothing.csv", "nowhere/*.csv", "*.csv", ""])
def test_a_path_with_no_file_is_an_error(tmp_path, pattern):
    with pytest.raises(SourceError, match="There is no data file at"):
        files(tmp_path / pattern).index()


def test_an_empty_file_is_told_of_among_others_and_an_error_alone(tmp_path):
    (tmp_path / "empty.csv").touch()
    with pytest.raises(SourceError, match=r"empty\.csv is empty"):
        files(tmp_path, Scope()).index()
    make(tmp_path, "a.csv")
    assert files(tmp_path, Scope()).index().set_aside == [
        f"Passed over 1 empty file, such as {tmp_path.as_posix()}/empty.csv."
    ]


def test_a_name_in_braces_is_a_column(tmp_path):
    make(tmp_path, "north/survey_2023.csv", "north/survey_2024.csv", "south/survey_2024.csv")
    source = files(tmp_path / "{region}/survey_{year}.csv", Scope(time="year", calendar=Calendar("year")))
    assert source.columns() == ["x", "y", "region", "year"]
    assert by_label(counted(source, "region", Labels())[day(1)]) == {"north": 1, "south": 1}


def test_hive_folders_are_columns(tmp_path):
    make(tmp_path, *(f"_v=1/x={city}/a.csv" for city in ("S%C3%A3o%20Paulo", "a+b", "__HIVE_DEFAULT_PARTITION__")))
    found = counted(files(tmp_path, Scope()), "x", Labels())
    assert by_label(found[WHOLE]) == {"São Paulo": 1, "a+b": 1, "missing": 1}
    assert by_label(counted(files(tmp_path / "_v=1", Scope()), "_v", Labels())[WHOLE]) == {"1": 3}


def test_folders_outside_where_or_before_start_are_not_even_listed(tmp_path, monkeypatch):
    make(tmp_path, *(f"land={land}/at=2024-01-0{number}/a.csv" for land in ("NO", "SE") for number in (1, 2)))
    seen, entries = [], Disk.entries
    monkeypatch.setattr(Disk, "entries", lambda disk, folder: seen.append(folder) or entries(disk, folder))
    index = files(tmp_path, replace(DAILY, start=day(2)), where={"Land": ["NO"]}).index()
    assert index.windows[day(2)].files == {"land=NO/at=2024-01-02/a.csv"}
    assert [folder.removeprefix(tmp_path.as_posix()) for folder in seen] == [
        "/",
        "/land=NO/",
        "/land=NO/at=2024-01-02/",
    ]


@pytest.mark.parametrize("where", [{"land": ["DK"]}, {"x": ["2"]}])
def test_a_where_that_keeps_nothing_is_told_of(tmp_path, where):
    make(tmp_path, "land=NO/a.csv")
    index = files(tmp_path, Scope(), where=where).index()
    assert not index.windows
    assert "`where` keeps no row" in index.set_aside[0]


def test_a_folder_whose_name_is_no_time_is_set_aside(tmp_path):
    make(tmp_path, "2024-01-01/a.csv", "scratch/a.csv")
    index = files(tmp_path / "{at}").index()
    assert rows_by_window(index) == {day(1): 1}
    assert "'scratch'" in index.set_aside[0]


@pytest.mark.parametrize("pattern", ["", "table/**/*.csv", "table/data/a=1", "table/data/a=1/*.csv"])
@pytest.mark.parametrize("kind, log", [("Delta", "_delta_log/0.json"), ("Iceberg", "metadata/v1.metadata.json")])
def test_a_path_into_or_above_a_table_is_refused(tmp_path, pattern, kind, log):
    make(tmp_path, "table/data/a=1/part.csv", f"table/{log}")
    with pytest.raises(SourceError, match=kind):
        listed(tmp_path / pattern)


def test_a_hudi_table_is_refused(tmp_path):
    make(tmp_path, "part.csv", ".hoodie/hoodie.properties")
    with pytest.raises(SourceError, match="Hudi"):
        listed(tmp_path)


@pytest.mark.parametrize("name", ["late.csv.zip", "late.csv.xz", "late.zip", "late.xls", "000001_0.snappy"])
def test_a_file_of_rows_that_cannot_be_read_is_an_error_rather_than_a_gap(tmp_path, name):
    make(tmp_path, "early.csv", name)
    with pytest.raises(SourceError, match=name):
        listed(tmp_path)
    assert listed(tmp_path / "*.csv") == {"early.csv"}


def test_a_file_that_was_unpacked_or_converted_beside_itself_is_read_once(tmp_path):
    make(tmp_path, "a.csv", "a.csv.gz", "a.csv.zip", "a.xls", "b/c.csv", "b.zip", "b.tar.gz")
    assert listed(tmp_path) == {"a.csv", "b/c.csv"}


@pytest.mark.parametrize("pattern", ["year={0}/month={1}/day={2}", "{0}/0{1}/{2:02}"])
def test_folders_for_year_month_and_day_date_the_rows(tmp_path, pattern):
    make(tmp_path, *(pattern.format(2024, 1, number) + "/a.csv" for number in (2, 3, 10)))
    path = tmp_path if "=" in pattern else tmp_path / "{year}/{month}/{day}"
    index = files(path, replace(DAILY, time="path_date", start=day(3))).index()
    assert rows_by_window(index) == {day(3): 1, day(10): 1}


def test_a_folder_that_is_merely_called_metadata_is_read(tmp_path):
    make(tmp_path, "metadata/a.csv")
    assert listed(tmp_path) == {"metadata/a.csv"}
