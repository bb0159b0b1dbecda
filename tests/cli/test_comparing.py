"""`compare`, as a command and from Python."""

import json
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy.stats import entropy

import driftmon
from driftmon.errors import DriftmonError
from driftmon.tasks.compare import file_source
from tests.project import AFTER, BEFORE, answers

FRUIT_KL = pytest.approx(entropy(list(AFTER.values()), list(BEFORE.values())))


@pytest.fixture
def frames():
    sizes = np.random.default_rng(1).normal(size=100)
    return [pd.DataFrame({"size": sizes, "fruit": answers({0: counts})["fruit"]}) for counts in (BEFORE, AFTER)]


@pytest.fixture
def files(project, frames):
    project.write("before.csv", frames[0])
    project.write("after.csv", frames[1])
    return project


def test_drift_comes_first_and_sets_the_exit_status(files):
    lines = files.cli("compare", "before.csv", "after.csv", status=1).out.splitlines()
    assert lines[0].endswith("1 drift, 1 ok") and lines[2].startswith("fruit") and "cantaloupe rose" in lines[2]
    files.cli("compare", "before.csv", "after.csv", "--feature", "size")
    files.cli("compare", "before.csv", "after.csv", "--threshold", 0.5)
    files.cli("compare", "before.csv", "after.csv", "--threshold", 0.5, "--measure", "psi", status=1)
    assert sorted(path.name for path in files.folder.iterdir()) == ["after.csv", "before.csv"]


def test_a_page_leaves_the_json_alone(files):
    (result,) = files.results("compare", "before.csv", "after.csv", "--feature", "fruit", "--html", "a.html", status=1)
    assert result["kl"] == FRUIT_KL and "cantaloupe" in (files.folder / "a.html").read_text("utf-8")


def test_reading_options_reach_both_files(project):
    for name in ("a.csv", "b.csv"):
        (project.folder / name).write_bytes(("city,n\nWhere?,How many?\n" + "Zürich,1\n" * 9).encode("cp1252"))
    assert "encoding" in project.cli("compare", "a.csv", "b.csv", status=2).err
    found = project.results("compare", "a.csv", "b.csv", "--encoding", "cp1252", "--skip-rows", 1, "--feature", "city")
    assert [(each["label"], each["current"], each["baseline"]) for each in found[0]["bins"]] == [("Zürich", 9, 9)]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["lost.csv"], "lost.csv"),
        (["after.csv", "--feature", "frut"], "'fruit'"),
        (["after.csv", "--threshold", "-1"], "auto"),
        (["after.csv", "--encoding", "klingon"], "--encoding"),
        (["sqlite:///rows.db"], "takes files"),
    ],
)
def test_an_error_is_never_taken_for_drift(files, arguments, cause):
    assert cause in files.cli("compare", "before.csv", *arguments, status=2).err


def test_python_gives_what_the_command_gives(files, frames):
    printed = files.results("compare", "before.csv", "after.csv", status=1)
    results = driftmon.compare(*frames)
    assert list(results) == json.loads(results.to_json())["results"] == printed


def test_results_are_read_by_place_name_attribute_and_key(frames):
    results = driftmon.compare(*frames)
    fruit = results["fruit"]
    assert results.drift and not results[:1].drift and results[-1] is fruit
    assert fruit.kl == fruit["kl"] == FRUIT_KL == fruit.measures.cross_entropy - fruit.measures.entropy
    assert {each.label: each.current for each in fruit.bins} == AFTER
    assert results.to_frame().set_index("feature").status.to_dict() == {"size": "ok", "fruit": "drift"}
    assert repr(results).startswith("1 of 2 features drifted") and fruit.summary in repr(results)
    assert "cantaloupe" in results.to_html()
    assert list(pickle.loads(pickle.dumps(results))) == list(results)
    with pytest.raises(KeyError, match="Did you mean"):
        results["frut"]


