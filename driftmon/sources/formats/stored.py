"""A file's bytes, decompressed, and the sentences for what goes wrong in getting them."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyarrow.fs import FileSystem

from driftmon.config import FileSource
from driftmon.errors import SourceError
from driftmon.sources.formats.base import split_name
from driftmon.sources.formats.limits import FREE_EXPANSION, MB, MOST_EXPANSION, MOST_UNPACKED

log = logging.getLogger(__name__)

UNFINISHED = "If it is still being written, the next run will read it; if not, export it again."
_logged: set[tuple[str, str]] = set()


class StoredFile:
    """An open file on disk or S3, with the keys that say how to read it."""

    def __init__(self, filesystem: FileSystem, path: str, config: FileSource, size: int | None) -> None:
        self.path = path
        self.config = config
        self._filesystem = filesystem
        with self.reading("a file"):
            # Held open, so that all parts come from one file even if another is moved into its place.
            self.handle = filesystem.open_input_file(path)
            self.size: int = self.handle.size() if size is None else min(size, self.handle.size())
            if not self.size:
                raise SourceError(f"{path} is empty. {UNFINISHED}")
            self.compression = split_name(path).compression
            # Firehose gzips files without saying so in their names, and browsers unpack them without renaming them.
            if self.compression in (None, "gzip"):
                self.compression = "gzip" if self.handle.read_at(2, 0) == b"\x1f\x8b" else None

    @contextmanager
    def reading(self, kind: str) -> Iterator[None]:
        """Turn the system's and Arrow's errors into a `SourceError` about reading the file as `kind`."""
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            if number := getattr(error, "errno", None):
                raise SourceError(f"{self.path} cannot be read: {os.strerror(number)}.") from error
            raise self.damaged(kind, error) from error

    def damaged(self, kind: str, error: Exception) -> SourceError:
        """Return the error for a file that a library could not read as `kind`."""
        reason = str(error).strip().partition("\n")[0].rstrip(".")[:200]
        return SourceError(f"{self.path} cannot be read as {kind}, and may be cut off ({reason}). {UNFINISHED}")

    def log_once(self, sentence: str) -> None:
        """Log a choice made in reading, once: a file is opened often, and a source's files are mostly alike."""
        keys = {(self.path, sentence), (self.config.path, sentence)}
        if _logged.isdisjoint(keys):
            log.info("%s: %s", self.path, sentence)
        _logged.update(keys)

    def first_bytes(self) -> bytes:
        """Return enough of the file's start to tell its format."""
        return next(self.chunks(16), b"")

    def chunks(self, size: int) -> Iterator[bytes]:
        """Yield the decompressed bytes, `size` at a time."""
        if self.compression:
            yield from self._decompressed(self.compression, size)
            return
        with self.reading("a file"):
            # Rows that are added meanwhile are left for the next run.
            for start in range(0, self.size, size):
                yield self.handle.read_at(min(size, self.size - start), start)

    def _decompressed(self, compression: str, size: int) -> Iterator[bytes]:
        with self.reading(compression), self._filesystem.open_input_file(self.path) as packed:
            stream = pa.CompressedInputStream(packed, compression)
            total = 0
            while chunk := stream.read(size):
                total += len(chunk)
                if total > max(FREE_EXPANSION, MOST_EXPANSION * packed.tell()):
                    limit = f"more than {MOST_EXPANSION} times its size, which is the limit"
                    raise SourceError(f"{self.path} expands to {limit}. If it is real data, unpack it.")
                yield chunk

    def seekable(self) -> pa.NativeFile:
        """Return the file for reading at any place. A compressed one is unpacked into memory."""
        if not self.compression:
            return self.handle
        unpacked = pa.BufferOutputStream()
        for chunk in self.chunks(4 * MB):
            unpacked.write(chunk)
            self.check_unpacked(unpacked.tell())
        return pa.BufferReader(unpacked.getvalue())

    def check_unpacked(self, size: int) -> None:
        """Refuse the file if `size` is more than may be held in memory."""
        if size > MOST_UNPACKED:
            limit = f"more than {MOST_UNPACKED // MB:,} MB, which is the limit"
            raise SourceError(f"{self.path} expands to {limit}. Save it as CSV or plain Parquet, which have none.")
