"""Messages leave the outbox at least once and in order, whatever the receiver or the store does."""

import threading
from itertools import pairwise

import pytest

from driftmon.config import load
from driftmon.errors import StoreError
from driftmon.notify import delivery as delivery_module
from driftmon.notify.delivery import DeliveryStats
from driftmon.notify.queue import RouteQueue
from driftmon.notify.receivers import RefusedError
from driftmon.store import outbox
from tests.notify.kit import deliver_once, delivering, drift, listener, mail_server, post, recovered
from tests.project import FRUIT, eventually


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(delivery_module, "FIRST_PAUSE_SECONDS", 0.01)
    monkeypatch.setattr(delivery_module, "LONGEST_PAUSE_SECONDS", 0.08)


@pytest.fixture
def configure(project):
    def configured(*receivers, **monitor):
        project.configure({**FRUIT, **monitor}, receivers=list(receivers))
        return load(project.config)

    return configured


def backlogs(store):
    with store.read() as db:
        return outbox.backlogs(db)


def features(messages):
    return [message["commonLabels"]["feature"] for message in messages]


def test_a_long_backlog_arrives_in_order_after_an_outage_and_a_restart(store, sink, configure):
    config, names, stats = configure(sink.receiver), [f"f{number}" for number in range(45)], DeliveryStats()
    post(store, config, *map(drift, names))
    sink.status = 503
    (sentence,) = deliver_once(store, config, stats)
    assert "hook wait for the next run. It answered 503" in sentence
    assert (set(features(sink.refused)), backlogs(store)) == ({"f0"}, {"hook": (45, 0)})
    sink.status = 200
    assert deliver_once(store, config, stats) == []
    assert (features(sink.messages), backlogs(store)) == (names, {})
    assert (stats.delivered["hook"], stats.failed["hook"]) == (45, len(sink.refused))


def test_pauses_between_tries_double_up_to_a_limit(store, sink, configure, caplog):
    config = configure(sink.receiver)
    post(store, config, drift())
    sink.status = 500
    with delivering(store, config):
        eventually(lambda: len(caplog.messages) >= 5)
        sink.status = 200
        eventually(lambda: sink.messages)
    assert [line.split()[-1] for line in caplog.messages[:5]] == ["0.01s.", "0.02s.", "0.04s.", "0.08s.", "0.08s."]


def refusing(*names):
    """Return an answer that is 400 to messages about the features in its `refused`, and keeps the others in `taken`."""

    def answer(call):
        if call.body["commonLabels"]["feature"] in answer.refused:
            return 400
        answer.taken.append((call.body["alerts"][0]["status"], call.body["commonLabels"]["feature"]))
        return 200

    answer.refused = set(names)
    answer.taken = []
    return answer


def test_refused_messages_hold_up_no_other_and_arrive_once_they_are_taken(store, configure):
    names = [f"bad{number}" for number in range(25)]
    answer = refusing(*names)
    with listener(answer) as server:
        config = configure({"name": "hook", "webhook": server.url})
        post(store, config, *map(drift, names), drift("good"))
        (sentence,) = deliver_once(store, config)
        assert "It answered 400" in sentence
        assert (answer.taken, backlogs(store)) == ([("firing", "good")], {"hook": (25, 0)})
        answer.refused.clear()
        assert deliver_once(store, config) == []
    assert answer.taken == [("firing", name) for name in ("good", *names)]


def test_a_daemon_tries_a_refused_message_again_by_itself(store, sink, configure):
    config = configure(sink.receiver)
    post(store, config, drift())
    sink.status = 400
    with delivering(store, config):
        eventually(lambda: sink.refused)
        sink.status = 200
        eventually(lambda: sink.messages)


