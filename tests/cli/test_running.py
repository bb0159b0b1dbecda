"""`run`, `accept` and `backtest`, alone and beside a daemon."""

import json

import pytest

from tests.project import AFTER, BEFORE, FRUIT, answers, eventually


def test_a_run_says_what_it_did_and_what_to_try_next(survey, sink):
    first = survey.cli("run", "--once")
    assert first.out.startswith("fruit: counted 4 windows, stored 3 results; 1 alert firing.")
    assert "cantaloupe rose" in first.out and "`driftmon explain fruit fruit`" in first.err
    assert survey.cli("run", "--once").out == "fruit: nothing new; 1 alert firing.\n"
    assert sink.statuses == ["firing"]


def test_a_run_with_nothing_to_compare_says_why(project):
    project.write("fruit.csv", answers({2024: BEFORE}))
    project.configure(FRUIT)
    assert "none has a baseline" in project.cli("run", "--once").err


def test_drift_fails_a_run_only_when_asked_and_until_it_is_accepted(survey, sink):
    survey.cli("run", "--once", "--fail-on-drift", status=1)
    survey.cli("run", "--fail-on-drift", status=1)
    assert "2024 is now the baseline" in survey.cli("accept", "fruit", "--note", "here to stay", "--who", "ops").out
    assert sink.statuses == ["firing", "resolved"]
    survey.cli("run", "--fail-on-drift")
    assert "by ops" in (told := survey.cli("explain", "fruit", "fruit").out) and "here to stay" in told
    assert "no longer" in survey.cli("accept", "fruit", "--undo").out
    survey.cli("run", "--fail-on-drift", status=1)


def test_one_monitors_failure_is_told_once_and_stops_no_other(survey):
    survey.configure({**FRUIT, "name": "lost", "source": {"path": "lost.csv"}}, FRUIT)
    ended = survey.cli("run", "--fail-on-drift", status=2)
    assert ended.err.count("lost.csv") == 1 and "stored 3 results" in ended.out
    assert "lost.csv" in survey.cli("status").out
    survey.cli("run", "--once", "--monitor", "fruit")


def test_a_message_that_could_not_be_delivered_is_told_and_kept(survey, sink):
    sink.status = 503
    assert "hook" in survey.cli("run", "--once").err
    sink.status = 200
    survey.cli("run", "--once")
    assert sink.statuses == ["firing"]


def test_rescoring_needs_no_source(survey):
    survey.run()
    (survey.folder / "fruit.csv").unlink()
    survey.configure({**FRUIT, "threshold": 0.5})
    survey.cli("run", "--rescore", "2023")
    assert [result["threshold_from"] == "fixed" for result in survey.results("history")] == [False, True, True]
    revised = survey.results("history", "--revisions", "--since", "2023", "--until", "2023")
    assert [(each["status"], bool(each["replaced"])) for each in revised] == [("drift", True), ("ok", False)]
    assert "replaced" in survey.cli("history", "--revisions").out


def test_recounting_takes_the_sources_word(survey):
    survey.run()
    survey.write("fruit.csv", answers({2023: {"apple": 7}, 2024: AFTER}))
    assert survey.run()[1]["rows"] == 100
    assert survey.run("--recount", "2023")[1]["rows"] == 7


def test_beside_a_daemon_commands_read_or_leave_requests(survey, sink):
    with survey.daemon("--log-json") as daemon:
        eventually(lambda: sink.statuses == ["firing"])
        assert str(daemon.pid) in survey.cli("run", "--once", status=2).err
        assert "1 alert firing" in survey.cli("status").out
        assert "Left a request" in survey.cli("accept", "fruit").out
        eventually(lambda: sink.statuses == ["firing", "resolved"])
        survey.write("fruit.csv", answers({2023: {"apple": 7}, 2024: AFTER}))
        assert "Left a request" in survey.cli("run", "--recount", "2023").out
        eventually(lambda: survey.results("history")[1]["rows"] == 7)
    assert daemon.returncode == 0
    assert all(json.loads(line)["message"] for line in survey.log.read_text("utf-8").splitlines())


def test_accepting_without_the_daemons_secrets_waits_for_the_next_run(survey, sink, monkeypatch):
    survey.configure(FRUIT, receivers=[{"name": "hook", "webhook": "${HOOK}"}])
    with monkeypatch.context() as daemons:
        daemons.setenv("HOOK", sink.url)
        survey.run()
    assert "Left a request" in survey.cli("accept", "fruit").out
    monkeypatch.setenv("HOOK", sink.url)
    survey.run()
    assert sink.statuses == ["firing", "resolved"]


def test_a_backtest_lists_alerts_and_changes_nothing(survey, sink):
    told = survey.cli("backtest", "fruit").out
    assert not list(survey.folder.glob("*.db*"))
    before = survey.run()
    assert survey.cli("backtest", "fruit").out == told
    assert "1 alert would have fired" in told and "still firing" in told
    (alert,) = json.loads(survey.cli("backtest", "fruit", "--json").out)["alerts"]
    assert (alert["fired"], alert["resolved"]) == ("2023-01-01T00:00:00Z", None)
    assert "No alert would have fired" in survey.cli("backtest", "fruit", "--threshold", 0.5).out
    assert survey.results("history") == before and sink.statuses == ["firing"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["run", "--once", "--monitor", "frut"], "fruit"),
        (["run", "--rescore", "last week"], "2024-03-31"),
        (["backtest", "fruit", "--threshold", "nan"], "auto"),
        (["accept", "frut"], "fruit"),
        (["test-alert", "hok"], "hook"),
    ],
)
def test_a_wrong_argument_is_refused_with_the_way_out(survey, arguments, cause):
    ended = survey.cli(*arguments, status=2)
    assert cause in ended.err and not ended.out
