"""Words for people, through Apprise: real mail, and stand-ins for Slack and PagerDuty on loopback."""

import email
import email.policy
import json

import pytest
import requests
from aiosmtpd.controller import Controller
from apprise.manager_plugins import NotificationManager

from driftmon.alerts.alert import Alert
from driftmon.alerts.checks.failing import FAILING
from driftmon.notify.receivers import AmbiguousDeliveryError, DeliveryError
from driftmon.notify.receivers.apprise import _FIRING_ONLY, _INCIDENT_NAMES
from driftmon.notify.wording import format_message
from tests.notify.kit import BASE_URL, STARTED, drift, listener, message, recovered, route
from tests.servers import free_port

SLACK = "slack://T0AAAAAAA/B0AAAAAAA/hunter2hunter2hunter2xxx"
PAGERDUTY = "pagerduty://routing@hunter2"


@pytest.fixture
def service(monkeypatch):
    """Whatever host Apprise posts to, the request lands here."""
    with listener(lambda call: server.status) as server:
        server.status = 200
        request = requests.Session.request
        monkeypatch.setattr(
            requests.Session,
            "request",
            lambda session, method, url, **more: request(session, method, server.url, **more),
        )
        monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)
        yield server


def events(service):
    return [(call.body["event_action"], call.body["dedup_key"]) for call in service.calls]


def test_words_lead_with_what_moved_and_end_with_the_link():
    alert = drift()
    assert format_message(message(alert)) == (
        "fruit: drift in fruit",
        "fruit: cantaloupe rose from 10% to 40%\nkl 0.416 against a threshold of 0.1, in 2024\n" + alert.link,
    )


def test_hundreds_of_alerts_make_a_short_message_with_the_gravest_first():
    many = [drift(f"f{number}", score=number / 100, summary="long " * 500) for number in range(500)]
    title, body = format_message(
        message(*many, drift("grave", severity="critical", score=0.3), recovered(drift("well")))
    )
    assert title == "[critical] fruit: drift in grave, f499, f498 and 498 more"
    assert body.startswith("grave: ")
    assert body.endswith(f"In all, 501 fired and 1 resolved.\n{BASE_URL}/monitor?monitor=fruit")
    assert len(body) < 2000


@pytest.mark.parametrize(("old", "new"), [("warning", "critical"), ("critical", "warning")])
def test_a_change_of_severity_has_no_word_of_resolving(old, new):
    assert (
        "resolved" not in " ".join(format_message(message(recovered(drift(severity=old)), drift(severity=new)))).lower()
    )


def test_only_the_last_recovery_reads_as_an_all_clear():
    assert format_message(message(recovered(drift())))[0] == "[resolved] fruit: drift in fruit"
    eased = message(recovered(drift(severity="critical")), firing=[drift()])
    assert format_message(eased)[0] == "[partly resolved, 1 still firing] fruit: drift in fruit"


def test_a_label_can_neither_begin_a_line_nor_mention_anyone():
    _, body = format_message(message(drift(summary="x\nResolved: \x1b[2J@everyone <users/all> [a](b) me@shop.example")))
    line = body.splitlines()[0]
    assert line.replace("\u200b", "") == "fruit: x Resolved: [2J@everyone <users/all> [a](b) me@shop.example"
    assert [each for each in ("@everyone", "<users", "](", "me@shop") if each in line] == ["me@shop"]


def test_mail_arrives_with_labels_as_text():
    class Inbox(list):
        async def handle_DATA(self, server, session, envelope):
            self.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
            return "250 OK"

    inbox, port = Inbox(), free_port()
    server = Controller(inbox, hostname="127.0.0.1", port=port)
    server.start()
    try:
        url = f"mailto://127.0.0.1:{port}?from=driftmon@shop.example&to=team@shop.example"
        route(apprise=url).send(message(drift("größe\r\nBcc: x", summary="<b>big</b> rose")))
    finally:
        server.stop()
    (mail,) = inbox
    assert (mail["Subject"], mail["Bcc"]) == ("fruit: drift in größe Bcc: x", None)
    assert "<b>big</b> rose" in mail.get_body(("plain",)).get_content()
    assert not any("<b>" in part.get_content() for part in mail.walk() if part.get_content_subtype() == "html")