def test_a_fault_that_came_and_went_while_all_was_refused_is_told_before_the_next(store, configure):
    config, taken, is_refusing = configure({"name": "hook", "webhook": "http://127.0.0.1/unused"}), [], True

    def send(message):
        if is_refusing:
            raise RefusedError("It answered 400.")
        taken.append(message.id)
        return True

    post(store, config, drift(), recovered(drift()))
    with store.read() as db:
        queue = RouteQueue(store, outbox.messages.find(db)[0].receiver, send)
    queue.deliver(lambda: False, retry_refused=False)
    is_refusing = False
    post(store, config, drift())
    queue.deliver(lambda: False, retry_refused=False)
    assert len(taken) == 3 and taken == sorted(taken)


def test_a_refused_alert_does_not_fire_after_its_all_clear(store, configure):
    with listener(lambda call: 400 if call.body["alerts"][0]["status"] == "firing" else 200) as server:
        config = configure({"name": "hook", "webhook": server.url})
        post(store, config, drift(), recovered(drift()))
        assert deliver_once(store, config) == []
    assert backlogs(store) == {}


def test_an_old_refused_message_is_given_up_only_if_nothing_in_it_fires_and_others_are_taken(store, configure):
    answer = refusing("over", "lasting")
    with listener(answer) as server:
        config = configure({"name": "hook", "webhook": f"{server.url}/hunter2"})
        post(store, config, recovered(drift("over")), drift("lasting"))
        deliver_once(store, config)
        assert backlogs(store) == {"hook": (2, 0)}
        post(store, config, drift("good"))
        deliver_once(store, config)
    with store.read() as db:
        over, lasting = outbox.messages.find(db)
    assert ("400" in over.refusal, lasting.refusal) == (True, None)
    assert "hunter2" not in str(over)


@pytest.mark.parametrize("field", ["to", "cc"])
def test_a_refused_address_floods_nobody_and_gets_its_mail_once_it_exists(store, configure, field):
    def subjects(name):
        return [mail["Subject"].split()[-1] for mail in inbox.mails[f"{name}@shop.example"]]

    with mail_server() as inbox:
        recipients = "&to=ann@shop.example" + ("," if field == "to" else "&cc=") + "new@shop.example"
        config = configure({"name": "mail", "apprise": f"{inbox.url}{recipients}&bcc=log@shop.example"})
        inbox.unknown.add("new@shop.example")
        post(store, config, drift("first"), drift("second"))
        for _ in range(2):
            (sentence,) = deliver_once(store, config)
        assert "Only some of its recipients" in sentence
        with store.read() as db:
            assert "ann@" not in str(outbox.messages.find(db))
        inbox.unknown.clear()
        assert deliver_once(store, config) == []
    assert subjects("ann") == subjects("log") == subjects("new") == ["first", "second"]


def test_a_wrong_token_loses_nothing_and_a_reload_with_the_right_one_is_tried_at_once(store, configure, monkeypatch):
    monkeypatch.setattr(delivery_module, "FIRST_PAUSE_SECONDS", 600)
    monkeypatch.setattr(delivery_module, "LONGEST_PAUSE_SECONDS", 600)
    with listener(lambda call: 200 if call.path == "/right" else 401) as server:
        config, stats = configure({"name": "hook", "webhook": f"{server.url}/wrong"}), DeliveryStats()
        post(store, config, drift())
        with delivering(store, config, stats) as delivery:
            eventually(lambda: stats.failed["hook"])
            delivery.configure(configure({"name": "hook", "webhook": f"{server.url}/right"}))
            eventually(lambda: not backlogs(store))
    assert [call.path for call in server.calls] == ["/wrong", "/right"]


def test_a_wrong_key_that_is_answered_with_400_loses_nothing(store, configure):
    with listener(lambda call: 400 if call.path == "/wrong" else 200) as server:
        url = server.url.replace("http", "json")
        config = configure({"name": "chat", "apprise": f"{url}/wrong"})
        post(store, config, drift("first"), recovered(drift("last")))
        assert deliver_once(store, config)
        assert deliver_once(store, configure({"name": "chat", "apprise": f"{url}/right"})) == []
    assert [call.body["title"].split()[-1] for call in server.calls if call.path == "/right"] == ["first", "last"]


