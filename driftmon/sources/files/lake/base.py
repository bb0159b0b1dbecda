"""What a lake table's log says, whatever its format."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from driftmon.errors import SourceError
from driftmon.sources.files.patterns import Constants
from driftmon.sources.files.storage import FileStorage

if TYPE_CHECKING:
    from driftmon.arrays import Ints


class LakeColumn(NamedTuple):
    """How data files know a column, which a rename does not change."""

    # Parquet's field id, where the table gives one.
    id: int | None
    # For files without field ids.
    stored_names: Sequence[str]


@dataclass(frozen=True)
class LakeFile:
    """A live Parquet file of a table."""

    path: str
    size: int
    partition: Constants
    # Differs whenever other rows of it are deleted. Empty if none is.
    deletions: str
    # Gives the places of those rows.
    deleted_rows: Callable[[], Ints]


class LakeTable(NamedTuple):
    """One version of a table."""

    # By their present names, a struct's fields as `a.b`.
    columns: Mapping[str, LakeColumn]
    files: Sequence[LakeFile]


def storage_path(location: str, storage: FileStorage) -> str:
    """Return the path for a whole address in a log, which must be on the same kind of storage as the table."""
    found = re.fullmatch(r"s3[an]?://(.+)" if storage.is_remote else r"(?:file:(?://)?)?(/.+)", location)
    if found is None:
        raise SourceError(f"The table's log names {location}, which lies neither in its folder nor on its storage.")
    return found[1]
