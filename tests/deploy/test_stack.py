"""The Compose stack's own files, on real servers without containers, with the dashboards' queries for a client."""

import math
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest
import sqlalchemy as sa
import yaml

from tests.deploy.grafana import DEPLOY, Dashboard, PostgresSource, PrometheusSource, shown_as
from tests.project import AFTER, BEFORE, FRUIT, Project, answers, eventually, get
from tests.servers import execute, free_port, require
from tests.web.site import Reading

AWKWARD = 'O\'Hare "a|b" (.*) \\ -- $x; [1]'
PASSWORD = "it's a p@ss:/w\\rd $x"
FRUIT_KL = pytest.approx(0.3 * math.log(4))


@contextmanager
def running(program, *arguments, folder):
    with (folder / f"{program}.log").open("wb") as log:
        process = subprocess.Popen([require(program), *arguments], cwd=folder, stdout=log, stderr=log)
    try:
        yield
    finally:
        process.kill()
        process.wait()


def localised(path, addresses):
    text = (DEPLOY / path).read_text("utf-8")
    for theirs, ours in addresses.items():
        text = text.replace(theirs, ours)
    return text


def configure(project, store, alertmanager):
    """Compose's configuration, and a monitor whose every name would break a query that took it for code."""
    addresses = {"alertmanager:9093": alertmanager, "/data/": f"{(DEPLOY.parent / 'config').as_posix()}/"}
    settings = yaml.safe_load(localised("compose/config/driftmon.yaml", addresses))
    rows = answers({2023: BEFORE, 2024: AFTER})
    project.write("awkward.parquet", {"year": rows["year"], AWKWARD: rows["fruit"], "shop": AWKWARD})
    awkward = {"name": "awkward", "source": {"path": "awkward.parquet"}, "features": [AWKWARD], "segment_by": ["shop"]}
    settings["monitors"].append({**FRUIT, **awkward})
    project.write(
        "driftmon.yaml",
        yaml.safe_dump({**settings, "store": store, "listen": project.listen, "external_url": project.url}),
    )


def reader_of(store):
    url = sa.make_url(store)
    script = ["--no-psqlrc", f"--file={DEPLOY / 'grafana' / 'reader.sql'}", str(url.set(drivername="postgresql"))]
    # The second run stands for a later `docker compose up`.
    for password in ("an old one", PASSWORD):
        environment = {**os.environ, "READER_PASSWORD": password}
        subprocess.run([require("psql"), *script], env=environment, check=True, capture_output=True)
    return url.set(username="driftmon_reader", password=PASSWORD)


@pytest.fixture(scope="module")
def stack(tmp_path_factory, postgres_server):
    project, store = Project(tmp_path_factory.mktemp("stack")), postgres_server.new_database()
    prometheus, alertmanager = (f"127.0.0.1:{free_port()}" for _ in range(2))
    configure(project, store, alertmanager)
    addresses = {"alertmanager:9093": alertmanager, "driftmon:11951": project.listen, "15s": "1s"}
    project.write("prometheus.yml", localised("prometheus/prometheus.yml", addresses))
    for path in ("prometheus/rules.yml", "alertmanager/alertmanager.yml"):
        shutil.copy(DEPLOY / path, project.folder)
    with ExitStack() as servers:
        flags = ["--storage.path=alerts", f"--web.listen-address={alertmanager}", "--cluster.listen-address="]
        servers.enter_context(
            running("prometheus-alertmanager", *flags, "--config.file=alertmanager.yml", folder=project.folder)
        )
        flags = ["--storage.tsdb.path=series", f"--web.listen-address={prometheus}"]
        servers.enter_context(running("prometheus", *flags, "--config.file=prometheus.yml", folder=project.folder))
        servers.enter_context(project.daemon())
        metrics = PrometheusSource(f"http://{prometheus}")
        # A rate needs two samples.
        eventually(lambda: len(metrics.rows("count_over_time(driftmon_window_end_timestamp_seconds[1h]) > 1")) == 3)
        yield SimpleNamespace(
            metrics=metrics, url=project.url, reader=reader_of(store), alertmanager=f"http://{alertmanager}"
        )


def shown(rows, title):
    return [found for (panel, *_), found in rows.items() if panel == title]


@pytest.mark.parametrize(
    "chosen",
    [
        {},
        {"monitor": "fruit"},
        {"monitor": "flights"},
        {"monitor": "flights", "feature": "dep_delay", "segment": "origin=JFK"},
        {"monitor": "awkward", "feature": AWKWARD, "segment": f"shop={AWKWARD}"},
    ],
    ids=["as opened", "fruit", "flights", "a segment", "awkward names"],
)
@pytest.mark.parametrize("name", ["now", "history"])
def test_every_query_of_every_panel_returns_rows(stack, name, chosen):
    source = stack.metrics if name == "now" else PostgresSource(stack.reader)
    empty = [(title, query) for (title, _, query), rows in Dashboard(name).open(source, **chosen).items() if not rows]
    # Rows are forecast neither for years nor for a segment.
    assert empty == ([("Rows", "B")] if name == "now" and chosen != {"monitor": "flights"} else [])


