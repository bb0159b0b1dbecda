"""Each kind of baseline chooses only windows that it may use, and retention keeps what it chooses."""

import random
import subprocess
import sys

import pytest

from driftmon.config import load
from driftmon.scoring.baselines import Chooser, Timeline, baseline_of
from driftmon.windows import DAY
from tests.project import FRUIT

# The days of the tests count from 1970-01-01.
KINDS = ["previous", {"rolling": 9}, {"seasonal": "week", "periods": 2}, {"from": "1970-01-03", "to": "1970-01-20"}]


def chooser(project, settings, days, excluded=()):
    project.configure({**FRUIT, "window": "day", "baseline": settings})
    (monitor,) = load(project.config).monitors
    rows = {day * DAY: 100 for day in days}
    timeline = Timeline(monitor.calendar, rows, dict.fromkeys(rows, (0,)), excluded={day * DAY for day in excluded})
    return Chooser(baseline_of(monitor), timeline)


def days_chosen(chooser, day):
    choice = chooser.choose(day * DAY, day * DAY)
    windows = choice.baseline_windows(day * DAY, 0, chooser.timeline.rows) if choice else []
    return [window // DAY for window in windows]


@pytest.mark.parametrize(
    ("settings", "expected"),
    list(zip(KINDS, [[28], [*range(19, 23), *range(24, 29)], [9, 16], [*range(2, 20)]], strict=True)),
    ids=str,
)
def test_a_baseline_passes_over_excluded_windows(project, settings, expected):
    assert days_chosen(chooser(project, settings, range(40), excluded=[23, 29]), 30) == expected


@pytest.mark.parametrize("settings", KINDS, ids=str)
@pytest.mark.parametrize("seed", range(3))
def test_retention_keeps_every_window_that_a_later_one_is_compared_with(project, settings, seed):
    chance = random.Random(seed)
    days = sorted(chance.sample(range(90), 75))
    found = chooser(project, settings, days, excluded=chance.sample(days, 15))
    oldest = days[50]
    kept = {window // DAY for window in found.baseline.windows_to_keep(found.timeline, oldest * DAY, ())}
    needed = {each for day in days[50:] for each in days_chosen(found, day) if each < oldest}
    assert needed <= kept


def test_baselines_load_neither_numpy_nor_pyarrow():
    check = "import sys, driftmon.scoring.baselines; sys.exit(bool({'numpy', 'pyarrow'} & sys.modules.keys()))"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
