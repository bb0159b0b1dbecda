"""A user's folder of data and configuration, the command run in it, a daemon, and a webhook that listens."""

import contextlib
import io
import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import pytest
import requests
import yaml
from prometheus_client.parser import text_string_to_metric_families

from driftmon.cli.app import invoke
from tests.servers import free_port

COMMAND = [sys.executable, "-m", "driftmon"]
# From one to the other, KL is 0.3·ln 4.
BEFORE = {"apple": 50, "banana": 40, "cantaloupe": 10}
AFTER = {"apple": 50, "banana": 10, "cantaloupe": 40}
FRUIT = {
    "name": "fruit",
    "source": {"path": "fruit.csv"},
    "time": "year",
    "window": "year",
    "baseline": "first",
    "features": ["fruit"],
}


def answers(years):
    """The columns of a survey with a row an answer, from {year: {fruit: pupils}}."""
    rows = [(year, fruit) for year, counts in years.items() for fruit, pupils in counts.items() for _ in range(pupils)]
    return {"year": [year for year, _ in rows], "fruit": [fruit for _, fruit in rows]}


def eventually(probe, seconds=60):
    """Waits for `probe` to give something true, and returns that. A server may refuse connections meanwhile."""
    give_up = time.monotonic() + seconds
    while True:
        with contextlib.suppress(OSError):
            if found := probe():
                return found
        assert time.monotonic() < give_up, f"waited {seconds} s in vain"
        time.sleep(0.05)


def get(url, **options):
    with requests.Session() as session:
        # A proxy named in the environment cannot reach this machine's loopback.
        session.trust_env = False
        return session.get(url, timeout=30, **options)


class Ended(NamedTuple):
    status: int
    out: str
    err: str

    def expecting(self, status):
        assert self.status == status, f"exit status {self.status}\n{self.out[-2000:]}\n{self.err[-2000:]}"
        assert "Traceback" not in self.err, self.err
        return self


class Project:
    def __init__(self, folder):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder, self.config, self.log = folder, folder / "driftmon.yaml", folder / "daemon.log"
        self.listen = f"127.0.0.1:{free_port()}"
        self.url = f"http://{self.listen}"

    def write(self, name, content):
        """Text, or columns as CSV or Parquet. The file appears whole, so that a daemon never sees half of it."""
        import pandas as pd

        path, unfinished = self.folder / name, self.folder / ".unfinished"
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            unfinished.write_text(content, encoding="utf-8")
        elif path.suffix == ".parquet":
            pd.DataFrame(content).to_parquet(unfinished, index=False)
        else:
            pd.DataFrame(content).to_csv(unfinished, index=False)
        return unfinished.replace(path)

    def configure(self, *monitors, **settings):
        """Test data is old, so it never counts as stale unless a monitor says otherwise."""
        document = {"listen": self.listen, "defaults": {"alert": {"stale_after": "never"}}, **settings}
        self.write(self.config.name, yaml.safe_dump({**document, "monitors": list(monitors)}, sort_keys=False))

    def cli(self, *arguments, status=0):
        """The command in this process, which is quick."""
        out, err = io.StringIO(), io.StringIO()
        with contextlib.chdir(self.folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            ended = invoke([str(each) for each in arguments])
        return Ended(ended, out.getvalue(), err.getvalue()).expecting(status)

    def process(self, *arguments, status=0, **options):
        """The command in a process of its own."""
        command = [*COMMAND, *map(str, arguments)]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, encoding="utf-8", timeout=300, **options)
        return Ended(done.returncode, done.stdout, done.stderr).expecting(status)

    def results(self, *arguments, status=0):
        return json.loads(self.cli(*arguments, "--json", status=status).out, parse_constant=pytest.fail)["results"]

    def run(self, *options):
        """Does what is due, and returns every stored result."""
        self.cli("run", "--once", *options)
        return self.results("history")

    @contextlib.contextmanager
    def daemon(self, *options, **popen):
        """Gives the process once it is ready, and stops it afterwards. Its output is in `self.log`."""
        with self.log.open("ab") as log:
            process = subprocess.Popen([*COMMAND, "run", *options], cwd=self.folder, stdout=log, stderr=log, **popen)
        try:
            eventually(lambda: process.poll() is not None or self.get("/-/ready").ok)
            assert process.poll() is None, self.log.read_text("utf-8")
            yield process
        finally:
            process.terminate()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(20)
            process.kill()

    def get(self, path, **options):
        return get(self.url + path, **options)

    def metric(self, name, **labels):
        """The values of the daemon's series that have this name and these labels."""
        samples = (
            each for family in text_string_to_metric_families(self.get("/metrics").text) for each in family.samples
        )
        return [each.value for each in samples if each.name == name and labels.items() <= each.labels.items()]


class Sink(ThreadingHTTPServer):
    """A webhook on loopback. It answers with `status`, and keeps the messages that it took and those it refused."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _SinkHandler)
        self.url = f"http://127.0.0.1:{self.server_port}/drift"
        self.receiver = {"name": "hook", "webhook": self.url}
        self.status, self.messages, self.refused = 200, [], []

    @property
    def statuses(self):
        return [message["status"] for message in self.messages]

    def alerts(self, status, name="DistributionDrift"):
        told = (alert for message in self.messages for alert in message["alerts"])
        return [alert for alert in told if (alert["status"], alert["labels"]["alertname"]) == (status, name)]


class _SinkHandler(BaseHTTPRequestHandler):
    def do_POST(self):
        message, status = json.loads(self.rfile.read(int(self.headers["Content-Length"]))), self.server.status
        (self.server.messages if status < 300 else self.server.refused).append(message)
        self.send_response_only(status)
        self.end_headers()


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "project")


@pytest.fixture
def sink():
    with Sink() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
