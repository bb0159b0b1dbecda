import pytest

from driftmon.scoring.gaps import skipped_windows
from driftmon.windows import HOUR, Calendar

# A Monday.
FIRST = 1_704_067_200


def skipped_places(filled, window="day"):
    calendar = Calendar(window)
    starts = [FIRST]
    while len(starts) <= max(filled):
        starts.append(calendar.end_of(starts[-1]))
    return [starts.index(each) for each in skipped_windows(calendar, [starts[place] for place in filled])]


@pytest.mark.parametrize("window", [HOUR, "day", "week", "month"])
def test_a_gap_in_a_source_that_never_pauses_is_found(window):
    assert skipped_places([*range(200), *range(202, 210)], window) == [200, 201]


def test_weekends_are_no_gap_but_the_monday_after_is():
    assert skipped_places([day for day in range(60) if day % 7 < 5 and day != 35]) == [35]


def test_nights_and_weekends_are_no_gap_in_office_hours():
    assert skipped_places([hour for hour in range(1000) if 9 <= hour % 24 < 17 and hour // 24 % 7 < 5], HOUR) == []


@pytest.mark.parametrize("every", [3, 7, 10, 30])
def test_a_source_that_loads_every_so_many_days_has_no_gaps_once_its_pace_is_known(every):
    assert [place for place in skipped_places(range(0, 400, every)) if place > 30] == []


def test_gaps_that_have_become_a_habit_are_passed_over_until_it_ends():
    gaps = {20, 45, 71, 90, 300}
    assert skipped_places([day for day in range(310) if day not in gaps]) == [20, 45, 300]
