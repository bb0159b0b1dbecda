import re
from urllib.parse import urljoin, urlsplit

import pandas as pd
import pytest

from tests.project import AFTER, BEFORE, FRUIT, answers
from tests.web.site import MARKUP, read

FEATURE = "/feature?monitor=fruit&feature=fruit"


def run(project, years, **settings):
    project.write("fruit.csv", answers(years))
    project.configure({**FRUIT, **settings})
    project.cli("run", "--once")


def test_an_alerts_link_shows_the_sentence_the_verdict_and_the_bins(project, visit, sink):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: AFTER}))
    project.configure({**FRUIT, "threshold": 0.1}, receivers=[sink.receiver])
    (result,) = project.run()
    link = urlsplit(sink.alerts("firing")[0]["annotations"]["link"])
    text = read(visit(project), f"{link.path}?{link.query}").text
    assert result["summary"] in text
    assert "Drift The score is 4.2 times its threshold." in text
    assert "cantaloupe 10.0% 40.0% 0.555" in text and "banana 40.0% 10.0% −0.139" in text


def test_every_link_is_relative_leads_to_a_page_and_keeps_text_as_text(shop, visit):
    client, waiting, seen, texts = visit(shop), ["/"], {"/"}, ""
    while waiting:
        page = read(client, address := waiting.pop())
        assert not {"img", "script"} & {tag for tag, _ in page.elements}
        texts += page.text
        for href in page.values("href", "a"):
            assert not href.startswith("/") and not urlsplit(href).netloc
            linked = urljoin(address, href).partition("#")[0]
            if linked not in seen and "/api/" not in linked and ("window=" not in linked or "03-12" in linked):
                seen.add(linked)
                waiting.append(linked)
    assert len(seen) > 30 and f"region={MARKUP}" in texts


def test_the_overview_leads_with_what_fires_and_tells_of_each_feature_once(shop, visit):
    client = visit(shop)
    page, firing = read(client, "/"), client.get("/api/v1/alerts").json["alerts"]
    assert page.text.index(f"{len(firing)} alerts are firing") < page.text.index("Monitors")
    assert page.values("class", "a").count("subject") == len({each["labels"]["feature"] for each in firing}) == 3


def test_the_heat_map_has_a_cell_for_each_result_of_its_segment(shop, visit):
    stored = [each for each in shop.results("history") if each["segment"] == {"region": "north"}]
    page = read(visit(shop), "/monitor?monitor=shop&segment=region%3Dnorth")
    drawn = [
        rect["class"].rstrip("0123")
        for (_, link), (_, rect) in zip(page.elements, page.elements[1:], strict=False)
        if link.get("tabindex") == "-1"
    ]
    assert sorted(drawn) == sorted(each["status"] for each in stored)


def test_a_held_alert_shows_its_own_score_beside_a_result_that_is_ok(project, visit):
    run(project, {2022: BEFORE, 2023: AFTER}, baseline="previous")
    run(project, {2022: BEFORE, 2023: AFTER, 2024: AFTER}, baseline="previous")
    client = visit(project)
    text = read(client, FEATURE).text
    assert "2024 scored 0.416" in text and "OK The score is within its threshold." in text
    assert "0.416 against" in read(client, "/").text


def test_an_acceptance_shows_with_who_and_why(project, visit):
    run(project, {2022: BEFORE, 2023: BEFORE, 2024: AFTER})
    project.cli("accept", "fruit", "--note", MARKUP)
    client = visit(project)
    for address in ("/monitor?monitor=fruit", FEATURE):
        text = read(client, address).text
        assert "fruit as of 2024, accepted by" in text and MARKUP in text
    assert "Nothing is firing" in read(client, "/").text


def test_a_multiple_choice_feature_shows_its_options_and_a_smoothed_pair_its_maps(shop, visit):
    client = visit(shop)
    text = read(client, "/feature?monitor=shop&feature=extras").text
    assert "extras[bag]" in text and "extras[wrap]" in text
    maps = read(client, "/feature?monitor=shop&feature=spot")
    assert "Where the score comes from: y by x" in maps.values("aria-label")


def test_an_empty_store_says_what_to_do(project, visit):
    project.configure(FRUIT)
    client = visit(project)
    for address in ("/", "/monitor?monitor=fruit"):
        assert "driftmon validate --sources" in read(client, address).text
    assert "no results yet" in read(client, FEATURE, 404).text


def test_a_single_window_says_that_it_lacks_a_baseline(project, visit):
    run(project, {2024: BEFORE})
    client = visit(project)
    for address in ("/monitor?monitor=fruit", FEATURE):
        assert "when it has a baseline" in read(client, address).text


def test_a_monitor_without_a_time_column_has_a_window_for_each_run(project, visit):
    project.configure(
        {
            "name": "fruit",
            "source": {"path": "fruit.csv"},
            "features": [{"name": "fruit", "expect": {"shares": {"apple": 0.5, "banana": 0.4, "cantaloupe": 0.1}}}],
        }
    )
    project.write("fruit.csv", answers({0: AFTER}))
    project.cli("run", "--once")
    text = read(visit(project), FEATURE).text
    assert "Each run against stated shares" in text and "cantaloupe 10.0% 40.0% 0.555" in text


