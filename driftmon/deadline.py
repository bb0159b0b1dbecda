"""How long work learns that it must end, and tells how far it has come."""

import math
import threading
import time
from collections.abc import Callable

from driftmon.errors import Stopped, TimedOut

# What is being done, how much of it is done, and how much there is.
Progress = Callable[[str, float, float], None]


class Deadline:
    """When work must end. It is checked between pieces of work, since Python cannot interrupt a thread."""

    def __init__(
        self, seconds: float = math.inf, stop: threading.Event | None = None, progress: Progress | None = None
    ) -> None:
        self.seconds = seconds
        self.stop = stop or threading.Event()
        self.progress: Progress = progress or (lambda doing, done, total: None)
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        """The seconds that are left."""
        return self._end - time.monotonic()

    def check(self) -> None:
        """Raise `Stopped` or `TimedOut` if the work must end."""
        if self.stop.is_set():
            raise Stopped("The run was stopped; the next one goes on from here.")
        if self.remaining <= 0:
            raise TimedOut(
                f"The run took longer than its timeout of {self.seconds:g}s. Raise `timeout` or set `start`."
            )
