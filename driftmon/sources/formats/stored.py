"""A file's bytes, unzipped, and the sentences for what goes wrong in getting them."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager

import pyarrow as pa
from pyarrow.fs import FileSystem

from driftmon.config import FileSource
from driftmon.errors import SourceError
from driftmon.sources.formats.limits import FREE_EXPANSION, MB, MOST_EXPANSION, MOST_UNPACKED

log = logging.getLogger(__name__)

UNFINISHED = "If it is still being written, the next run will read it; if not, export it again."
_remarked: set[tuple[str, str]] = set()


class StoredFile:
    def __init__(self, filesystem: FileSystem, path: str, config: FileSource, size: int | None) -> None:
        self.path, self.config, self._filesystem = path, config, filesystem
        with self.reading("a file"):
            # Held open, so that all parts come from one file even if another is moved into its place.
            self.handle = filesystem.open_input_file(path)
            self.size: int = self.handle.size() if size is None else min(size, self.handle.size())
            self.zipped = self.size > 1 and self.handle.read_at(2, 0) == b"\x1f\x8b"
        if not self.size:
            raise SourceError(f"{path} is empty. {UNFINISHED}")

    @contextmanager
    def reading(self, kind: str) -> Iterator[None]:
        try:
            yield
        except (OSError, pa.ArrowException) as error:
            if number := getattr(error, "errno", None):
                raise SourceError(f"{self.path} cannot be read: {os.strerror(number)}.") from error
            raise self.damaged(kind, error) from error

    def damaged(self, kind: str, error: Exception) -> SourceError:
        reason = str(error).strip().partition("\n")[0].rstrip(".")[:200]
        return SourceError(f"{self.path} cannot be read as {kind}, and may be cut off ({reason}). {UNFINISHED}")

    def remark(self, sentence: str) -> None:
        """Tells of a choice made in reading, once: a file is opened often, and a source's files are mostly alike."""
        keys = {(self.path, sentence), (self.config.path, sentence)}
        if _remarked.isdisjoint(keys):
            log.info("%s: %s", self.path, sentence)
        _remarked.update(keys)

    def first_bytes(self) -> bytes:
        return next(self.chunks(16), b"")

    def chunks(self, size: int) -> Iterator[bytes]:
        if self.zipped:
            yield from self._unzipped(size)
            return
        with self.reading("a file"):
            # Rows that are added meanwhile are left for the next run.
            for start in range(0, self.size, size):
                yield self.handle.read_at(min(size, self.size - start), start)

    def _unzipped(self, size: int) -> Iterator[bytes]:
        with self.reading("gzip"), self._filesystem.open_input_file(self.path) as packed:
            stream, total = pa.CompressedInputStream(packed, "gzip"), 0
            while chunk := stream.read(size):
                total += len(chunk)
                if total > max(FREE_EXPANSION, MOST_EXPANSION * packed.tell()):
                    limit = f"more than {MOST_EXPANSION} times its size, which is the limit"
                    raise SourceError(f"{self.path} expands to {limit}. If it is real data, unpack it.")
                yield chunk

    def seekable(self) -> pa.NativeFile:
        if not self.zipped:
            return self.handle
        unpacked = pa.BufferOutputStream()
        for chunk in self.chunks(4 * MB):
            unpacked.write(chunk)
            self.check_unpacked(unpacked.tell())
        return pa.BufferReader(unpacked.getvalue())

    def check_unpacked(self, size: int) -> None:
        if size > MOST_UNPACKED:
            limit = f"more than {MOST_UNPACKED // MB:,} MB, which is the limit"
            raise SourceError(f"{self.path} expands to {limit}. Save it as CSV or plain Parquet, which have none.")
