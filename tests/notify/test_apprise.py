"""Words for people, through Apprise: real mail, and stand-ins for Slack and PagerDuty on loopback."""

import json
from urllib.parse import urlsplit

import pytest
import requests
from apprise.manager_plugins import NotificationManager

from driftmon.alerts.alert import Alert
from driftmon.alerts.checks.failing import FAILING
from driftmon.notify.receivers import DeliveryError, RefusedError
from driftmon.notify.receivers.apprise import _FIRING_ONLY, _INCIDENT_NAMES
from tests.notify.kit import BASE_URL, STARTED, drift, listener, mail_server, message, recovered, route

SLACK = "slack://T0AAAAAAA/B0AAAAAAA/hunter2hunter2hunter2xxx"
PAGERDUTY = "pagerduty://routing@hunter2"


@pytest.fixture
def service(monkeypatch):
    """Whatever host Apprise posts to, the request lands here."""
    with listener(lambda call: server.status) as server:
        server.status = 200
        request = requests.Session.request

        def to_listener(session, method, url, **more):
            address = urlsplit(url)
            return request(session, method, f"{server.url}{address.path}?{address.query}", **more)

        monkeypatch.setattr(requests.Session, "request", to_listener)
        monkeypatch.setattr("apprise.url.URLBase.throttle", lambda *_, **__: None)
        yield server


def events(service):
    return [(call.body["event_action"], call.body["dedup_key"]) for call in service.calls]


def test_mail_arrives_with_labels_as_text():
    with mail_server() as inbox:
        route(apprise=f"{inbox.url}&to=team@shop.example").send(
            message(drift("größe\r\nBcc: x", summary="<b>big</b> rose"))
        )
    (mail,) = inbox.mails["team@shop.example"]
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


@pytest.mark.parametrize("url", ["opsgenie://key", "jira://key"])
def test_opsgenie_and_jira_close_the_alert_by_the_alias_that_opened_it(service, url):
    service.reply = b'{"requestId": "1"}'
    for sent in (message(drift()), message(recovered(drift()))):
        route(apprise=url).send(sent)
    opened, closed = service.calls
    assert opened.body["alias"] == "driftmon/fruit/DistributionDrift/warning"
    assert closed.path.endswith("/v2/alerts/driftmon%2Ffruit%2FDistributionDrift%2Fwarning/close?identifierType=alias")
    assert closed.headers["Authorization"] == opened.headers["Authorization"]


def test_better_stack_logs_an_all_clear_though_it_would_not_page_for_one(service):
    all_clear = message(recovered(drift()))
    assert route(apprise="betterstack://token@logs.example.com").send(all_clear)
    assert not route(apprise="betterstack://token/me@shop.example").send(all_clear)


def test_a_pager_that_cannot_resolve_hears_no_all_clear(service):
    assert not route(apprise="spike://" + "a" * 32).send(message(recovered(drift())))
    assert service.calls == []


def test_the_plugins_that_are_treated_apart_exist():
    assert {*_FIRING_ONLY, *_INCIDENT_NAMES} <= {plugin.__name__ for plugin in NotificationManager().plugins()}


@pytest.mark.parametrize(("status", "kind"), [(400, RefusedError), (403, DeliveryError), (302, DeliveryError)])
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
