"""The metrics show what the store holds, and leave out what is unknown or beyond the cap."""

import math
import re
import subprocess
import threading
from contextlib import contextmanager
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families

from driftmon import queries
from driftmon.config import load
from driftmon.daemon import metrics
from driftmon.queries import ProcessStatus
from driftmon.store import Store
from tests.daily import CALM
from tests.project import AFTER, BEFORE, FRUIT, answers, eventually
from tests.servers import execute, require

KL = 0.3 * math.log(4)


class Page:
    def __init__(self, text):
        self.text = text
        self.samples = [each for family in text_string_to_metric_families(text.decode()) for each in family.samples]

    def values(self, name, **labels):
        found = (each for each in self.samples if each.name == f"driftmon_{name}")
        return [each.value for each in found if labels.items() <= each.labels.items()]

    def labels(self, name, label):
        return {each.labels[label] for each in self.samples if each.name == f"driftmon_{name}"}


@pytest.fixture(autouse=True)
def patient(monkeypatch):
    monkeypatch.setattr(metrics, "PATIENCE_SECONDS", 60)


@contextmanager
def scraping(project):
    with Store(load(project.config).store.get_secret_value()) as store:
        source = metrics.Metrics(store, lambda: load(project.config), ProcessStatus)
        yield lambda: Page(source.render())


def page_after_run(project, status=0):
    project.cli("run", "--once", status=status)
    with scraping(project) as scrape:
        return scrape()


def surveyed(project, years, *receivers, **monitor):
    project.write("fruit.csv", answers(years))
    project.configure({**FRUIT, "threshold": 0.1, **monitor}, receivers=list(receivers))


def test_a_drifting_feature_shows_its_scores_bins_and_alert(project, sink):
    sink.status = 503
    surveyed(project, {2023: BEFORE, 2024: AFTER}, sink.receiver)
    page, place = page_after_run(project), {"monitor": "fruit", "feature": "fruit", "segment": "all"}
    expected = {"kl_divergence_nats": KL, "score_nats": KL, "threshold_nats": 0.1, "rows": 100, "missing_ratio": 0}
    for name, value in {**expected, "drift": 1, "alert_firing": 1}.items():
        assert page.values(name, **place) == [pytest.approx(value)], name
    assert [page.values("bin_ratio", bin="banana", side=side) for side in ("baseline", "current")] == [[0.4], [0.1]]
    assert page.values("window_end_timestamp_seconds") == [1_735_689_600]
    assert [page.values(name) for name in ("runs_total", "run_failures_total", "failing", "stale")] == [
        [1],
        [0],
        [0],
        [0],
    ]
    assert page.values("notifications_pending", receiver="hook") == [1]


def test_promtool_accepts_every_metric_whatever_the_labels_hold(project, sink):
    odd = {'a "b"\\': 50, "c\nd": 30, "(other)": 10, "(missing)": 5, "": 5}
    surveyed(project, {2023: odd, 2024: {**odd, "new": 200}}, sink.receiver)
    page = page_after_run(project)
    # Years have no forecast of their rows.
    names = {each.name for each in page.samples if each.name.startswith("driftmon_")}
    assert set(metrics.HELP) - names == {"driftmon_window_rows", "driftmon_expected_rows"}
    assert len({(each.name, *each.labels.items()) for each in page.samples}) == len(page.samples)
    lint = subprocess.run([require("promtool"), "check", "metrics"], input=page.text, capture_output=True)
    assert lint.returncode == 0, lint.stderr


def test_a_doubled_load_and_a_lost_column_show(daily):
    daily.write([{"x": CALM, "y": 1}] * 20)
    daily.run()
    daily.write([[*CALM, *CALM]], start=20, name="newest")
    page = page_after_run(daily.project)
    names = ("window_rows", "expected_rows", "rows_unusual", "schema_changed")
    assert [page.values(name, monitor="m") for name in names] == [[2000], [1000], [1], [1]]


def test_the_manual_lists_exactly_these_metrics():
    manual = (Path(__file__).parents[2] / "docs" / "operating.md").read_text(encoding="utf-8")
    assert set(re.findall(r"^\| `(driftmon_\w+)`", manual, re.MULTILINE)) == set(metrics.HELP)


