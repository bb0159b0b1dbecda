import re
import shlex

import numpy as np
import pandas as pd
import pytest

from tests.daily import BROKEN, CALM, date
from tests.pages.shop import FEATURE, MONITOR, run
from tests.project import AFTER, BEFORE, FRUIT, answers
from tests.web.site import Reading, read


def test_a_multiple_choice_feature_shows_its_options_and_a_smoothed_pair_its_maps(shop, visit):
    client = visit(shop)
    text = read(client, "/feature?monitor=shop&feature=extras").text
    assert "extras[bag]" in text and "extras[wrap]" in text
    maps = read(client, "/feature?monitor=shop&feature=spot")
    assert "Where the score comes from: y by x" in maps.values("aria-label")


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
    assert "Each run against stated shares" in text and "cantaloupe 10.0% 40.0% +30.0" in text


def test_a_feature_that_was_removed_keeps_its_page(project, visit):
    project.write("fruit.csv", {**answers({2023: BEFORE, 2024: AFTER}), "size": ["S", "L"] * 100})
    for features in (["fruit", "size"], ["size"]):
        project.configure({**FRUIT, "features": features})
        project.cli("run", "--once")
    client = visit(project)
    assert "no longer watched" in read(client, FEATURE).text
    assert "cantaloupe" not in read(client, "/monitor?monitor=fruit").text


def test_an_open_window_is_marked_and_not_the_one_shown_first(project, visit):
    this_year = pd.Timestamp.now("UTC").year
    run(project, {this_year - 2: BEFORE, this_year - 1: BEFORE, this_year: AFTER}, open_window="show")
    client = visit(project)
    assert f"fruit in {this_year - 1}" in read(client, FEATURE).text
    assert "Provisional: more rows may arrive" in read(client, f"{FEATURE}&window={this_year}").text


def test_a_held_alert_shows_its_own_verdict_beside_a_result_that_is_ok(project, visit):
    run(project, {2022: BEFORE, 2023: AFTER}, baseline="previous", threshold=0.1)
    run(project, {2022: BEFORE, 2023: AFTER, 2024: AFTER}, baseline="previous", threshold=0.1)
    page = read(visit(project), FEATURE)
    assert (
        "Drifting since 2023, 4.2 times its threshold in 2024" in page.text and "OK Within its threshold" in page.text
    )
    assert page.link("See 2023, which drifted.").endswith("window=2023")
    assert "driftmon accept fruit --feature fruit" in page.text


def test_a_drift_older_than_the_charts_keeps_its_date(project, visit):
    run(project, {1599: BEFORE, **dict.fromkeys(range(1600, 2000), AFTER)})
    assert "Drifting since 1600 (400 windows)" in read(visit(project), FEATURE).text


def test_an_accepted_window_is_named_as_the_baseline_of_later_ones(project, visit):
    run(project, {2022: BEFORE, 2023: AFTER})
    project.cli("accept", "fruit")
    run(project, {2022: BEFORE, 2023: AFTER, 2024: AFTER})
    client = visit(project)
    assert "Each year against 2023, accepted" in read(client, FEATURE).text
    assert "Each year against the first; fruit against 2023, accepted" in read(client, MONITOR).text
    assert "Each year against the first (2022)" in read(client, f"{FEATURE}&window=2023").text


def test_the_command_on_a_daemons_page_accepts_that_feature_alone(project):
    rows = answers({2023: BEFORE, 2024: AFTER})
    project.write("fruit.csv", {"year": rows["year"], "it's $pay": rows["fruit"], "ship": rows["fruit"]})
    project.configure({**FRUIT, "features": ["it's $pay", "ship"]})
    live = project.config.rename(project.folder / "my live.yaml")
    project.cli("run", "--once", "-c", live)
    with project.daemon("-c", live):
        text = Reading(project.get("/feature", params={"monitor": "fruit", "feature": "it's $pay"}).text).text
    command = shlex.split(text[text.index("driftmon accept") :].partition(".yaml'")[0] + ".yaml'")
    assert command == ["driftmon", "accept", "fruit", "--feature", "it's $pay", "-c", str(live)]
    project.cli(*command[1:])
    assert "1 alert firing" in project.cli("status", "-c", live).out


def test_numbers_are_drawn_against_the_baseline_that_they_were_scored_with(daily, visit, rng):
    days = [rng.normal(centre, 100, 5000) for centre in (1000, 3000, 3500)]
    daily.run(days)
    text = read(visit(daily.project), "/feature?monitor=m&feature=x").text
    now, before = re.search(r"Median, about([\d.]+) against ([\d.]+)", text).groups()
    assert float(now) == pytest.approx(np.median(days[2]), abs=10)
    assert float(before) == pytest.approx(np.median(days[1]), abs=10)
    assert "Its baseline" in text


def test_the_chart_marks_where_an_alert_fired_was_held_and_resolved(daily, visit):
    for days in range(5, 13):
        daily.run(([CALM] * 5 + [BROKEN] * 3 + [CALM] * 4)[:days])
    page = read(visit(daily.project), "/feature?monitor=m&feature=x")
    assert f"The alert fired in {date(5)} and resolved in {date(8)}." in page.text
    lane = page.html.partition('class="track lane"')[2].partition("</div>")[0]
    bars = {look: path.count("M") for look, path in re.findall(r'<path class="([^"]*)" d="([^"]*)"', lane)}
    assert bars == {"drift1": 1, "drift-held": 2, "resolved": 1}


def test_a_scale_keeps_its_order_and_leads_with_means_points_and_margins(project, visit):
    before = {str(step): 10 + 10 * step for step in range(11)}
    after = {str(step): 110 - 10 * step for step in range(11)}
    run(project, {2023: before, 2024: after})
    text = read(visit(project), FEATURE).text
    assert re.findall(r"(\d+) [\d.]+% [\d.]+% [+−]", text) == list(before)
    assert "Mean3.33 against 6.67" in text and "0 1.5% 16.7% +15.2 ± 3.0" in text
    assert text.index("Mean") < text.index("±") < text.index("nats (KL)")


def test_a_survey_names_both_years_and_its_base(project, visit):
    run(project, {2023: {**BEFORE, None: 25}, 2024: {**AFTER, None: 100}}, base="answered")
    text = read(visit(project), FEATURE).text
    assert "against the first (2023) · of those who answered" in text and "2023 2024 Change, points" in text
    assert "Left blank50.0%" in text and "100 who answered, against 100" in text


def test_explain_and_the_page_give_the_same_unsmoothed_shares(project, visit):
    years = {2023: {"apple": 10, "banana": 10}, 2024: {"apple": 10, "cherry": 10}}
    run(project, years, smoothing={"pseudocount": 5})
    assert re.search(r"cherry +0% +50\.0%", project.cli("explain", "fruit", "fruit").out)
    assert "cherry new 0% 50.0%" in read(visit(project), FEATURE).text
