"""The command as a process: what it imports, and how it meets terminals, pipes, signals and bugs."""

import json
import os
import re
import signal
import subprocess
import sys
from contextlib import suppress

import pytest

from tests.project import BEFORE, COMMAND, FRUIT, answers, eventually

HEAVY = {"numpy", "pyarrow", "pandas", "scipy", "flask", "requests", "alembic"}
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and pseudo-terminals")


def imported(*arguments, **options):
    command = [sys.executable, "-X", "importtime", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=True, **options)
    return set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))


def on_a_terminal(project, *arguments, columns=80):
    import pty

    ours, theirs = pty.openpty()
    environment = {**os.environ, "TERM": "xterm", "COLUMNS": str(columns), "NO_COLOR": "", "PYTHONUTF8": "1"}
    shown = b""
    with subprocess.Popen([*COMMAND, *arguments], cwd=project.folder, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        # Linux ends a pseudo-terminal with an error.
        with suppress(OSError):
            while piece := os.read(ours, 65536):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_a_first_run_imports_only_what_counting_and_scoring_need(project):
    project.configure(FRUIT)
    project.write("fruit.csv", answers({2020: BEFORE, 2021: BEFORE}))
    assert imported("-m", "driftmon", "run", "--once", cwd=project.folder) & HEAVY == {"numpy", "pyarrow"}
    assert len(project.results("history")) == 1


def test_help_and_the_package_import_no_heavy_library():
    assert imported("-m", "driftmon", "--help").isdisjoint({*HEAVY, "sqlalchemy", "pydantic", "rich"})
    assert imported("-c", "import driftmon").isdisjoint({*HEAVY, "typer"})


def test_a_run_with_nothing_new_imports_no_heavy_library(survey):
    survey.run()
    found = imported("-m", "driftmon", "run", "--once", cwd=survey.folder)
    assert "sqlalchemy" in found and found.isdisjoint({*HEAVY, "rich"})


@posix_only
def test_labels_stay_text_on_a_terminal(project):
    labels = {"[bold]x[/red] :smile:": 50, "a\x1b]0;title\x07\u202eb": 50}
    project.write("fruit.csv", answers({2023: BEFORE, 2024: labels}))
    project.configure(FRUIT)
    shown = on_a_terminal(project, "run", "--once", columns=200) + on_a_terminal(project, "explain", "fruit", "fruit")
    assert "[bold]x[/red] :smile:" in shown and r"a\x1b]0;title\x07\u202eb" in shown
    assert "\x1b[1;31mdrift" in shown and not re.search("\x1b]|\x07|\u202e", shown)


@posix_only
def test_a_long_name_is_cut_in_the_middle_on_a_terminal_only(project):
    question = "Which of these would you like to see " + "more of, " * 8 + "in the canteen?"
    project.write("a.csv", {question: ["apple", "pear"] * 50})
    assert question in project.cli("compare", "a.csv", "a.csv").out
    assert re.search(r"Which of these.{,20}….{,9}canteen\?  ", on_a_terminal(project, "compare", "a.csv", "a.csv"))


@posix_only
def test_a_path_is_never_wrapped(project):
    path = "a folder/" + "long-" * 30 + "name.yaml"
    assert path in on_a_terminal(project, "validate", "-c", path, columns=40)


def test_a_pipe_gets_no_colour_or_progress(survey):
    ended = survey.process("run", "--once")
    assert "\x1b" not in ended.out + ended.err


def test_a_console_that_is_not_utf8_gets_escapes_and_a_file_gets_utf8(project):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: {"梨 ≥ 1": 100}}))
    project.configure(FRUIT)
    project.run()
    ascii_only = {"env": {**os.environ, "PYTHONIOENCODING": "ascii"}}
    told = project.process("explain", "fruit", "fruit", **ascii_only).out
    assert r"\u68a8 \u2265 1" in told and "#####" in told
    assert "梨 ≥ 1" in project.process("history", "--bins", **ascii_only).out


@posix_only
@pytest.mark.parametrize("arguments", [["history", "--json"], ["status"], ["--help"]])
def test_a_closed_pipe_ends_quietly_and_is_not_drift(survey, arguments):
    survey.run()
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, *arguments], cwd=survey.folder, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (141, b"")


@posix_only
def test_ctrl_c_ends_quietly(project):
    os.mkfifo(project.config)
    with subprocess.Popen([*COMMAND, "status"], cwd=project.folder, stderr=subprocess.PIPE) as process:
        # This succeeds once the command is waiting for its configuration.
        writing = eventually(lambda: os.open(project.config, os.O_WRONLY | os.O_NONBLOCK))
        process.send_signal(signal.SIGINT)
        os.close(writing)
        assert (process.stderr.read(), process.wait()) == (b"", 130)


def test_a_bug_is_a_sentence_unless_its_traceback_is_asked_for(survey, monkeypatch):
    monkeypatch.setattr("driftmon.queries.health", lambda store: 1 / 0)
    monkeypatch.delenv("DRIFTMON_TRACEBACK", raising=False)
    assert "ZeroDivisionError" in survey.cli("status", status=2).err
    monkeypatch.setenv("DRIFTMON_TRACEBACK", "1")
    with pytest.raises(ZeroDivisionError):
        survey.cli("status")


def test_a_bug_inside_a_run_shows_its_traceback_only_when_asked(survey, monkeypatch):
    monkeypatch.setattr("driftmon.sources.files.Files.index", lambda *_: 1 / 0)
    monkeypatch.delenv("DRIFTMON_TRACEBACK", raising=False)
    assert "DRIFTMON_TRACEBACK=1" in survey.cli("run", "--once", status=2).err
    monkeypatch.setenv("DRIFTMON_TRACEBACK", "1")
    with pytest.raises(AssertionError, match="Traceback"):
        survey.cli("run", "--once", status=2)


def test_with_a_json_log_standard_error_holds_nothing_else(survey):
    survey.configure(FRUIT, {**FRUIT, "name": "lost", "source": {"path": "lost.csv"}})
    entries = [json.loads(line) for line in survey.process("run", "--once", "--log-json", status=2).err.splitlines()]
    assert ["lost.csv" in entry["message"] for entry in entries if entry["level"] == "error"] == [True]
    assert "lost.yaml" in json.loads(survey.process("run", "--log-json", "-c", "lost.yaml", status=2).err)["message"]


def test_the_version_is_the_packages(project):
    assert re.fullmatch(r"driftmon \d+\.\d+\.\d+\n", project.cli("--version").out)
