import json
import random
from dataclasses import asdict
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmon.values.times import TimeForm, UnclearDates, infer_form, looks_like_times, read_times

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
SPELLINGS = {
    "2024-03-25": "2024-03-25 00:00:00",
    " 2024-3-25 7:05 ": "2024-03-25 07:05:00",
    "2024-03-25T07:05:09.123456789012Z": "2024-03-25 07:05:09",
    "2024-03-25 07:05:09,123": "2024-03-25 07:05:09",
    "2024-03-25 07:05:09+05:30": "2024-03-25 01:35:09",
    "2024-03-25 07:05:09 -0700 MST": "2024-03-25 14:05:09",
    "2024-03-25T07:05:09+01:00[Europe/Paris]": "2024-03-25 06:05:09",
    "2024-03-25 07:05:09 UTC": "2024-03-25 07:05:09",
    "2024-03-25 24:00": "2024-03-26 00:00:00",
    "2024-03-25-07": "2024-03-25 07:00:00",
    "2016-12-31T23:59:60Z": "2016-12-31 23:59:59",
    "20240325T070509Z": "2024-03-25 07:05:09",
    "2024/12/31 9:00:00 PM GMT-5": "2025-01-01 02:00:00",
    "2024/06/05 12:34:01 AM EST": "2024-06-05 05:34:01",
    "2024/06/05 12:34:01 p. m. GMT+5:30": "2024-06-05 07:04:01",
    "3/25/24 7:05\u202fPM": "2024-03-25 19:05:00",
    "25.03.2024, 07:05": "2024-03-25 07:05:00",
    "25-Mar-99": "1999-03-25 00:00:00",
    "25MAR2024:07:05:09": "2024-03-25 07:05:09",
    "25/Mar/2024:07:05:09 +0100": "2024-03-25 06:05:09",
    "25. März 2024": "2024-03-25 00:00:00",
    "Monday, March 25th, 2024 at 7pm": "2024-03-25 19:00:00",
    "Mon, 25 Mar 2024 07:05:09 GMT": "2024-03-25 07:05:09",
    "Mon Mar 25 07:05:09 CET 2024": "2024-03-25 06:05:09",
    "Mon Mar 25 07:05:09 2024": "2024-03-25 07:05:09",
    "Mon Mar 25 2024 07:05:09 GMT+0100 (Central European Standard Time)": "2024-03-25 06:05:09",
    "2024年3月25日 7:05": "2024-03-25 07:05:00",
    "Mo., 25. März 2024, 14:05 Uhr": "2024-03-25 14:05:00",
    "mardi 26 mars 2024 à 14h05": "2024-03-26 14:05:00",
    "T3 2024": "2024-07-01 00:00:00",
    "2023/24": "2023-01-01 00:00:00",
    "Sept 2024": "2024-09-01 00:00:00",
    "2024-03": "2024-03-01 00:00:00",
    "Q3 2024": "2024-07-01 00:00:00",
    "2021-W01": "2021-01-04 00:00:00",
    "1972": "1972-01-01 00:00:00",
    "2024.0": "2024-01-01 00:00:00",
    2024: "2024-01-01 00:00:00",
    202403: "2024-03-01 00:00:00",
    20240325: "2024-03-25 00:00:00",
    20240325070509: "2024-03-25 07:05:09",
    45376.25: "2024-03-25 06:00:00",
    "1711350309.9": "2024-03-25 07:05:09",
    1711350309_999: "2024-03-25 07:05:09",
    1711350309_000000: "2024-03-25 07:05:09",
    1711350309_000000000: "2024-03-25 07:05:09",
    1711350309_999999999: "2024-03-25 07:05:09",
    date(1950, 3, 25): "1950-03-25 00:00:00",
    datetime(1969, 12, 31, 23, 59, 59, 5): "1969-12-31 23:59:59",
}
NO_TIMES = ["", None, "soon", "2024-02-30", "2024-13-01", "2024-01-01 25:00", "2024-01-01 10:00 XYZ", "0001-01-01", "7"]
PATTERNS = [
    "%Y-%m-%d %H:%M:%S",
    "%d/%m/%Y %H:%M:%S",
    "%m/%d/%y %I:%M:%S %p",
    "%d.%m.%Y %H:%M:%S",
    "%A, %d %B %Y %H:%M:%S",
    "%b %d, %Y %I:%M:%S%p",
    "%Y%m%d%H%M%S",
]