def test_python_takes_the_commands_options(frames):
    (result,) = driftmon.compare(*frames, features="fruit", threshold=0.5, measure="js")
    assert (result.measure, result.threshold, result.status) == ("js", 0.5, "ok")


@pytest.mark.parametrize("options", [{"threshold": -1}, {"measure": "ks"}, {"features": ["frut"]}, {"weight": "w"}])
def test_python_refuses_a_wrong_option(frames, options):
    with pytest.raises(DriftmonError):
        driftmon.compare(*frames, **options)


def test_python_refuses_what_is_no_data_frame(frames):
    with pytest.raises(DriftmonError, match=r"`current` must be a pandas or polars DataFrame, .* not Series"):
        driftmon.compare(frames[0], frames[1].fruit)


def test_polars_arrow_streams_and_paths_give_what_pandas_gives(files, frames):
    expected = list(driftmon.compare(*frames))
    tables = [pa.table(frame) for frame in frames]
    assert list(driftmon.compare(*(table.to_reader(7) for table in tables))) == expected
    assert list(driftmon.compare(*(pl.DataFrame(each).cast({"fruit": pl.Categorical}) for each in tables))) == expected
    assert list(driftmon.compare(files.folder / "before.csv", str(files.folder / "after.csv"))) == expected


def test_a_column_that_is_gone_is_no_success(files, frames):
    files.write("after.csv", frames[0][["size"]])
    assert "fruit: the column is absent" in files.cli("compare", "before.csv", "after.csv", status=2).err
    files.cli("compare", "before.csv", "after.csv", "--feature", "size")


@pytest.fixture
def apps():
    """Two tables that differ in one small segment only."""
    app = np.repeat(["ios", "web"], [300, 9000])
    amounts = np.random.default_rng(2).normal(size=len(app))
    return [pd.DataFrame({"app": app, "amount": amounts + shift * (app == "ios")}) for shift in (0, 1)]


def test_each_segment_has_a_result_and_counts_towards_drift(project, apps):
    results = driftmon.compare(*apps, segment_by="app")
    assert results.to_frame().set_index("segment").status.to_dict() == {
        "all": "ok",
        "app=web": "ok",
        "app=ios": "drift",
    }
    assert results.drift and results["amount"].rows == 9300 and "amount in app=ios" in repr(results)
    project.write("a.csv", apps[0])
    project.write("b.csv", apps[1])
    assert "app=ios" in project.cli("compare", "a.csv", "b.csv", "--segment-by", "app", status=1).out


def test_a_baseline_without_the_segment_column_stands_for_every_segment(apps):
    results = driftmon.compare(apps[0][["amount"]], apps[1], segment_by="app")
    assert [(each.rows, each.baseline_rows) for each in results] == [(9300, 9300), (9000, 9300), (300, 9300)]


def test_a_segment_that_one_side_lacks_has_no_data_and_very_many_are_pooled(apps):
    results = driftmon.compare(apps[0], apps[1].replace("ios", "tv"), segment_by="app")
    assert {each.segment["app"] for each in results if each.status == "no_data"} == {"ios", "tv"}
    many = apps[0].assign(app=np.arange(9300) % 150)
    pooled = driftmon.compare(many, many, segment_by="app")
    assert len(pooled) == 102 and (pooled[1].segment, pooled[1].rows) == ({"app": "(other)"}, 50 * 62)


def test_a_notebook_gets_a_table_with_drift_first_and_labels_as_text(frames):
    html = driftmon.compare(frames[0], frames[1].replace("cantaloupe", "<b>"))._repr_html_()
    assert html.index("fruit") < html.index("size") and "&lt;b&gt;" in html and "<b>" not in html


@pytest.mark.parametrize("scheme", ["gs", "abfss", "https"])
def test_another_store_is_refused_by_name_before_anything_is_opened(scheme):
    with pytest.raises(DriftmonError, match=rf"starts with {scheme}://, which driftmon does not read\. Mount"):
        file_source(f"{scheme}://lake.invalid/a.csv")
