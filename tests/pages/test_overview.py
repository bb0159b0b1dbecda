from tests.daily import date
from tests.pages.shop import FEATURE, run, wide_days
from tests.project import AFTER, BEFORE, FRUIT, answers
from tests.web.site import read


def test_the_overview_leads_with_what_fires_and_tells_of_each_feature_once(shop, visit):
    client = visit(shop)
    page, firing = read(client, "/"), client.get("/api/v1/alerts").json["alerts"]
    assert page.text.index(f"{len(firing)} alerts are firing") < page.text.index("Monitors")
    assert page.values("class", "a").count("subject") == len({each["labels"]["feature"] for each in firing}) == 3


def test_an_empty_store_says_what_to_do(project, visit):
    project.configure(FRUIT)
    client = visit(project)
    for address in ("/", "/monitor?monitor=fruit"):
        assert "driftmon validate --sources" in read(client, address).text
    assert "no results yet" in read(client, FEATURE, 404).text


def test_a_failed_run_and_a_stale_source_show_at_once(project, visit):
    project.write("fruit.csv", answers({2001: BEFORE, 2002: BEFORE}))
    project.configure(
        {**FRUIT, "alert": {"stale_after": "1d"}}, {**FRUIT, "name": "lost", "source": {"path": "lost.csv"}}
    )
    project.cli("run", "--once", status=2)
    client = visit(project)
    assert "1 failing, 1 stale" in read(client, "/").text
    text = read(client, "/monitor?monitor=lost").text
    assert "The last run failed." in text and "lost.csv" in text


def test_only_a_monitor_that_was_checked_counts_as_ok(project, visit):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: BEFORE}))
    project.write("once.csv", answers({2024: BEFORE}))
    project.write("few.csv", answers({2023: BEFORE, 2024: {"cantaloupe": 2, "apple": 1}}))
    others = [{**FRUIT, "name": name, "source": {"path": f"{name}.csv"}} for name in ("once", "few")]
    project.configure(FRUIT, {**FRUIT, "name": "twin"}, *others)
    project.cli("run", "--once")
    page = read(visit(project), "/")
    assert "4 monitors: 1 not checked, 1 waiting, 2 OK" in page.text
    assert page.values("class", "span").count("badge is-ok") == 2


def test_a_monitor_that_drifts_is_not_ok_while_its_alert_waits(project, visit):
    run(project, {2022: BEFORE, 2023: BEFORE, 2024: AFTER}, alert={"after": 2})
    assert "Nothing is firing 1 monitor: 1 drift" in read(visit(project), "/").text


def test_an_alert_is_dated_by_the_data_and_not_by_when_it_was_first_seen(project, visit):
    run(project, {2021: BEFORE, 2022: AFTER, 2023: AFTER, 2024: AFTER}, threshold=0.2)
    assert "fruit / fruit Drifting since 2022, 2.1 times its threshold" in read(visit(project), "/").text


def test_a_past_drift_of_one_feature_in_many_shows_in_its_monitors_strip(daily, visit):
    daily.configure(baseline="first", features=None)
    daily.run(wide_days(30, 12, lambda number, day: number == 25 and day == 3))
    drifts = [address for address, title in read(visit(daily.project), "/").targets if "Drift" in title]
    assert drifts == [f"monitor?monitor=m&window={date(3)}#time"]
