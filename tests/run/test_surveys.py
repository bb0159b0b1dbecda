"""A yearly survey from its files to its results: the base, order, scales, margins, titles and causes."""

import csv
import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from pytest import approx
from scipy.stats import entropy, norm

YEARLY = {"name": "poll", "source": {"path": "poll_{year}.csv"}, "time": "year", "window": "year", "baseline": "first"}
AGREE = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def answers(labels, counts):
    return np.repeat(np.array(labels, dtype=object), counts)


def save_years(project, *years, first=2023):
    """With a column that is always filled, so that a blank answer is no empty line."""
    for year, columns in enumerate(years, first):
        project.write(f"poll_{year}.csv", pd.DataFrame(columns).assign(wave=year))


def labels(result):
    return [each["label"] for each in result["bins"]]


def scale(result):
    return [result[field] for field in ("baseline_mean", "mean", "baseline_top_two", "top_two")]


def test_a_change_of_base_needs_no_file_and_keeps_the_blank_share(project):
    save_years(project, *({"q": answers(["yes", "no", None], n)} for n in ([630, 270, 100], [350, 150, 500])))
    project.configure({**YEARLY, "features": ["q"]})
    assert [(each["status"], each["rows"], each["missing_ratio"]) for each in project.run()] == [("drift", 1000, 0.5)]
    for path in project.folder.glob("poll_*"):
        path.unlink()
    project.configure({**YEARLY, "features": ["q"], "base": "answered"})
    project.cli("run", "--rescore", "2024")
    (result,) = project.results("history")
    assert (result["status"], result["rows"], result["baseline_rows"], result["missing_ratio"]) == ("ok", 500, 900, 0.5)
    assert "50.0% did not" in project.cli("explain", "poll", "q").out


def test_a_year_in_which_nobody_answered_has_no_score_and_is_no_baseline(project):
    years = ([0, 0, 200], [150, 50, 0], [0, 0, 200], [50, 150, 0])
    save_years(project, *({"q": answers(["yes", "no", None], n)} for n in years), first=2021)
    monitor = {**YEARLY, "features": ["q"], "base": "answered"}
    project.configure(monitor, {**monitor, "name": "steps", "baseline": "previous"})
    results = [each for each in project.run() if each["window_start"] >= "2023"]
    blank = ("no_data", "nobody answered", 1)
    assert [(each["status"], each["summary"], each["missing_ratio"]) for each in results[:2]] == [blank, blank]
    assert [each["kl"] for each in results[2:]] == approx([entropy([1, 3], [3, 1])] * 2)


def test_a_stated_share_of_blanks_leaves_the_base_too(project):
    save_years(project, {"q": answers(["yes", "no", None], [300, 100, 7])})
    expect = {"shares": {"yes": 0.6, "no": 0.2, "(missing)": 0.2}}
    project.configure({**YEARLY, "features": [{"name": "q", "expect": expect, "base": "answered"}]})
    (result,) = project.run()
    assert result["kl"] == approx(0, abs=1e-12)
    assert result["bins"][0]["margin"] == approx(norm.ppf(0.975) * np.sqrt(0.75 * 0.25 / 400))


def test_margins_and_means_under_weights_agree_with_pandas_over_a_pooled_baseline(project):
    rng = np.random.default_rng(0)
    years = [pd.DataFrame({"q": rng.choice([*AGREE, None], n), "w": rng.lognormal(3, 1, n)}) for n in (900, 300, 500)]
    save_years(project, *years, first=2022)
    project.configure({**YEARLY, "baseline": {"first": 2}, "features": ["q"], "weight": "w", "base": "answered"})
    result = project.run()[-1]
    sides = [pd.concat(years[:2]).dropna(), years[2].dropna()]
    q, p = (side.groupby("q").w.sum()[AGREE].to_numpy() / side.w.sum() for side in sides)
    m, n = (side.w.sum() ** 2 / (side.w**2).sum() for side in sides)
    expected = norm.ppf(0.975) * np.sqrt(p * (1 - p) / n + q * (1 - q) / m)
    assert [each["margin"] for each in result["bins"]] == approx(expected)
    assert scale(result) == approx([q @ range(1, 6), p @ range(1, 6), q[-2:].sum(), p[-2:].sum()])


