"""However the same rows arrive, and whenever runs and kills fall, the same alerts stand in the end.

Each seed makes a few weeks of rows with faults in them, and a story of their arrival: in loads that come late or early,
with wrong files that are corrected later. One run over the final files says what must fire.
"""

import numpy as np
import pandas as pd
import pytest

from driftmon.deadline import Deadline
from driftmon.run.runner import run_monitor
from tests.alerts.test_against_a_model import killed_at
from tests.daily import LATER, Daily, by_day, date
from tests.project import Project

DAYS = 22
BASELINES = ["previous", "first", {"rolling": 5}, {"seasonal": "week", "periods": 2}, {"from": date(0), "to": date(3)}]


def rows_with_faults(rng):
    """Each feature may break for a stretch of days, in one shop or in both."""
    rows = by_day([{"shop": rng.choice(["north", "south"], 600)} for _ in range(DAYS)])
    day = (rows.day - rows.day.min()).dt.days

    def broken():
        start = rng.integers(9, DAYS + 2)
        shops = ["south"] if rng.random() < 0.4 else ["north", "south"]
        return day.between(start, start + rng.integers(0, 16)) & rows.shop.isin(shops)

    fruit = rng.choice(list("abc"), len(rows), p=[0.5, 0.4, 0.1])
    rows["fruit"] = np.where(broken(), rng.choice(list("abc"), len(rows), p=[0.2, 0.1, 0.7]), fruit)
    rows["price"] = rng.normal(10, 1, len(rows)) + 3 * broken()
    # One day in the last week may never be loaded.
    is_loaded = day != rng.integers(DAYS - 4, DAYS + 2)
    return rows[is_loaded], day[is_loaded]


def arrivals(rng, rows, day):
    """Return what happens to the source, in order: a file's name with its rows, or with None to remove it."""
    events = []
    for number, own in rows.groupby(day):
        # `first` stays pinned once chosen, so the first day comes first.
        story = rng.choice(["on time", "late", "bulk later", "stragglers", "corrected"]) if number else "on time"
        delay = rng.integers(1, 6) + 0.5
        if story in ("on time", "late"):
            events.append((number + delay * (story == "late"), f"{number}", own))
        elif story == "corrected":
            wrong = pd.concat([own, own.assign(fruit="test", price=0.0)])
            events += [(number, f"{number}-wrong", wrong), (number + delay, f"{number}-wrong", None)]
            events.append((number + delay, f"{number}", own))
        else:
            early = 12 if story == "bulk later" else len(own) - 12
            events += [(number, f"{number}-a", own[:early]), (number + delay, f"{number}-b", own[early:])]
    return [event[1:] for event in sorted(events, key=lambda event: event[0])]


def standing(daily):
    return sorted((alert.kind.alertname, alert.feature, alert.segment) for alert in daily.firing())


def run(daily, kill=None):
    with daily.store() as store:
        writer = store if kill is None else store.guarded(killed_at(kill))
        report = run_monitor(writer, daily.config, daily.config.monitors[0], Deadline(), now=LATER.timestamp())
    assert report.error is None, report.error
    return report.alerts


@pytest.mark.parametrize("seed", range(10))
def test_the_same_rows_leave_the_same_alerts_however_they_arrive(tmp_path, seed):
    rng = np.random.default_rng(seed)
    rows, day = rows_with_faults(rng)
    settings = {
        "baseline": BASELINES[seed % len(BASELINES)],
        "features": ["fruit", "price"],
        "segment_by": ["shop"],
        "alert": {"after": int(rng.integers(1, 3)), "stale_after": "never"},
    }
    at_once, in_steps = (Daily(Project(tmp_path / name)) for name in ("at once", "in steps"))
    at_once.configure(**settings)
    in_steps.configure(**settings)
    at_once.project.write("rows/all.parquet", rows)
    run(at_once)

    told = []
    for name, part in arrivals(rng, rows, day):
        if part is None:
            (in_steps.project.folder / f"rows/{name}.parquet").unlink()
        else:
            in_steps.project.write(f"rows/{name}.parquet", part)
        if rng.random() < 0.4:
            told += run(in_steps, kill=rng.integers(0, 8) if rng.random() < 0.4 else None)
    told += run(in_steps)

    assert standing(in_steps) == standing(at_once)
    latest = {(alert.kind.alertname, alert.feature, alert.segment): alert.firing for alert in told}
    assert sorted(key for key, firing in latest.items() if firing) == standing(at_once)
