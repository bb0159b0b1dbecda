"""Work on every core, with results and side effects in the order of the input."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

import pyarrow as pa

from driftmon.deadline import Deadline

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# Each holds a part in memory, and more would mostly wait for the interpreter's lock.
_MOST_WORKERS = 16


def in_order(
    work: Callable[[Item], Outcome],
    items: Iterable[Item],
    deadline: Deadline,
    is_slight: Callable[[Item], bool] = lambda item: False,
    waits: bool = False,
) -> Iterator[Outcome]:
    """Map `work` over the items on every core. It takes only a few ahead, so a long input needs no more memory.

    Slight work is done by the caller's thread, since passing the interpreter's lock to and fro would cost more. Work
    that mostly `waits` for a network gets more threads than there are cores.
    """
    workers = _MOST_WORKERS if waits else min(pa.cpu_count(), _MOST_WORKERS)
    started: deque[Callable[[], Outcome]] = deque()

    def finish(all_but: int) -> Iterator[Outcome]:
        while len(started) > all_but:
            deadline.check()
            yield started.popleft()()

    # After an error the waiting tasks still run, since one that was cancelled would never pass on its turns.
    with ThreadPoolExecutor(workers, thread_name_prefix="counting") as pool:
        remaining = iter(items)
        while True:
            try:
                item = next(remaining)
            except StopIteration:
                break
            except Exception:
                # As with `map`, the outcomes of the items before a failure come before it.
                yield from finish(0)
                raise
            started.append(partial(work, item) if is_slight(item) else pool.submit(work, item).result)
            yield from finish(2 * workers)
        yield from finish(0)


class Turns:
    """Lets a task take each of its steps only after the task before it has taken the same step.

    Sums of floats depend on their order, which must not be left to the timing of threads.
    """

    def __init__(self, steps: int, before: "Turns | None") -> None:
        self._taken = 0
        self._allowed = before._passed_on if before else threading.Semaphore(steps)
        self._passed_on: threading.Semaphore = threading.Semaphore(0)

    @contextmanager
    def step(self) -> Iterator[None]:
        """Wait for the task before to finish this step, and afterwards let the next task take it."""
        self._allowed.acquire()
        try:
            yield
        finally:
            self._taken += 1
            self._passed_on.release()

    def skip_to(self, steps: int) -> None:
        """Pass those of the first `steps` that were not taken, so that they hold up no other task."""
        while self._taken < steps:
            with self.step():
                pass


def in_turns(
    work: Callable[[Item, Turns], Outcome], items: Iterable[Item], steps: int, deadline: Deadline
) -> Iterator[Outcome]:
    """Map like `in_order`, for work that adds to shared sums in so many steps."""

    def with_turns() -> Iterator[tuple[Item, Turns]]:
        turns = None
        for item in items:
            turns = Turns(steps, turns)
            yield item, turns

    def run(task: tuple[Item, Turns]) -> Outcome:
        try:
            deadline.check()
            return work(*task)
        finally:
            task[1].skip_to(steps)

    return in_order(run, with_turns(), deadline)