@pytest.mark.parametrize("year_by_year", [False, True])
def test_a_scale_has_the_steps_seen_so_far_and_none_of_later_years(project, year_by_year):
    project.configure({**YEARLY, "baseline": "previous", "features": ["q"]})
    years = ([0, 25, 25, 25, 25], [0, 25, 25, 25, 25], [20] * 5, [0, 25, 25, 25, 25], [0, 25, 25, 25, 25])
    for year, counts in enumerate(years, 2020):
        save_years(project, {"q": answers(AGREE, counts)}, first=year)
        if year_by_year:
            project.run()
    assert [each["mean"] for each in project.run()] == [2.5, 3, 3.5, 3.5]
    assert [each["mean"] for each in project.results("backtest", "poll")] == [2.5, 3, 3.5, 3.5]


def test_a_map_makes_a_scale_of_ratings_with_a_code_for_no_opinion(project):
    year = {"q": answers([1, 2, 3, 99], [30, 30, 60, 5])}
    save_years(project, year, year)
    project.configure({**YEARLY, "features": ["q"]})
    assert project.run()[0]["mean"] is None
    project.configure({**YEARLY, "features": [{"name": "q", "map": {99: "(missing)"}}]})
    assert scale(project.run()[0]) == [2.25, 2.25, 0.75, 0.75]


def test_an_order_sorts_the_bins_and_counts_steps_that_are_pooled_or_unchosen(project):
    steps = [f"band {letter}" for letter in "zyxwvutsrqponmlkjihgfedcba"]
    counts = np.arange(25, -1, -1)
    year = {"q": answers([*map(str.upper, steps[:1]), *steps[1:], "Unsure"], [*counts, 40])}
    save_years(project, year, year)
    project.configure({**YEARLY, "features": [{"name": "q", "order": steps}]})
    (result,) = project.run()
    assert (labels(result)[:2], labels(result)[-2:]) == (["BAND Z", "band y"], ["Unsure", "(other)"])
    assert (result["mean"], result["top_two"]) == approx((np.average(range(1, 27), weights=counts), 1 / counts.sum()))


def test_the_newest_codebook_gives_title_and_order_but_the_mean_runs_from_the_negative_end(project):
    for year, title, coding in [(2023, "Fair?", AGREE), (2024, "=Is it fair?", ["Don't know", *AGREE[::-1]])]:
        codes = [coding.index(each) for each in answers(AGREE, [10, 10, 10, 10, 60])] + [0] * (year == 2024)
        options = {"column_labels": {"q": title}, "variable_value_labels": {"q": dict(enumerate(coding))}}
        pyreadstat.write_sav(pd.DataFrame({"q": codes}), project.folder / f"poll_{year}.sav", **options)
    project.configure({**YEARLY, "source": {"path": "poll_{year}.sav"}})
    for (result,) in (project.run(), project.results("compare", "poll_2023.sav", "poll_2024.sav")):
        assert (result["title"], labels(result)) == ("=Is it fair?", [*AGREE[::-1], "Don't know"])
        assert scale(result) == [4, 4, 0.7, 0.7]
    (row,) = csv.DictReader(io.StringIO(project.cli("history", "--csv").out))
    assert (row["title"], row["mean"], row["top_two"]) == ("'=Is it fair?", "4.0", "0.7")
    told = project.cli("explain", "poll", "q").out
    assert "=Is it fair?" in told and "4.00, against 4.00" in told and "-0.6 ± 13.6" in told


def test_a_renumbered_question_stays_one_feature_where_none_are_named(project):
    project.configure({**YEARLY, "exclude": ["wave"]})
    for year, name in enumerate(["1. Fruit?", "Q6 | Fruit?", "[fruit ?]"], 2022):
        save_years(project, {name: answers(["apple", "pear"], [50, 50])}, first=year)
        assert "no alert firing" in project.cli("run", "--once").out
    results = project.results("history")
    assert [(each["feature"], each["kl"]) for each in results] == [("1. Fruit?", 0)] * 2


def test_a_question_that_goes_or_comes_is_told_once_and_fails_nothing(project):
    column = answers(["yes", "no"], [50, 50])
    project.configure({**YEARLY, "features": ["cycle", "swim"]})
    save_years(project, *[{"cycle": column, "swim": column}] * 2)
    project.run()
    save_years(project, {"cycle": column, "row": column}, first=2025)
    assert "lost swim; gained row" in project.cli("run", "--once").out
    again = project.cli("run", "--once").out
    assert "no alert firing" in again and "counted" not in again
    assert [each["status"] for each in project.results("history") if each["feature"] == "swim"] == ["ok", "no_data"]


def test_a_dropped_question_can_be_named_afterwards(project):
    column = answers(["yes", "no"], [50, 50])
    save_years(project, {"cycle": column, "swim": column}, {"cycle": column})
    project.configure({**YEARLY, "features": ["cycle"]})
    project.run()
    project.configure({**YEARLY, "features": ["cycle", "swim"]})
    assert [each["status"] for each in project.run()] == ["ok", "no_data"]


