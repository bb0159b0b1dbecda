"""The files under deploy/, each read by the program that it is meant for."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from driftmon.alerts.checks import KINDS
from driftmon.config import load
from driftmon.daemon.metrics import HELP
from tests.deploy.grafana import DEPLOY, Dashboard
from tests.servers import require

PASSWORDS = {"STORE_PASSWORD": "one", "READER_PASSWORD": "two", "GRAFANA_PASSWORD": "three"}


def call(program, *arguments, check=True, **options):
    found = shutil.which(program, path=DEPLOY.parent / ".tools" / "conda" / "bin") or require(program)
    done = subprocess.run([found, *map(str, arguments)], capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0 or not check, done.stdout + done.stderr
    return done


def compose(passwords, check=True):
    files = ["--env-file", DEPLOY / "compose" / ".env.example", "--file", DEPLOY / "compose" / "compose.yaml"]
    environment = {"PATH": os.environ["PATH"], **passwords}
    return call("docker-compose", *files, "config", "--format", "json", env=environment, check=check)


@pytest.fixture(scope="module")
def services():
    return json.loads(compose(PASSWORDS).stdout)["services"]


@pytest.fixture(scope="module")
def objects():
    return {
        each["kind"]: each for each in yaml.safe_load_all(call("kubectl", "kustomize", DEPLOY / "kubernetes").stdout)
    }


@pytest.mark.parametrize("left_out", PASSWORDS)
def test_compose_has_no_default_password(left_out):
    refusal = compose({name: value for name, value in PASSWORDS.items() if name != left_out}, check=False)
    assert refusal.returncode != 0 and left_out in refusal.stderr


def test_compose_publishes_on_loopback_only(services):
    assert {port["host_ip"] for service in services.values() for port in service.get("ports", ())} == {"127.0.0.1"}
    assert "ports" not in services["postgres"]


def test_compose_mounts_only_what_exists_and_read_only(services):
    mounts = [each for service in services.values() for each in service.get("volumes", ()) if each["type"] == "bind"]
    assert mounts and all(Path(mount["source"]).exists() and mount["read_only"] for mount in mounts)


def test_grafana_is_provisioned_with_what_its_dashboards_need(services):
    provisioning = DEPLOY / "grafana" / "provisioning"
    sources = yaml.safe_load((provisioning / "datasources" / "driftmon.yaml").read_text("utf-8"))["datasources"]
    wanted = {panel["datasource"]["type"] for name in ("now", "history") for panel in Dashboard(name).panels}
    assert {source["type"] for source in sources} == wanted
    assert all(re.search(r"(\w+):\d+", source["url"])[1] in services for source in sources)
    assert (
        services["grafana"]["environment"][sources[1]["secureJsonData"]["password"][1:]] == PASSWORDS["READER_PASSWORD"]
    )
    (provider,) = yaml.safe_load((provisioning / "dashboards" / "driftmon.yaml").read_text("utf-8"))["providers"]
    assert provider["options"]["path"] in [mount["target"] for mount in services["grafana"]["volumes"]]


@pytest.mark.parametrize("name", ["now", "history"])
def test_panels_are_described_and_do_not_overlap(name):
    dashboard = Dashboard(name)
    assert all(panel["description"] and panel["fieldConfig"]["defaults"]["unit"] for panel in dashboard.panels)
    places = [panel["gridPos"] for panel in dashboard.model["panels"]]
    cells = [(at["x"] + x, at["y"] + y) for at in places for x in range(at["w"]) for y in range(at["h"])]
    assert len(cells) == len(set(cells)) and max(x for x, _ in cells) == 23


def test_kubernetes_runs_two_replicas_that_are_probed_and_scraped(objects, tmp_path, monkeypatch):
    monkeypatch.setenv("STORE_URL", "postgresql://driftmon@127.0.0.1/driftmon")
    monkeypatch.setenv("TOKEN", "a token")
    (tmp_path / "driftmon.yaml").write_text(objects["ConfigMap"]["data"]["driftmon.yaml"], encoding="utf-8")
    config, deployment = load(tmp_path / "driftmon.yaml"), objects["Deployment"]["spec"]
    pod = deployment["template"]
    (container,) = pod["spec"]["containers"]
    assert deployment["replicas"] == 2 and config.auth
    assert config.address == ("0.0.0.0", container["ports"][0]["containerPort"])
    assert pod["spec"]["volumes"][0]["configMap"]["name"] == objects["ConfigMap"]["metadata"]["name"]
    assert [container[f"{kind}Probe"]["httpGet"]["path"] for kind in ("liveness", "readiness")] == [
        "/-/healthy",
        "/-/ready",
    ]
    service, scraping = objects["Service"], objects["ServiceMonitor"]["spec"]
    assert service["spec"]["selector"] == pod["metadata"]["labels"]
    assert scraping["selector"]["matchLabels"] == service["metadata"]["labels"]
    assert service["metadata"]["labels"][scraping["jobLabel"]] == "driftmon"
    assert scraping["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]


def test_systemd_accepts_the_unit_and_finds_it_hardened(tmp_path):
    unit = tmp_path / "driftmon.service"
    text = (DEPLOY / "systemd" / unit.name).read_text("utf-8")
    unit.write_text(text.replace("/opt/driftmon/bin", str(Path(sys.executable).parent)), encoding="utf-8")
    assert unit.name not in call("systemd-analyze", "verify", unit).stderr
    assert "OK" in call("systemd-analyze", "security", "--offline=true", "--threshold=20", unit).stdout


@pytest.mark.parametrize("name", ["rules", "alerts"])
def test_the_rules_pass_their_unit_tests(name):
    assert "SUCCESS" in call("promtool", "test", "rules", DEPLOY / "prometheus" / f"{name}_test.yml").stdout


def test_each_of_driftmons_own_alerts_has_a_rule():
    rules = (DEPLOY / "prometheus" / "alerts.yml").read_text("utf-8")
    assert set(re.findall(r"- alert: (\w+)", rules)) == {kind.alertname for kind in KINDS}


@pytest.mark.parametrize("name", ["rules", "alerts"])
def test_every_rule_has_a_unit_test_and_reads_real_metrics(name):
    rules, tests = ((DEPLOY / "prometheus" / f"{name}{end}.yml").read_text("utf-8") for end in ("", "_test"))
    assert set(re.findall(r"- alert: (\w+)", rules)) == set(re.findall(r"alertname: (\w+)", tests))
    assert set(re.findall(r"driftmon_\w+", rules)) <= HELP.keys()
