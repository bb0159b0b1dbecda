"""`compare`, as a command and from Python."""

import json
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

import driftmon
from driftmon.errors import DriftmonError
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
    with pytest.raises(DriftmonError, match="`current` must be a pandas DataFrame, not Series"):
        driftmon.compare(frames[0], frames[1].fruit)