def test_now_shows_the_fruit_survey(stack):
    rows = Dashboard("now").open(stack.metrics, monitor="fruit")
    assert shown(rows, "Score against threshold")[0] == [({}, FRUIT_KL)]
    for side, counts in zip(shown(rows, "Current beside baseline")[:2], (BEFORE, AFTER), strict=True):
        assert {labels["bin"]: round(share * 100) for labels, share in side if share} == counts


def test_now_sorts_ranges_by_their_place(stack):
    now = Dashboard("now")
    (sorting,) = (each for each in now.panel("Current beside baseline")["transformations"] if each["id"] == "sortBy")
    rows = now.open(stack.metrics, monitor="flights", feature="dep_delay")
    by_query = {
        f"Value #{query}": found for (title, _, query), found in rows.items() if title == "Current beside baseline"
    }
    bins = [
        labels["bin"] for labels, _ in sorted(by_query[sorting["options"]["sort"][0]["field"]], key=lambda row: row[1])
    ]
    (result,) = get(
        f"{stack.url}/api/v1/results?monitor=flights&feature=dep_delay&segment=all&since=2013-12-31"
    ).json()["results"]
    assert bins == [each["label"] for each in result["bins"]]


def test_both_dashboards_tell_what_moved_and_lead_to_its_page(stack):
    now = Dashboard("now")
    (alerts,) = shown(now.open(stack.metrics), "What fires")
    alert = next(labels for labels, _ in alerts if labels["monitor"] == "awkward" and labels["segment"] == "all")
    history = Dashboard("history")
    (drifts,) = shown(history.open(PostgresSource(stack.reader), monitor="awkward"), "Latest drift")
    drift = next(row._asdict() for row in drifts if row.segment == "all")
    links = now.link("What fires", "summary", alert), history.link("Latest drift", "summary", drift, monitor="awkward")
    for row, link in zip((alert, drift), links, strict=True):
        text = Reading(get(link.replace("http://127.0.0.1:11951", stack.url)).text).text
        assert "cantaloupe rose" in row["summary"] and row["summary"] in text and f"{AWKWARD} in 2024" in text


@pytest.mark.parametrize("name", ["now", "history"])
def test_a_name_that_looks_like_a_number_is_shown_and_linked_as_it_is(name):
    panels = [panel for panel in Dashboard(name).panels if panel["type"] in ("table", "barchart")]
    fields = ("monitor", "feature", "segment", "bin", "label", "since", "until")
    assert panels and all(shown_as(panel, field, "2024") == "2024" for panel in panels for field in fields)


def test_history_shows_the_fruit_survey(stack):
    rows = Dashboard("history").open(PostgresSource(stack.reader), monitor="fruit")
    ((result,),) = shown(rows, "Score against threshold")
    assert (result.time.year, result.score) == (2024, FRUIT_KL)
    assert sum(each.contribution for each in shown(rows, "What each bin adds to the score")[0]) == FRUIT_KL
    assert {each.metric: round(each.value * 100) for each in shown(rows, "Shares")[0]} == AFTER


def test_history_thins_windows_without_hiding_drift(stack):
    def scores(days):
        source = PostgresSource(stack.reader, days * 86400)
        return shown(
            Dashboard("history").open(source, monitor="flights", feature="dep_delay"), "Score against threshold"
        )[0]

    daily, monthly = scores(1), scores(30)
    assert len(daily) == 334 and len(monthly) <= 13
    assert max(daily, key=lambda each: each.score - each.threshold) in monthly


def test_grafanas_role_can_read_the_views_and_nothing_else(stack):
    assert execute(stack.reader, "SELECT count(*) FROM driftmon_bins")[0][0] > 0
    for statement in ("SELECT * FROM outbox", "DELETE FROM results", "CREATE TABLE mine (x int)"):
        with pytest.raises(sa.exc.DBAPIError, match="permission denied"):
            execute(stack.reader, "SET default_transaction_read_only = off", statement)


def test_the_examples_drift_reaches_alertmanager_once(stack):
    def fruit_alerts():
        return get(f"{stack.alertmanager}/api/v2/alerts", params={"filter": 'monitor="fruit"'}).json()

    assert [alert["labels"]["alertname"] for alert in eventually(fruit_alerts)] == ["DistributionDrift"]
    rules = [rule for group in stack.metrics.ask("rules")["groups"] for rule in group["rules"]]
    assert "err" not in {rule["health"] for rule in rules}
    assert {"DistributionDrift", "DriftmonMonitorFailing", "DriftmonDataStale"}.isdisjoint(
        rule["name"] for rule in rules
    )
    eventually(lambda: stack.metrics.rows('driftmon_rows_unusual{monitor="fruit"} == 0'))
    eventually(lambda: not stack.metrics.rows("ALERTS"))
