"""Refusing the folders of table formats, whose files cannot be counted without their log."""

from collections.abc import Sequence
from contextlib import suppress

from driftmon.errors import SourceError
from driftmon.sources.files.patterns import hive_constants
from driftmon.sources.files.storage import Entry, FileStorage

_LOGS = {"_delta_log": "a Delta", ".hoodie": "a Hudi"}


def refuse_tables_above(storage: FileStorage, folder: str) -> None:
    """Refuse a path that leads past a table's log, to one of its partitions or to Iceberg's `data`."""
    above, _, name = folder.rstrip("/").rpartition("/")
    if above and (name == "data" or hive_constants(name)):
        found: list[Entry | None] = []
        # The right to read a folder need not extend to those above it.
        with suppress(SourceError):
            found = [storage.entry(f"{above}/{marker}") for marker in (*_LOGS, "metadata")]
        refuse_table(storage, f"{above}/", [entry for entry in found if entry])
        refuse_tables_above(storage, above)


def refuse_table(storage: FileStorage, folder: str, entries: Sequence[Entry]) -> None:
    """Refuse a folder whose entries show it to be a table."""
    for name in (entry.name for entry in entries if entry.is_folder):
        kind = _LOGS.get(name)
        if name == "metadata" and any(".metadata.json" in each.name for each in storage.entries(f"{folder}{name}/")):
            kind = "an Iceberg"
        if kind:
            raise SourceError(
                f"{folder} is {kind} table, whose files also hold rows that were deleted or replaced."
                " Read it through an engine that knows which, such as Trino or DuckDB, with `url` and `table`."
            )
