"""Data and addresses that the tests of several pages share."""

import numpy as np

from tests.daily import BROKEN, CALM
from tests.project import FRUIT, answers

MONITOR = "/monitor?monitor=fruit"
FEATURE = "/feature?monitor=fruit&feature=fruit"
QUESTION = "Which of the following ways of getting to school have you used in the last twelve months?"
LONG_ANSWER = "I have used the service a number of times during the last year, and would say that on the whole it was "


def run(project, years, **settings):
    project.write("fruit.csv", answers(years))
    project.configure({**FRUIT, **settings})
    project.cli("run", "--once")


def wide_days(features, days, broken):
    """Days with the columns f0, f1 and so on, of which those for which `broken(number, day)` holds have drifted."""
    return [
        {f"f{number}": np.array(BROKEN if broken(number, day) else CALM)[::2] for number in range(features)}
        for day in range(days)
    ]
