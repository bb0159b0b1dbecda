"""The daemon as a process: it runs, reloads, stops, is killed, and shares a store."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading

import pytest

from tests.notify.kit import listener
from tests.project import AFTER, BEFORE, FRUIT, Project, answers, eventually, get
from tests.servers import free_port, require

pytestmark = pytest.mark.skipif(os.name != "posix", reason="stops the daemon with signals")

DRIFTED = {2022: BEFORE, 2023: AFTER}
BUSY = {**FRUIT, "schedule": "1s"}
IDLE = {**FRUIT, "schedule": "0 0 29 2 *"}


def test_it_fires_outlasts_an_outage_and_a_kill_and_resolves(project, sink):
    project.write("fruit.csv", answers(DRIFTED))
    project.configure(BUSY, receivers=[{"name": "hook", "webhook": f"{sink.url}?token=hunter2"}])
    sink.status = 503
    with project.daemon("--log-json") as process:
        eventually(lambda: any(project.metric("driftmon_notification_failures_total")))
        assert project.metric("driftmon_notifications_pending") == [1]
        assert f"process {process.pid}" in project.cli("run", "--once", status=2).err
        process.kill()
    sink.status = 200
    with project.daemon("--log-json") as process:
        assert project.metric("driftmon_alert_firing") == [1]
        project.write("fruit.csv", answers({**DRIFTED, 2024: BEFORE}))
        eventually(lambda: sink.alerts("resolved"))
    assert (sink.statuses, process.returncode) == (["firing", "resolved"], 0)
    log = project.log.read_text("utf-8")
    assert any("It answered 503" in json.loads(line)["message"] for line in log.splitlines())
    assert not [file for file in project.folder.iterdir() if file != project.config and b"hunter2" in file.read_bytes()]


def test_it_reloads_and_takes_requests_without_waiting_for_a_schedule(project, sink):
    project.write("fruit.csv", answers(DRIFTED))
    project.configure(IDLE, receivers=[sink.receiver])
    with project.daemon() as process:
        eventually(lambda: sink.messages)
        project.write("driftmon.yaml", "monitors: [{name: broken}]")
        process.send_signal(signal.SIGHUP)
        eventually(lambda: project.metric("driftmon_config_last_reload_successful") == [0])
        assert project.metric("driftmon_drift", monitor="fruit") == [1]
        project.configure({**IDLE, "name": "renamed"}, receivers=[sink.receiver])
        eventually(lambda: len(sink.messages) == 3 and project.metric("driftmon_drift", monitor="renamed"))
        assert project.metric("driftmon_drift", monitor="fruit") == []
        project.cli("accept", "renamed")
        eventually(lambda: len(sink.messages) == 4)
    told = sorted((message["groupLabels"]["monitor"], message["status"]) for message in sink.messages)
    assert told == [(name, status) for name in ("fruit", "renamed") for status in ("firing", "resolved")]


def test_a_receiver_that_is_added_hears_once_of_what_fires_already(project, sink):
    project.write("fruit.csv", answers(DRIFTED))
    project.configure(IDLE)
    with project.daemon():
        eventually(lambda: project.metric("driftmon_alert_firing") == [1])
        project.configure(IDLE, receivers=[sink.receiver])
        eventually(lambda: sink.messages)
    project.run()
    assert sink.statuses == ["firing"]


def test_on_sigterm_it_finishes_the_delivery_in_flight(project):
    answer_now = threading.Event()
    with listener(lambda call: answer_now.wait(60) and 200) as server:
        project.write("fruit.csv", answers(DRIFTED))
        project.configure(IDLE, receivers=[{"name": "hook", "webhook": server.url}])
        with project.daemon() as process:
            eventually(lambda: server.calls)
            process.terminate()
            eventually(lambda: project.get("/-/ready").status_code == 503)
            answer_now.set()
            assert process.wait(20) == 0
        project.run()
    assert len(server.calls) == 1


@pytest.mark.skipif(sys.platform != "linux", reason="limits the size of another process's files")
def test_a_full_disk_shows_in_the_metrics_and_loses_nothing(project, sink):
    import resource

    project.write("fruit.csv", answers({2021: BEFORE, 2022: BEFORE}))
    project.configure(BUSY, receivers=[sink.receiver])
    with project.daemon() as process:
        eventually(lambda: project.metric("driftmon_drift") == [0])
        unlimited = resource.prlimit(process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, (20_000, unlimited[1]))
        project.write("fruit.csv", answers({2021: BEFORE, **DRIFTED}))
        eventually(lambda: project.metric("driftmon_failing") == [1])
        assert any(project.metric("driftmon_store_errors_total"))
        resource.prlimit(process.pid, resource.RLIMIT_FSIZE, unlimited)
        eventually(lambda: sink.alerts("firing") and project.metric("driftmon_failing") == [0])
    assert "not full" in project.log.read_text("utf-8")


def test_a_taken_port_is_an_error_that_runs_nothing(project):
    project.write("fruit.csv", answers(DRIFTED))
    project.configure(IDLE)
    host, _, port = project.listen.partition(":")
    with socket.create_server((host, int(port))):
        assert "change `listen`" in project.process("run", status=2).err
    assert project.results("history") == []


def test_a_run_with_nothing_to_deliver_loads_no_server_scheduler_or_http_library(project, sink):
    project.write("fruit.csv", answers({2022: BEFORE, 2023: BEFORE}))
    project.configure(FRUIT, receivers=[sink.receiver, {"name": "am", "alertmanager": sink.url}])
    project.run()
    program = "import sys; from driftmon.cli.app import invoke; invoke(['run', '--once']); print(*sys.modules)"
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=project.folder, capture_output=True, text=True, check=True
    )
    loaded = set(done.stdout.split())
    assert "driftmon.daemon.once" in loaded
    assert not loaded & {"flask", "apscheduler", "prometheus_client", "requests", "apprise"}


def test_a_real_prometheus_scrapes_it_with_the_token(project):
    project.write("fruit.csv", answers(DRIFTED))
    project.configure(IDLE, auth={"token": "hunter2"})
    job = {"job_name": "driftmon", "bearer_token": "hunter2", "static_configs": [{"targets": [project.listen]}]}
    project.write("prometheus.yml", json.dumps({"global": {"scrape_interval": "200ms"}, "scrape_configs": [job]}))
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yml", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen([require("prometheus"), *flags], cwd=project.folder, stderr=subprocess.DEVNULL) as prometheus:
        try:
            with project.daemon():
                query = f"http://{address}/api/v1/query?query=driftmon_score_nats>driftmon_threshold_nats"
                (found,) = eventually(lambda: get(query).json()["data"]["result"])
        finally:
            prometheus.kill()
    assert (found["metric"]["feature"], float(found["value"][1])) == ("fruit", pytest.approx(0.41589, abs=1e-5))


def test_replicas_tell_once_through_a_restart_of_the_database_and_a_kill(tmp_path, postgres, postgres_server, sink):
    replicas = [Project(tmp_path / name) for name in ("one", "two")]
    source = {"path": str(replicas[0].write("fruit.csv", answers(DRIFTED)))}
    for replica in replicas:
        replica.configure({**BUSY, "source": source}, store=postgres, receivers=[sink.receiver])

    def leading():
        return [replica.metric("driftmon_leader") == [1] for replica in replicas]

    with replicas[0].daemon() as first, replicas[1].daemon() as second:
        eventually(lambda: replicas[1].metric("driftmon_alert_firing") == [1])
        eventually(lambda: replicas[1].metric("driftmon_notifications_pending") == [0])
        assert leading() == [True, False]
        with postgres_server.stopped():
            eventually(lambda: not any(leading()) and replicas[0].metric("driftmon_store_up") == [0])
        eventually(lambda: any(leading()))
        (first if leading()[0] else second).kill()
        replicas[0].write("fruit.csv", answers({**DRIFTED, 2024: BEFORE}))
        eventually(lambda: sink.alerts("resolved"))
    assert sink.statuses == ["firing", "resolved"]
    assert not any("Traceback" in replica.log.read_text("utf-8") for replica in replicas)