def test_a_feature_that_was_removed_keeps_its_page(project, visit):
    project.write("fruit.csv", {**answers({2023: BEFORE, 2024: AFTER}), "size": ["S", "L"] * 100})
    for features in (["fruit", "size"], ["size"]):
        project.configure({**FRUIT, "features": features})
        project.cli("run", "--once")
    client = visit(project)
    assert "no longer watched" in read(client, FEATURE).text
    assert "cantaloupe" not in read(client, "/monitor?monitor=fruit").text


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


def test_an_open_window_is_marked_and_not_the_one_shown_first(project, visit):
    this_year = pd.Timestamp.now("UTC").year
    run(project, {this_year - 2: BEFORE, this_year - 1: BEFORE, this_year: AFTER}, open_window="show")
    client = visit(project)
    assert f"fruit in {this_year - 1}" in read(client, FEATURE).text
    assert "Provisional: more rows may arrive" in read(client, f"{FEATURE}&window={this_year}").text


def test_older_and_newer_stretches_cover_every_window_once(project, visit):
    years = range(1200, 2000)
    run(project, dict.fromkeys(years, {"apple": 1}))  # noqa: RUF024
    client, address, stretches = visit(project), "/monitor?monitor=fruit", []
    while address:
        hrefs = read(client, address).values("href", "a")
        stretches.append([int(href.partition("window=")[2][:4]) for href in hrefs if "window=" in href][:-1])
        address = next((href for href in hrefs if f"until={stretches[-1][0]}" in href), None)
    assert len(stretches) == 3 and [year for each in stretches[::-1] for year in each] == list(years[1:])
    assert any(f"until={stretches[0][0]}" in href for href in hrefs)
    assert "fruit in 1300" in read(client, f"{FEATURE}&window=1300").text


def test_many_features_come_in_pages_with_those_that_fire_first(project, visit):
    columns = answers({2023: BEFORE, 2024: AFTER})
    project.write("fruit.csv", {**{f"same{number}": ["a", "b"] * 100 for number in range(60)}, **columns})
    project.configure({key: value for key, value in FRUIT.items() if key != "features"})
    project.cli("run", "--once")
    client = visit(project)

    def rows(query):
        page = read(client, f"/monitor?monitor=fruit&{query}")
        return [link["href"].split("&")[1].removeprefix("feature=") for _, link in page.elements if "tabindex" in link]

    assert rows("page=1")[0] == "fruit" and len({*rows("page=1"), *rows("page=2")}) == 61
    assert rows("find=SAME59") == ["same59"] and rows("find=nothing") == []


@pytest.mark.parametrize(
    ("address", "status", "told"),
    [
        ("/monitor", 400, "monitor is missing"),
        ("/monitor?monitor=<b>", 404, "no monitor '<b>'"),
        ("/monitor?monitor=shop&segment=south", 404, "no segment 'south'"),
        ("/monitor?monitor=shop&page=0", 400, "page must be"),
        ("/feature?monitor=shop", 400, "feature is missing"),
        ("/feature?monitor=shop&feature=prize", 404, "Did you mean 'price'"),
        ("/feature?monitor=shop&feature=price&window=soon", 400, "window is wrong"),
        ("/feature?monitor=shop&feature=price&window=2020", 404, "Try 2024-03-01"),
        ("/feature?monitor=shop&feature=price&window=2030", 404, "Try 2024-03-12"),
    ],
)
def test_a_bad_address_is_told_what_is_wrong(shop, visit, address, status, told):
    assert told in read(visit(shop), address, status).text


def test_a_stray_row_from_the_future_does_not_stand_in_for_the_newest_window(project, visit):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: AFTER, 2098: {"apple": 1}}))
    project.configure(FRUIT)
    project.run()
    assert {result["window_start"][:4] for result in project.results("status")} == {"2024"}
    assert "Results in 2024" in read(visit(project), "/monitor?monitor=fruit").text
    assert "fruit in 2024" in read(visit(project), "/feature?monitor=fruit&feature=fruit").text


@pytest.mark.parametrize(
    "address", ["/monitor?monitor=fruit&until=2024", f"{FEATURE}&window=2023", "/api/v1/results?monitor=fruit"]
)
def test_a_store_in_postgresql_gives_the_same_pages(project, visit, postgres, address):
    project.write("fruit.csv", answers({2022: BEFORE, 2023: AFTER, 2024: BEFORE}))
    texts = []
    for store in ("sqlite:///driftmon.db", postgres):
        project.configure(FRUIT, store=store)
        project.cli("run", "--once")
        texts.append(re.sub(r"last counted .*? UTC", "", read(visit(project), address).text))
    assert "cantaloupe rose" in texts[0]
    assert texts[0] == texts[1]
