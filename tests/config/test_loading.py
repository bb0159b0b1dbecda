"""What configurations that are right load as."""

import glob
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import pytest
from sqlalchemy import make_url

from driftmon.config import (
    Auto,
    Epsilon,
    Expect,
    Feature,
    First,
    Poisson,
    Rolling,
    Seasonal,
    Span,
    load,
    parse_threshold,
)
from driftmon.errors import ConfigError, DriftmonError

MINIMAL = "monitors: {name: m, source: a.csv, baseline: first}\n"


@pytest.fixture
def loaded(tmp_path):
    def write_and_load(text, **options):
        (tmp_path / "driftmon.yaml").write_text(text, encoding="utf-8")
        return load(tmp_path / "driftmon.yaml", **options)

    return write_and_load


@pytest.fixture
def monitor(loaded):
    defaults = "defaults: {source: a.csv, time: t, window: day, baseline: first}"
    return lambda keys: loaded(f"{defaults}\nmonitors:\n- name: m\n  {keys}").monitors[0]


def test_labels_stay_as_typed(monitor):
    where = monitor("source: {path: a, where: {no: [NO, 010, 1.10, 12:30, 2024-02-30, 'null', null]}}").source.where
    assert where == {"no": ("NO", "010", "1.10", "12:30", "2024-02-30", "null", None)}
    assert monitor("features: {name: 007, map: {off: on, null: None}}").features == (
        Feature(name="007", map={"off": "on", "null": "None"}),
    )


@pytest.mark.parametrize(
    ("key", "typed", "value"),
    [
        ("threshold", "1e-3", 0.001),
        ("threshold", "auto", Auto()),
        ("threshold", "{false_alarm_rate: 0.1%, usual: no}", Auto(false_alarm_rate=0.001, usual=False)),
        ("smoothing", "{epsilon: 1e-6}", Epsilon(epsilon=1e-6)),
        ("baseline", "previous", Rolling(rolling=1)),
        ("baseline", "{first: 010}", First(first=10)),
        ("baseline", "{periods: 2, seasonal: week}", Seasonal(seasonal="week", periods=2)),
        (
            "baseline",
            "{from: 2023, to: 2024-02}",
            Span(from_=datetime(2023, 1, 1), to=datetime(2024, 2, 29, 23, 59, 59)),
        ),
        ("window", "hour", 3600),
        ("window", "15m", 900),
        ("window", "24h", "day"),
        ("schedule", "1d", 86400),
        ("schedule", "0  6 * * 7", "0 6 * * 7"),
        ("schedule", "'@daily'", "0 0 * * *"),
        ("start", "2020", datetime(2020, 1, 1)),
        ("start", "30d", 30 * 86400),
        ("segment_by", "shop", ("shop",)),
        ("notify", "[]", ()),
        ("notify", "", None),
    ],
)
def test_a_monitor_key_loads_as_its_type(monitor, key, typed, value):
    assert getattr(monitor(f"{key}: {typed}"), key) == value


@pytest.mark.parametrize(
    ("typed", "expect", "kind"),
    [
        ("uniform", Expect(uniform=True), "categorical"),
        ("{poisson: 3}", Expect(poisson=Poisson(mean=3)), "categorical"),
        ("{poisson: 300}", Expect(poisson=Poisson(mean=300)), "continuous"),
        ("{shares: {yes: 1/4, no: 75%}}", Expect(shares={"yes": 0.25, "no": 0.75}), "categorical"),
        ("{normal: {mean: -1, sd: 2}}", Expect(normal={"mean": -1, "sd": 2}), "continuous"),
    ],
)
def test_an_expectation_needs_no_baseline_and_implies_a_type(monitor, typed, expect, kind):
    (feature,) = monitor(f"baseline: null\n  features: {{name: x, expect: {typed}}}").features
    assert (feature.expect, feature.stated_type) == (expect, kind)


def test_rounded_shares_are_scaled_to_sum_to_one(monitor):
    (feature,) = monitor("features: {name: x, expect: {shares: {a: 0.333, b: 0.333, c: 0.333}}}").features
    assert list(feature.expect.shares.values()) == pytest.approx([1 / 3] * 3, abs=1e-15)


def test_defaults_merge_alerts_and_sources_but_lend_no_password_to_another_place(loaded):
    same, other, files = loaded("""
        defaults:
          source: {url: "postgresql://a/db", password: secret}
          window: day
          baseline: first
          alert: {after: 3, labels: {team: ops}}
        monitors:
          - {name: same, source: {table: t}, time: t, alert: {labels: {tier: 1}}}
          - {name: other, source: {url: "postgres://b/db", table: t}}
          - {name: files, source: {path: a.csv}}
    """).monitors
    assert (same.source.table, same.source.password.get_secret_value(), same.window) == ("t", "secret", "day")
    assert (same.alert.after, same.alert.labels) == (3, {"team": "ops", "tier": "1"})
    assert (other.source.url.get_secret_value(), other.source.password) == ("postgresql://b/db", None)
    assert files.window is None


