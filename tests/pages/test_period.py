from urllib.parse import urljoin

import pandas as pd
import pytest

from tests.pages.shop import FEATURE, MONITOR, run
from tests.project import AFTER, BEFORE, FRUIT, answers
from tests.web.site import read


def test_a_stray_row_from_the_future_does_not_stand_in_for_the_newest_window(project, visit):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: AFTER, 2098: {"apple": 1}}))
    project.configure(FRUIT)
    project.run()
    assert {result["window_start"][:4] for result in project.results("status")} == {"2024"}
    assert "Results in 2024" in read(visit(project), "/monitor?monitor=fruit").text
    assert "fruit in 2024" in read(visit(project), "/feature?monitor=fruit&feature=fruit").text


def chosen(page):
    return next(found["value"] for tag, found in page.elements if found.get("aria-label") == "Date of the window")


@pytest.fixture
def years(project, visit):
    run(project, {year: {"apple": 1} for year in range(1100, 2000)})
    return visit(project)


def test_earlier_and_later_step_one_window_from_anywhere_on_every_page(years):
    for address in ("/?range=90", MONITOR, FEATURE, f"{MONITOR}&from=1500&to=1510"):
        for year in (1101, 1500, 1634, 1635, 1970, 1998):
            page = read(years, f"{address}&window={year}")
            assert chosen(read(years, urljoin("/", page.link("← Earlier")))) == str(year - 1)
            assert chosen(read(years, urljoin("/", page.link("Later →")))) == str(year + 1)
    assert read(years, f"{FEATURE}&window=1100").link("← Earlier") is None
    assert read(years, FEATURE).link("Later →") is None


def test_a_range_is_a_number_of_windows_or_dates_and_follows_the_reader(years):
    spans = {
        "": "1970 to 1999",
        "range=90": "1910 to 1999",
        "range=all": "1100 to 1999",
        "window=1500": "1486 to 1515",
        "window=1101": "1100 to 1129",
        "from=1500&to=1600": "1500 to 1600",
        "until=1600": "1570 to 1599",
    }
    for query, span in spans.items():
        page = read(years, f"/?{query}")
        assert span in page.text, query
        assert span in read(years, urljoin("/", page.link("fruit"))).text, query
        assert span in read(years, f"{FEATURE}&{query}").text


@pytest.mark.parametrize(
    ("query", "nearest"), [("window=2020", "03-01"), ("window=2030", "03-12"), ("from=2030", "03-12")]
)
def test_a_time_without_rows_shows_the_nearest_window_and_says_so(shop, visit, query, nearest):
    for address in ("/monitor?monitor=shop", "/feature?monitor=shop&feature=price"):
        assert f"This is the nearest, 2024-{nearest}" in read(visit(shop), f"{address}&{query}").text


def test_both_of_the_hours_that_the_clocks_repeat_can_be_reached(project, visit):
    hours = pd.date_range("2024-10-26 22:00", periods=6, freq="h", tz="UTC")
    project.write("fruit.csv", {"at": hours, "fruit": "apple"})
    project.configure({**FRUIT, "time": "at", "window": "hour", "timezone": "Europe/Oslo"})
    project.cli("run", "--once")
    client = visit(project)
    page = read(client, FEATURE)
    names = []
    while address := page.link("← Earlier"):
        page = read(client, urljoin("/", address))
        names.append(chosen(page)[-5:])
    assert names == ["03:00", "02:00", "02:00", "01:00", "00:00"]
