"""Rows that age out leave their counts behind, and rows that a correction takes away do not."""

import sqlite3
from contextlib import closing

import pytest

from tests.daily import CALM, by_day, date

FULL = len(CALM)
TABLE = {"url": "sqlite:///source.db", "table": "t"}


def sizes(daily):
    """Runs, and gives the rows that are stored for each day."""
    return [each["rows"] for each in daily.run()]


@pytest.fixture
def days(daily):
    """Scores the first day too, so that every window has a result."""
    daily.expecting = {"features": [{"name": "x", "expect": "uniform"}], "baseline": None}
    daily.configure(**daily.expecting)
    return daily


def save(daily, name, rows_by_day):
    daily.write([CALM[: rows_by_day[day]] if day in rows_by_day else None for day in range(-400, 9)], -400, name)


def remove(daily, *names):
    for name in names:
        (daily.project.folder / "rows" / f"{name}.parquet").unlink()


def load(daily, rows):
    with closing(sqlite3.connect(daily.project.folder / "source.db")) as db:
        by_day([CALM[:count] for count in rows]).to_sql("t", db, if_exists="replace", index=False)


@pytest.mark.parametrize("day", [0, 2, 4])
@pytest.mark.parametrize("renamed", [False, True])
def test_a_days_file_that_is_corrected_to_fewer_rows_is_counted_again(days, day, renamed):
    for each in range(5):
        save(days, each, {each: FULL})
    days.run()
    remove(days, day)
    save(days, "corrected" if renamed else day, {day: 600})
    assert sizes(days) == [600 if each == day else FULL for each in range(5)]


@pytest.mark.parametrize("doubled", [[1], [2, 3, 4], [0, 1, 2, 3, 4]], ids=str)
def test_removing_a_file_of_duplicates_corrects_its_windows(days, doubled):
    save(days, "all", dict.fromkeys(range(5), FULL))
    save(days, "duplicates", dict.fromkeys(doubled, FULL))
    days.run()
    remove(days, "duplicates")
    assert sizes(days) == [FULL] * 5


def test_the_first_wave_of_a_survey_in_one_file_can_be_corrected(days):
    days.run([CALM] * 3)
    days.write([CALM[:800], CALM, CALM])
    assert sizes(days) == [800, FULL, FULL]


def test_a_file_of_the_last_few_days_takes_no_history_as_it_moves_on(days):
    days.run([CALM] * 3)
    for first, left in [(0, 700), (0, 300), (1, 500), (3, 900)]:
        days.write([CALM[:left], *[CALM] * (4 - first)], start=first)
        assert sizes(days) == [FULL] * 5


@pytest.mark.parametrize("spared", [{}, {-400: 1}, {-1: FULL}], ids=["nothing", "a mistyped date", "the baseline"])
def test_a_purge_of_old_files_takes_no_history_though_newer_files_hold_stragglers(days, spared):
    if spared:
        save(days, "spared", spared)
    for day in range(6):
        save(days, f"{day}am", {day: 500})
        save(days, f"{day}pm", {day: 490})
    save(days, "late", dict.fromkeys(range(1, 6), 10))
    before = sizes(days)
    remove(days, "0am", "0pm", "1am", "1pm", "2am")
    assert sizes(days) == before
    remove(days, "2pm", "3am")
    save(days, "later", {1 if -1 in spared else 0: 3})
    assert sizes(days) == before


def test_the_one_file_that_a_source_keeps_can_be_corrected(days):
    for day, rows in [(0, FULL), (1, FULL), (1, 400)]:
        save(days, "today", {day: rows})
        days.run()
    assert sizes(days) == [FULL, 400]


@pytest.mark.parametrize(
    ("steps", "stored"),
    [
        ([[0, 300, FULL, FULL]], [FULL] * 4),
        ([[300, FULL, FULL, FULL], [0, 0, 0, 300]], [FULL] * 4),
        ([[FULL, FULL, 0, 0], [FULL, FULL, 700, 0], [FULL, FULL, 700, 600]], [FULL, FULL, 700, 600]),
        ([[FULL, 0, 700, FULL]], [FULL, FULL, 700, FULL]),
        ([[900] * 4], [900] * 4),
    ],
    ids=["purged", "purged to the last day", "deleted and loaded again", "corrected after a gap", "deduplicated"],
)
def test_a_table_ages_only_at_its_old_end(days, steps, stored):
    days.configure(**days.expecting, source=TABLE, lookback="30d")
    for rows in [[FULL] * 4, *steps]:
        load(days, rows)
        found = sizes(days)
    assert found == stored


def test_a_correction_at_the_start_of_lookback_is_not_taken_for_ageing(days):
    days.configure(**days.expecting, source=TABLE, lookback="2d")
    for rows in ([FULL] * 6, [FULL, FULL, FULL, 700, FULL, FULL]):
        load(days, rows)
        assert sizes(days) == rows


def test_a_segment_whose_first_window_is_corrected_away_gets_the_next_as_its_baseline(daily):
    north = {"x": CALM, "shop": "north"}
    both = {"x": [*CALM, *CALM], "shop": ["north"] * FULL + ["south"] * FULL}
    daily.configure(baseline="first", segment_by=["shop"])
    daily.run([north, both, both, both])
    south = [each for each in daily.run([north, north, both, both]) if each["segment"] == {"shop": "south"}]
    assert [(each["window_start"][:10], each["status"]) for each in south][-1] == (date(3), "ok")


def test_the_rest_of_a_short_load_is_found_in_a_table_after_lookback(days):
    days.configure(**days.expecting, source=TABLE)
    load(days, [FULL] * 16 + [600] + [FULL] * 6)
    assert sizes(days)[16] == 600
    load(days, [FULL] * 23)
    assert sizes(days) == [FULL] * 23
