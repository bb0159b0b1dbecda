"""A store that a release filled goes on where it left off: same history, nothing counted again, no alert sent twice.

`releases/fill.py` made the archives, each with a project's files and its store in SQLite and as a PostgreSQL dump.
"""

import json
import os
import tarfile
from pathlib import Path

import pytest

from driftmon import queries
from driftmon.store import Store
from tests.servers import execute
from tests.store.releases.fill import day_of_sales, save

RELEASES = sorted(Path(__file__).with_name("releases").glob("*.tar.gz"))
STORED = ("status", "kl", "rows", "baseline_rows", "provisional", "window_end", "measure", "score", "threshold")


@pytest.fixture(params=RELEASES, ids=lambda path: path.name.removesuffix(".tar.gz"))
def unpacked(request, project):
    with tarfile.open(request.param) as archive:
        archive.extractall(project.folder, filter="data")
    return project


@pytest.fixture(params=["sqlite", "postgres"])
def upgraded(request, unpacked, sink, monkeypatch):
    url = f"sqlite:///{unpacked.folder / 'driftmon.db'}"
    if request.param == "postgres":
        url = request.getfixturevalue("postgres")
        lines = (unpacked.folder / "postgres.sql").read_text(encoding="utf-8").splitlines()
        # What only psql understands, and settings that an older server may lack.
        execute(url, "\n".join(line for line in lines if not line.startswith(("\\", "SET "))))
    monkeypatch.setenv("STORE", url)
    monkeypatch.setenv("HOOK", sink.url)
    return unpacked


def figures(results):
    """What was stored, by result. The newest of `trained` are scored again, since its baseline file has moved."""
    return {
        (each["monitor"], each["feature"], str(each["segment"]), each["window_start"]): [
            each[key] for key in (STORED[:6] if each["monitor"] == "trained" else STORED)
        ]
        for each in results
    }


def firing():
    with Store(os.environ["STORE"]) as store:
        return sorted(str(alert.labels()) for alert in queries.firing(store))


def make_unreadable(path):
    """Keeps the size and the time, by which an unchanged file is known."""
    before = path.stat()
    path.write_bytes(b"\xff" * before.st_size)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def test_the_first_run_after_an_upgrade_counts_nothing_changes_nothing_and_sends_nothing(upgraded, sink):
    released = figures(json.loads((upgraded.folder / "history.json").read_text(encoding="utf-8"))["results"])
    assert figures(upgraded.results("history")) == released
    before = firing()
    assert {"DistributionDrift", "DriftmonDataStale"} <= set("".join(before).split("'"))
    for path in (upgraded.folder / "days").iterdir():
        make_unreadable(path)
    assert figures(upgraded.run()) == released
    assert firing() == before
    assert sink.messages == []


def test_acceptances_and_holds_carry_over_to_new_windows(upgraded, sink):
    os.utime(upgraded.folder / "training.csv")
    save(upgraded.folder, "days/9.csv", day_of_sales(9, broken=True), "sales")
    upgraded.run()
    told = [alert["labels"] for message in sink.messages for alert in message["alerts"]]
    assert [labels for labels in told if labels.get("feature") in ("fruit", "price")] == []
    save(upgraded.folder, "days/10.csv", day_of_sales(10, broken=False), "sales")
    upgraded.run()
    recovered = {each["labels"]["monitor"] for each in sink.alerts("resolved") if each["labels"]["feature"] == "fruit"}
    assert recovered == {"shop", "unnamed", "trained", "table"}


def test_an_alert_that_the_release_first_saw_in_mid_fault_is_held_from_the_faults_start(upgraded):
    upgraded.run()
    with Store(os.environ["STORE"]) as store:
        assert "begun-in-a-fault" in {alert.monitor for alert in queries.firing(store)}


def test_a_view_that_a_user_made_from_ours_outlives_the_upgrade(upgraded):
    url = os.environ["STORE"]
    execute(url, "CREATE VIEW drifting AS SELECT monitor, feature FROM driftmon_results WHERE status = 'drift'")
    before = execute(url, "SELECT * FROM drifting")
    Store(url).close()
    assert before and sorted(execute(url, "SELECT * FROM drifting")) == sorted(before)
