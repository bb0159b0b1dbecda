"""`validate`, `test-alert`, `sql`, and finding the configuration."""

import sqlite3
from contextlib import closing

import pandas as pd
import pytest

from tests.project import BEFORE, FRUIT, answers


@pytest.fixture
def table(project):
    with closing(sqlite3.connect(project.folder / "rows.db")) as db:
        pd.DataFrame(answers({2024: BEFORE})).to_sql("answers", db, index=False)
    return {"url": "sqlite:///rows.db", "table": "answers"}


def test_the_nearest_mention_of_a_configuration_wins(survey, monkeypatch):
    survey.config.rename(survey.folder / "mine.yaml")
    assert "driftmon.yaml" in survey.cli("validate", status=2).err
    monkeypatch.setenv("DRIFTMON_CONFIG", "mine.yaml")
    assert "mine.yaml is valid: 1 monitor, 1 receiver" in survey.cli("validate").out
    monkeypatch.setenv("DRIFTMON_CONFIG", "other.yaml")
    assert "`driftmon run --once -c mine.yaml`" in survey.cli("-c", "mine.yaml", "status").out
    survey.cli("-c", "other.yaml", "validate", "-c", "mine.yaml")


def test_an_unset_variable_is_a_warning_to_validate_and_an_error_to_run(survey):
    survey.configure(FRUIT, receivers=[{"name": "hook", "webhook": "${NOT_SET_HERE}"}])
    assert "NOT_SET_HERE" in survey.cli("validate").err
    assert "NOT_SET_HERE" in survey.cli("run", "--once", status=2).err


def test_every_missing_file_table_and_column_is_told_at_once(survey, table):
    survey.configure(
        {**FRUIT, "name": "fine", "source": table, "features": [{"name": "fruit", "column": ["new name", "FRUIT"]}]},
        {**FRUIT, "name": "columns", "features": ["frut"], "segment_by": ["class"]},
        {**FRUIT, "name": "table", "source": {**table, "table": "lost"}},
        {**FRUIT, "name": "training", "baseline": {"source": {"path": "lost.csv"}}},
    )
    survey.cli("validate")
    ended = survey.cli("validate", "--sources", status=2)
    assert [line.split(":")[0] for line in ended.err.splitlines()] == ["columns", "columns", "table", "training"]
    assert "Did you mean 'fruit'?" in ended.err and "fine: its source" in ended.out


def test_a_question_that_only_one_year_asked_is_there(project):
    for year in range(2000, 2025):
        project.write(f"survey_{year}.csv", "fruit,pet\napple,cat\n" if year == 2011 else "fruit,age\napple,9\n")
    project.configure({**FRUIT, "source": {"path": "survey_{year}.csv"}, "features": ["fruit", "pet"]})
    assert "columns are there" in project.cli("validate", "--sources").out


def test_a_test_alert_arrives_or_says_why_not(survey, sink):
    survey.cli("test-alert", "hook")
    assert len(sink.messages) == 1
    sink.status = 404
    assert "404" in survey.cli("test-alert", "hook", status=2).err


def test_sql_prints_statements_that_run(project, table):
    project.configure({**FRUIT, "source": table})
    script = project.cli("sql", "fruit").out
    assert "GROUP BY" in script and not (project.folder / "driftmon.db").exists()
    with closing(sqlite3.connect(project.folder / "rows.db")) as db:
        db.create_function("driftmon_hash", -1, lambda *values: 0)
        db.executescript(script)
