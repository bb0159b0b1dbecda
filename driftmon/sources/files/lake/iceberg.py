"""Iceberg tables, whose metadata pyiceberg reads without a catalog."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from functools import lru_cache, partial
from io import BytesIO
from typing import TYPE_CHECKING, Never

from pyiceberg.io import FileIO, InputFile
from pyiceberg.manifest import DataFile, FileFormat
from pyiceberg.serializers import FromInputFile
from pyiceberg.table import DataScan
from pyiceberg.table.metadata import TableMetadata
from pyiceberg.transforms import IdentityTransform
from pyiceberg.types import BooleanType, DateType, IntegerType, LongType, StringType, StructType

from driftmon.errors import SourceError
from driftmon.sources.files.lake.base import LakeColumn, LakeFile, LakeTable, storage_path
from driftmon.sources.files.patterns import Constants
from driftmon.sources.files.storage import FileStorage

if TYPE_CHECKING:
    import pyarrow as pa

    from driftmon.arrays import Ints

_METADATA = re.compile(r"v?(\d+)[-.].*metadata\.json(?:\.gz)?")
_HINT = "version-hint.text"
# Their values are the same as text. Other partition columns are read from the files, which hold them too.
_PLAIN_TYPES = (StringType, IntegerType, LongType, DateType, BooleanType)


def read(storage: FileStorage, folder: str) -> LakeTable:
    """Return the table's current version."""
    metadata = FromInputFile.table_metadata(_InMemoryFile(storage, _metadata_file(storage, f"{folder}metadata/")))
    io = _TableFiles(storage, folder, metadata.location)
    try:
        tasks = list(DataScan(metadata, io).plan_files())
    except ValueError as error:
        if "equality deletes" in str(error):
            raise _unread_delete_files(folder, "equality delete files") from error
        raise
    files = []
    for task in tasks:
        file = task.file
        if file.file_format != FileFormat.PARQUET:
            raise SourceError(f"The Iceberg table at {folder} has {file.file_format.name} files. Only Parquet is read.")
        if any(each.file_format != FileFormat.PARQUET for each in task.delete_files):
            raise _unread_delete_files(folder, "deletion vectors, or other delete files that are not Parquet")
        path = io.path_of(file.file_path)
        deletes = sorted(each.file_path for each in task.delete_files)
        deleted_rows = partial(io.deleted_rows, file.file_path, deletes)
        files.append(
            LakeFile(path, file.file_size_in_bytes, _partition(metadata, file), " ".join(deletes), deleted_rows)
        )
    return LakeTable(dict(_columns(metadata, metadata.schema().as_struct())), files)


def _unread_delete_files(folder: str, kind: str) -> SourceError:
    advice = "Compact the table, or read it through Trino, with `url` and `table`."
    return SourceError(f"The Iceberg table at {folder} has {kind}, which driftmon does not apply. {advice}")


def _metadata_file(storage: FileStorage, folder: str) -> str:
    """Return the metadata file that the version hint names, or else the one with the highest number."""
    changed = {entry.name: entry.changed for entry in storage.entries(folder)}
    numbers = {name: int(found[1]) for name in changed if (found := _METADATA.fullmatch(name))}
    names = list(numbers)
    if _HINT in changed:
        hint = storage.read(folder + _HINT).decode().strip()
        names = [name for name in names if (numbers[name] == int(hint) if hint.isdigit() else name.startswith(hint))]
    if not names:
        raise SourceError(f"{folder} lacks the metadata file of the Iceberg table's current version.")
    return folder + max(names, key=lambda name: (numbers[name], changed[name]))


def _columns(metadata: TableMetadata, struct: StructType, prefix: str = "") -> Iterator[tuple[str, LakeColumn]]:
    for field in struct.fields:
        if isinstance(field.field_type, StructType):
            yield from _columns(metadata, field.field_type, f"{prefix}{field.name}.")
        else:
            names = filter(None, (schema.find_column_name(field.field_id) for schema in metadata.schemas))
            yield prefix + field.name, LakeColumn(field.field_id, list(dict.fromkeys(names)))


def _partition(metadata: TableMetadata, file: DataFile) -> Constants:
    """Return the columns that have one value in a file, by which `where` and `start` can pass it over."""
    schema = metadata.schema()
    constants: Constants = {}
    for place, field in enumerate(metadata.specs()[file.spec_id].fields):
        name = schema.find_column_name(field.source_id)
        if name and isinstance(field.transform, IdentityTransform):
            kind = schema.find_type(field.source_id)
            value = file.partition[place]
            if isinstance(kind, _PLAIN_TYPES):
                constants[name] = None if value is None else field.transform.to_human_string(kind, value)
    return constants


class _TableFiles(FileIO):
    """Finds the files that metadata names, also in a table that was copied or mounted since it was written."""

    def __init__(self, storage: FileStorage, folder: str, written_at: str) -> None:
        super().__init__()
        self._storage = storage
        self._folder = folder
        self._written_at = written_at.rstrip("/") + "/"
        # One delete file often serves many data files.
        self._deletes = lru_cache(maxsize=16)(self._read_deletes)

    def path_of(self, location: str) -> str:
        """Return where a file is now."""
        if location.startswith(self._written_at):
            return self._folder + location.removeprefix(self._written_at)
        return storage_path(location, self._storage)

    def deleted_rows(self, location: str, delete_files: Collection[str]) -> Ints:
        """Return the rows of a data file that these position delete files name."""
        import numpy as np
        import pyarrow.compute as pc

        from driftmon.sources.formats.base import one_array
        from driftmon.values.arrow import text_scalar, to_numpy

        rows = []
        for deletes in map(self._deletes, delete_files):
            is_own = pc.equal(deletes["file_path"], text_scalar(location))
            rows.append(to_numpy(one_array(deletes["pos"].filter(is_own))))
        return np.concatenate(rows)

    def _read_deletes(self, location: str) -> pa.Table:
        import pyarrow as pa
        import pyarrow.parquet as pq

        path = self.path_of(location)
        try:
            return pq.ParquetFile(pa.BufferReader(self._storage.read(path))).read(["file_path", "pos"])
        except (OSError, pa.ArrowException) as error:
            raise SourceError(f"{path}, one of an Iceberg table's delete files, is gone or damaged.") from error

    def new_input(self, location: str) -> InputFile:
        """Return a manifest, or a list of them."""
        return _InMemoryFile(self._storage, self.path_of(location))

    def new_output(self, location: str) -> Never:
        """Refuse, since a source is only read."""
        raise PermissionError(location)

    def delete(self, location: object) -> Never:
        """Refuse, since a source is only read."""
        raise PermissionError(location)


class _InMemoryFile(InputFile):
    def __init__(self, storage: FileStorage, path: str) -> None:
        super().__init__(path)
        self._content = storage.read(path)

    def __len__(self) -> int:
        return len(self._content)

    def exists(self) -> bool:
        """Return True, since it was read."""
        return True

    def open(self, seekable: bool = True) -> BytesIO:
        """Return its bytes as a stream."""
        return BytesIO(self._content)
