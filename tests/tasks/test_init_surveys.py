"""What `init` writes for a survey's yearly exports."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from tests.tasks.test_init import initialised, patient_index  # noqa: F401

OFTEN = ["Never", "Rarely", "Sometimes", "Often", "Always"]


def poll(year, **more):
    rng = np.random.default_rng(year)
    return {"Do you cycle?": rng.choice(["Yes", "No", None], 300), "sport": rng.choice(OFTEN, 300), **more}


def weights(mean=1):
    return np.random.default_rng(1).uniform(0.4, 1.6, 300) * mean


def years_of(results):
    return sorted({result["window_start"][:4] for result in results})


def feature_names(monitor):
    return [feature.name for feature in monitor.features]


def test_files_that_share_only_a_year_are_found_and_the_others_are_told_of(project):
    project.write("in/z Poll-2022-final.csv", {"1. Do you cycle?": ["Yes", "No"] * 99, "2. Do you swim?": "No"})
    project.write("in/2023 export (1-1980).csv", {"[Do you cycle?]": ["Yes", "No"] * 99, "[Do you swim?]": "No"})
    project.write("in/poll2024.csv", {"Q2 | Do you swim?": "No", "Q3 | Do you cycle?": ["Yes", "No"] * 99})
    project.write("in/codebook.csv", {"name": ["Q2"]})
    project.write("in/~$poll2024.csv", "locked")
    assert "not read  codebook.csv\n" in project.cli("init", "in").out
    results = project.run()
    assert years_of(results) == ["2023", "2024"]
    assert {(each["feature"], each["kl"]) for each in results} == {("Q2 | Do you swim?", 0), ("Q3 | Do you cycle?", 0)}


def test_a_year_that_was_exported_in_two_formats_counts_once_with_its_labels(project):
    for year in (2023, 2024):
        project.write(f"in/poll {year}.csv", {"q": [1, 2] * 50})
        labels = {"column_labels": {"q": "Do you cycle?"}, "variable_value_labels": {"q": {1: "Yes", 2: "No"}}}
        pyreadstat.write_sav(pd.DataFrame({"q": [1, 2] * 50}), project.folder / f"in/poll {year}.sav", **labels)
    monitor = initialised(project, "in")
    assert (Path(monitor.source.path).name, monitor.base) == ("*{year}*.sav", "answered")
    assert "# Do you cycle?" in project.config.read_text("utf-8")
    assert [result["rows"] for result in project.run()] == [100]


def test_years_in_different_formats_are_all_read_unless_one_would_count_twice(project):
    project.write("in/old 2022.csv", poll(2022))
    project.write("in/new 2023.parquet", poll(2023))
    project.write("in/new 2024.parquet", poll(2024))
    copy = project.write("in/new 2024.csv", poll(2024))
    assert "would count twice" in project.cli("init", "in", status=2).err
    copy.unlink()
    initialised(project, "in")
    assert years_of(project.run()) == ["2023", "2024"]


CYCLE = "Do you cycle to ${e://Field/site}?"
YES_OF_300 = {CYCLE: 60, "Do you swim?": 150, "Do you run?": 240, "Do you row?": 30, "Do you swim at all?": 150}


def save_numbered(project, name, *texts):
    """A Qualtrics export or an SPSS file, whose questions are Q1, Q2 and so on."""
    titles = {f"Q{number}": text for number, text in enumerate(texts, 1)}
    answers = {q: np.where(np.arange(300) < YES_OF_300[text], "Yes", "No") for q, text in titles.items()}
    if name.endswith(".sav"):
        pyreadstat.write_sav(pd.DataFrame(answers), project.folder / name, column_labels=titles)
    else:
        project.write(name, {q: [text, f'{{"ImportId":"{q}"}}', *answers[q]] for q, text in titles.items()})


@pytest.mark.parametrize("kind", ["csv", "sav"])
def test_a_numbered_question_is_found_by_its_text_in_earlier_and_later_years(project, kind):
    save_numbered(project, f"z 2022.{kind}", "Do you run?", "Do you row?", "Do you swim?", CYCLE)
    save_numbered(project, f"a 2023.{kind}", CYCLE, "Do you swim?", "Do you run?")
    assert feature_names(initialised(project, ".")) == ["Q1", "Q2", "Q3"]
    project.run()
    save_numbered(project, f"b 2024.{kind}", "Do you swim?", CYCLE, "Do you row?")
    assert "lost Q3; gained Q3 | Do you row?" in project.cli("run", "--once").out
    results = project.results("history")
    assert {(each["feature"], each["title"]) for each in results} == {
        ("Q1", CYCLE),
        ("Q2", "Do you swim?"),
        ("Q3", "Do you run?"),
    }
    assert [each["kl"] for each in results if each["status"] != "no_data"] == [0] * 5


def test_compare_finds_a_numbered_question_by_its_text(project):
    save_numbered(project, "old.csv", "Do you run?", "Do you swim?", CYCLE)
    save_numbered(project, "new.csv", CYCLE, "Do you run?", "Do you swim?")
    results = project.results("compare", "old.csv", "new.csv")
    assert {each["feature"]: each["kl"] for each in results} == {"Q1": 0, "Q2": 0, "Q3": 0}


def test_a_reworded_question_keeps_its_number_where_none_has_moved(project):
    save_numbered(project, "poll 2023.csv", CYCLE, "Do you swim?")
    save_numbered(project, "poll 2024.csv", CYCLE, "Do you swim at all?")
    initialised(project, ".")
    told = project.cli("run", "--once").err
    assert "Q2 is 'Do you swim at all?', and was 'Do you swim?'" in told and "Q1" not in told
    assert [(each["feature"], each["kl"]) for each in project.run()] == [("Q1", 0), ("Q2", 0)]


@pytest.mark.parametrize("tick", ["Wiki", 1])
def test_a_tick_box_with_a_column_of_its_own_is_a_share_of_all(project, tick):
    for year, ticked in (2023, 90), (2024, 180):
        project.write(f"poll_{year}.csv", poll(year, wiki=[tick] * ticked + [None] * (300 - ticked)))
    initialised(project, ".")
    (result,) = [each for each in project.run() if each["feature"] == "wiki"]
    assert (result["status"], result["rows"]) == ("drift", 300)


def test_answers_that_a_year_wrote_in_other_letter_case_are_the_same(project):
    project.write("poll_2023.csv", poll(1))
    project.write("poll_2024.csv", poll(1) | {"sport": np.char.upper(poll(1)["sport"])})
    initialised(project, ".")
    assert [each["kl"] for each in project.run()] == [0, 0]


def test_a_survey_that_runs_all_year_is_still_dated_by_its_files(project):
    for year in (2023, 2024):
        project.write(f"poll_{year}.csv", poll(year, submitted=pd.date_range(f"{year}-01-02", periods=300)))
    assert initialised(project, "poll_2024.csv").time == "year"


@pytest.mark.parametrize(
    ("name", "values", "is_weight"),
    [
        ("weight", weights(), True),
        ("WTSSALL", weights(), True),
        ("pspwght", weights(), True),
        ("Weight_W45", np.r_[weights()[3:], [np.nan] * 3], True),
        ("weight", [*weights()[3:], "#DIV/0!", "inf", -99], True),
        ("final_weight", weights(4000), True),
        ("weight", weights(75), False),
        ("wt", weights(3400), False),
        ("parcel weight", weights(), False),
        ("overweight", [1, 2] * 150, False),
    ],
)
def test_survey_weights_are_set_and_other_weights_are_features(project, name, values, is_weight):
    for year in (2023, 2024):
        project.write(f"poll_{year}.csv", poll(year, **{name: values}))
    monitor = initialised(project, "poll_2024.csv")
    assert (monitor.weight == name, name not in feature_names(monitor)) == (is_weight, is_weight)


def test_weights_that_are_named_for_their_year_are_joined(project):
    for year in (2022, 2023, 2024):
        project.write(f"poll_{year}.csv", poll(year, **{f"wt{year}": weights()}))
    monitor = initialised(project, "poll_2024.csv")
    assert (monitor.weight, monitor.source.rename) == ("wt2024", {"wt2022": "wt2024", "wt2023": "wt2024"})
    assert years_of(project.run()) == ["2023", "2024"]


def test_weights_that_a_year_lacks_are_only_offered(project):
    project.write("poll_2023.csv", poll(2023))
    project.write("poll_2024.csv", poll(2024, weight=weights()))
    assert "unweighted, since some rows lack weight" in project.cli("init", "poll_2024.csv").out
    assert {result["feature"] for result in project.run()} == {"Do you cycle?", "sport"}


@pytest.mark.parametrize(
    ("own", "features"),
    [
        (["Status"], ["Status"]),
        (["STARTDATE", "Status", "Duration__in_seconds_", "Q5_Page Submit"], []),
        (["Respondent ID", "Collector ID", "Custom Data 1"], []),
        (["Start time", "Completion time", "Email"], []),
    ],
)
def test_a_survey_tools_own_columns_are_left_out_but_a_lone_status_is_a_question(project, own, features):
    project.write("poll.csv", poll(2024, **dict.fromkeys(own, np.arange(300) % 3)))
    assert feature_names(initialised(project, "poll.csv")) == ["Do you cycle?", "sport", *features]


def test_one_question_mark_does_not_make_a_survey(project):
    project.write("orders.csv", {"paid?": ["yes", "no"] * 150, "weight": weights()})
    monitor = initialised(project, "orders.csv")
    assert (monitor.base, monitor.weight, feature_names(monitor)) == ("all", None, ["paid?", "weight"])
