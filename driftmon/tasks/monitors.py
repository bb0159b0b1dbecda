"""`rename` and `forget`: checking what was asked against what the store holds."""

from typing import NamedTuple

from driftmon.config import Config
from driftmon.errors import DriftmonError, UnknownName
from driftmon.run.monitors import rename_monitor
from driftmon.store import Store, lock, monitors, tables


class StoredSize(NamedTuple):
    """How much the store holds of a monitor, under all the settings that it has had."""

    windows: int
    results: int
    acceptances: int


def stored_size(store: Store, name: str) -> StoredSize:
    """Return how much the store holds of a monitor, or raise if it holds nothing."""
    _require_stored(store, name)
    with store.read() as db:
        counted = (tables.windows, tables.results, tables.acceptances)
        return StoredSize(*(monitors.count_rows(db, table, name) for table in counted))


def rename(store: Store, config: Config, old: str, new: str) -> None:
    """Move a monitor's history to the name that the configuration now gives it."""
    _require_stored(store, old)
    with lock.acquire(store, "driftmon rename") as held:
        if old == new or new not in {monitor.name for monitor in config.monitors}:
            raise DriftmonError(f"First change `name` in the configuration from {old} to a new one, then give that.")
        with store.read() as db:
            is_taken = new in monitors.names(db)
        if is_taken:
            raise DriftmonError(
                f"{new} has a history already, so nothing was changed. "
                f"To put that of {old} in its place, first run `driftmon forget {new} --yes`."
            )
        rename_monitor(held.store, config, old, new)


def _require_stored(store: Store, name: str) -> None:
    with store.read() as db:
        known = monitors.names(db)
    if name not in known:
        raise UnknownName("stored monitor", name, known)