def test_categories_that_the_baseline_lacks_are_pooled(project):
    surveyed(project, {2023: BEFORE, 2024: {"apple": 40, "date": 30, "fig": 30}})
    page = page_after_run(project)
    assert page.labels("bin_ratio", "bin") == {*BEFORE, "(other)"}
    assert [page.values("bin_ratio", bin="(other)", side=side) for side in ("baseline", "current")] == [[0], [0.6]]


def test_what_is_unknown_is_left_out(project):
    project.configure(FRUIT)
    with scraping(project) as scrape:
        assert not [each for each in scrape().samples if "monitor" in each.labels]
    page = page_after_run(project, status=2)
    assert page.values("run_failures_total") == [1]
    assert page.values("last_success_timestamp_seconds") == page.values("drift") == []


def test_a_held_alert_shows_its_own_score_beside_a_quiet_result(project):
    surveyed(project, {2022: BEFORE, 2023: AFTER}, baseline="previous")
    project.run()
    with scraping(project) as scrape:
        assert scrape().values("drift") == [1]
        project.write("fruit.csv", answers({2022: BEFORE, 2023: AFTER, 2024: AFTER}))
        project.run()
        page = scrape()
    assert [page.values(name) for name in ("drift", "score_nats", "alert_firing")] == [[0], [0], [1]]
    assert page.values("alert_score_nats") == [pytest.approx(KL, rel=0.01)]


def test_beyond_the_cap_quiet_segments_go_first_then_bins_but_never_all_rows_or_an_alert(project):
    schools = [answers({2023: BEFORE, 2024: AFTER if number == 7 else BEFORE}) for number in range(12)]
    columns = {name: [value for school in schools for value in school[name]] for name in ("year", "fruit")}
    project.write("fruit.csv", {**columns, "school": [number for number in range(12) for _ in range(200)]})

    def capped(**cap):
        project.configure({**FRUIT, "threshold": 0.1, "segment_by": ["school"]}, **cap)
        return page_after_run(project)

    whole = capped()
    assert (whole.values("series_omitted"), len(whole.labels("drift", "segment"))) == ([0], 13)
    page = capped(max_series=len(whole.samples) - 10)
    assert (page.values("series_omitted"), len(page.labels("drift", "segment"))) == ([14], 11)
    assert page.values("bin_ratio") == whole.values("bin_ratio")
    page = capped(max_series=1)
    assert (page.labels("score_nats", "segment"), page.values("bin_ratio")) == ({"all", "school=7"}, [])
    assert page.values("series_omitted") == [len(whole.samples) - len(page.samples)]


def test_a_store_that_cannot_be_read_leaves_the_processs_own_metrics(project):
    surveyed(project, {2023: BEFORE, 2024: AFTER})
    project.run()
    with scraping(project) as scrape:
        assert scrape().values("store_up") == [1]
        execute(load(project.config).store.get_secret_value(), "DROP TABLE monitors")
        page = scrape()
    assert [page.values(name) for name in ("store_up", "store_errors_total", "leader", "drift")] == [[0], [1], [1], []]


def test_results_are_not_read_again_after_a_run_that_changed_none(project, monkeypatch):
    surveyed(project, {2023: BEFORE, 2024: AFTER})
    project.run()
    with scraping(project) as scrape:
        scrape()
        project.run()
        monkeypatch.delattr(queries, "newest")
        page = scrape()
    assert [page.values(name) for name in ("runs_total", "drift")] == [[2], [1]]


def test_a_scrape_does_not_wait_for_a_slow_store(project, monkeypatch):
    surveyed(project, {2023: BEFORE, 2024: AFTER})
    project.run()
    answer_now, health = threading.Event(), queries.health
    with scraping(project) as scrape:
        scrape()
        project.run()
        monkeypatch.setattr(metrics, "PATIENCE_SECONDS", 0.01)
        monkeypatch.setattr(queries, "health", lambda store: answer_now.wait(60) and health(store))
        assert scrape().values("runs_total") == [1]
        answer_now.set()
        eventually(lambda: scrape().values("runs_total") == [2])
