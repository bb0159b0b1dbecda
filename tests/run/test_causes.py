"""Causes in a monitor: when they are looked for, what is stored, and what alerts say."""

import numpy as np
import pytest
import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.run import causes, incidents
from driftmon.sources.sql.table import SqlTableSource
from driftmon.windows import to_iso
from tests.daily import by_day, date, noon

IN_VERSION = {"version": ["4.2b"]}


@pytest.fixture
def orders(rng):
    def orders(broken=False, rows=1500):
        version = rng.choice(["4.0", "4.1b", "4.2b"], rows, p=[0.5, 0.3, 0.2])
        x = rng.lognormal(3, size=rows) * np.where(broken & (version == "4.2b"), 100, 1)
        return {"x": x, "tax": x / 5, "version": version, "shop": rng.choice(list("ab"), rows)}

    return orders


@pytest.fixture
def shop(daily):
    daily.configure(features=None, baseline={"rolling": 4})
    return daily


def explained(daily, *options):
    (result,) = daily.project.results("explain", "m", "x", *options)
    return result["cause"] and result["cause"]["where"]


@pytest.mark.parametrize("kind", ["file", "sqlite", "postgres"])
def test_alerts_name_the_cause_and_share_an_incident(shop, orders, kind, request):
    days = [orders(day == 5) for day in range(6)]
    source = {"path": "rows"}
    if kind != "file":
        url = request.getfixturevalue("postgres") if kind == "postgres" else f"sqlite:///{shop.project.folder}/shop.db"
        by_day(days).to_sql("orders", sa.create_engine(url, poolclass=sa.NullPool), index=False)
        source = {"url": url, "table": "orders"}
    shop.configure(source=source, features=None, baseline={"rolling": 4}, segment_by=["shop"])
    shop.run(days)
    assert {(each.feature, each.segment) for each in shop.alerts} >= {("x", "all"), ("tax", "all")}
    assert {each.incident for each in shop.alerts} == {"m: version=4.2b"}
    assert all("of it is where version is 4.2b" in each.annotations()["cause"] for each in shop.alerts)
    assert explained(shop) == explained(shop, "--segment", "shop=a") == IN_VERSION


def test_a_backfill_leaves_old_windows_to_explain_which_stores_what_it_finds(shop, orders):
    results = shop.run([orders(day in (5, 12)) for day in range(20)])
    assert not any(each["cause"] for each in results)
    assert explained(shop, "--window", date(5)) == IN_VERSION
    (shop.project.folder / "rows/all.parquet").unlink()
    assert explained(shop, "--window", date(5)) == IN_VERSION
    assert explained(shop, "--window", date(12)) is None


def test_an_alert_that_is_held_keeps_the_cause_of_the_window_that_began_it(shop, orders):
    shop.configure(features=None, baseline="previous")
    shop.run([orders(day >= 6) for day in range(10)])
    assert shop.alerts and all("version is 4.2b" in each.cause for each in shop.alerts)


def test_a_training_set_is_searched_under_map_and_for_a_joint_feature(shop, orders):
    features = ["x", {"name": "pair", "columns": ["x", "shop"]}, {"name": "version", "map": {"4.2b": "beta"}}]
    shop.project.write("training.parquet", orders())
    shop.configure(features=features, baseline={"source": {"path": "training.parquet"}})
    found = {each["feature"]: each["cause"]["where"] for each in shop.run([orders(True)]) if each["cause"]}
    assert found == {"x": {"version": ["beta"]}, "pair": {"version": ["beta"]}}


@pytest.mark.parametrize("keys", [{"features": None, "exclude": ["version"]}, {"features": ["x", "shop"]}])
def test_a_column_that_is_not_watched_is_never_named(shop, orders, keys):
    shop.configure(baseline="first", **keys)
    shop.run([orders(), orders(), orders(True)])
    assert shop.alerts and explained(shop) == {}
    assert len({each.incident for each in shop.alerts}) == 1


def test_features_that_break_for_two_reasons_are_two_incidents(shop, orders, rng):
    days = [orders(day == 5) | {"y": rng.normal(3 * (day == 5), size=1500)} for day in range(6)]
    shop.run(days)
    assert {each.feature: each.incident for each in shop.alerts} == {
        "x": "m: version=4.2b",
        "tax": "m: version=4.2b",
        "y": "m: y",
    }


