"""What `init` writes for sources of many shapes, and that it runs."""

import sqlite3
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sqlalchemy import make_url

from driftmon.config import First, Rolling, Seasonal, load
from tests.servers import execute


@pytest.fixture(autouse=True)
def patient_index(monkeypatch):
    """On a busy machine, a small source must not pass for one that is too large to count."""
    monkeypatch.setattr("driftmon.tasks.init.timing._INDEX_SECONDS", 120)


def initialised(project, *arguments):
    project.cli("init", *arguments)
    return load(project.config, unset=[]).monitors[0]


def events(times, rows=300, seed=1):
    rng, times = np.random.default_rng(seed), pd.DatetimeIndex(times).repeat(rows)
    return pd.DataFrame(
        {"at": times, "amount": rng.normal(size=len(times)), "kind": rng.choice(list("abc"), len(times))}
    )


def survey(year, **more):
    rng = np.random.default_rng(year)
    answered = pd.Timestamp(year, 3, 13) + pd.to_timedelta(rng.integers(0, 9 * 86400, 200), "s")
    return {"Timestamp": answered, "Fruit": rng.choice(["apple", "pear"], 200), **more}


@pytest.mark.parametrize(
    ("times", "rows", "window", "baseline"),
    [
        (pd.date_range("2024-01-01", periods=40), 300, "day", Rolling(rolling=28)),
        (pd.date_range("2024-01-01", periods=30, freq="h"), 300, 3600, Rolling(rolling=28)),
        (pd.date_range("2024-01-01", periods=140), 40, "week", Rolling(rolling=12)),
        (pd.date_range("2023-01-01", periods=6, freq="ME"), 300, "month", First()),
        (pd.date_range("2015-01-01", periods=20, freq="QS"), 300, "quarter", Rolling(rolling=12)),
        (pd.date_range("2020-01-01", periods=1), 300, "year", First()),
        (pd.to_datetime([f"{year}-05-{day}" for year in (2021, 2022, 2023) for day in (10, 11)]), 300, "year", First()),
    ],
)
def test_the_window_and_baseline_fit_the_rhythm_of_the_rows(project, times, rows, window, baseline):
    project.write("events.parquet", events(times, rows))
    monitor = initialised(project, "events.parquet")
    assert (monitor.name, monitor.time, monitor.window, monitor.baseline) == ("events", "at", window, baseline)


def test_a_stray_date_does_not_widen_the_window(project):
    project.write("e.parquet", pd.concat([events(["1970-01-01"], 1), events(pd.date_range("2024-01-01", periods=9))]))
    assert initialised(project, "e.parquet").window == "day"


@pytest.mark.parametrize(
    ("freq", "differing", "baseline"),
    [
        ("D", lambda at: at.day_of_week >= 5, Seasonal(seasonal="week")),
        ("h", lambda at: at.hour < 6, Seasonal(seasonal="day", periods=7)),
        ("D", lambda at: at.normalize() == "2024-01-13", Rolling(rolling=28)),
    ],
)
def test_a_season_is_chosen_only_where_it_recurs(project, freq, differing, baseline):
    frame = events(pd.date_range("2024-01-01", periods=72, freq=freq))
    frame["amount"] += 0.6 * differing(frame["at"].dt)
    project.write("events.parquet", frame)
    assert initialised(project, "events.parquet").baseline == baseline


def test_a_source_too_large_to_count_at_once_gets_days(project, monkeypatch):
    monkeypatch.setattr("driftmon.tasks.init.timing._INDEX_SECONDS", 0)
    project.write("events.parquet", events(pd.date_range("2024-01-02", periods=40), 5))
    assert initialised(project, "events.parquet").window == "day"


def test_it_finds_the_rows_own_time_and_says_why_columns_are_left_out(project):
    frame = events(pd.date_range("2024-01-01", periods=10)).rename(columns={"at": "created_at"})
    frame.insert(0, "birth_date", pd.Timestamp("1990-01-01") + pd.to_timedelta(frame.index, "D"))
    frame.insert(0, "updated_at", frame["created_at"] + pd.Timedelta(days=3))
    project.write(
        "e.csv", frame.assign(email=[f"p{i}@example.org" for i in frame.index], weekday=frame.created_at.dt.day_of_week)
    )
    monitor, text = initialised(project, "e.csv"), project.config.read_text("utf-8")
    assert monitor.time == "created_at"
    assert [(each.name, each.type) for each in monitor.features] == [("amount", "continuous"), ("kind", "categorical")]
    assert all(f"# - {name}  # Left out: it " in text for name in ("updated_at", "birth_date", "email", "weekday"))
    assert "example.org" not in text
    assert {result["feature"] for result in project.run()} == {"amount", "kind"}