def in_utc(values, zone="UTC", time_format=None, form=None):
    array = values if isinstance(values, pa.Array) else pa.array(values)
    instants, readable = read_times(array, form or infer_form([array], time_format, "data.csv"), zone)
    moments = [str(EPOCH + timedelta(seconds=instant))[:19] for instant in instants.tolist()]
    return moments if readable is None else [each if ok else None for each, ok in zip(moments, readable, strict=True)]


@pytest.mark.parametrize("value", SPELLINGS, ids=repr)
def test_a_time_is_read_however_it_is_spelt(value):
    assert in_utc([value, None]) == [SPELLINGS[value], None]


def test_what_is_no_time_is_flagged_and_spoils_nothing():
    good = ["2024-03-25"] * 20
    assert in_utc(good + NO_TIMES) == ["2024-03-25 00:00:00"] * 20 + [None] * len(NO_TIMES)
    assert in_utc([2023, 2024, 0, -1, 2024]).count(None) == 2


@pytest.mark.parametrize("stated", [False, True])
@pytest.mark.parametrize("pattern", PATTERNS)
def test_random_local_times_match_the_standard_library(pattern, stated):
    rng, zone = random.Random(2), ZoneInfo("America/New_York")
    moments = [datetime(1995, 1, 1) + timedelta(seconds=rng.randrange(10**9)) for _ in range(500)]
    expected = [str(moment.replace(tzinfo=zone).astimezone(UTC))[:19] for moment in moments]
    assert in_utc([moment.strftime(pattern) for moment in moments], zone.key, pattern if stated else None) == expected


def test_only_times_without_a_zone_are_read_in_the_monitors():
    assert in_utc(["2024-07-01 12:00", "2024-07-01 12:00Z"], "Europe/Berlin") == [
        "2024-07-01 10:00:00",
        "2024-07-01 12:00:00",
    ]
    assert in_utc([2024], "Asia/Tokyo") == in_utc([date(2024, 1, 1)], "Asia/Tokyo") == ["2023-12-31 15:00:00"]


def test_an_abbreviation_that_zones_share_is_the_monitors_own():
    assert in_utc(["2024-01-01 12:00 CST"], "Asia/Shanghai") == ["2024-01-01 04:00:00"]
    assert in_utc(["2024-01-01 12:00 IST"], "Asia/Kolkata") == ["2024-01-01 06:30:00"]
    assert in_utc(["2024-01-01 12:00 IST"]) == [None]


def test_day_and_month_are_never_guessed():
    with pytest.raises(UnclearDates, match=r"data.csv.*'03\.04\.2024'.*`time_format`.*%d\.%m\.%Y"):
        in_utc(["01.01.2024", "03.04.2024"])
    assert in_utc(["03.04.2024 10:00"], time_format="%d.%m.%Y") == ["2024-04-03 10:00:00"]
    assert in_utc(["1/1/2023", "1/1/2024"]) == ["2023-01-01 00:00:00", "2024-01-01 00:00:00"]


def test_a_late_value_settles_the_order_and_the_form_can_be_stored():
    form = infer_form([pa.array(["03/04/2024"] * 5000), pa.array(["13/04/2024"])], None, "data.csv")
    assert in_utc(["03/04/2024"], form=TimeForm(**json.loads(json.dumps(asdict(form))))) == ["2024-04-03 00:00:00"]


def test_a_file_in_the_other_order_is_refused_rather_than_swapped():
    form = infer_form([pa.array(["13/04/2024"])], None, "data.csv")
    with pytest.raises(UnclearDates, match="'04/13/2024' has its month first"):
        in_utc(["04/03/2024", "04/13/2024"], form=form)


def test_a_short_year_that_may_come_first_is_not_guessed():
    with pytest.raises(UnclearDates, match="year comes first"):
        in_utc(["24/03/05", "24/03/06", "24/03/30"])
    assert in_utc(["24/03/30"], time_format="%y/%m/%d") == in_utc(["30/03/24"]) == ["2024-03-30 00:00:00"]


