"""The image, built and run by buildah. That is slow, so it happens only where IMAGE_BASE names a base image."""

import json
import os
import subprocess

import pytest

from tests.deploy.grafana import DEPLOY
from tests.project import eventually
from tests.servers import free_port, require

pytestmark = pytest.mark.skipif(not os.environ.get("IMAGE_BASE"), reason="runs only under `make test-image`")


def buildah(*arguments):
    done = subprocess.run([require("buildah"), *map(str, arguments)], capture_output=True, encoding="utf-8")
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout.strip()


@pytest.fixture(scope="module")
def image():
    name = f"localhost/driftmon-test-{os.getpid()}"
    buildah("build", "--format=docker", f"--build-arg=BASE={os.environ['IMAGE_BASE']}", "--tag", name, DEPLOY.parent)
    yield name
    buildah("rmi", name)


@pytest.fixture(scope="module")
def container(image):
    name = buildah("from", "--pull-never", image)
    yield name
    buildah("rm", name)


def test_it_runs_as_a_user_who_cannot_change_the_program(container):
    assert buildah("run", container, "id", "-u") == "11951"
    assert buildah("run", container, "find", "/opt", "-writable", "-not", "-type", "l") == ""


def test_it_holds_the_drivers_but_no_build_tool(container):
    found = (
        "from importlib.util import find_spec; print([bool(find_spec(each)) for each in ('psycopg', 'uv', 'pytest')])"
    )
    assert buildah("run", container, "python", "-c", found) == "[True, False, False]"


def test_the_example_drifts_and_the_health_check_follows_the_daemon(image, container):
    settings = json.loads(buildah("inspect", "--type=image", image))["Docker"]["config"]
    # The container may share this machine's network, so it moves to a free port on loopback.
    port = str(free_port())
    buildah("run", container, "sed", "-i", f"s/0.0.0.0:11951/127.0.0.1:{port}/", "driftmon.yaml")
    probe = [word.replace("11951", port) for word in settings["Healthcheck"]["Test"][1:]]
    check = [require("buildah"), "run", container, *probe]

    def healthy():
        return subprocess.run(check, capture_output=True).returncode == 0

    def statuses():
        results = json.loads(buildah("run", container, "driftmon", "status", "fruit", "--json"))["results"]
        return [result["status"] for result in results]

    assert not healthy()
    daemon = subprocess.Popen([require("buildah"), "run", container, *settings["Entrypoint"], *settings["Cmd"]])
    try:
        eventually(healthy)
        assert eventually(statuses) == ["drift"]
    finally:
        daemon.terminate()
        daemon.wait(30)
    eventually(lambda: not healthy())
