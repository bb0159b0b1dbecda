import pytest

from tests.project import FRUIT


@pytest.mark.parametrize(("shops", "pooled"), [(100, False), (101, True)])
def test_status_says_when_segments_are_pooled(project, shops, pooled):
    rows = {"year": [2022] * shops + [2023] * shops, "fruit": "apple", "shop": [*range(shops)] * 2}
    project.write("fruit.csv", rows)
    project.configure({**FRUIT, "segment_by": ["shop"]})
    project.run()
    assert ("pooled in shop=(other)" in " ".join(project.cli("status").out.split())) == pooled


def test_status_without_monitors_says_so(project):
    project.configure()
    assert "No monitor is configured" in project.cli("status").out