@pytest.mark.parametrize(("value", "pattern"), [("2024-085", "%Y-%j"), (25032024, "%d%m%Y"), (1711324800, "%s")])
def test_a_stated_pattern_reads_what_could_not_be_inferred(value, pattern):
    assert in_utc([value], time_format=pattern) == ["2024-03-25 00:00:00"]


def test_a_dictionary_is_read_as_its_values():
    array = pa.array(["04/13/2024", "13/04/2024", None]).dictionary_encode()[1:]
    assert in_utc(array) == ["2024-04-13 00:00:00", None]


@pytest.mark.parametrize(
    ("values", "name", "expected"),
    [
        (["03/04/2024", None], "x", True),
        ([date(2024, 1, 1)], "x", True),
        ([2023, 2024], "surveyYear", True),
        (["1711350309"], "created_at", True),
        ([2023, 2024], "price", False),
        ([1, 2, 3], "day", False),
        (["2024.5", "1999.25"], "x", False),
        (["1.2.10", "1.3.11", "10.1.2"], "version", False),
        (["May", "June"], "x", False),
        ([None], "date", False),
    ],
)
def test_times_are_told_from_other_columns(values, name, expected):
    assert looks_like_times(pa.array(values), name) is expected


PIECES = ["2024", "03", "1", "31", "00", "99", "-", "/", ".", ":", " ", "T", "Z", "+", "pm", "Mar", "Q", "W", "é", "İ"]


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1, max_size=5))
def test_any_text_is_read_or_flagged_alike_alone_and_among_dates(texts):
    form = TimeForm(pattern="%d/%m/%Y", order="day first")
    dates = ["2024-01-01"] * 20
    together = in_utc(texts + dates, "Europe/Berlin", form=form)
    assert together[: len(texts)] == [in_utc([text, *dates], "Europe/Berlin", form=form)[0] for text in texts]


def test_dates_that_turn_to_the_other_order_are_refused_before_any_proves_it():
    days = [date(2020, 3, 1) + timedelta(days=number) for number in range(34)]
    written = [day.strftime("%d/%m/%Y" if day.month < 4 else "%m/%d/%Y") for day in days]
    with pytest.raises(UnclearDates, match="from '04/01/2020' on follow the earlier ones only with their month first"):
        in_utc(written, form=TimeForm(order="day first"))
    assert in_utc([*written[:31], "02/01/2020"])[-1] == "2020-01-02 00:00:00"


def test_a_slip_or_two_in_the_other_order_are_set_aside_and_more_are_refused():
    dates = [(date(2020, 1, 1) + timedelta(days=number * 37 % 300)).strftime("%d/%m/%Y") for number in range(300)]
    assert in_utc([*dates, "04/13/2020", "04/14/2020"]).count(None) == 2
    with pytest.raises(UnclearDates, match="'04/13/2020' has its month first"):
        in_utc([*dates, "04/13/2020", "04/14/2020", "04/15/2020"])


@pytest.mark.parametrize("values", [[180103, 180104], ["200101", "200112"], [190105, 190106, 190131]])
def test_six_digits_that_may_be_a_day_are_not_taken_for_a_month(values):
    with pytest.raises(UnclearDates, match=r'"%y%m%d" or "%Y%m"'):
        in_utc(values)
    assert in_utc(values, time_format="%y%m%d")[0][:8] == f"20{str(values[0])[:2]}-01-"


def test_six_digits_are_months_once_any_is_no_day():
    assert in_utc([201212, 201301]) == ["2012-12-01 00:00:00", "2013-01-01 00:00:00"]


@pytest.mark.parametrize("per_second", [10**3, 10**6, 10**9])
def test_unix_times_that_reach_back_past_1973_have_one_unit(per_second):
    moments = [EPOCH + timedelta(days=days) for days in range(-1000, 5000, 91)]
    counts = [int(moment.timestamp()) * per_second for moment in moments]
    assert in_utc(counts) == [str(moment)[:19] for moment in moments]


def test_recent_unix_times_may_mix_their_units():
    assert set(in_utc([1711350309, 1711350309_000, 1711350309_001])) == {"2024-03-25 07:05:09"}
