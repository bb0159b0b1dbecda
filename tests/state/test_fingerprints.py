"""Fingerprints keep the values that 0.1.0 gave them. Others would lose a history, recount it or send alerts again."""

import os
from pathlib import Path

import pytest

from driftmon.config import FileSource, Monitor
from driftmon.sources import open_source
from driftmon.sources.base import MemoryNotes, Scope
from driftmon.state import fingerprints
from driftmon.state.reader import MonitorReader
from driftmon.store import Store
from driftmon.windows import Calendar

PLAIN = {"name": "m", "source": "/data/rows.csv", "time": "day", "window": "day", "baseline": "first", "features": "x"}
SETTINGS = {
    "plain": {},
    "untimed": {"time": None, "window": None, "baseline": "previous"},
    "grouped": {
        "window": "15m",
        "timezone": "Europe/Oslo",
        "time_format": "%d/%m/%Y %H:%M",
        "segment_by": ["a", "b"],
        "weight": "w",
        "count": "n",
        "baseline": {"seasonal": "week", "periods": 3},
    },
    "workbook": {
        "source": {"path": "/data/a.xlsx", "sheet": "S", "skip_rows": 1, "where": {"c": ["SE", None, "NO"]}},
        "baseline": {"from": "2020", "to": "2021-06"},
    },
    "query": {
        "source": {"url": "sqlite:////data/a.db", "query": "SELECT  *\nFROM t"},
        "threshold": {"at_least": 0.1},
        "smoothing": {"epsilon": 0.001},
        "measure": "js",
    },
    "edges": {
        "features": [
            {
                "name": "x",
                "edges": [1, 2.5],
                "special": [-999],
                "threshold": 0.2,
                "expect": {"normal": {"mean": 1, "sd": 2}},
            }
        ]
    },
    "options": {"features": [{"name": "x", "split": ";", "options": ["a;b"], "map": {"A": "a"}, "labels": "fold"}]},
    "joint": {"features": [{"name": "x", "columns": ["a", "b"], "bins": 8, "smoothing": "kernel"}]},
    "file baseline": {"baseline": {"source": {"path": "/data/train.csv", "decimal": ","}}},
    "table baseline": {"baseline": {"source": {"url": "sqlite:////data/a.db", "table": "train"}}},
}


def monitor_with(settings):
    return Monitor.model_validate(PLAIN | SETTINGS[settings], context=Path("/"))


@pytest.mark.parametrize(
    ("settings", "history", "feature"),
    [
        ("plain", "50bf4a9e147ba7cd", "c47f5dae685919b1"),
        ("untimed", "e1a90ec18ab0bfa9", "c47f5dae685919b1"),
        ("grouped", "b5604f3f9ccf3cc3", "c47f5dae685919b1"),
        ("workbook", "21d457f158cc671e", "c47f5dae685919b1"),
        ("query", "e2aa374e3a7a5096", "c47f5dae685919b1"),
        ("edges", "50bf4a9e147ba7cd", "51e82a93d19f5694"),
        ("options", "50bf4a9e147ba7cd", "cb912ae21035e04a"),
        ("joint", "50bf4a9e147ba7cd", "b872b3379a270fc2"),
    ],
)
def test_histories_and_features_keep_their_identities(settings, history, feature):
    monitor = monitor_with(settings)
    assert fingerprints.history_identity(monitor) == history
    assert fingerprints.feature_identity(monitor.features[0]) == feature


@pytest.mark.parametrize(
    ("settings", "baseline", "scoring"),
    [
        ("plain", "96c62886d0037405", "6f6861caad00b56b"),
        ("untimed", "bbaf2c9aef357995", "15c8b76837090e42"),
        ("grouped", "5e3cf615ae9f04f2", "6411a3d5dd127859"),
        ("workbook", "65eb2900ac325d1e", "3fe86152b71122eb"),
        ("query", "96c62886d0037405", "77805a327d10e49d"),
        ("edges", "7d615f1a5fc8b2a2", "b8317e81c09aaf1f"),
        ("options", "96c62886d0037405", "e9c8c2f4d167c68f"),
        ("joint", "96c62886d0037405", "b0d04584eb153df5"),
        ("file baseline", "3157535013200f0c", "d1b6e0c5f6dfa523"),
        ("table baseline", "d70217f3ef615160", "6b711d4c74a7680c"),
    ],
)
def test_baselines_and_scoring_settings_keep_their_fingerprints(tmp_path, settings, baseline, scoring):
    monitor = monitor_with(settings)
    with Store(f"sqlite:///{tmp_path / 'store.db'}", create=False) as store:
        stored = MonitorReader(store, monitor, 0)
    stored.history.reference_stamp = {"file baseline": "aa bb cc", "table baseline": "aa bb "}.get(settings, "")
    assert stored.baseline_fingerprint(monitor.features[0]) == baseline
    assert stored.scoring_fingerprint(monitor.features[0]) == scoring


def test_what_is_counted_keeps_its_fingerprint():
    assert fingerprints.counted_features(monitor_with("plain"), [(0, [["x"]])], None) == "2a1db67b9a131572"
    assert fingerprints.reference_settings(monitor_with("file baseline").baseline.source) == "3b302e6541bc7f89"
    assert fingerprints.reference_settings(monitor_with("table baseline").baseline.source) == "709dbd65a7c7402d"


class LaterFileSource(FileSource):
    later_key: str | None = None


def index_and_notes(folder, config):
    path = folder / "year=2020" / "rows.csv"
    path.parent.mkdir(exist_ok=True)
    path.write_bytes(b"day,x\n2020-01-01,a\n")
    os.utime(path, (1e9, 1e9))
    notes = MemoryNotes()
    source = open_source(config, Scope("day", None, Calendar("day", "Europe/Oslo"), ("x",)), notes)
    return source.index(), notes.read()


@pytest.mark.parametrize("kind", [FileSource, LaterFileSource])
def test_an_unchanged_file_keeps_its_stamp_though_sources_gain_a_key(tmp_path, kind):
    index, notes = index_and_notes(tmp_path, kind(path=str(tmp_path)))
    assert index.windows[1577833200].stamp == "f9067ed1025e5b251b45533d"
    assert notes["file:year=2020/rows.csv"][0] == "abbc27059f7d7eabb122"
    assert notes["time_form"][0] == "61b602e17fbde437fd4b"


def test_a_later_key_that_is_set_has_the_file_counted_again(tmp_path):
    index, _ = index_and_notes(tmp_path, LaterFileSource(path=str(tmp_path), later_key="set"))
    assert index.windows[1577833200].stamp != "f9067ed1025e5b251b45533d"
