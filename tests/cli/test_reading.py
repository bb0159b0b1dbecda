"""`status`, `history`, `explain` and `report`."""

import csv
import io
import math
from datetime import UTC, datetime

import pytest

from tests.project import AFTER, BEFORE, FRUIT, answers

FRUIT_KL = 0.3 * math.log(4)


def rows_of(ended):
    return list(csv.DictReader(io.StringIO(ended.out)))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["status"], 0),
        (["history"], 0),
        (["report"], 0),
        (["explain", "fruit", "fruit"], 2),
    ],
)
def test_before_the_first_run_a_command_says_how_to_start_and_creates_no_store(survey, arguments, status):
    ended = survey.cli(*arguments, status=status)
    assert "driftmon run --once" in ended.out + ended.err
    assert not list(survey.folder.glob("*.db*"))


def test_an_empty_store_exports_nothing_but_stays_well_formed(survey):
    assert survey.results("status") == survey.results("history") == rows_of(survey.cli("history", "--csv")) == []


def test_status_leads_with_what_fires(shops):
    lines = shops.cli("status").out.splitlines()
    assert lines[0] == "1 alert firing" and "shop=small" in lines[2]
    assert lines[-3].split()[1:3] == ["shop=small", "drift"]
    assert shops.cli("status", "--segment", "shop=large").out.startswith("No alert firing")


def test_status_exports_the_newest_window_of_history(shops):
    assert shops.results("status") == shops.results("history")[-3:]
    assert shops.results("status", "--since", "2025") == []


def test_a_long_history_is_a_digest_that_says_so(shops):
    digest = shops.cli("history")
    assert digest.out.startswith("sales, 2024-01-02 to 2024-02-09: 3 drift, 114 ok\n")
    assert len(digest.out.splitlines()) == 3 and "--all" in digest.err
    assert "2024-02-07 to 2024-02-09  fruit    shop=small  drift" in digest.out
    assert len(shops.cli("history", "--all").out.splitlines()) == 2 + 117


def test_history_is_narrowed_by_segment_and_dates_that_include_their_ends(shops):
    found = shops.results("history", "sales", "--segment", "all", "--since", "2024-01-30", "--until", "2024-01")
    assert [(each["window_start"][:10], each["segment"]) for each in found] == [("2024-01-30", {}), ("2024-01-31", {})]
    assert "no result matches" in shops.cli("history", "--since", "2030").out


@pytest.mark.parametrize(
    ("arguments", "meant"), [(["frut"], "fruit"), (["--feature", "frut"], "'fruit'"), (["--segment", "al"], "'all'")]
)
def test_a_misspelt_name_is_refused_before_any_output(survey, arguments, meant):
    survey.configure(FRUIT, {**FRUIT, "name": "other"})
    survey.run()
    ended = survey.cli("history", *arguments, "--json", status=2)
    assert meant in ended.err and not ended.out


def test_a_removed_monitor_keeps_its_history(survey):
    before = survey.run()
    survey.configure({**FRUIT, "name": "other"})
    assert survey.results("history", "fruit") == before


def test_reading_needs_no_secret_but_the_stores(survey):
    survey.run()
    survey.configure(FRUIT, receivers=[{"name": "hook", "webhook": "${NOT_SET_HERE}"}])
    assert len(survey.results("history")) == 3


def test_csv_has_the_figures_of_the_json(survey):
    results = survey.run()
    assert [float(row["kl"]) for row in rows_of(survey.cli("history", "--csv"))] == [each["kl"] for each in results]
    bins = rows_of(survey.cli("status", "--csv", "--bins"))
    assert {row["label"]: float(row["current"]) for row in bins} == AFTER
    assert sum(float(row["contribution"]) for row in bins) == pytest.approx(FRUIT_KL)


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(project):
    labels = ["=1+1", "+A1", "-A1", "@SUM(A1)", "a;=1", "-5"]
    project.write("fruit.csv", answers({2023: BEFORE, 2024: dict.fromkeys(labels, 20)}))
    project.configure(FRUIT)
    project.run()
    written = {row["label"] for row in rows_of(project.cli("history", "--bins"))} - set(BEFORE)
    assert written == {"'=1+1", "'+A1", "'-A1", "'@SUM(A1)", "a;'=1", "-5"}
    assert rows_of(project.cli("history", "--csv"))[0]["summary"][0] not in "=+@"


def test_explain_finds_the_segment_and_the_day(shops):
    told = shops.cli("explain", "sales", "fruit").out
    assert told.startswith("fruit in sales, shop=small, 2024-02-09: drift")
    assert f"{FRUIT_KL:.4f} nats, or 0.6000 bits" in told and "since 2024-02-07 (3 windows)" in told
    bars = {
        line.split()[0]: line.split()[1:5]
        for line in told.splitlines()
        if line.startswith(tuple(BEFORE)) and "█" in line
    }
    assert bars["cantaloupe"] == ["10.0%", "███▊", "40.0%", "█" * 15 + "▎"]


def test_explain_picks_the_feature_too(shops):
    assert shops.cli("explain", "sales").out == shops.cli("explain", "sales", "fruit").out


@pytest.mark.parametrize(("today", "heading"), [(BEFORE, "{before}: ok"), (AFTER, "{now} (provisional): drift")])
def test_explain_shows_a_provisional_window_only_for_its_news(project, today, heading):
    now = datetime.now(UTC).year
    project.write("fruit.csv", answers({now - 2: BEFORE, now - 1: BEFORE, now: today}))
    project.configure({**FRUIT, "open_window": "show"})
    project.run()
    assert project.cli("explain", "fruit").out.splitlines()[0].endswith(heading.format(before=now - 1, now=now))


def test_explain_takes_another_window_or_segment(shops):
    earlier = shops.cli("explain", "sales", "fruit", "--window", "2024-01-15 12:00").out
    assert earlier.startswith("fruit in sales, 2024-01-15: ok") and "none in 14 windows" in earlier
    assert "firing" not in earlier
    assert "shop=large, 2024-02-09: ok" in shops.cli("explain", "sales", "fruit", "--segment", "shop=large").out
    assert "2024-01-02 to 2024-02-09" in shops.cli("explain", "sales", "fruit", "--window", "1999", status=2).err


def test_explain_shows_the_score_that_holds_an_alert(project):
    project.configure({**FRUIT, "baseline": "previous"})
    for years in ({2022: BEFORE, 2023: AFTER}, {2022: BEFORE, 2023: AFTER, 2024: AFTER}):
        project.write("fruit.csv", answers(years))
        project.run()
    told = project.cli("explain", "fruit", "fruit").out
    assert "2024: ok" in told and "last in 2023" in told and f"held score {FRUIT_KL:.4f} nats" in told


def test_explain_picks_the_option_of_a_multiple_choice_question_that_moved(project):
    clubs = ["Chess;Choir", "Chess"] * 100 + ["Chess;Choir"] * 200
    project.write("fruit.csv", {"year": [2023] * 200 + [2024] * 200, "clubs": clubs})
    project.configure({**FRUIT, "features": [{"name": "clubs", "split": ";"}]})
    project.run()
    assert project.cli("explain", "fruit", "clubs").out.startswith("clubs[Choir] in fruit")


def test_a_report_is_written_or_the_place_is_named(survey):
    survey.run()
    survey.cli("report", "-o", "fruit.html")
    assert "cantaloupe" in (survey.folder / "fruit.html").read_text("utf-8")
    assert "nowhere" in survey.cli("report", "-o", "nowhere/fruit.html", status=2).err
