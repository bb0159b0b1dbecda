"""Reading one file, whatever its format. Importing this costs nothing until a file is opened."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from driftmon.errors import SourceError
from driftmon.sources.formats.base import Part, TableFile

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

    from driftmon.config import FileSource

__all__ = ["Part", "TableFile", "is_data_file", "open_file"]

# By extension, the module whose `read(StoredFile)` gives the table.
_FORMATS = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".csv", ".tsv", ".tab"), "delimited"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json_lines"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
}
_BY_FIRST_BYTES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b'{"': "json_lines"}
_UNREAD = (".xls", ".xlsb", ".ods", ".numbers", ".sav", ".dta", ".avro", ".orc", ".feather", ".arrow")
_PACKED = (".zip", ".bz2", ".xz", ".zst", ".7z", ".tar")


def is_data_file(name: str) -> bool:
    return _extension(name) in _FORMATS


def open_file(filesystem: FileSystem, path: str, config: FileSource, size: int | None = None) -> TableFile:
    """Text is read no further than `size`."""
    from driftmon.sources.formats.stored import StoredFile

    extension = _extension(path)
    if extension in _UNREAD:
        raise SourceError(f"{path} is in a format that driftmon does not read. Save it as CSV, xlsx or Parquet.")
    if extension in _PACKED:
        raise SourceError(f"{path} is packed in a way that driftmon does not read. Unpack it, or use gzip.")
    file = StoredFile(filesystem, path, config, size)
    name = _FORMATS.get(extension) or _format_of(file.first_bytes())
    table: TableFile = import_module(f"{__name__}.{name}").read(file)
    return table


def _extension(name: str) -> str:
    return "".join(name.lower().removesuffix(".gz").removesuffix(".gzip").rpartition(".")[1:])


def _format_of(start: bytes) -> str:
    return next((name for first, name in _BY_FIRST_BYTES.items() if start.startswith(first)), "delimited")
