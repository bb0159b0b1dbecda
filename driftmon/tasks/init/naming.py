"""How the configuration names its source: by a pattern that later files will match, and without secrets."""

import glob
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from driftmon.config import FileSource, SqlSource
from driftmon.errors import DriftmonError
from driftmon.sources.formats import is_data_file

_YEAR = r"(?<!\d)(?:19|20)\d\d"
_DATES = {
    "date": rf"{_YEAR}(-?)[01]\d\1[0-3]\d(?!\d)",
    "month": rf"{_YEAR}-(?:0[1-9]|1[0-2])(?!\d)",
    "year": rf"{_YEAR}(?!\d)",
}
_URL_VARIABLE = "DRIFTMON_SOURCE_URL"


class PlacedSource(NamedTuple):
    keys: Mapping[str, str | int]
    # The environment variable that stands for a URL with a secret in it.
    variable: str | None = None


def monitor_name(keys: Mapping[str, str | int]) -> str:
    if "url" in keys:
        return _plain(str(keys.get("table", "query")).rpartition(".")[2]) or "table"
    parts = reversed(Path(str(keys["path"])).absolute().parts)
    return next(filter(None, (_plain(re.sub(r"\{\w+\}|\..*", "", _template(part))) for part in parts)), "data")


def _plain(text: str) -> str:
    return "_".join(re.findall(r"[^\W_]+", text.lower()))[:60]


def one_pattern(paths: Sequence[str]) -> str:
    """A glob for the files that a shell has expanded one to."""
    if len(paths) == 1:
        return paths[0]
    start = re.sub(r"[^\W_]+$", "", _common_start(paths))
    end = re.sub(r"^[^\W_]+", "", _common_start([path[len(start) :][::-1] for path in paths])[::-1])
    pattern = f"{glob.escape(start)}*{glob.escape(end)}"
    if set(_matches(pattern)) != set(map(Path, paths)):
        raise DriftmonError("`init` takes one source. Name a file, a folder, or a glob in quotes.")
    return pattern


def _common_start(texts: Sequence[str]) -> str:
    return os.path.commonprefix(texts)  # noqa: RUF071


def _matches(pattern: str) -> list[Path]:
    return [Path(found) for found in glob.glob(os.path.expanduser(pattern))]  # noqa: PTH111, PTH207


def with_dates_as_columns(path: str) -> str:
    """`survey_{year}.csv` for `survey_2024.csv`, or for a folder or glob of local files that are all named so."""
    given = Path(path).expanduser() if path.startswith("~/") else Path(path)
    found = [given] if given.is_file() else given.iterdir() if given.is_dir() else _matches(path)
    files = [file for file in found if is_data_file(file.name) or file == given or file.is_dir()]
    templates = {(file.parent, _template(file.name)) for file in files}
    if len(templates) != 1 or _template(files[0].name) == files[0].name or not files[0].is_file():
        return path
    folder, template = templates.pop()
    pattern = glob.escape(str(folder / template))
    # A placeholder matches any text, and must not bring in a copy or notes that lie beside the data.
    if any(_template(file.name) != template for file in _matches(re.sub(r"\{\w+\}", "*", pattern))):
        return path
    return Path(pattern).as_posix()


def _template(name: str) -> str:
    for column, date in _DATES.items():
        if len(list(re.finditer(date, name))) == 1:
            return re.sub(date, f"{{{column}}}", name)
    return name


def place_source(keys: Mapping[str, str | int], config: FileSource | SqlSource, folder: Path) -> PlacedSource:
    """Paths stay as typed where the configuration's folder is the working one, and are absolute otherwise."""
    if isinstance(config, SqlSource) and _holds_a_secret(config):
        holders = sorted(name for name, value in os.environ.items() if value == keys["url"] and name.strip("_"))
        return PlacedSource({key: keys[key] for key in keys if key != "url"}, holders[0] if holders else _URL_VARIABLE)
    if folder.resolve() == Path.cwd().resolve():
        return PlacedSource(keys)
    absolute = {"path": config.path} if isinstance(config, FileSource) else {"url": config.url.get_secret_value()}
    return PlacedSource({**keys, **absolute})


def _holds_a_secret(config: SqlSource) -> bool:
    from driftmon.sources.sql.address import Address

    address, url = Address(config), config.url.get_secret_value()
    return bool(address.url.password) or address.without_secrets(url) != url
