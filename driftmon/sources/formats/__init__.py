"""Reading one file, whatever its format. Importing this costs nothing until a file is opened."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING

from driftmon.errors import SourceError
from driftmon.sources.formats.base import Part, TableFile, split_name

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

    from driftmon.config import FileSource

__all__ = ["Part", "TableFile", "is_data_file", "is_unreadable", "open_file"]

# By extension, the module whose `read(StoredFile)` gives the table.
_FORMATS = {
    **dict.fromkeys((".parquet", ".parq", ".pq"), "parquet"),
    **dict.fromkeys((".csv", ".tsv", ".tab"), "delimited"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "json_lines"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **dict.fromkeys((".sav", ".zsav", ".dta"), "labelled"),
}
_BY_FIRST_BYTES = {b"PAR1": "parquet", b"PK\x03\x04": "xlsx", b'{"': "json_lines", b"$FL2": "labelled"}
_OTHER_FORMATS = (".xls", ".xlsb", ".ods", ".numbers", ".por", ".avro", ".orc", ".feather", ".arrow")
_PACKED = (".zip", ".xz", ".7z", ".rar", ".tar", ".tgz", ".lz4", ".lzo", ".br", ".snappy", ".deflate")


def is_data_file(name: str) -> bool:
    """Return whether a name has the extension of a format that is read."""
    return split_name(name).extension in _FORMATS


def is_unreadable(name: str) -> bool:
    """Return whether a file may hold rows, going by its name, in a format or packing that is not read."""
    stem, extension, _ = split_name(name)
    if extension in _PACKED:
        return split_name(stem).extension in ("", ".tar", *_FORMATS, *_OTHER_FORMATS)
    return extension in _OTHER_FORMATS


def open_file(filesystem: FileSystem, path: str, config: FileSource, size: int | None = None) -> TableFile:
    """Open a file as a table. Text is read no further than `size`."""
    from driftmon.sources.formats.renamed import RenamedFile
    from driftmon.sources.formats.stored import StoredFile

    extension = split_name(path).extension
    way_out = "If it is no data, move it away, or let `path` name only the others, as `*.csv` does."
    if extension in _OTHER_FORMATS:
        fault = "is in a format that driftmon does not read. Save it as CSV, xlsx or Parquet."
        raise SourceError(f"{path} {fault} {way_out}")
    if extension in _PACKED:
        fault = "is packed in a way that driftmon does not read. Unpack it, or use gzip, bzip2 or zstd."
        raise SourceError(f"{path} {fault} {way_out}")
    file = StoredFile(filesystem, path, config, size)
    module = _FORMATS.get(extension) or _format_of(file.first_bytes())
    table: TableFile = import_module(f"{__name__}.{module}").read(file)
    return RenamedFile(table, config.rename) if config.rename else table


def _format_of(start: bytes) -> str:
    return next((name for first, name in _BY_FIRST_BYTES.items() if start.startswith(first)), "delimited")
