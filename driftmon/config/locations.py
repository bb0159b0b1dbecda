"""Paths and URLs: checked, and anchored at the configuration's folder, which is the context of a validation."""

import os.path
import re
from pathlib import Path
from typing import Annotated
from urllib.parse import quote, unquote, urlsplit

from pydantic import AfterValidator, SecretStr, ValidationInfo

from driftmon.config.values import secret

_URL = re.compile(r"([A-Za-z][\w+.-]+)://(.*)", re.DOTALL)
_OTHER_STORES = re.compile(r"(?:gs|gcs|az|azure|abfss?|adl|wasbs?|hdfs|dbfs|oss|r2|s?ftp|https?)://", re.IGNORECASE)
_FILE_DATABASES = ("sqlite", "duckdb")


def is_database_url(text: str) -> bool:
    """Return whether the text is a URL of anything but files."""
    return bool(_URL.match(text)) and not text.startswith(("s3://", "s3a://")) and not _OTHER_STORES.match(text)


def sqlite_url(path: Path) -> str:
    """Return the SQLAlchemy URL of a SQLite file."""
    return f"sqlite:///{_url_path(path)}"


def _url_path(path: Path) -> str:
    # SQLAlchemy ends the path at a question mark, and decodes percent signs.
    return re.sub(r"[%?]", lambda match: quote(match[0]), path.as_posix())


def _home_expanded(path: str) -> Path:
    # Unlike Path.expanduser, this leaves a name such as ~$book.xlsx alone.
    return Path(os.path.expanduser(path))  # noqa: PTH111


def _file_pattern(text: str, info: ValidationInfo) -> str:
    """Check a path or pattern, and make it absolute."""
    if store := _OTHER_STORES.match(text):
        raise ValueError(
            f"starts with {store[0]}, which driftmon does not read. Mount the files, or copy them to a disk or S3."
        )
    # Spark's name for S3.
    text = re.sub("^s3a://", "s3://", text)
    if is_database_url(text):
        raise ValueError("must be a local path or start with s3://. A database goes under `url`.")
    if "\0" in text:
        raise ValueError("is not a path.")
    if info.context is None or text.startswith("s3://"):
        return text
    # The folder's own name is no pattern, whatever characters it holds.
    folder = re.sub(r"[*?[{]", r"[\g<0>]", info.context.as_posix())
    return (folder / _home_expanded(text)).as_posix()


def _database_url(text: str, folder: Path | None) -> str:
    """Check a database's URL, and make the path of a database file absolute."""
    if not (match := _URL.fullmatch(text.strip())):
        raise ValueError("is not a database URL, such as postgresql://user@host/database or sqlite:///file.db.")
    scheme, rest = match.groups()
    if not scheme.startswith(_FILE_DATABASES) or not rest:
        scheme = "postgresql" if scheme == "postgres" else scheme
        return f"{scheme}://{rest}"
    if not rest.startswith("/"):
        raise ValueError("needs three slashes before a file's path, as in sqlite:///file.db.")
    path, mark, options = rest[1:].partition("?")
    if folder is None or not path or path.startswith((":memory:", "file:", "md:")):
        return match[0]
    absolute = folder / _home_expanded(unquote(path))
    return f"{scheme}:///{_url_path(absolute)}{mark}{options}"


def _store_url(text: str, folder: Path | None) -> str:
    """Check the store's URL. The path of a SQLite file will do for one."""
    is_file = re.fullmatch(r"[^@=]+\.(db|sqlite3?)", text) and not _URL.match(text)
    url = _database_url(sqlite_url(Path(text)) if is_file else text, folder)
    if not url.startswith(("sqlite", "postgresql")):
        raise ValueError("must be a SQLite or PostgreSQL URL.")
    if folder and re.fullmatch(r"sqlite[^:]*:///?(:memory:)?(\?.*)?", url):
        raise ValueError("must name a file, since a store in memory would forget its history.")
    return url


def _web_url(text: str) -> str:
    url = text.strip()
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    if not valid or " " in url or not url.isprintable():
        raise ValueError("must be an http:// or https:// URL, with a host and without spaces.")
    return url


def _public_url(text: str) -> str:
    url = _web_url(text)
    if "@" in urlsplit(url).netloc or re.search("[?#]", url):
        raise ValueError("appears in every alert, so it must hold no password, query or fragment.")
    return url


def _apprise_url(text: str, _: object) -> str:
    if not re.match(r"\w+://", text.strip()):
        raise ValueError("must be an Apprise URL, such as slack://… or mailto://….")
    return text.strip()


def _address(text: str) -> str:
    """Return `host:port`. A port alone is on loopback, and `:port` on every interface."""
    match = re.fullmatch(r"(?:(\[[0-9A-Fa-f:.]+\]|[\w.-]*):)?([0-9]{1,5})", text)
    if not match or int(match[2]) > 65535:
        raise ValueError("is not a host and port, such as 127.0.0.1:11951.")
    host, port = match.groups()
    if host is None:
        return f"127.0.0.1:{port}"
    return f"{host or '0.0.0.0'}:{port}"


FilePattern = Annotated[str, AfterValidator(_file_pattern)]
DatabaseUrl = Annotated[SecretStr, secret(_database_url)]
StoreUrl = Annotated[SecretStr, secret(_store_url)]
WebUrl = Annotated[SecretStr, secret(lambda text, _: _web_url(text))]
AppriseUrl = Annotated[SecretStr, secret(_apprise_url)]
PublicUrl = Annotated[str, AfterValidator(_public_url)]
Address = Annotated[str, AfterValidator(_address)]
