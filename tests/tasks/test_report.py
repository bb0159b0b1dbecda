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
    assert newest and all(each["summary"] in text for each in newest)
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