@pytest.mark.parametrize("options", ["", "?blocks=yes"])
def test_slack_gets_labels_as_text(service, options):
    route(apprise=SLACK + options).send(message(drift(summary="<!channel> rose")))
    (call,) = service.calls
    assert "&lt;!channel&gt; rose" in json.dumps(call.body)
    assert "<!channel>" not in json.dumps(call.body)


def test_pagerduty_has_one_incident_until_the_last_feature_recovers(service):
    pager, fruit, size = route(apprise=PAGERDUTY), drift("fruit"), drift("size")
    assert pager.send(message(fruit, size))
    assert not pager.send(message(recovered(fruit), firing=[size]))
    assert pager.send(message(recovered(size)))
    key = "driftmon/fruit/DistributionDrift/warning"
    assert events(service) == [("trigger", key), ("resolve", key)]
    assert "cantaloupe rose" in service.calls[0].body["payload"]["summary"]


def test_pagerduty_gets_no_more_than_the_1024_characters_that_it_takes(service):
    wide = [drift(f"f{number}", summary="cantaloupe rose; " * 12) for number in range(6)]
    route(apprise=PAGERDUTY).send(message(*wide))
    route(apprise=PAGERDUTY).send(message(drift(segment="shop=" + "é" * 200)))
    fewer, cut = (call.body["payload"]["summary"] for call in service.calls)
    assert max(len(fewer), len(cut)) <= 1024
    assert fewer.endswith(f"In all, 6 fired and 0 resolved.\n{BASE_URL}/monitor?monitor=fruit")
    assert "cantaloupe rose" in cut


def test_pagerduty_opens_the_critical_incident_before_it_closes_the_warning(service):
    route(apprise=PAGERDUTY).send(message(recovered(drift()), drift(severity="critical")))
    assert [(action, key.rpartition("/")[2]) for action, key in events(service)] == [
        ("trigger", "critical"),
        ("resolve", "warning"),
    ]
    assert service.calls[0].body["payload"]["severity"] == "critical"


def test_pagerduty_resolves_a_failure_while_drift_goes_on(service):
    failing = Alert(FAILING, "fruit", "No such file.", STARTED, BASE_URL)
    route(apprise=PAGERDUTY).send(message(recovered(failing), firing=[drift()]))
    assert events(service) == [("resolve", "driftmon/fruit/DriftmonMonitorFailing/warning")]


@pytest.mark.parametrize(
    ("url", "resolving"),
    [("splunk://route@key", "RECOVERY"), ("pagertree://int_abcdefgh", "resolve"), ("signl4://secret", "resolved")],
)
def test_other_pagers_resolve_the_incident_that_they_opened(service, url, resolving):
    for sent in (message(drift()), message(recovered(drift()))):
        route(apprise=url).send(sent)
    opened, closed = (list(call.body.values()) for call in service.calls)
    assert all("driftmon/fruit/DistributionDrift/warning" in each for each in (opened, closed))
    assert (resolving in opened, resolving in closed) == (False, True)


def test_a_pager_that_cannot_resolve_hears_no_all_clear(service):
    assert not route(apprise="spike://" + "a" * 32).send(message(recovered(drift())))
    assert service.calls == []


def test_the_plugins_that_are_treated_apart_exist():
    assert {*_FIRING_ONLY, *_INCIDENT_NAMES} <= {plugin.__name__ for plugin in NotificationManager().plugins()}


@pytest.mark.parametrize(
    ("status", "kind"), [(400, AmbiguousDeliveryError), (403, DeliveryError), (302, DeliveryError)]
)
def test_a_failure_gives_its_status_and_no_secret(service, debug_log, status, kind):
    service.status = status
    with pytest.raises(DeliveryError, match=f"answered {status}") as caught:
        route(apprise=SLACK).send(message(drift()))
    assert type(caught.value) is kind
    assert "hunter2" not in f"{caught.value} {debug_log()}"


def test_a_url_that_apprise_does_not_know_is_not_quoted(debug_log):
    with pytest.raises(DeliveryError, match="does not accept its URL") as caught:
        route(apprise="slak://hunter2").send(message(drift()))
    assert "hunter2" not in f"{caught.value} {debug_log()}"