def test_a_later_year_whose_name_does_not_fit_is_told_of(project):
    column = {"cycle": answers(["yes", "no"], [50, 50])}
    save_years(project, column, column)
    for name in "Poll 2025 final.csv", "notes 2024.csv", "Poll 2026.docx":
        project.write(name, column)
    project.configure(YEARLY)
    told = project.cli("run", "--once").err
    assert "Poll 2025 final.csv is not read" in told and told.count("is not read") == 1


@pytest.mark.parametrize(("features", "newest"), [(["cycle", "swmi"], "cycle"), (["cycle", "swim"], "salary")])
def test_a_misspelt_question_or_a_year_with_none_of_them_still_fails(project, features, newest):
    column = answers(["yes", "no"], [50, 50])
    project.configure({**YEARLY, "features": features})
    save_years(project, {"cycle": column, "swim": column}, {newest: column})
    assert f"has no column {features[1]!r}" in project.cli("run", "--once", status=2).err


@pytest.mark.parametrize(("threshold", "status"), [("auto", "drift"), ({"usual": True}, "ok")])
def test_twelve_points_are_drift_though_earlier_years_swung(project, threshold, status):
    shares = [50, 56, 45, 55, 44, 56, 45, 54, 46, 55, 45, 38]
    years = ({"cycle": answers(["yes", "no"], [30 * yes, 30 * (100 - yes)])} for yes in shares)
    save_years(project, *years, first=2010)
    project.configure({**YEARLY, "features": ["cycle"], "threshold": threshold})
    assert project.run()[-1]["status"] == status


def test_two_questions_of_one_wording_take_nothing_from_a_baseline_source_that_has_one(project):
    column = answers(["a", "b"], [50, 50])
    project.write("old.csv", {"Q3 | Other": column, "1. Fruit?": column})
    save_years(project, {"Q4 | Other": column, "Q8 | Other": column, "2. Fruit?": column})
    project.configure({**YEARLY, "baseline": {"source": "old.csv"}, "features": ["Q4 | Other", "2. Fruit?"]})
    told = project.cli("run", "--once", status=2).err
    assert "no column for 'Q4 | Other'. Its unmatched columns are 'Q3 | Other'" in told
    assert [each["status"] for each in project.results("history")] == ["error", "ok"]


def respondents(seed, young=0.3, weight_of_young=1, young_skip=0.1, old_skip=0.1):
    """The young agree far more often, in every year."""
    rng = np.random.default_rng(seed)
    is_young = rng.random(3000) < young
    said = np.where(rng.random(3000) < np.where(is_young, 0.85, 0.25), "yes", "no")
    skipped = rng.random(3000) < np.where(is_young, young_skip, old_skip)
    return {
        "age": np.where(is_young, "18-34", rng.choice(["35-54", "55+"], 3000)),
        "region": rng.choice(["north", "south"], 3000),
        "q": np.where(skipped, None, said),
        "w": 1000 * np.where(is_young, weight_of_young, 1) * rng.lognormal(0, 0.4, 3000),
    }


@pytest.mark.parametrize(
    ("change", "keys"),
    [
        ({"young": 0.6}, {}),
        ({"young": 0.6, "young_skip": 0.5, "old_skip": 0.5}, {"weight": "w"}),
        ({"weight_of_young": 3.5}, {"weight": "w"}),
        ({"old_skip": 0.75}, {"weight": "w"}),
        ({"young": 0.6}, {"weight": "w", "features": ["q"], "segment_by": "age"}),
    ],
    ids=["more young", "more young and more blanks", "heavier young", "the old skip it", "no feature"],
)
def test_an_answer_that_moved_only_with_the_mix_says_so(project, change, keys):
    save_years(project, respondents(1), respondents(2, **change))
    project.configure({**YEARLY, "features": ["q", "region", "age"], "base": "answered", **keys})
    (result,) = (each for each in project.run() if each["feature"] == "q" and not each["segment"])
    assert (result["status"], result["cause"]["kind"], result["cause"]["where"]) == ("drift", "mix", {"age": ["18-34"]})
    assert "mix" in result["summary"] and "18-34" in result["summary"]


def test_a_mix_that_the_weights_correct_is_no_drift(project):
    save_years(project, respondents(1), respondents(2, young=0.6, weight_of_young=2 / 7))
    project.configure({**YEARLY, "features": ["q", "age"], "base": "answered", "weight": "w"})
    assert [each["status"] for each in project.run()] == ["ok", "ok"]
