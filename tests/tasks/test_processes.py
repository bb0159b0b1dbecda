import os
import time
from functools import partial

import pytest

from driftmon.tasks import processes
from driftmon.tasks.processes import map_with_helpers
from tests.project import eventually


@pytest.fixture(autouse=True)
def several_cores(monkeypatch):
    monkeypatch.setattr(processes, "_cores", lambda: 4)


def doubled(parent, mark, in_helper, item):
    """The parent waits at its first item until a helper has taken one."""
    if os.getpid() == parent:
        eventually(mark.exists)
    else:
        mark.touch()
        in_helper()
    return 2 * item, os.getpid()


def test_helpers_take_part_and_the_outcomes_come_in_order(tmp_path):
    outcomes = list(map_with_helpers(partial(doubled, os.getpid(), tmp_path / "mark", int), range(9), helpers=2))
    assert [number for number, _ in outcomes] == list(range(0, 18, 2))
    assert outcomes[0][1] == os.getpid() != outcomes[-1][1]


@pytest.mark.parametrize("failure", [partial(os._exit, 1), partial(int, "no number")])
def test_what_a_helper_fails_at_is_done_without_it(tmp_path, failure):
    outcomes = map_with_helpers(partial(doubled, os.getpid(), tmp_path / "mark", failure), range(3), helpers=1)
    assert list(outcomes) == [(number, os.getpid()) for number in (0, 2, 4)]


def refuse_once_helped(parent, mark, item):
    if os.getpid() != parent:
        mark.with_suffix(".new").write_text(str(os.getpid()), encoding="utf-8")
        mark.with_suffix(".new").rename(mark)
        time.sleep(600)
    eventually(mark.exists)
    raise ValueError(item)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_an_error_ends_the_helpers(tmp_path):
    mark = tmp_path / "mark"
    with pytest.raises(ValueError, match="first"):
        list(map_with_helpers(partial(refuse_once_helped, os.getpid(), mark), ["first", "last"], helpers=1))
    with pytest.raises(ProcessLookupError):
        os.kill(int(mark.read_text(encoding="utf-8")), 0)
