"""Where files are kept: what a place must be able to do, and the local disk."""

from __future__ import annotations

import os
import stat
import zlib
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, Protocol

from driftmon.errors import SourceError

if TYPE_CHECKING:
    from pyarrow.fs import FileSystem

_ENDING_BYTES = 4096
_LONGEST_LAST_LINE = 2**20


class Entry(NamedTuple):
    """A file or folder in a listing."""

    name: str
    is_folder: bool
    size: int = 0
    # In nanoseconds.
    changed: int = 0
    # Where it really is, if it is a link.
    target: str | None = None


class FileStorage(Protocol):
    """A place that keeps files. Paths have forward slashes, and a folder's ends with one."""

    is_remote: bool

    @property
    def options(self) -> dict[str, str]:
        """What another library needs to reach it, under the names of AWS's variables."""

    @property
    def filesystem(self) -> FileSystem:
        """What Arrow opens its files with."""

    def entry(self, path: str) -> Entry | None:
        """Return the file or folder at a path, if there is one."""

    def entries(self, folder: str) -> list[Entry]:
        """List a folder. One that is not there is empty."""

    def entries_below(self, folder: str) -> dict[str, list[Entry]]:
        """List every folder below this one, where that is cheaper than asking for each; otherwise none."""

    def read(self, path: str) -> bytes:
        """Return all of a small file."""

    def ending(self, path: str, size: int) -> int | None:
        """Return a checksum of the last of a file's first `size` bytes, which appending keeps. None if unknown."""

    def last_line(self, path: str, size: int) -> int | None:
        """Return where the last line of those bytes begins, if it has no line end and is not the first."""


class Disk:
    """The local disk as a `FileStorage`."""

    is_remote = False

    @property
    def options(self) -> dict[str, str]:
        """Nothing, since a path is enough."""
        return {}

    @cached_property
    def filesystem(self) -> FileSystem:
        """Arrow's local file system, which is imported only once a file is opened."""
        from pyarrow.fs import LocalFileSystem

        return LocalFileSystem()

    def entry(self, path: str) -> Entry | None:
        """Return the folder or regular file at a path, if there is one."""
        try:
            # Unlike a folder's listing on Windows, this gives the present size of a file that is being written.
            status = os.stat(path)  # noqa: PTH116
        except PermissionError as error:
            raise _unreadable(path, error) from error
        except OSError:
            return None
        is_folder = stat.S_ISDIR(status.st_mode)
        if not is_folder and not stat.S_ISREG(status.st_mode):
            return None
        return Entry(path.rstrip("/").rpartition("/")[2], is_folder, status.st_size, status.st_mtime_ns)

    def entries(self, folder: str) -> list[Entry]:
        """List a folder, with the targets of its links."""
        try:
            with os.scandir(folder) as listing:
                found = [(self.entry(folder + each.name), each.is_symlink()) for each in listing]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            raise _unreadable(folder, error) from error
        return [
            entry._replace(target=Path(folder, entry.name).resolve().as_posix()) if is_link else entry
            for entry, is_link in found
            if entry
        ]

    def entries_below(self, folder: str) -> dict[str, list[Entry]]:
        """Return nothing, since listing each folder costs no more."""
        return {}

    def read(self, path: str) -> bytes:
        """Return all of a small file."""
        return Path(path).read_bytes()

    def ending(self, path: str, size: int) -> int | None:
        """Return a checksum of the bytes just before `size`."""
        tail = _tail(path, size, _ENDING_BYTES)
        return zlib.crc32(tail) if tail else None

    def last_line(self, path: str, size: int) -> int | None:
        """Return where the line at `size` begins, if it is unfinished and not the first."""
        _, line_end, line = _tail(path, size, _LONGEST_LAST_LINE).rpartition(b"\n")
        return size - len(line) if line_end and line else None


def _tail(path: str, size: int, length: int) -> bytes:
    try:
        with Path(path).open("rb") as file:
            file.seek(max(size - length, 0))
            return file.read(min(size, length))
    except OSError:
        return b""


def _unreadable(path: str, error: OSError) -> SourceError:
    return SourceError(f"{path} cannot be read: {error.strerror}. Let driftmon's user read it, or change `path`.")
