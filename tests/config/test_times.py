"""Durations and moments, as options and keys give them."""

from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from driftmon.config import parse_moment
from driftmon.config.times import Duration
from driftmon.errors import DriftmonError

seeded = settings(derandomize=True, deadline=None, database=None)
parse_duration = TypeAdapter(Duration).validate_python


@seeded
@given(st.lists(st.integers(0, 999), min_size=5, max_size=5), st.sampled_from(["", " "]))
def test_a_duration_is_the_sum_of_its_parts(amounts, gap):
    units = ["weeks", "days", "hours", "minutes", "seconds"]
    seconds = timedelta(**dict(zip(units, amounts, strict=True))).total_seconds()
    assert parse_duration(gap.join(f"{n}{unit[0]}" for n, unit in zip(amounts, units, strict=True))) == seconds
    assert parse_duration(" ".join(f"{n}{gap}{unit}" for n, unit in zip(amounts, units, strict=True))) == seconds


def test_a_fraction_is_exact():
    assert parse_duration("1.1h") == 3960


@pytest.mark.parametrize("text", ["", "30", "-5m", "0.5s", "5ms", "1M", "1e3s", "1,5h", "m", "999999y", "٣d"])
def test_an_unclear_duration_is_refused(text):
    with pytest.raises(ValidationError, match=r"duration|seconds|minutes or months"):
        parse_duration(text)


@pytest.mark.parametrize("text", ["2023", "2024-Q1", "2024Q4", "2024-02", "2024-12", "2024-12-31", "2024/3/5"])
def test_a_period_runs_from_its_first_second_to_its_last(text):
    period = pd.Period(text)
    assert (parse_moment(text), parse_moment(text, end=True)) == (period.start_time, period.end_time.floor("s"))


@seeded
@given(st.datetimes(datetime(1001, 1, 1), datetime(8999, 1, 1), timezones=st.sampled_from([None, UTC])))
def test_a_time_reads_back_with_its_zone(moment):
    assert parse_moment(moment.isoformat()) == parse_moment(str(moment), end=True) == moment


def test_a_time_may_be_typed_loosely():
    assert parse_moment("2024-03-05 9:30 UTC") == datetime(2024, 3, 5, 9, 30, tzinfo=UTC)


@pytest.mark.parametrize("text", ["", "24", "2024-13", "2023-02-29", "01/02/2024", "2024-01-01 25:00", "0000", "9999"])
def test_an_unclear_moment_is_refused(text):
    with pytest.raises(DriftmonError, match="is not a year, month, date or time"):
        parse_moment(text)


@seeded
@given(st.lists(st.sampled_from([*"0159-/:. TZQ+smhdyM٣\0", "2024", "12", "00"]), max_size=12).map("".join))
def test_any_text_is_read_or_refused_in_a_sentence(text):
    with suppress(ValidationError):
        assert parse_duration(text) >= 0
    with suppress(DriftmonError):
        assert parse_moment(text) <= parse_moment(text, end=True)
