"""Runs take turns on the workers, and a stuck one costs only its own monitor."""

import queue
import threading
import time
from typing import NamedTuple

import pytest

from driftmon import queries
from driftmon.config import load
from driftmon.daemon import workers as module
from driftmon.deadline import Deadline
from driftmon.errors import Stopped
from driftmon.run import runner
from driftmon.store import Store
from tests.project import FRUIT, eventually


class Call(NamedTuple):
    name: str
    store: Store
    deadline: Deadline
    read_source: bool
    end: threading.Event


class Bench:
    """Workers whose runs last until the test ends them."""

    def __init__(self, project, store):
        self.project, self.store, self.outcomes, self.calls = project, store, [], queue.Queue()
        self.workers = module.Workers(store, self.config("a", "b", "c"), self.outcomes.append)

    def config(self, *names, **monitor):
        self.project.configure(*({**FRUIT, "name": name, **monitor} for name in names), workers=2)
        return load(self.project.config)

    def run_monitor(self, store, config, monitor, deadline, read_source):
        call = Call(monitor.name, store, deadline, read_source, threading.Event())
        self.calls.put(call)
        call.end.wait(60)
        return runner.RunReport(monitor.name)

    def start(self, name):
        self.workers.submit(name)
        return self.next_call()

    def next_call(self):
        return self.calls.get(timeout=30)

    def idle(self):
        return self.workers.join(time.monotonic() + 30)


@pytest.fixture
def bench(project, tmp_path, monkeypatch):
    with Store(f"sqlite:///{tmp_path}/store.db") as store:
        made = Bench(project, store)
        monkeypatch.setattr(module, "IDLE_SECONDS", 600)
        monkeypatch.setattr(runner, "run_monitor", made.run_monitor)
        yield made


def make_overdue(call):
    call.deadline._end -= 3600


def test_no_more_run_at_once_than_there_are_workers(bench):
    a, b = bench.start("a"), bench.start("b")
    bench.workers.submit("c")
    assert bench.workers.running == {"a", "b"}
    a.end.set()
    c = bench.next_call()
    assert (c.name, bench.workers.running) == ("c", {"b", "c"})
    b.end.set()
    c.end.set()
    assert bench.idle()


def pass_time(bench, monkeypatch, processor_seconds):
    """Let a moment pass, in which the process uses the processor so much."""
    monkeypatch.setattr(module, "IDLE_SECONDS", 0)
    bench.workers._usage = module._Usage(time.monotonic(), time.process_time() - processor_seconds)
    time.sleep(0.02)
    bench.workers.supervise()


def test_runs_that_only_wait_give_up_their_workers_and_busy_ones_do_not(bench, monkeypatch):
    calls = [bench.start("a"), bench.start("b")]
    bench.workers.submit("c")
    pass_time(bench, monkeypatch, 3600)
    assert bench.workers.running == {"a", "b"}
    pass_time(bench, monkeypatch, -3600)
    assert bench.workers.running == {"a", "b", "c"}
    for call in [*calls, bench.next_call()]:
        call.end.set()
    assert bench.idle()


def test_a_database_that_hangs_is_not_piled_upon_and_other_sources_go_first(bench, monkeypatch):
    source = {"url": "sqlite:///hung.db", "table": "sales"}
    hung = [{**FRUIT, "name": f"hung{number}", "source": source} for number in range(12)]
    bench.project.configure(*hung, FRUIT, workers=2)
    config = load(bench.project.config)
    bench.workers.configure(config)
    for monitor in config.monitors:
        bench.workers.submit(monitor.name)
    pass_time(bench, monkeypatch, -3600)
    assert bench.workers.running == {"hung0", "hung1", "fruit", "hung2"}
    for _ in range(12):
        pass_time(bench, monkeypatch, -3600)
    assert len(bench.workers.running - {"fruit"}) == 8
    bench.workers.stop()
    for _ in range(9):
        bench.next_call().end.set()
    assert bench.idle()


def test_all_that_is_asked_during_a_run_is_answered_by_one_more(bench):
    first = bench.start("a")
    for read_source in (False, True, False):
        bench.workers.submit("a", read_source)
    assert bench.calls.empty()
    first.end.set()
    second = bench.next_call()
    second.end.set()
    assert bench.idle()
    assert (second.read_source, len(bench.outcomes)) == (True, 2)


def test_a_reload_stops_the_runs_that_it_outdates(bench):
    a, b = bench.start("a"), bench.start("b")
    bench.workers.submit("c")
    bench.workers.configure(bench.config("a"))
    assert (a.deadline.stop.is_set(), b.deadline.stop.is_set()) == (False, True)
    bench.workers.configure(bench.config("a", threshold=1))
    assert a.deadline.stop.is_set()
    a.end.set()
    b.end.set()
    assert bench.idle()
    assert bench.calls.empty()


def test_a_stuck_run_is_recorded_as_failed_frees_its_worker_and_can_write_no_more(bench):
    stuck = bench.start("a")
    bench.workers.supervise()
    assert bench.workers.running == {"a"}
    make_overdue(stuck)
    bench.workers.supervise()
    assert bench.workers.running == set()
    assert "abandoned" in queries.health(bench.store)["a"].error
    later = bench.start("a")
    with pytest.raises(Stopped), stuck.store.write():
        pass
    with later.store.write():
        stuck.end.set()
        later.end.set()
    assert bench.idle()
    assert [bool(outcome.error) for outcome in bench.outcomes] == [True, False]


def test_stuck_threads_do_not_pile_up(bench):
    stuck = []
    for _ in range(module.MOST_STUCK):
        stuck.append(bench.start("a"))
        make_overdue(stuck[-1])
        bench.workers.supervise()
    bench.workers.submit("a")
    assert bench.idle()
    assert bench.calls.empty()
    assert "still wait for the source" in bench.outcomes[-1].error
    for call in stuck:
        call.end.set()
    eventually(lambda: bench.workers.submit("a") or not bench.calls.empty())
    bench.workers.stop()
    bench.next_call().end.set()
    assert bench.idle()
