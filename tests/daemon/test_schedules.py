"""Schedules come round when a crontab's reader would expect, and intervals are spread out."""

import time
from collections import Counter
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from apscheduler.schedulers import base
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmon.config import load
from driftmon.daemon import scheduler
from driftmon.schedules import next_run
from tests.project import FRUIT, eventually


def runs(schedule, after, count, zone="Europe/Berlin"):
    instant, found = datetime.fromisoformat(after).timestamp(), []
    for _ in range(count):
        instant = next_run("fruit", schedule, zone, instant)
        found.append(datetime.fromtimestamp(instant, ZoneInfo(zone)).strftime("%a %d %H:%M%z")[:-2])
    return found


@pytest.mark.parametrize(
    ("schedule", "after", "expected"),
    [
        ("0 9 * * 1-5", "2024-03-01T12:00Z", ["Mon 04 09:00+01", "Tue 05 09:00+01"]),
        ("0 9 * * 7", "2024-03-01T12:00Z", ["Sun 03 09:00+01", "Sun 10 09:00+01"]),
        ("0 9 5 * mon", "2024-03-01T12:00Z", ["Mon 04 09:00+01", "Tue 05 09:00+01", "Mon 11 09:00+01"]),
        ("30 2 * * *", "2024-03-30T12:00Z", ["Sun 31 03:00+02", "Mon 01 02:30+02"]),
        ("30 2 * * *", "2024-10-26T12:00Z", ["Sun 27 02:30+02", "Mon 28 02:30+01"]),
        ("30 2 * * *", "2024-10-27T02:10+01:00", ["Mon 28 02:30+01"]),
        ("30 * * * *", "2024-10-27T02:00+02:00", ["Sun 27 02:30+02", "Sun 27 02:30+01", "Sun 27 03:30+01"]),
    ],
)
def test_cron_follows_the_crontab_and_the_zones_clock_changes(schedule, after, expected):
    assert runs(schedule, after, len(expected)) == expected


@settings(derandomize=True)
@given(st.text(min_size=1), st.integers(1, 10**8), st.floats(0, 4e9))
def test_an_interval_keeps_its_beat_from_wherever_it_is_asked(name, interval, after):
    first = next_run(name, interval, "UTC", after)
    assert after < first <= after + interval + 1e-5
    assert next_run(name, interval, "UTC", first) == first + interval
    assert next_run(name, interval, "UTC", first - 0.01) == first


def test_monitors_on_one_interval_are_spread_over_it():
    tenths = Counter(next_run(f"m{number}", 60, "UTC", 0) // 6 for number in range(200))
    assert len(tenths) >= 10
    assert max(tenths.values()) < 35


@pytest.fixture
def scheduled(project):
    """The names that came due, and a way to schedule monitors."""
    due = []
    planner = scheduler.Scheduler(due.append)

    def configure(*monitors):
        project.configure(*({**FRUIT, **each} for each in monitors))
        planner.configure(load(project.config).monitors)

    yield due, configure, planner
    planner.stop()


def test_a_reload_runs_only_the_monitors_that_are_new_or_changed(scheduled):
    due, configure, _ = scheduled
    yearly = {"schedule": "0 0 29 2 *"}
    configure({"name": "same", **yearly}, {"name": "changed", **yearly}, {"name": "gone", **yearly})
    configure({"name": "same", **yearly}, {"name": "changed", "threshold": 1, **yearly}, {"name": "new", **yearly})
    assert due == ["same", "changed", "gone", "changed", "new"]


@pytest.mark.parametrize(("days", "schedule"), [(-400, "1s"), (400, "0 0 1 1 *")])
def test_a_schedule_goes_on_after_the_clock_jumps(scheduled, monkeypatch, days, schedule):
    due, configure, planner = scheduled
    configure({"schedule": schedule})
    clock, wall = scheduler.ClockWatch(), time.time

    class Jumped(datetime):
        @classmethod
        def now(cls, tz=UTC):
            return datetime.now(tz) + timedelta(days=days)

    assert clock.jump() == 0
    monkeypatch.setattr(base, "datetime", Jumped)
    monkeypatch.setattr(time, "time", lambda: wall() + days * 86400)
    due.clear()
    assert (clock.jump(), clock.jump(), clock.jumps) == (pytest.approx(days * 86400, abs=1), 0, 1)
    planner.follow_clock()
    assert eventually(lambda: due) == ["fruit"]
