"""What a webhook is posted, and what is made of its answer."""

import itertools

import pytest

from driftmon.config import Receiver
from driftmon.errors import DriftmonError
from driftmon.notify.outbox import send_test
from driftmon.notify.receivers import DeliveryError, RefusedError, posting
from tests.notify.kit import BASE_URL, drift, listener, message, raw_listener, recovered, route
from tests.servers import free_port


def posted(sent, **settings):
    with listener() as server:
        route(webhook=server.url, **settings).send(sent)
    (call,) = server.calls
    return call


def failure(url, **settings):
    with pytest.raises(DeliveryError) as caught:
        route(webhook=f"{url}/hunter2?token=hunter2", **settings).send(message(drift()))
    assert "hunter2" not in str(caught.value)
    return caught.value


def test_the_payload_tells_what_fired_and_what_its_alerts_share():
    body = posted(message(drift("fruit"), drift("size", score=0.2))).body
    assert (body["version"], body["status"], body["receiver"], body["externalURL"]) == ("4", "firing", "team", BASE_URL)
    assert set(body["commonLabels"]) == {"alertname", "monitor", "segment", "severity"}
    assert set(body["commonAnnotations"]) == {"window", "measure", "threshold"}
    first, second = body["alerts"]
    assert (first["startsAt"], first["endsAt"]) == ("2024-01-01T00:00:00Z", "0001-01-01T00:00:00Z")
    assert first["generatorURL"].startswith(f"{BASE_URL}/feature?")
    assert first["fingerprint"] != second["fingerprint"]


def test_an_alert_resolves_under_the_fingerprint_that_it_fired_with():
    (fired,), body = posted(message(drift())).body["alerts"], posted(message(recovered(drift(score=0.01)))).body
    (alert,) = body["alerts"]
    assert (body["status"], alert["status"], alert["endsAt"]) == ("resolved", "resolved", "2024-01-01T00:01:00Z")
    assert alert["fingerprint"] == fired["fingerprint"]
    assert "still_firing" not in alert["annotations"]


def test_a_change_of_severity_is_no_all_clear():
    body = posted(message(recovered(drift()), drift(severity="critical"))).body
    assert (body["status"], [alert["status"] for alert in body["alerts"]]) == ("firing", ["resolved", "firing"])


def test_a_recovery_says_how_many_alerts_go_on():
    body = posted(message(recovered(drift("fruit")), firing=[drift("size")])).body
    assert body["commonAnnotations"]["still_firing"] == "1"


def test_the_group_is_resolved_only_with_the_last_alert_that_the_receiver_wants():
    critical = drift("fruit", severity="critical")
    partly = message(recovered(critical), firing=[drift("size")])
    assert posted(partly).body["status"] == "firing"
    assert posted(partly, min_severity="critical").body["status"] == "resolved"


def test_the_payload_also_has_the_words_that_people_get():
    body = posted(message(drift())).body
    assert body["title"] == "fruit: drift in fruit"
    assert body["message"].startswith("fruit: cantaloupe rose")


def test_a_header_is_sent_even_where_netrc_has_a_password(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password other", encoding="utf-8")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert posted(message(drift()), headers={"Authorization": "Bearer abc"}).headers["Authorization"] == "Bearer abc"


def test_a_message_too_large_for_the_receiver_arrives_in_parts():
    alerts = [drift(f"f{number}") for number in range(10)]
    with listener(lambda call: 413 if len(call.body["alerts"]) > 3 else 200) as server:
        route(webhook=server.url).send(message(*alerts))
    taken = [alert for call in server.calls if len(call.body["alerts"]) <= 3 for alert in call.body["alerts"]]
    assert [alert["labels"] for alert in taken] == [alert.labels() for alert in alerts]


@pytest.mark.parametrize("status", [301, 302, 307, 400, 401, 403, 404, 408, 413, 422, 429, 500, 503, 999])
def test_only_an_answer_that_faults_the_message_is_a_refusal(status):
    with listener(lambda call: status) as server:
        error = failure(server.url)
    assert (isinstance(error, RefusedError), len(server.calls)) == (status in (400, 413, 422), 1)
    assert str(status) in str(error)


def test_a_receiver_that_is_down_is_said_to_be():
    assert "cannot be reached" in str(failure(f"http://127.0.0.1:{free_port()}"))


def test_rubbish_for_an_answer_is_no_delivery():
    with raw_listener(lambda: [b"220 hunter2 mail ready\r\n"]) as server:
        assert "not HTTP" in str(failure(server.url))
        assert "TLS failed" in str(failure(server.url.replace("http", "https")))


def test_silence_is_no_delivery(monkeypatch):
    monkeypatch.setattr(posting, "REPLY_SECONDS", 0.05)
    with raw_listener(list) as server:
        assert "in time" in str(failure(server.url))


@pytest.mark.parametrize("status", [200, 302])
def test_an_answer_without_end_is_not_waited_for(status):
    head = b"HTTP/1.1 %d X\r\nLocation: /elsewhere\r\n\r\n" % status
    with raw_listener(lambda: itertools.chain([head], itertools.repeat(b"x" * 1000))) as server:
        assert route(webhook=server.url).send(message(drift())) if status == 200 else failure(server.url)


def test_libraries_log_no_secret_at_any_level(debug_log):
    with raw_listener(lambda: [b"HTTP/1.1 500 X\r\nnot a header\r\n\r\n"]) as server:
        failure(server.url)
    assert "hunter2" not in debug_log()


def test_a_test_reaches_a_receiver_that_wants_only_critical_alerts():
    with listener() as server:
        send_test(Receiver(name="team", webhook=server.url, min_severity="critical"), BASE_URL)
    assert server.calls[0].body["commonLabels"]["alertname"] == "DriftmonTest"


def test_a_test_tries_every_url_and_names_those_that_fail():
    with listener(lambda call: 404) as wrong, listener() as right, pytest.raises(DriftmonError) as caught:
        send_test(Receiver(name="team", alertmanager=[wrong.url, right.url, wrong.url]), BASE_URL)
    assert [line.partition(".")[0] for line in str(caught.value).splitlines()] == [
        "The test did not reach team",
        "The test did not reach team (URL 3)",
    ]
    assert len(right.calls) == 1
