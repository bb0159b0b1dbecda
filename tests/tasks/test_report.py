import re

import numpy as np
import pytest

from tests.daily import CALM, date
from tests.pages.shop import wide_days
from tests.project import AFTER, BEFORE, FRUIT, answers
from tests.web.site import MARKUP, Reading


def standing_alone(path):
    """Reads a report, and checks that it refers to nothing but its own sections."""
    page = Reading(path.read_text(encoding="utf-8"))
    assert not page.values("src") and not {"script", "form", "img"} & {tag for tag, _ in page.elements}
    assert {href.removeprefix("#") for href in page.values("href", "a")} <= set(page.values("id"))
    assert all(href.startswith("data:") for href in page.values("href", "link"))
    return page


def test_a_report_tells_what_moved_in_every_feature(shop, tmp_path):
    shop.cli("report", "-o", tmp_path / "report.html")
    text = standing_alone(tmp_path / "report.html").text
    newest = [each for each in shop.results("status") if not each["segment"]]
    assert newest and all(clause in text for each in newest for clause in each["summary"].split("; "))
    assert MARKUP in text


def test_a_report_shows_the_strongest_drift_though_it_has_passed(project):
    project.write("fruit.csv", answers({2022: BEFORE, 2023: AFTER, 2024: BEFORE}))
    project.configure(FRUIT)
    drifted, _ = project.run()
    project.cli("report", "-o", "report.html")
    text = standing_alone(project.folder / "report.html").text
    assert "At its worst in 2023" in text and drifted["summary"] in text


def test_a_report_before_any_run_says_what_to_do(project):
    project.configure(FRUIT)
    project.cli("report", "-o", "report.html")
    assert "driftmon run --once" in standing_alone(project.folder / "report.html").text


def test_a_comparison_puts_what_drifted_first(project):
    for name, counts in (("old.csv", BEFORE), ("new.csv", AFTER)):
        project.write(name, {"size": ["S", "L"] * 50, MARKUP: answers({0: counts})["fruit"]})
    project.cli("compare", "old.csv", "new.csv", "--html", "page.html", status=1)
    text = standing_alone(project.folder / "page.html").text
    assert "1 of 2 features drifted new.csv against the baseline old.csv" in text
    assert text.index(MARKUP) < text.index("size") and "cantaloupe 10.0% 40.0% +30.0" in text


def report_on(project):
    project.cli("report", "-o", "report.html")
    return standing_alone(project.folder / "report.html")


def sheets(page):
    return re.findall(r'class="sheet".*?<h2 class="title">(\w+)', page.html, flags=re.S)


def test_the_worst_features_get_the_sections_and_every_alert_is_listed(daily):
    broken = {
        f"f{number}": np.repeat(["a", "b", "c"], [500, 200 - 4 * number, 300 + 4 * number]) for number in range(45)
    }
    daily.configure(baseline="first", features=None, threshold=0.05)
    daily.run([dict.fromkeys(broken, CALM), broken])
    page = report_on(daily.project)
    assert sheets(page) == [f"f{number}" for number in range(44, 4, -1)]
    assert "45 features are drifting" in page.text and all(f"{name} Drifting since" in page.text for name in broken)


def test_a_past_drift_among_many_calm_features_gets_the_only_section(daily):
    daily.configure(baseline="first", features=None)
    daily.run(wide_days(60, 8, lambda number, day: number == 50 and day == 3))
    page = report_on(daily.project)
    assert sheets(page) == ["f50"] and f"f50 At its worst in {date(3)}" in page.text


def test_the_first_page_says_what_could_not_be_checked(project):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: BEFORE}))
    project.configure(FRUIT, {**FRUIT, "name": "lost", "source": {"path": "lost.csv"}})
    project.cli("run", "--once", status=2)
    first_page = Reading(report_on(project).html.partition("<section")[0]).text
    assert "1 monitor needs a look" in first_page and "lost.csv" in first_page


def test_the_first_page_gives_a_features_error_once(project):
    project.write("days/1.csv", {"day": [date(0)] * len(CALM), "fruit": CALM, "drink": CALM})
    project.write("days/2.csv", {"day": [date(1)] * len(CALM), "fruit": CALM})
    days = {"source": {"path": "days"}, "time": "day", "window": "day"}
    project.configure({**FRUIT, **days, "features": ["fruit", "drink"]})
    project.cli("run", "--once", status=2)
    first_page = Reading(report_on(project).html.partition("<section")[0]).text
    assert first_page.count("has no column 'drink'") == 1


@pytest.mark.parametrize(
    ("kept", "headline"),
    [(["a"], "2 columns are gone, and none of 1 other feature drifted"), ([], "Nothing could be compared")],
)
def test_a_comparison_leads_with_the_columns_that_are_gone_and_names_the_new(project, kept, headline):
    project.write("old.csv", dict.fromkeys("abc", CALM))
    project.write("new.csv", {name if name in kept else f"new_{name}": CALM for name in "abc"})
    project.cli("compare", "old.csv", "new.csv", "--html", "page.html", status=2)
    text = standing_alone(project.folder / "page.html").text
    assert headline in text and "b, c. Only the current data has" in text and "new_b, new_c." in text
    assert not kept or text.index("b No data") < text.index("a OK")


def test_a_comparison_shows_the_segment_that_drifts_and_draws_numbers(project, rng):
    shop = np.repeat(["north", "south"], [500, 20_000])
    for name, shift in (("old.csv", 0), ("new.csv", 1)):
        project.write(name, {"shop": shop, "price": rng.normal(50, 10, len(shop)) + 10 * shift * (shop == "north")})
    project.cli("compare", "old.csv", "new.csv", "--segment-by", "shop", "--html", "page.html", status=1)
    text = standing_alone(project.folder / "page.html").text
    assert "1 of 1 feature drifted" in text and "price for shop=north Drift" in text and "shop=south OK" in text
    medians = re.search(r"Median, about([\d.]+) against ([\d.]+)", text).groups()
    assert list(map(float, medians)) == pytest.approx([60, 50], abs=2)


def test_the_first_page_says_that_a_change_was_accepted(project):
    project.write("fruit.csv", answers({2023: BEFORE, 2024: AFTER}))
    project.configure(FRUIT)
    project.run()
    project.cli("accept", "fruit")
    assert "its threshold; accepted as the new normal" in report_on(project).text