@pytest.mark.parametrize(
    "given", [["in/poll_2023.csv"], ["in"], ["in/*.csv"], [f"in/poll_{year}.csv" for year in (2022, 2023, 2024)]]
)
def test_a_file_a_year_becomes_a_pattern_with_the_questions_still_asked(project, given):
    project.write("in/poll_2022.csv", survey(2022, Dropped=["yes", "no"] * 100))
    for year in (2023, 2024):
        project.write(f"in/poll_{year}.csv", survey(year, Added=["yes", "no"] * 100))
    monitor = initialised(project, *given)
    assert Path(monitor.source.path) == project.folder / "in/poll_{year}.csv"
    assert (monitor.name, monitor.time, monitor.window) == ("poll", "year", "year")
    assert {each.name for each in monitor.features} == {"Fruit", "Added"}
    assert "error" not in {result["status"] for result in project.run()}


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("poll {0}-{1}.csv", "poll {year}-*.csv"),
        ("poll_{0}_20{1}.csv", "poll_{year}_*.csv"),
        ("poll [x] {0}(1-{1}).csv", "poll [[]x] {year}(1-*).csv"),
        ("{0}/poll.csv", "{year}"),
    ],
)
def test_years_are_found_in_school_years_numbered_exports_and_folders(project, name, pattern):
    for year in (2022, 2023):
        project.write("in/" + name.format(year, year - 1999), {"Fruit": survey(year)["Fruit"]})
    monitor = initialised(project, "in")
    assert (Path(monitor.source.path).name, monitor.time) == (pattern, "year")
    assert [result["window_start"][:4] for result in project.run()] == ["2023"]


def test_a_stream_in_a_file_named_after_its_year_is_dated_by_its_rows(project):
    project.write("orders_2024.parquet", events(pd.date_range("2024-01-02", periods=40)))
    monitor = initialised(project, "orders_2024.parquet")
    assert (monitor.time, monitor.window) == ("at", "day")


def test_a_question_called_year_is_not_hidden_by_the_files_year(project):
    for year in (2023, 2024):
        project.write(f"poll{year}.csv", survey(year, Year=[7, 8] * 100))
    monitor = initialised(project, "poll2024.csv")
    assert (monitor.time, [each.name for each in monitor.features]) == ("file_year", ["Fruit", "Year"])


@pytest.mark.parametrize(("dropped", "path", "time"), [([], "logs", "at"), (["at"], "day-{date}.jsonl", "date")])
def test_daily_files_are_dated_by_their_names_only_if_their_rows_are_not(project, dropped, path, time):
    for day in pd.date_range("2024-01-02", periods=10):
        rows = events([day]).drop(columns=dropped).assign(user=[{"plan": "free"}, {"plan": "paid"}] * 150)
        project.write(f"logs/day-{day.date()}.jsonl", rows.to_json(orient="records", lines=True, date_format="iso"))
    monitor = initialised(project, "logs")
    assert (Path(monitor.source.path).name, monitor.time, monitor.window) == (path, time, "day")
    assert {result["feature"] for result in project.run()} == {"amount", "kind", "user.plan"}


def test_a_copy_beside_the_file_is_not_drawn_in(project):
    for name in ("poll_2024.csv", "poll_2024 copy.csv"):
        project.write(name, survey(2024))
    assert Path(initialised(project, "poll_2024.csv").source.path).name == "poll_2024.csv"


def test_multiple_choice_is_split_but_an_answer_with_a_comma_is_not(project):
    rng = np.random.default_rng(2)
    clubs = [", ".join(sorted(rng.choice(["Art", "Chess", "Choir", "Drama"], n, replace=False))) for n in [1, 2] * 100]
    project.write("poll.csv", {"clubs": clubs, "reads": rng.choice(["Yes, often", "Yes, rarely", "No, never"], 200)})
    monitor = initialised(project, "poll.csv")
    assert (monitor.time, [each.split for each in monitor.features]) == (None, [(",",), ()])


def test_an_option_with_a_comma_stays_whole_and_coded_options_are_split(project):
    rng = np.random.default_rng(2)

    def ticked(options, separator):
        return [separator.join(each for each in options if rng.random() < 0.5) for _ in range(200)]

    tools, codes = ticked(["Chat", "Docs, sheets, slides", "Mail", "Wiki"], ", "), ticked("1234", ",")
    project.write("poll.csv", {"tools": tools, "codes": codes})
    features = initialised(project, "poll.csv").features
    assert [(each.split, each.options) for each in features] == [((",",), ("Docs, sheets, slides",)), ((",",), ())]
    assert "segment_by" not in project.config.read_text("utf-8")


def test_a_column_of_counts_is_offered(project):
    project.write("fruit.csv", {"fruit": ["apple", "pear"] * 5, "Count": range(10, 110, 10)})
    initialised(project, "fruit.csv")
    assert "# count: Count" in project.config.read_text("utf-8")


