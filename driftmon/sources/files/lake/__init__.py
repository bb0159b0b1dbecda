"""Lake tables: folders whose log says which files and rows are live. Their libraries are imported only for them."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from driftmon.errors import DriftmonError, SourceError
from driftmon.sources.files.lake.base import LakeFile, LakeTable
from driftmon.sources.files.patterns import hive_constants
from driftmon.sources.files.storage import Entry, FileStorage

__all__ = ["LakeFile", "LakeTable", "open_table", "refuse_table", "refuse_tables_above"]

# By the folder that holds its log. A Delta table may keep Iceberg's log too, which then lags behind.
_FORMATS = {"_delta_log": "Delta", "metadata": "Iceberg", ".hoodie": "Hudi"}
# Each has a module here, and an extra, of its name in lower case.
_READ = ("Delta", "Iceberg")


def open_table(storage: FileStorage, folder: str) -> LakeTable | None:
    """Return the current version of the table in a folder, or None if it holds none that can be read."""
    name = _format_of(storage, folder, _logs_in(storage, folder))
    if name is None or name not in _READ:
        return None
    try:
        reader = import_module(f"{__name__}.{name.lower()}")
    except ImportError as error:
        install = f'In driftmon\'s checkout, run: pip install ".[{name.lower()}]"'
        raise SourceError(f"The {name} table at {folder} needs {error.name}. {install}") from error
    try:
        table: LakeTable = reader.read(storage, folder)
    except DriftmonError:
        raise
    # A damaged log fails anywhere in a library's JSON, Avro or Parquet readers.
    except Exception as error:
        reason = str(error).strip().partition("\n")[0].rstrip(".")[:300]
        raise SourceError(f"The log of the {name} table at {folder} cannot be read ({reason}).") from error
    return table


def refuse_tables_above(storage: FileStorage, folder: str) -> None:
    """Refuse a path that leads past a table's log, to one of its partitions or to Iceberg's `data`."""
    above, _, name = folder.rstrip("/").rpartition("/")
    if above and (name == "data" or hive_constants(name)):
        refuse_table(storage, f"{above}/", _logs_in(storage, f"{above}/"))
        refuse_tables_above(storage, above)


def refuse_table(storage: FileStorage, folder: str, entries: Sequence[Entry]) -> None:
    """Refuse to read a folder file by file if its entries show it to be a table."""
    name = _format_of(storage, folder, entries)
    if name is None:
        return
    if name in _READ:
        advice = "Let `path` name that folder itself, and choose partitions with `where`."
    else:
        advice = "Read it through an engine that knows which, such as Trino, with `url` and `table`."
    fault = f"holds a table in the {name} format, whose files also hold rows that were deleted or replaced."
    raise SourceError(f"{folder} {fault} {advice}")


def _logs_in(storage: FileStorage, folder: str) -> list[Entry]:
    # The right to read a folder need not extend to those above it.
    with suppress(SourceError):
        return [entry for log in _FORMATS if (entry := storage.entry(folder + log))]
    return []


def _format_of(storage: FileStorage, folder: str, entries: Sequence[Entry]) -> str | None:
    logs = {entry.name for entry in entries if entry.is_folder}
    if "metadata" in logs and not any(".metadata.json" in each.name for each in storage.entries(f"{folder}metadata/")):
        logs.remove("metadata")
    return next((name for log, name in _FORMATS.items() if log in logs), None)
