"""A source or threshold given on the command line, under the rules of one that is configured."""

from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from driftmon.config.locations import is_database_url, sqlite_url
from driftmon.config.messages import complaint_about
from driftmon.config.sources import FileSource, SqlSource
from driftmon.config.verdicts import Threshold, read_threshold
from driftmon.errors import DriftmonError

_DATABASE_FILES = {".db": "sqlite", ".sqlite": "sqlite", ".sqlite3": "sqlite", ".duckdb": "duckdb"}


def source_keys(place: str, **options: str | int | None) -> dict[str, str | int]:
    """Return the keys of a `source` for a path, URL or database file, with those of the options that were given."""
    given = {key: value for key, value in options.items() if value}
    if is_database_url(place):
        return {"url": place, **given}
    if dialect := _DATABASE_FILES.get(Path(place).suffix.lower()):
        return {"url": sqlite_url(Path(place)).replace("sqlite", dialect, 1), **given}
    return {"path": place, **given}


def parse_source(keys: Mapping[str, str | int]) -> FileSource | SqlSource:
    """Return the source with these keys, or raise an error that names the option at fault.

    Relative paths start at the working folder.
    """
    model = SqlSource if "url" in keys else FileSource
    try:
        source = model.model_validate(dict(keys), context=Path.cwd())
    except ValidationError as failure:
        error = failure.errors()[0]
        key = str(error["loc"][0])
        kind = "a database" if "url" in keys else "files"
        subject = "The source" if key in ("path", "url") else f"--{key.replace('_', '-')}"
        fault = f"does not apply to {kind}." if error["type"] == "extra_forbidden" else complaint_about(error)
        raise DriftmonError(f"{subject} {fault}") from None
    if isinstance(source, SqlSource) and bool(source.table) == bool(source.query):
        raise DriftmonError("A database needs either --table NAME or --query 'SELECT …'.")
    return source


def parse_threshold(given: object) -> Threshold:
    """Return the threshold for a number, its text, `auto`, or a mapping that tunes `auto`."""
    try:
        return read_threshold(given)
    except ValidationError as failure:
        error = failure.errors()[0]
        fault = "is not a known key." if error["type"] == "extra_forbidden" else complaint_about(error)
        raise DriftmonError(f"The threshold's `{error['loc'][0]}` {fault}") from None
    except ValueError as error:
        raise DriftmonError(f"The threshold {given!r} {error}") from None
