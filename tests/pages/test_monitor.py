import re

import numpy as np
import pytest

from tests.daily import BROKEN, CALM, date
from tests.pages.shop import FEATURE, LONG_ANSWER, MONITOR, QUESTION, run, wide_days
from tests.project import AFTER, BEFORE, FRUIT
from tests.web.site import MARKUP, Reading, read


def test_an_acceptance_shows_with_who_and_why(project, visit):
    run(project, {2022: BEFORE, 2023: BEFORE, 2024: AFTER})
    project.cli("accept", "fruit", "--note", MARKUP)
    client = visit(project)
    for address in ("/monitor?monitor=fruit", FEATURE):
        text = read(client, address).text
        assert "fruit as of 2024, accepted by" in text and MARKUP in text
    assert "Nothing is firing" in read(client, "/").text


def test_a_single_window_says_that_it_lacks_a_baseline(project, visit):
    run(project, {2024: BEFORE})
    client = visit(project)
    for address in ("/monitor?monitor=fruit", FEATURE):
        assert "when it has a baseline" in read(client, address).text


def heat_rows(page):
    addresses = [address for address, _ in page.targets if address.startswith("feature?")]
    return list(dict.fromkeys(re.search("&feature=([^&]*)", address)[1] for address in addresses))


def test_the_heat_map_has_a_cell_for_each_result_of_its_segment(shop, visit):
    stored = [each for each in shop.results("history") if each["segment"] == {"region": "north"}]
    page = read(visit(shop), "/monitor?monitor=shop&segment=region%3Dnorth")
    drawn = [title.lower().split(" · ")[:2] for address, title in page.targets if address.startswith("feature?")]
    assert sorted(drawn) == sorted([each["window_start"][:10], each["status"]] for each in stored)


@pytest.mark.parametrize(
    ("rows", "where"), [("year,fruit\n", {}), ("year,fruit\n2024,fig\n", {"where": {"fruit": "x"}})]
)
def test_a_monitor_with_no_rows_says_so_and_is_not_green(project, visit, rows, where):
    project.write("fruit.csv", rows)
    project.configure({**FRUIT, "source": {"path": "fruit.csv", **where}})
    project.cli("run", "--once")
    client = visit(project)
    for address in ("/", MONITOR):
        page = read(client, address)
        assert "found no rows" in page.text and "badge is-ok" not in page.values("class")


def test_a_held_alert_marks_its_row_and_is_explained(project, visit):
    run(project, {2022: BEFORE, 2023: AFTER}, baseline="previous")
    run(project, {2022: BEFORE, 2023: AFTER, 2024: AFTER}, baseline="previous")
    page = read(visit(project), MONITOR)
    assert "Drifting since 2023" in page.text and "The alert holds the baseline from before it" in page.text
    table = page.text.partition("Results in 2024")[2]
    assert "fruit Firing Against the baseline from before the drift, which the alert holds: cantaloupe rose" in table
    assert "badge is-ok" not in page.values("class")


def test_drift_in_one_segment_shows_in_its_features_row(daily, visit):
    def day(north):
        return {"x": np.concatenate([north, np.tile(CALM, 30)]), "shop": ["north"] * 1000 + ["south"] * 30_000}

    daily.configure(baseline="first", segment_by=["shop"])
    daily.run([day(CALM), day(CALM), day(BROKEN), day(BROKEN)])
    page = read(visit(daily.project), "/monitor?monitor=m")
    assert "2 of 3" in page.text and f"Results in {date(3)} 1 drifted" in page.text
    assert page.text.count("x for shop=north") == 2 and "x worst in shop=north" in page.text
    drifts = [address for address, title in page.targets if "Drift for shop=north" in title]
    assert drifts == [f"feature?monitor=m&feature=x&segment=shop%3Dnorth&window={date(place)}" for place in (2, 3)]


def test_features_come_by_their_drift_in_the_range_and_calm_ones_share_a_row(daily, visit):
    daily.configure(baseline="first", features=None)
    daily.run(wide_days(60, 8, lambda number, day: (number == 50 and day in (2, 3)) or (number, day) == (7, 5)))
    client = visit(daily.project)

    def rows(query=""):
        return heat_rows(read(client, f"/monitor?monitor=m&{query}"))

    assert rows() == ["f50", "f7"] and rows("range=3") == ["f7"]
    assert read(client, "/monitor?monitor=m").link("58 features with no drift") == "monitor?monitor=m&calm=show#time"
    assert len({name for page in (1, 2, 3) for name in rows(f"calm=show&page={page}")}) == 60
    assert rows("find=F59") == ["f59"] and rows("find=nothing") == []
    tables = [read(client, f"/monitor?monitor=m&window={date(2)}&results={page}").text for page in (1, 2)]
    assert "f50 Drift" in tables[0] and "49 features with no drift found" in tables[0]
    assert len(re.findall(r"f\d+ OK", tables[1])) == 10


