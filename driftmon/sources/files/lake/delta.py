"""Delta tables, whose log deltalake reads."""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from deltalake import DeltaTable
from deltalake.exceptions import DeltaError

from driftmon.errors import SourceError
from driftmon.sources.files.lake.base import LakeColumn, LakeFile, LakeTable, storage_path
from driftmon.sources.files.storage import FileStorage

if TYPE_CHECKING:
    import pyarrow as pa

    from driftmon.arrays import Ints

_FILE_FIELDS = ("path", "size_bytes", "partition", "deletion_vector")


def read(storage: FileStorage, folder: str) -> LakeTable:
    """Return the table's current version."""
    log = _DeltaLog(storage, folder)
    return LakeTable(dict(_columns(log.schema)), list(log.files()))


class _DeltaLog:
    def __init__(self, storage: FileStorage, folder: str) -> None:
        self._storage = storage
        self._folder = folder
        self._table = DeltaTable(f"s3://{folder}" if storage.is_remote else folder, storage_options=storage.options)
        self.schema = json.loads(self._table.schema().to_json())

    def files(self) -> Iterator[LakeFile]:
        """Yield the live files."""
        actions = self._table.get_add_actions(flatten=False)
        absent = [None] * actions.num_rows
        fields: list[Any] = [
            actions.column(name).to_pylist() if name in actions.column_names else absent for name in _FILE_FIELDS
        ]
        for uri, size, partition, vector in zip(*fields, strict=True):
            path = self._path_of(uri)
            constants = {name: _text(value) for name, value in (partition or {}).items()}
            deletions = json.dumps(vector, sort_keys=True) if vector else ""
            yield LakeFile(path, size, constants, deletions, partial(self._deleted_rows, path))

    def _path_of(self, uri: str) -> str:
        is_relative = ":/" not in uri and not uri.startswith("/")
        return self._folder + unquote(uri) if is_relative else storage_path(unquote(uri), self._storage)

    def _deleted_rows(self, path: str) -> Ints:
        from driftmon.values.arrow import to_numpy

        return (~to_numpy(self._live_flags[path])).nonzero()[0]

    @cached_property
    def _live_flags(self) -> dict[str, pa.Array]:
        """For each file with a deletion vector, which of its first rows are live."""
        import pyarrow as pa

        try:
            vectors = pa.RecordBatchReader.from_stream(self._table.deletion_vectors()).read_all()
        except (DeltaError, OSError, pa.ArrowException) as error:
            fault = f"The deletion vectors of the Delta table at {self._folder} cannot be read"
            raise SourceError(f"{fault} ({error}).") from error
        # This differs from the folder where that is reached through a link.
        root = self._table.table_uri.rstrip("/") + "/"
        paths = [self._path_of(uri.removeprefix(root)) for uri in vectors["filepath"].to_pylist()]
        return {path: flags.values for path, flags in zip(paths, vectors["selection_vector"], strict=True)}


def _columns(struct: dict[str, Any], prefix: str = "", stored_prefix: str = "") -> Iterator[tuple[str, LakeColumn]]:
    for field in struct["fields"]:
        metadata = field["metadata"]
        name = prefix + field["name"]
        stored = stored_prefix + metadata.get("delta.columnMapping.physicalName", field["name"])
        if isinstance(field["type"], dict) and field["type"]["type"] == "struct":
            yield from _columns(field["type"], f"{name}.", f"{stored}.")
        else:
            yield name, LakeColumn(metadata.get("delta.columnMapping.id"), [stored])


def _text(value: object) -> str | None:
    if isinstance(value, bool):
        return str(value).lower()
    return None if value is None else str(value)
