"""The daemon's own health: what the store cannot know, and the messages that have not reached their receivers."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from driftmon.notify.delivery import DeliveryStats
from driftmon.store import Store, outbox


class RunFailures(NamedTuple):
    """A monitor's failed runs in a row, as the process saw them. A store that cannot be written knows of none."""

    error: str
    runs: int
    first: float
    last: float


@dataclass(frozen=True)
class ProcessStatus:
    """What only the process itself knows. The defaults are those of one that is well."""

    leader: bool = True
    config_path: str = ""
    # Why the configuration was last not reloaded, a line for each fault.
    reload_error: str | None = None
    # Why the process cannot use its store now.
    store_error: str | None = None
    failures: Mapping[str, RunFailures] = field(default_factory=dict)
    deliveries: DeliveryStats = field(default_factory=DeliveryStats)
    clock_jumps: int = 0


class Undelivered(NamedTuple):
    """The messages that wait for one of a receiver's URLs."""

    receiver: str
    pending: int
    set_aside: int
    # When the oldest that waits was made.
    oldest: float | None
    # Why the last try failed. Only the process that leads knows.
    error: str | None


def undelivered(store: Store, process: ProcessStatus) -> list[Undelivered]:
    """Return an entry for each receiver's URL that has messages waiting or set aside."""
    with store.read() as db:
        backlogs = outbox.backlogs(db)
        oldest = outbox.waiting_since(db)
    errors = process.deliveries.errors
    return [Undelivered(name, *backlog, oldest.get(name), errors.get(name)) for name, backlog in backlogs.items()]
