"""`rename`, `forget`, `mute`, runbooks and `run --json`."""

import json

import pytest

from tests.notify.kit import drift, recovered
from tests.project import AFTER, FRUIT, answers, eventually


def heard(sink):
    return [(alert["status"], alert["labels"]["monitor"]) for message in sink.messages for alert in message["alerts"]]


def test_a_renamed_monitor_keeps_its_history_and_its_alert_moves_with_it(survey, sink):
    before = survey.run()
    survey.write("fruit.csv", answers({2024: AFTER}))
    survey.configure({**FRUIT, "name": "snacks"}, receivers=[sink.receiver])
    survey.cli("rename", "fruit", "snacks")
    assert survey.run() == [{**result, "monitor": "snacks"} for result in before]
    assert heard(sink) == [("firing", "fruit"), ("resolved", "fruit"), ("firing", "snacks")]
    assert sink.statuses == ["firing", "resolved", "firing"]
    assert "monitor=snacks&" in sink.alerts("firing")[-1]["annotations"]["link"]


def test_rename_changes_nothing_unless_the_new_name_is_configured_and_free(survey, sink):
    before = survey.run()
    assert "configuration" in survey.cli("rename", "fruit", "snacks", status=2).err
    survey.configure({**FRUIT, "name": "snacks"}, receivers=[sink.receiver])
    assert "'fruit'" in survey.cli("rename", "friut", "snacks", status=2).err
    survey.run()
    assert "forget snacks" in survey.cli("rename", "fruit", "snacks", status=2).err
    assert survey.results("history", "fruit") == before


def test_an_alert_fires_again_after_a_rename_that_came_a_run_too_late(survey, sink):
    survey.run()
    survey.configure({**FRUIT, "name": "snacks"}, receivers=[sink.receiver])
    survey.run()
    survey.cli("forget", "snacks", "--yes")
    survey.cli("rename", "fruit", "snacks")
    survey.cli("run", "--fail-on-drift", status=1)
    assert heard(sink)[-1] == ("firing", "snacks")


def test_forget_asks_first_then_deletes_and_resolves(survey, sink):
    before = survey.run()
    assert "4 windows, 3 results" in survey.cli("forget", "fruit", status=2).err
    assert survey.results("history") == before
    survey.cli("forget", "fruit", "--yes")
    assert (survey.results("history"), sink.statuses) == ([], ["firing", "resolved"])
    assert survey.run() == before


def test_a_daemon_forgets_a_monitor_whether_or_not_it_is_configured(survey, sink):
    survey.configure(FRUIT, {**FRUIT, "name": "old"})
    survey.run()
    survey.configure({**FRUIT, "schedule": "1y"}, receivers=[sink.receiver])
    with survey.daemon():
        eventually(lambda: sink.messages)
        assert "locked" in survey.cli("rename", "old", "fruit", status=2).err
        for name in ("old", "fruit"):
            assert "Left a request" in survey.cli("forget", name, "--yes").out
        eventually(lambda: "There are: none" in survey.cli("forget", "old", status=2).err)
        eventually(lambda: sink.statuses == ["firing", "resolved"])


def test_a_run_as_json_gives_results_alerts_and_errors_and_exits_as_without(survey):
    survey.configure(FRUIT, {**FRUIT, "name": "lost", "source": {"path": "lost.csv"}})
    told = json.loads(survey.cli("run", "--once", "--json", status=2).out)
    assert told["results"] == survey.results("status")
    assert [alert["labels"]["feature"] for alert in told["alerts"]] == ["fruit"]
    assert list(told["errors"]) == ["lost"]
    again = json.loads(survey.cli("run", "--json", "--fail-on-drift", "--monitor", "fruit", status=1).out)
    assert again == {**told, "errors": {}}


def test_annotations_merge_key_by_key_and_a_change_shows_but_is_not_sent(survey, sink):
    def run(runbook):
        feature = {"name": "fruit", "alert": {"annotations": {"owner": "canteen"}}}
        monitor = {**FRUIT, "features": [feature], "alert": {"annotations": {"runbook": runbook}}}
        defaults = {"alert": {"stale_after": "1d", "annotations": {"owner": "data"}}}
        survey.configure(monitor, defaults=defaults, receivers=[sink.receiver])
        alerts = json.loads(survey.cli("run", "--json").out)["alerts"]
        return [(each["annotations"]["owner"], each["annotations"]["runbook"]) for each in alerts]

    assert run("old") == [("canteen", "old"), ("data", "old")]
    assert run("new") == [("canteen", "new"), ("data", "new")]
    (message,) = sink.messages
    assert message["commonAnnotations"]["runbook"] == "old"


@pytest.mark.parametrize("name", recovered(drift()).annotations())
def test_an_annotation_that_driftmon_sets_is_refused(project, name):
    project.configure({**FRUIT, "alert": {"annotations": {name: "mine"}}})
    assert "sets itself" in project.cli("validate", status=2).err
