"""`mute`, alone and beside a daemon."""

import json

import pytest

from tests.notify.kit import listener
from tests.project import AFTER, BEFORE, FRUIT, answers, eventually

BOTH = {**FRUIT, "features": ["fruit", "snack"], "threshold": 0.1}


class Canteen:
    """A monitor of two features, to which a test adds a year at a time."""

    def __init__(self, project, sink):
        self.project = project
        self.sink = sink
        self.years = [()]
        project.configure(BOTH, receivers=[sink.receiver])

    def add_year(self, *drifting):
        self.years.append(drifting)
        columns = {}
        for name in BOTH["features"]:
            rows = answers({2000 + place: AFTER if name in each else BEFORE for place, each in enumerate(self.years)})
            columns |= {"year": rows["year"], name: rows["fruit"]}
        self.project.write("fruit.csv", columns)

    def run_year(self, *drifting):
        self.add_year(*drifting)
        self.project.cli("run", "--once")
        return self.heard()

    def mute(self, *options, status=0):
        return self.project.cli("mute", "fruit", *options, status=status)

    def heard(self):
        """Return what the receiver has been told since it was last asked."""
        alerts = [alert for message in self.sink.messages for alert in message["alerts"]]
        self.sink.messages.clear()
        return [(alert["status"], alert["labels"].get("feature")) for alert in alerts]


@pytest.fixture
def canteen(project, sink):
    return Canteen(project, sink)


def test_a_muted_alert_still_shows_and_is_sent_once_when_the_mute_ends(canteen, project):
    canteen.mute("--feature", "fruit", "--for", "2d", "--note", "new supplier", "--who", "ops")
    assert canteen.run_year("fruit", "snack") == [("firing", "snack")]
    assert "by ops: new supplier" in project.cli("status").out
    assert "by ops: new supplier" in project.cli("explain", "fruit", "fruit").out
    alerts = json.loads(project.cli("run", "--json", "--fail-on-drift", status=1).out)["alerts"]
    assert [bool(alert["muted_until"]) for alert in alerts] == [True, False]
    canteen.mute("--undo")
    assert canteen.heard() == [("firing", "fruit")]
    assert canteen.run_year("fruit", "snack") == []
    assert "muted" not in project.cli("status").out


def test_only_an_alert_that_was_heard_of_gets_its_all_clear_and_that_resolves_the_group(canteen, sink):
    assert canteen.run_year("fruit") == [("firing", "fruit")]
    canteen.mute("--for", "2d")
    assert canteen.run_year("fruit", "snack") == []
    canteen.add_year("snack")
    canteen.project.cli("run", "--once")
    assert sink.statuses == ["resolved"]
    assert canteen.heard() == [("resolved", "fruit")]
    assert canteen.run_year() == []
    canteen.mute("--undo")
    assert canteen.heard() == []


def test_an_alert_is_sent_again_only_when_the_last_mute_that_covers_it_ends(canteen):
    canteen.run_year("fruit", "snack")
    canteen.mute("--for", "2d")
    canteen.mute("--feature", "fruit", "--for", "1h")
    canteen.mute("--feature", "fruit", "--undo")
    assert canteen.heard() == []
    canteen.mute("--undo")
    assert sorted(canteen.heard()) == [("firing", "fruit"), ("firing", "snack")]


def test_a_message_that_waited_is_held_back_by_a_later_mute(canteen, sink):
    sink.status = 503
    canteen.run_year("fruit")
    canteen.mute("--for", "2d")
    sink.status = 200
    assert canteen.run_year("fruit") == []
    canteen.mute("--undo")
    assert canteen.heard() == [("firing", "fruit")]


def test_a_mute_covers_failures_and_moves_with_a_rename(canteen, project, sink):
    canteen.run_year()
    canteen.mute("--for", "2d")
    project.configure({**BOTH, "name": "new", "source": {"path": "lost.csv"}}, receivers=[sink.receiver])
    project.cli("rename", "fruit", "new")
    for _ in range(2):
        project.cli("run", "--once", status=2)
    assert canteen.heard() == []
    project.cli("mute", "new", "--undo")
    assert canteen.heard() == [("firing", None)]


def test_alertmanager_is_not_reminded_of_a_muted_alert(canteen, project):
    with listener() as server:
        project.configure(BOTH, receivers=[{"name": "am", "alertmanager": server.url}])
        canteen.run_year("fruit", "snack")
        canteen.mute("--feature", "fruit", "--for", "2d")
        server.calls.clear()
        project.cli("run", "--once")
    assert {alert["labels"]["feature"] for call in server.calls for alert in call.body} == {"snack"}


def test_a_daemon_sends_what_fires_when_a_mute_runs_out_without_waiting_for_the_schedule(canteen, project, sink):
    project.configure({**BOTH, "schedule": "1y"}, receivers=[sink.receiver])
    canteen.mute("--for", "2d")
    canteen.add_year("fruit")
    with project.daemon():
        eventually(lambda: 1 in project.metric("driftmon_alert_firing"))
        assert sink.messages == []
        canteen.mute("--for", "1s")
        eventually(lambda: sink.messages)
    assert canteen.heard() == [("firing", "fruit")]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ((), "--for"),
        (("--for", "2d", "--undo"), "either"),
        (("--for", "soon"), "not a duration"),
        (("--for", "2"), "not a duration"),
        (("--for", "0"), "'0'"),
        (("--for", "2d", "--feature", "fruit", "--feature", "snak"), "'snack'"),
        (("--undo",), "Nothing is muted"),
    ],
)
def test_a_mistake_is_named_and_mutes_nothing(canteen, options, words):
    assert words in canteen.mute(*options, status=2).err
    assert canteen.run_year("fruit") == [("firing", "fruit")]


def test_an_alert_that_turns_critical_under_a_mute_is_no_all_clear_until_it_recovers(canteen, project, sink):
    assert canteen.run_year("fruit") == [("firing", "fruit")]
    canteen.mute("--for", "2d")
    project.configure({**BOTH, "alert": {"critical": 0.2}}, receivers=[sink.receiver])
    for drifting in (["fruit"], []):
        canteen.add_year(*drifting)
        project.cli("run", "--once")
    assert sink.statuses == ["firing", "resolved"]
    assert [alert["labels"]["severity"] for alert in sink.alerts("resolved")] == ["warning", "critical"]
    assert sink.alerts("firing") == []


def test_a_receiver_taken_off_notify_gets_the_all_clear_of_what_it_heard_and_no_more(canteen, project, sink):
    assert canteen.run_year("fruit") == [("firing", "fruit")]
    project.configure({**BOTH, "notify": []}, receivers=[sink.receiver])
    assert canteen.run_year("fruit", "snack") == []
    canteen.add_year("snack")
    project.cli("run", "--once")
    assert sink.statuses == ["resolved"]
    assert canteen.heard() == [("resolved", "fruit")]
    project.configure(BOTH, receivers=[sink.receiver])
    assert canteen.run_year("snack") == [("firing", "snack")]