def test_there_is_no_cause_once_the_rows_of_the_baseline_are_gone(shop, orders):
    shop.configure(features=None, baseline="first")
    shop.run([orders(), orders()])
    shop.write([orders(), orders(True)], start=1)
    shop.run()
    assert shop.firing() and explained(shop) is None


@pytest.mark.parametrize("error", [SourceError("The disk is gone."), ZeroDivisionError()])
def test_a_search_that_fails_loses_no_alert(shop, orders, monkeypatch, error):
    def fail(*_):
        raise error

    monkeypatch.setattr(causes, "open_source", fail)
    assert shop.told([orders(day == 5) for day in range(6)]) == [True, True]


def test_a_search_that_is_slow_is_given_up(shop, orders, monkeypatch, caplog):
    monkeypatch.setattr(incidents, "_SEARCH_SECONDS", 0.2)
    open_source = causes.open_source

    def slow(config, scope, notes, deadline):
        deadline.stop.wait(deadline.remaining)
        return open_source(config, scope, notes, deadline)

    monkeypatch.setattr(causes, "open_source", slow)
    assert shop.told([orders(day == 5) for day in range(6)]) == [True, True]
    assert "It ran out of time." in caplog.text


def test_a_run_with_nothing_new_searches_nothing(shop, orders, monkeypatch):
    shop.configure(features=["x"], baseline="first")
    shop.run([orders(), orders(True)])
    monkeypatch.setattr(causes, "find_causes", pytest.fail)
    assert shop.told() == [] and shop.firing()


def test_the_rows_that_recovered_are_not_the_cause_of_an_alert_that_goes_on(shop, orders):
    def spoilt(*shops):
        rows = orders()
        rows["shop"] = np.resize(list("abcde"), len(rows["x"]))
        return {"x": np.where(np.isin(rows["shop"], shops), np.nan, rows["x"]), "shop": rows["shop"]}

    shop.configure(features=None, baseline="previous")
    days = [spoilt() for _ in range(5)]
    for broken in ("ab", "a"):
        shop.run(days := [*days, spoilt(*broken)])
    (alert,) = shop.firing()
    assert "where shop is a or b" in alert.cause.replace("b or a", "a or b")
    assert f"its cause  {alert.cause}" in shop.project.cli("explain", "m", "x").out


def test_an_event_lends_no_cause_to_an_alert_from_before_it(shop, orders):
    sale = orders()
    sale["x"] = np.where(sale["version"] == "4.1b", 0, sale["x"])
    events = [{"name": "sale", "from": date(6)}]
    shop.configure(features=["x", "version"], baseline="first", events=events, alert={"resolve_after": 2})
    days = [orders() for _ in range(5)]
    for day in (orders(True), sale):
        shop.run(days := [*days, day])
    assert explained(shop, "--window", date(6)) == {"version": ["4.1b"]}
    shop.run([*days, orders()])
    (alert,) = shop.firing()
    assert "version is 4.2b" in alert.cause


def test_explain_looks_for_the_cause_in_a_window_that_is_still_open(shop, orders):
    shop.run([orders(day == 5) for day in range(6)], now=noon(5))
    assert shop.alerts == []
    assert explained(shop) == IN_VERSION


@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
@pytest.mark.parametrize(
    ("baseline", "read"), [("first", [0, 16]), ({"seasonal": "week", "periods": 2}, [2, 9, 16])], ids=str
)
def test_a_table_is_searched_in_the_baselines_windows_and_none_between(
    shop, orders, request, monkeypatch, kind, baseline, read
):
    url = request.getfixturevalue("postgres") if kind == "postgres" else f"sqlite:///{shop.project.folder}/shop.db"
    rows = by_day([orders(day == 16, rows=500) for day in range(17)])
    rows.to_sql("orders", sa.create_engine(url, poolclass=sa.NullPool), index=False)
    shop.configure(source={"url": url, "table": "orders"}, features=["x", "version"], baseline=baseline)
    indexes = []
    index = SqlTableSource.index

    def spied(*arguments, **options):
        indexes.append(index(*arguments, **options))
        return indexes[-1]

    monkeypatch.setattr(SqlTableSource, "index", spied)
    shop.run()
    assert explained(shop) == IN_VERSION
    assert [to_iso(start)[:10] for start in sorted(indexes[-1].windows)] == [date(place) for place in read]