def test_any_column_name_reads_back_the_same(project):
    names = ["NO", "null", "007", "a: b, [c] #d", "${HOME}", 'say "hi"\nthen \\ go', "größe ✅", "- x", "*"]
    frame = {name: ["a", "b"] * 50 for name in names} | {"left\nout: id": [f"k{i}" for i in range(100)]}
    project.write("odd [1] {x}.parquet", frame)
    *single, first, second, third = initialised(project, "odd [1] {x}.parquet").features
    assert [feature.name for feature in single] == names
    assert [*first.columns, *second.columns, *third.columns] == names[:6]


def test_unclear_dates_ask_for_a_format_and_keep_it(project):
    project.write("e.csv", {"date": ["01/02/2024", "03/02/2024"] * 300, "x": ["a", "b", "c"] * 200})
    assert '--time-format to "%d/%m/%Y"' in project.cli("init", "e.csv", status=2).err
    assert not project.config.exists()
    assert initialised(project, "e.csv", "--time-format", "%d/%m/%Y").time_format == "%d/%m/%Y"


def test_a_configuration_in_another_folder_finds_its_data(project):
    project.write("e.csv", {"x": ["a", "b"] * 50})
    (project.folder / "etc").mkdir()
    project.cli("init", "e.csv", "-c", "etc/e.yaml")
    assert Path(load(project.folder / "etc/e.yaml").monitors[0].source.path) == project.folder / "e.csv"


def test_it_never_overwrites(project):
    project.write("e.csv", {"x": ["a", "b"] * 50})
    project.write("driftmon.yaml", "# Mine.")
    assert "exists already" in project.cli("init", "e.csv", status=2).err
    assert project.config.read_text("utf-8") == "# Mine."


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        (["none.csv"], "none.csv"),
        (["header.csv"], "no rows"),
        (["ids.csv"], "No column is fit"),
        (["ids.csv", "--time", "when"], "no column 'when'"),
        (["ids.csv", "--table", "t"], "--table does not apply to files"),
        (["ids.csv", "--encoding", "ansi-ish"], "--encoding is not a text encoding"),
        (["latin.csv"], "set --encoding"),
        (["shop.db"], "shop.db does not exist"),
    ],
)
def test_what_cannot_be_monitored_is_refused_and_nothing_is_written(project, arguments, reason):
    project.write("header.csv", "a,b\n")
    (project.folder / "latin.csv").write_bytes(b"a,b\n\xfc,1\n")
    project.write("ids.csv", {"id": range(100)})
    assert reason in project.cli("init", *arguments, status=2).err
    assert not project.config.exists()


def test_a_table_in_a_database_file_runs(project):
    with closing(sqlite3.connect(project.folder / "shop.db")) as database:
        events(pd.date_range("2024-01-01", periods=10)).to_sql("orders", database, index=False)
    monitor = initialised(project, "shop.db", "--table", "orders")
    assert (monitor.name, monitor.time, monitor.window) == ("orders", "at", "day")
    assert {result["feature"] for result in project.run()} == {"amount", "kind"}


@pytest.mark.parametrize("exported", [False, True])
def test_a_password_is_never_written(project, postgres, monkeypatch, exported):
    url = make_url(postgres)
    password = url.password or "hunter2"
    secret_url = url.set(password=password).render_as_string(hide_password=False)
    execute(postgres, "CREATE TABLE t AS SELECT 2020 + n % 3 AS year, n % 4 AS x FROM generate_series(1, 900) n")
    variable = "SHOP_URL" if exported else "DRIFTMON_SOURCE_URL"
    if exported:
        monkeypatch.setenv(variable, secret_url)
    ended = project.cli("init", secret_url, "--table", "t")
    assert password not in project.config.read_text("utf-8") + ended.out + ended.err
    assert (variable in ended.out) != exported
    monkeypatch.setenv(variable, secret_url)
    assert len(project.run()) == 2


def test_what_init_writes_keeps_private_values_out_of_the_store(project):
    frame = events(["2022-05-01", "2023-05-01"])
    frame["team"] = frame.kind.map({"a": "ann@example.com", "b": "sales", "c": "desk"})
    frame.loc[:9, "team"] = [f"team {n}" for n in range(10)]
    frame["passwords"] = np.resize(["swordfish,tuna", "tuna,swordfish", "tuna", "swordfish"], len(frame))
    project.write("events.parquet", frame)
    initialised(project, "events.parquet")
    project.write(
        "events.parquet", pd.concat([frame, frame.assign(at=pd.Timestamp(2024, 5, 1), kind="bob@example.com")])
    )
    results = str(project.run())
    assert "'team'" in results and "(hidden)" in results
    everything = results.encode() + b"".join(path.read_bytes() for path in project.folder.glob("driftmon.*"))
    assert b"@example" not in everything and b"swordfish" not in everything
