"""Storing and reading a monitor's mutes. They go by its name, so that one which has never run can be muted."""

from collections.abc import Iterable

from driftmon.store import Store
from driftmon.store.mutes import Mute, mutes


def read_mutes(store: Store, monitor: str) -> list[Mute]:
    """Return a monitor's mutes, those that have ended too."""
    with store.read() as db:
        return mutes.find(db, monitor=monitor)


def record_mutes(store: Store, changed: Iterable[Mute]) -> None:
    """Store mutes, each in place of any other of the same thing."""
    with store.write() as db:
        mutes.save(db, changed)
