"""S3, and stores that speak its protocol. The AWS SDK inside pyarrow finds the credentials."""

import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

from pyarrow import fs

from driftmon.errors import SourceError
from driftmon.sources.files.storage import Entry

_ADVICE = "Check the bucket's name, the AWS credentials and region, and for another store AWS_ENDPOINT_URL."


class S3Bucket:
    """A bucket as a `FileStorage`. Its paths begin with the bucket's name."""

    is_remote = True

    def __init__(self, name: str) -> None:
        self._endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL") or None
        stated = os.environ.get("AWS_REGION") or os.environ.get("AWS_DEFAULT_REGION") or None
        with _asking(name):
            self.filesystem = fs.S3FileSystem(
                region=stated if self._endpoint else _region_of(name, stated),
                endpoint_override=self._endpoint,
                connect_timeout=10,
                # This bounds a stall, not a transfer.
                request_timeout=60,
            )

    @property
    def options(self) -> dict[str, str]:
        """The region and any endpoint, under the names of AWS's variables."""
        options = {"AWS_REGION": self.filesystem.region}
        if self._endpoint:
            options |= {"AWS_ENDPOINT_URL": self._endpoint, "AWS_ALLOW_HTTP": "true"}
        return options

    def entry(self, path: str) -> Entry | None:
        """Return the object or folder at a path, if there is one."""
        with _asking(path):
            info = self.filesystem.get_file_info(path.rstrip("/"))
        return None if info.type == fs.FileType.NotFound else _entry(info)

    def entries(self, folder: str) -> list[Entry]:
        """List a folder."""
        return [_entry(info) for info in self._list(folder, recursive=False)]

    def entries_below(self, folder: str) -> dict[str, list[Entry]]:
        """List every folder below this one. One request lists a thousand objects, in however many folders."""
        folders = defaultdict(list)
        for info in self._list(folder, recursive=True):
            folders[info.path.removesuffix(info.base_name)].append(_entry(info))
        return dict(folders)

    def read(self, path: str) -> bytes:
        """Return all of a small object."""
        with self.filesystem.open_input_file(path) as file:
            content: bytes = file.read()
        return content

    def ending(self, path: str, size: int) -> None:
        """Return None, since objects are replaced and never appended to."""

    def last_line(self, path: str, size: int) -> None:
        """Return None, since an object appears only once it is whole."""

    def _list(self, folder: str, recursive: bool) -> list[fs.FileInfo]:
        with _asking(folder):
            selector = fs.FileSelector(folder.rstrip("/"), allow_not_found=True, recursive=recursive)
            return list(self.filesystem.get_file_info(selector))


@cache
def _region_of(bucket: str, stated: str | None) -> str:
    """Return a bucket's own region, since pyarrow follows no redirect. Where AWS cannot be asked, the stated one."""
    try:
        region: str = fs.resolve_s3_region(bucket)
    except OSError:
        if stated is None:
            raise
        return stated
    return region


def _entry(info: fs.FileInfo) -> Entry:
    return Entry(info.base_name, not info.is_file, info.size or 0, info.mtime_ns or 0)


@contextmanager
def _asking(path: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0].rpartition("AWS Error ")[2].rstrip(". ")
        raise SourceError(f"s3://{path} cannot be listed ({reason}). {_ADVICE}") from error
