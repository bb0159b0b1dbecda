"""`run --once`: do what is due, deliver, and end."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from driftmon.config import Config, Monitor
from driftmon.daemon.workers import Workers
from driftmon.deadline import Progress
from driftmon.notify.delivery import DeliveryStats
from driftmon.notify.outbox import Delivery
from driftmon.run.monitors import retire_monitors
from driftmon.run.runner import RunReport
from driftmon.store import Store, lock

_STOP_SECONDS = 5


@dataclass(frozen=True)
class RoundReport:
    """What one round of runs did."""

    # In the order of the monitors.
    reports: list[RunReport]
    # A sentence for each receiver that has messages left waiting.
    undelivered: list[str]


def run_once(
    store: Store,
    config: Config,
    monitors: Sequence[Monitor],
    progress: Callable[[str], Progress] | None = None,
    *,
    read_source: bool = True,
) -> RoundReport:
    """Run monitors and deliver their messages. Raise `lock.Held` if another process runs this store's monitors."""
    reports: dict[str, RunReport] = {}

    def finished(report: RunReport) -> None:
        reports[report.monitor] = report
        delivery.wake()

    with lock.acquire(store, "driftmon run --once") as held:
        retire_monitors(held.store, config)
        delivery = Delivery(held.store, DeliveryStats(), is_daemon=False)
        workers = Workers(held.store, config, finished, progress)
        names = list(dict.fromkeys(monitor.name for monitor in monitors))
        try:
            delivery.configure(config)
            delivery.set_aside_unconfigured()
            for name in names:
                workers.submit(name, read_source)
            while not workers.join(time.monotonic() + 0.25):
                workers.supervise()
            undelivered = delivery.finish()
        finally:
            workers.stop()
            delivery.stop()
            workers.join(time.monotonic() + _STOP_SECONDS)
    return RoundReport([reports[name] for name in names], undelivered)
