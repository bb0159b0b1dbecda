"""How the configuration names its source: by a pattern that later files will match, and without secrets."""

import glob
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from driftmon.config import FileSource, SqlSource, parse_source
from driftmon.errors import DriftmonError
from driftmon.sources.formats import is_data_file
from driftmon.sources.names import find_column

_YEAR = r"(?<!\d)(?:19|20)\d\d"
_DATES = {
    "date": rf"{_YEAR}(-?)[01]\d\1[0-3]\d(?!\d)",
    "month": rf"{_YEAR}-(?:0[1-9]|1[0-2])(?!\d)",
    "year": rf"{_YEAR}(?!\d)",
}
# What differs from year to year beside the year: the end of a school year, and Microsoft Forms's range of responses.
_COUNTERS = r"(?<=\d{4}[-_–])(?:19|20|(?!0\d|1[0-2]))\d\d(?=\D*$)|(?<=\(1-)\d+(?=\))"
_URL_VARIABLE = "DRIFTMON_SOURCE_URL"


class PlacedSource(NamedTuple):
    """A source as the configuration will name it."""

    keys: Mapping[str, str | int]
    # The environment variable that stands for a URL with a secret in it.
    variable: str | None = None
    has_several_files: bool = False


class DatedPattern(NamedTuple):
    """A path with a placeholder for the date in its files' names."""

    path: str
    # The column that its placeholder gives.
    column: str


def monitor_name(keys: Mapping[str, str | int]) -> str:
    """Return a name from the table's, or from the last part of the path that has words besides a date."""
    if "url" in keys:
        table = str(keys.get("table", "query")).rpartition(".")[2]
        return _snake_case(table) or "table"
    for part in reversed(Path(str(keys["path"])).absolute().parts):
        undated = re.sub(r"\{\w+\}|[.(].*", "", _template(part))
        if name := _snake_case(undated):
            return name
    return "data"


def _snake_case(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.lower()))[:60]


def one_pattern(paths: Sequence[str]) -> str:
    """Return a glob for the files that a shell has expanded one to."""
    if len(paths) == 1:
        return paths[0]
    start = re.sub(r"[^\W_]+$", "", _common_start(paths))
    reversed_rests = [path[len(start) :][::-1] for path in paths]
    end = re.sub(r"^[^\W_]+", "", _common_start(reversed_rests)[::-1])
    pattern = f"{glob.escape(start)}*{glob.escape(end)}"
    if set(_matches(pattern)) != set(map(Path, paths)):
        raise DriftmonError("`init` takes one source. Name a file, a folder, or a glob in quotes.")
    return pattern


def _common_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071


def _matches(pattern: str) -> list[Path]:
    return [Path(found) for found in glob.glob(os.path.expanduser(pattern))]  # noqa: PTH111, PTH207


def dated_pattern(path: str, columns: Collection[str]) -> DatedPattern | None:
    """Return `survey_{year}.csv` for `survey_2024.csv`, or for a folder or glob of files or folders all named so."""
    given = Path(path).expanduser() if path.startswith("~/") else Path(path)
    if given.is_file():
        found = [given]
    elif given.is_dir():
        found = list(given.iterdir())
    else:
        found = _matches(path)
    files = [file for file in found if is_data_file(file.name) or file == given or file.is_dir()]
    templates = {(file.parent, _template(file.name)) for file in files}
    if len(templates) != 1 or _template(files[0].name) == files[0].name or "=" in files[0].name:
        return None
    folder, template = templates.pop()
    pattern = str(Path(glob.escape(str(folder))) / template)
    # A placeholder matches any text, and must not bring in a copy or notes that lie beside the data.
    if any(_template(file.name) != template for file in _matches(re.sub(r"\{\w+\}", "*", pattern))):
        return None
    unit = next(unit for unit in _DATES if f"{{{unit}}}" in template)
    # A placeholder would hide the files' own column of that name.
    column = f"file_{unit}" if find_column([unit], columns) else unit
    return DatedPattern(Path(pattern).as_posix().replace(f"{{{unit}}}", f"{{{column}}}"), column)


def _template(name: str) -> str:
    """Return a pattern with a placeholder for the name's one date, or else the name."""
    for column, date in _DATES.items():
        pattern = glob.escape(name) if column == "date" else re.sub(_COUNTERS, "*", glob.escape(name))
        if len(list(re.finditer(date, pattern))) == 1:
            return re.sub(date, f"{{{column}}}", pattern)
    return name


def place_source(keys: Mapping[str, str | int], folder: Path) -> PlacedSource:
    """Return the source as a configuration in `folder` should name it.

    Paths stay as typed where that folder is the working one, and are absolute otherwise.
    """
    config = parse_source(keys)
    if isinstance(config, SqlSource) and _holds_a_secret(config):
        variables = [name for name, value in os.environ.items() if value == keys["url"] and name.strip("_")]
        without_url = {key: value for key, value in keys.items() if key != "url"}
        return PlacedSource(without_url, min(variables, default=_URL_VARIABLE))
    absolute = {"path": config.path} if isinstance(config, FileSource) else {"url": config.url.get_secret_value()}
    placed = keys if folder.resolve() == Path.cwd().resolve() else {**keys, **absolute}
    return PlacedSource(placed, has_several_files=isinstance(config, FileSource) and not Path(config.path).is_file())


def _holds_a_secret(config: SqlSource) -> bool:
    from driftmon.sources.sql.address import DatabaseAddress

    address = DatabaseAddress(config)
    url = config.url.get_secret_value()
    return bool(address.url.password) or address.without_secrets(url) != url
