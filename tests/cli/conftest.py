import pytest

from tests.project import AFTER, BEFORE, FRUIT, answers


@pytest.fixture
def survey(project, sink):
    """Configured but not yet run. Its fruit changed in 2023, and stayed so."""
    project.write("fruit.csv", answers({2021: BEFORE, 2022: BEFORE, 2023: AFTER, 2024: AFTER}))
    project.configure(FRUIT, receivers=[sink.receiver])
    return project


@pytest.fixture
def shops(project):
    """Run over 40 days. On the last three, the fruit of the smaller shop changed."""
    days = []
    for day in range(40):
        for shop, times in (("large", 9), ("small", 1)):
            counts = AFTER if shop == "small" and day >= 37 else BEFORE
            date = f"2024-{1 + day // 31:02}-{1 + day % 31:02}"
            days += [{"day": date, "shop": shop, "fruit": fruit, "n": n * times} for fruit, n in counts.items()]
    project.write("sales.csv", days)
    daily = {"name": "sales", "source": {"path": "sales.csv"}, "time": "day", "window": "day", "count": "n"}
    project.configure({**FRUIT, **daily, "segment_by": ["shop"], "threshold": 0.1})
    project.cli("run", "--once")
    return project
