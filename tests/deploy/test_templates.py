"""The Alertmanager templates, through a real Alertmanager to a stand-in for Slack and a mail server."""

import shutil
import subprocess
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.notify.kit import STARTED, drift, listener, mail_server, message, recovered, route
from tests.notify.test_alertmanager import running_alertmanager
from tests.project import eventually
from tests.servers import free_port, require

FOLDER = Path(__file__).parents[2] / "deploy/alertmanager"
CAUSE = "all of it is where version is 4.2"
RUNBOOK = "https://wiki.example/orders"
YEAR_2100 = 4_102_444_800


@pytest.fixture
def team(tmp_path):
    address = f"127.0.0.1:{free_port()}"
    with listener() as slack, mail_server() as inbox:
        settings = (FOLDER / "slack-and-mail.yml").read_text(encoding="utf-8")
        for shipped, local in {
            "https://hooks.slack.com": slack.url,
            "mail.example.com:587": f"127.0.0.1:{inbox.port}",
            "require_tls: true": "require_tls: false",
            "repeat_interval: 24h": "repeat_interval: 24h\n  group_wait: 0s\n  group_interval: 1s",
        }.items():
            assert shipped in settings
            settings = settings.replace(shipped, local)
        (tmp_path / "alertmanager.yml").write_text(settings, encoding="utf-8")
        shutil.copy(FOLDER / "driftmon.tmpl", tmp_path)

        def send(*alerts, expires=YEAR_2100):
            route(alertmanager=f"http://{address}").send(replace(message(*alerts), expires=expires))

        def posts():
            return [call.body["attachments"][0] for call in slack.calls]

        def told(title):
            """Wait for the Slack message and the mail with this title, and return their text, which is the same."""
            mails = inbox.mails["data@example.com"]
            post = eventually(lambda: [each for each in posts() if each["title"] == title])[0]
            mail = eventually(lambda: [each for each in mails if each["Subject"] == title])[0]
            assert mail.get_body(("plain",)).get_content().split() == post["text"].split()
            assert post["title_link"] in post["text"]
            return post["text"]

        with running_alertmanager(tmp_path, address):
            yield SimpleNamespace(send=send, told=told)


@pytest.mark.parametrize("name", ["alertmanager.yml", "slack-and-mail.yml"])
def test_amtool_accepts_the_configuration(name):
    subprocess.run([require("amtool"), "check-config", FOLDER / name], check=True)


def test_an_incident_is_told_once_with_its_cause_summary_link_and_runbook_and_then_resolves(team):
    shared = {"cause": CAUSE, "incident": "one", "extra_annotations": {"runbook": RUNBOOK}}
    alerts = [replace(drift(f"f{number:02}"), **shared) for number in range(40)]
    team.send(*alerts)
    assert team.told("[40 firing] fruit: DistributionDrift").strip().splitlines() == [
        f"Cause: {CAUSE}",
        "f00: cantaloupe rose from 10% to 40%",
        alerts[0].link,
        f"Runbook: {RUNBOOK}",
        "40 alerts are part of this.",
    ]
    team.send(*map(recovered, alerts))
    assert team.told("[ended] fruit: DistributionDrift").startswith("Resolved: It matches its baseline again.\nf00: ")


def test_many_incidents_make_a_short_message_in_which_labels_mention_nobody(team):
    team.send(*(drift(f"f{number}", summary="<!channel> rose\n" * 99) for number in range(30)))
    text = team.told("[30 firing] fruit: DistributionDrift")
    assert "<" not in text
    assert len(text) < 2000
    assert text.strip().endswith("In all, 30 alerts are firing.")


def test_an_alert_that_only_expired_is_no_all_clear(team):
    team.send(drift())
    team.told("[1 firing] fruit: DistributionDrift")
    team.send(drift(), expires=STARTED + 1)
    assert "It may still fire." in team.told("[ended] fruit: DistributionDrift")
