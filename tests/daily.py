"""Runs of one monitor at a chosen time, on data that a test lays out by the day."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from driftmon import queries
from driftmon.config import load
from driftmon.deadline import Deadline
from driftmon.run.runner import run_monitor
from driftmon.store import Store

FIRST_DAY = pd.Timestamp("2020-01-06")  # a Monday
LATER = datetime(2022, 1, 1, tzinfo=UTC)
CALM = np.repeat(["a", "b", "c"], [500, 400, 100])
BROKEN = np.repeat(["a", "b", "c"], [500, 100, 400])


def by_day(days, start=0):
    """A frame with a column `day`, from each day's columns, or its values of `x`; None leaves a day out."""
    frames = (
        pd.DataFrame(day if isinstance(day, dict) else {"x": day}).assign(day=FIRST_DAY + pd.Timedelta(days=place))
        for place, day in enumerate(days, start)
        if day is not None
    )
    return pd.concat(frames, ignore_index=True)


def date(place):
    return str((FIRST_DAY + pd.Timedelta(days=place)).date())


def noon(place):
    return (FIRST_DAY + pd.Timedelta(days=place, hours=12)).tz_localize("UTC").to_pydatetime()


def place_of(result):
    return (pd.Timestamp(result["window_start"]).tz_localize(None).normalize() - FIRST_DAY).days


def statuses(results, feature="x", **segment):
    return {
        place_of(each): each["status"] for each in results if (each["feature"], each["segment"]) == (feature, segment)
    }


def drifting(results, feature="x", **segment):
    return [place for place, status in statuses(results, feature, **segment).items() if status == "drift"]


class Daily:
    def __init__(self, project, **top):
        self.project, self.top = project, top
        self.configure()

    def configure(self, **keys):
        monitor = {
            "name": "m",
            "source": {"path": "rows"},
            "time": "day",
            "window": "day",
            "baseline": "previous",
            "features": ["x"],
        }
        self.project.configure({key: value for key, value in (monitor | keys).items() if value is not None}, **self.top)
        self.config = load(self.project.config)

    def write(self, days, start=0, name="all"):
        return self.project.write(f"rows/{name}.parquet", by_day(days, start))

    def store(self):
        return Store(self.config.store.get_secret_value())

    def outcome(self, now=LATER, deadline=None):
        with self.store() as store:
            return run_monitor(store, self.config, self.config.monitors[0], deadline or Deadline(), now=now.timestamp())

    def run(self, days=None, now=LATER):
        if days is not None:
            self.write(days)
        outcome = self.outcome(now)
        assert outcome.error is None, outcome.error
        self.alerts = outcome.alerts
        return self.results()

    def told(self, days=None, now=LATER):
        """Runs, and gives whether each alert of that run fires."""
        self.run(days, now)
        return [alert.firing for alert in self.alerts]

    def results(self):
        with self.store() as store:
            return [
                each.to_json() for each in queries.detailed(store, queries.results(store, queries.Selection(["m"])))
            ]

    def firing(self):
        with self.store() as store:
            return queries.firing(store)


@pytest.fixture
def rng():
    return np.random.default_rng(7)


@pytest.fixture
def daily(project):
    return Daily(project)
