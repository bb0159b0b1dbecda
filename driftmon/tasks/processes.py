"""Sharing long work with helper processes, since Python's own threads take turns on one core.

A helper runs this module. It takes an item only once it is ready, so work that ends sooner never waits for it.
"""

import gc
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")
_Tasks = deque[tuple[Any, Future[Any]]]

# Each takes over 100 MB, and a container may see many more cores than it has memory for.
_MOST_HELPERS = 3


def map_with_helpers(work: Callable[[Item], Outcome], items: Sequence[Item], helpers: int) -> Iterator[Outcome]:
    """Yield the work's outcome for each item, in order, with up to so many helpers taking items from the other end.

    The work, its items and its outcomes must be fit to pickle. What a helper fails at is done here, and raises here.
    """
    tasks = [(item, Future[Outcome]()) for item in items]
    untaken = deque(tasks)
    helpers = min(helpers, _MOST_HELPERS, len(items) - 1, _cores() - 1)
    processes = [_start(pickle.dumps(work), untaken) for _ in range(helpers)]
    try:
        for item, future in tasks:
            yield work(item) if future.cancel() or future.exception() else future.result()
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _cores() -> int:
    """Return how many cores this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _start(work: bytes, untaken: _Tasks) -> "subprocess.Popen[bytes]":
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", __name__],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        # So that it imports this very copy of driftmon.
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
    )
    threading.Thread(target=_keep_busy, args=(process, work, untaken), daemon=True).start()
    return process


def _keep_busy(process: "subprocess.Popen[bytes]", work: bytes, untaken: _Tasks) -> None:
    """Hand a helper one item after another, until none is left or it fails."""
    assert process.stdin and process.stdout
    with suppress(Exception), process.stdin as requests, process.stdout as answers:

        def ask(request: bytes) -> Any:
            requests.write(request)
            requests.flush()
            return pickle.load(answers)

        ask(work)
        while untaken:
            item, future = untaken.pop()
            if not future.set_running_or_notify_cancel():
                return
            try:
                future.set_result(ask(pickle.dumps(item)))
            except Exception as error:
                future.set_exception(error)
                return


def _help() -> None:
    """Read the work, say so, and then answer each item. It ends with an `EOFError` when its parent does."""
    # As for the command itself: most objects last, and need not be scanned again and again.
    gc.set_threshold(1_000_000)
    work = pickle.load(sys.stdin.buffer)
    outcome = None
    while True:
        pickle.dump(outcome, sys.stdout.buffer)
        sys.stdout.buffer.flush()
        outcome = work(pickle.load(sys.stdin.buffer))


if __name__ == "__main__":
    _help()
