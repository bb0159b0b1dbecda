"""A real Alertmanager takes our alerts, and its own webhook has the shape of ours."""

import subprocess
import time
from contextlib import contextmanager
from datetime import datetime

import pytest
import yaml

from driftmon.config import load
from tests.notify.kit import deliver_once, drift, listener, message, post, recovered, route
from tests.project import FRUIT, eventually, get
from tests.servers import free_port, require

DAY = 86400


def alertmanager(folder, address, webhook):
    receivers = [{"name": "team", "webhook_configs": [{"url": webhook}]}]
    settings = {"route": {"receiver": "team", "group_by": ["monitor"], "group_wait": "0s"}, "receivers": receivers}
    (folder / "alertmanager.yml").write_text(yaml.safe_dump(settings), encoding="utf-8")
    return running_alertmanager(folder, address)


@contextmanager
def running_alertmanager(folder, address):
    flags = ["--config.file=alertmanager.yml", "--storage.path=data", "--cluster.listen-address="]
    command = [require("prometheus-alertmanager"), *flags, f"--web.listen-address={address}"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            eventually(lambda: get(f"http://{address}/-/ready").ok)
            yield lambda: get(f"http://{address}/api/v2/alerts").json()
        finally:
            process.kill()


@pytest.fixture
def address():
    return f"127.0.0.1:{free_port()}"


def configured(project, address, **monitor):
    project.configure({**FRUIT, **monitor}, receivers=[{"name": "am", "alertmanager": f"http://{address}"}])
    return load(project.config)


def test_alerts_fire_change_severity_and_resolve(project, store, address, sink):
    config, critical = configured(project, address), drift(severity="critical", segment='city="Zürich"')
    with alertmanager(project.folder, address, sink.url) as active:
        for alerts, expected in [
            ([drift()], [drift()]),
            ([recovered(drift()), critical], [critical]),
            ([recovered(critical)], []),
        ]:
            post(store, config, *alerts)
            assert deliver_once(store, config) == []
            assert [(each["labels"], each["annotations"]) for each in active()] == [
                (each.labels(), each.annotations()) for each in expected
            ]


@pytest.mark.parametrize(("schedule", "days"), [("1d", 1), ("0 6 * * mon", 7)])
def test_a_run_with_nothing_new_tells_a_restarted_alertmanager_for_three_schedules(
    project, store, address, sink, schedule, days
):
    post(store, configured(project, address).model_copy(update={"receivers": ()}), drift())
    with alertmanager(project.folder, address, sink.url) as active:
        deliver_once(store, configured(project, address, schedule=schedule))
        (alert,) = active()
    assert alert["startsAt"].startswith("2024-01-01T00:00:00")
    assert 3 * days < (datetime.fromisoformat(alert["endsAt"]).timestamp() - time.time()) / DAY < 4 * days + 0.01


def test_an_alert_outlasts_a_month_where_nothing_says_when_the_next_run_is(project, store, address, sink):
    config = configured(project, address)
    post(store, config, drift())
    with alertmanager(project.folder, address, sink.url) as active:
        deliver_once(store, config)
        (alert,) = active()
    assert datetime.fromisoformat(alert["endsAt"]).timestamp() - time.time() > 31 * DAY


def test_our_webhook_posts_what_alertmanagers_does(project, store, address, sink):
    config = configured(project, address)
    with alertmanager(project.folder, address, sink.url), listener() as server:
        post(store, config, drift())
        deliver_once(store, config)
        theirs = eventually(lambda: sink.messages)[0]
        route(webhook=server.url).send(message(drift()))
    ours = server.calls[0].body
    del ours["title"], ours["message"]
    for payload in (ours, theirs):
        payload["externalURL"] = None
        payload["alerts"][0]["fingerprint"] = len(payload["alerts"][0]["fingerprint"])
    # Later versions add fields of their own.
    assert ours == {name: theirs[name] for name in ours}
    assert len(ours) == 10