def test_a_slow_url_holds_up_neither_another_receiver_nor_its_own_other_url(store, sink, configure):
    answer_now = threading.Event()
    with listener(lambda call: answer_now.wait() and 200) as slow, listener() as quick:
        urls = [server.url.replace("http", "json") for server in (slow, quick)]
        config = configure({"name": "chat", "apprise": urls}, sink.receiver)
        post(store, config, drift("a"), drift("b"))
        with delivering(store, config):
            eventually(lambda: slow.calls and backlogs(store) == {"chat": (2, 0)})
            answer_now.set()
            eventually(lambda: not backlogs(store))
    assert (len(quick.calls), len(sink.messages)) == (2, 2)


def test_a_stop_lets_the_delivery_in_flight_end_and_begins_no_other(store, configure):
    answer_now = threading.Event()
    with listener(lambda call: answer_now.wait() and 200) as server:
        config = configure({"name": "hook", "webhook": server.url})
        post(store, config, drift("a"), drift("b"))
        with delivering(store, config) as delivery:
            eventually(lambda: server.calls)
            delivery.stop()
            answer_now.set()
    assert (len(server.calls), backlogs(store)) == (1, {"hook": (1, 0)})


def test_a_store_that_cannot_be_written_repeats_no_message(store, sink, configure):
    config, faults = configure(sink.receiver), [StoreError("The disk is full.")] * 3

    def full_at_first(db):
        if faults:
            raise faults.pop()

    post(store, config, drift())
    with delivering(store.guarded(full_at_first), config):
        eventually(lambda: not backlogs(store))
    assert len(sink.messages) == 1


def test_min_severity_keeps_warnings_away_and_an_easing_is_no_all_clear(store, sink, configure):
    config, critical = configure({**sink.receiver, "min_severity": "critical"}), drift(severity="critical")
    post(store, config, drift("mild"), recovered(drift("mild")), critical, recovered(critical), drift())
    deliver_once(store, config)
    assert [(each["status"], each["commonLabels"]["severity"]) for each in sink.messages] == [
        ("firing", "critical"),
        ("resolved", "critical"),
    ]
    assert sink.messages[1]["commonAnnotations"]["still_firing"] == "1"


def test_a_url_that_can_never_work_is_told_of_before_any_alert(store, sink, configure, caplog):
    config, stats = configure({"name": "chat", "apprise": "slak://hunter2"}, sink.receiver), DeliveryStats()
    with delivering(store, config, stats) as delivery:
        delivery.prepare()
    assert "Nothing can be delivered to chat" in caplog.text
    assert (stats.failed, sink.messages) == ({"chat": 1}, [])


def test_messages_for_a_receiver_that_was_removed_are_set_aside(store, sink, configure, caplog):
    post(store, configure(sink.receiver), drift())
    assert deliver_once(store, configure()) == []
    assert backlogs(store) == {"hook": (0, 1)}
    assert "no longer configured" in caplog.text


def test_every_alertmanager_is_reminded_of_what_it_wants_and_no_webhook_is(store, sink, configure, monkeypatch):
    monkeypatch.setattr(delivery_module, "REMIND_SECONDS", 0.02)
    with listener() as one, listener() as two, listener() as untold:
        cluster = {"name": "cluster", "alertmanager": [one.url, f"{two.url}/prefix/"], "min_severity": "critical"}
        config = configure(
            cluster, sink.receiver, {"name": "x", "alertmanager": untold.url}, notify=["cluster", "hook"]
        )
        post(store, configure(), drift("mild"), drift("grave", severity="critical"))
        with delivering(store, config):
            eventually(lambda: len(one.calls) >= 3 <= len(two.calls))
    assert {call.path for call in one.calls + two.calls} == {"/api/v2/alerts", "/prefix/api/v2/alerts"}
    assert {alert["labels"]["feature"] for call in one.calls + two.calls for alert in call.body} == {"grave"}
    assert all(before.body[0]["endsAt"] <= after.body[0]["endsAt"] for before, after in pairwise(one.calls))
    assert (untold.calls, sink.messages) == ([], [])