def test_options_and_answers_that_begin_alike_are_told_apart(project, visit):
    years = [2023] * 200 + [2024] * 200
    ways = ["bus;car"] * 40 + ["car"] * 160 + ["bus;car"] * 140 + ["car"] * 60
    views = [LONG_ANSWER + word for word in ["good"] * 160 + ["bad"] * 200 + ["good"] * 40]
    project.write("fruit.csv", {"year": years, QUESTION: ways, "view": views})
    project.configure({**FRUIT, "features": [{"name": QUESTION, "split": ";"}, "view"]})
    project.cli("run", "--once")
    client = visit(project)
    assert "months?[bus] Firing yes rose" in read(client, MONITOR).text
    text = read(client, "/feature?monitor=fruit&feature=view").text
    assert "it was bad rose from 20% to 80%" in text
    assert "it was bad 20.0% 80.0%" in text and "it was good 80.0% 20.0%" in text


def test_features_with_one_cause_are_one_incident_that_leads_with_it(daily, visit, rng):
    def day(is_broken):
        app = rng.choice(["ios", "android", "web"], 3000)
        bad = is_broken & (app == "ios")
        return {"app": app, "price": rng.normal(20 + 30 * bad, 5), "coupon": np.where(bad, None, "spring")}

    daily.configure(baseline="first", features=None, alert={"annotations": {"runbook": "https://wiki.example/a?b&c"}})
    daily.run([day(False), day(False), day(True)])
    page = read(visit(daily.project), "/monitor?monitor=m")
    alerts = page.text.partition("Features by window")[0]
    assert re.search("2 features changed together .* app is ios .* Drifting since", alerts) and alerts.count("ios") == 1
    assert page.values("href", "a").count("https://wiki.example/a?b&c") == 1


def test_only_a_web_address_among_the_annotations_becomes_a_link(project, visit):
    run(project, {2023: BEFORE, 2024: AFTER}, alert={"annotations": {"runbook": "javascript:alert(1)"}})
    page = read(visit(project), MONITOR)
    assert "runbook: javascript:alert(1)" in page.text and "javascript" not in "".join(page.values("href"))


def test_a_muted_alert_still_shows_with_until_when_and_why(project, visit):
    run(project, {2023: BEFORE, 2024: AFTER})
    project.cli("mute", "fruit", "--for", "2d", "--note", MARKUP)
    client = visit(project)
    for address in ("/", MONITOR, FEATURE):
        text = read(client, address).text
        assert "Firing" in text and "Muted until" in text and MARKUP in text
    assert "driftmon mute fruit --undo" in text


def test_row_counts_and_planned_events_show_with_their_windows(daily, visit):
    daily.configure(events=[{"name": "Winter sale", "from": date(20)}])
    daily.run([CALM] * 29 + [CALM[::5]])
    client = visit(daily.project)
    page = read(client, "/monitor?monitor=m")
    assert "Unusual rows" in page.text and "Planned: Winter sale" in page.text
    assert f"{date(29)} · 200 rows, where about 1,000 were expected" in [title for _, title in page.targets]
    assert (
        "Winter sale. This window fires no alert"
        in read(client, f"/feature?monitor=m&feature=x&window={date(20)}").text
    )


def test_a_slow_change_is_told_on_the_pages_and_in_the_report(daily, visit, rng):
    daily.configure(baseline={"rolling": 7})
    daily.run([rng.normal(day / 150, size=500) for day in range(120)])
    daily.project.cli("report", "-o", "report.html")
    client = visit(daily.project)
    pages = [read(client, address) for address in ("/monitor?monitor=m", "/feature?monitor=m&feature=x")]
    first_page = Reading((daily.project.folder / "report.html").read_text("utf-8").partition("<section")[0])
    assert not daily.firing()
    assert all(re.search(r"since 2020-01-\d\d, values .* rose", page.text) for page in [*pages, first_page])


def test_an_alert_that_has_not_yet_recovered_keeps_its_row_from_being_green(project, visit):
    nearly = {"apple": 50, "banana": 13, "cantaloupe": 37}
    run(project, {2022: BEFORE, 2023: AFTER}, threshold=0.36)
    run(project, {2022: BEFORE, 2023: AFTER, 2024: nearly}, threshold=0.36, alert={"resolve_after": 2})
    page = read(visit(project), MONITOR)
    assert "Drifted in 2023, when it was 1.2 times its threshold" in page.text
    assert "fruit Firing Not yet recovered from 2023" in page.text
    assert "badge is-ok" not in page.values("class")


def test_a_drift_that_has_stopped_is_told_with_its_first_and_last_window_while_its_alert_fires(project, visit):
    years = {2021: BEFORE, 2022: AFTER, 2023: AFTER}
    run(project, years, baseline="first")
    run(project, {**years, 2024: BEFORE}, baseline="first", alert={"resolve_after": 2})
    text = read(visit(project), MONITOR).text
    assert "Drifted from 2022 to 2023, when it was" in text and "Drifting" not in text