def test_a_features_alert_is_laid_over_its_monitors(monitor):
    hourly = monitor("window: hour\n  alert: {hold: no, labels: {a: 1}}\n  features: {name: x, alert: {after: 5}}")
    alert = hourly.alert_for(hourly.features[0])
    assert (alert.after, alert.resolve_after, alert.hold, alert.labels) == (5, 2, False, {"a": "1"})


def test_anchors_and_merges_give_way_to_own_keys(loaded):
    config = loaded(
        "x-base: &base {source: a.csv, baseline: first, measure: js}\nmonitors: {measure: psi, <<: *base, name: m}"
    )
    assert (config.monitors[0].measure, config.monitors[0].baseline) == ("psi", First())


def test_variables_stay_text_and_are_not_expanded_twice(loaded, monkeypatch):
    monkeypatch.setenv("PASSWORD", "a: [b, #c ${WORKERS} null")
    monkeypatch.setenv("WORKERS", "7")
    config = loaded("""
        workers: ${WORKERS}
        listen: ${NO_SUCH_VARIABLE:-[::1]:80}
        monitors:
          name: $${WORKERS}
          baseline: first
          source: {url: "postgresql://h/db", table: t, password: "${PASSWORD}"}
    """)
    assert (config.workers, config.address, config.monitors[0].name) == (7, ("::1", 80), "${WORKERS}")
    assert config.monitors[0].source.password.get_secret_value() == "a: [b, #c ${WORKERS} null"
    assert "#c" not in repr(config) + config.model_dump_json()


def test_an_unset_variable_can_be_a_warning_yet_never_names_another_store(loaded):
    warnings = []
    config = loaded(
        "store: sqlite:///${NO_FOLDER}/a.db\nworkers: ${NO_COUNT}\n"
        "receivers: {name: r, webhook: '${NO_URL}'}\n" + MINIMAL,
        unset=warnings,
    )
    assert [warning.split("variable ")[1] for warning in warnings] == [
        f"{name} is not set." for name in ("NO_FOLDER", "NO_COUNT", "NO_URL")
    ]
    with pytest.raises(ConfigError, match="NO_FOLDER is not set"):
        config.store.get_secret_value()


@pytest.mark.parametrize("name", ["plain", "a [1] {b} 50%25 #é"])
def test_relative_paths_start_at_the_file_whatever_its_folder_is_called(tmp_path, monkeypatch, name):
    folder = tmp_path / name
    folder.mkdir()
    (folder / "2024.csv").touch()
    monitors = "monitors: {name: m, source: '*.csv', baseline: {source: {url: 'sqlite:///old.db?timeout=1', table: t}}}"
    (folder / "shop.yaml").write_text(monitors, encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    config = load(Path(name, "shop.yaml"))
    reference = make_url(config.monitors[0].baseline.source.url.get_secret_value())
    assert Path(make_url(config.store.get_secret_value()).database) == folder / "shop.db"
    assert (Path(reference.database), reference.query) == (folder / "old.db", {"timeout": "1"})
    assert [Path(found) for found in glob.glob(config.monitors[0].source.path)] == [folder / "2024.csv"]  # noqa: PTH207


def test_home_and_s3_paths_are_not_relative(monitor):
    assert Path(monitor("source: ~/a.csv").source.path) == Path.home() / "a.csv"
    assert monitor("source: s3://bucket/a/").source.path == "s3://bucket/a/"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_loads_the_same(loaded, tmp_path, encoding):
    text = "monitors:\n  - name: café\n    source: a.csv\n    baseline: first\n"
    clean = loaded(text)
    (tmp_path / "driftmon.yaml").write_text(text, encoding=encoding, newline="\r\n")
    assert load(tmp_path / "driftmon.yaml") == clean


def test_a_threshold_given_as_an_option_follows_the_same_rules():
    assert [parse_threshold(given) for given in ("1e-3", "auto", {"usual": False})] == [
        0.001,
        Auto(),
        Auto(usual=False),
    ]
    for given in ("nan", -1, "0,1", {"at_least": -1}, {"least": 1}):
        with pytest.raises(DriftmonError, match="The threshold"):
            parse_threshold(given)


def test_an_unknown_monitor_gets_the_nearest_name(loaded):
    with pytest.raises(DriftmonError, match=r"Did you mean .orders"):
        loaded(MINIMAL.replace("name: m", "name: orders")).monitor("order")


def test_loading_imports_no_heavy_library(tmp_path):
    (tmp_path / "driftmon.yaml").write_text(MINIMAL, encoding="utf-8")
    code = "import sys, pathlib, driftmon.config as c; c.load(pathlib.Path('driftmon.yaml')); print(*sys.modules)"
    modules = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert {"numpy", "pyarrow", "sqlalchemy"}.isdisjoint(modules.stdout.split())
