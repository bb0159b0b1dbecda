"""What could not be checked is told."""

import pandas as pd
import pytest

from driftmon.errors import TimedOut
from driftmon.run import count
from tests.daily import CALM, by_day, statuses


def failing(daily):
    return [alert.summary for alert in daily.firing() if alert.state == "failing"]


def with_bad_times(rows, every, bad="#VALUE!"):
    return rows.assign(day=rows.day.astype(str).where(rows.index % every > 0, bad))


@pytest.mark.parametrize("bad", ["#VALUE!", None])
@pytest.mark.parametrize(("every", "fails"), [(4, True), (200, False)])
def test_many_unreadable_times_in_the_newest_file_fail_the_monitor_until_they_are_mended(daily, every, fails, bad):
    daily.project.write("rows/earlier.csv", by_day([CALM] * 30))
    daily.project.write("rows/newest.csv", with_bad_times(by_day([CALM], 30), every, bad))
    daily.outcome()
    assert [f"{1000 // every:,} of 1,000 rows in newest.csv" in each for each in failing(daily)] == [True] * fails
    assert len(daily.results()) >= 29
    daily.project.write("rows/newest.csv", by_day([CALM], 30))
    daily.run()
    assert not failing(daily)


@pytest.mark.parametrize("bad", ["#VALUE!", None])
def test_a_file_without_one_readable_time_fails_the_monitor_however_many_others_there_are(daily, bad):
    daily.project.write("rows/earlier.csv", by_day([CALM] * 30))
    daily.project.write("rows/newest.csv", with_bad_times(by_day([CALM], 30), 1, bad))
    assert "newest.csv" in daily.outcome().error


def test_an_old_file_with_unreadable_times_does_not_fail_the_monitor_for_ever(daily):
    daily.project.write("rows/old.csv", with_bad_times(by_day([CALM]), 4))
    daily.project.write("rows/later.csv", by_day([CALM] * 9, 1))
    assert daily.outcome().error is None


def test_a_file_that_lacks_a_segments_column_is_told_of_and_its_rows_join_no_segment(daily):
    day = pd.concat([pd.DataFrame({"x": CALM, "shop": "north"}), pd.DataFrame({"x": ["d"] * 99, "shop": None})])
    daily.configure(segment_by=["shop"])
    daily.write([day.to_dict("list")] * 3)
    daily.write([day.rename(columns={"shop": "shops"}).to_dict("list")], start=3, name="renamed")
    assert "'shop'" in daily.outcome().error and failing(daily)
    results = daily.results()
    assert statuses(results)[3] == "ok" and "drift" not in {each["status"] for each in results}


@pytest.fixture
def slow(monkeypatch):
    """Has each run time out on counting more windows than it has `left`."""
    counted = count._count_piece
    run = {"left": 0}

    def count_piece(state, source, piece, last_due):
        run["left"] -= len(piece)
        if run["left"] < 0:
            raise TimedOut("Out of time.")
        counted(state, source, piece, last_due)

    monkeypatch.setattr(count, "_count_piece", count_piece)
    return run


def test_a_backfill_that_does_not_fit_its_timeout_goes_on_in_smaller_pieces(daily, slow):
    daily.write([CALM] * 20)
    outcomes = []
    while not outcomes or outcomes[-1].unfinished:
        slow["left"] = 7
        outcomes.append(daily.outcome())
    assert [each.windows for each in outcomes] == [0, 5, 5, 5, 5] and len(daily.results()) == 19
    assert not any(each.error for each in outcomes)


@pytest.mark.parametrize("windows_a_run", [0, 1])
def test_a_monitor_that_never_catches_up_fails(daily, slow, windows_a_run):
    for run in range(4):
        daily.write([CALM] * 2, start=2 * run, name=run)
        slow["left"] = windows_a_run
        daily.outcome()
    assert failing(daily) == ["Out of time."]
