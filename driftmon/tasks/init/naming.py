"""How the configuration names its source: by a pattern that later files will match, and without secrets."""

import glob
import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from driftmon.config import FileSource, SqlSource, parse_source
from driftmon.errors import DriftmonError
from driftmon.sources.files.patterns import YEAR, PathStep
from driftmon.sources.formats import is_data_file
from driftmon.sources.formats.base import split_name
from driftmon.sources.names import find_column

_STARTING_YEAR = r"(?<!\d)(?:19|20)\d\d"
_DATES = {
    "date": rf"{_STARTING_YEAR}(-?)[01]\d\1[0-3]\d(?!\d)",
    "month": rf"{_STARTING_YEAR}-(?:0[1-9]|1[0-2])(?!\d)",
    "year": YEAR,
}
# What differs from year to year beside the year: the end of a school year, and Microsoft Forms's range of responses.
_COUNTERS = r"(?<=\d{4}[-_–])(?:19|20|(?!0\d|1[0-2]))\d\d(?=\D*$)|(?<=\(1-)\d+(?=\))"
# Of several exports of one survey, these say most about it.
_LABELLED_FORMATS = (".sav", ".zsav", ".dta")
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
    # The names of the data files beside them that it leaves out.
    passed_over: Sequence[str] = ()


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
    """Return a pattern that takes the date from the names of the files or folders at a path, if they have one.

    `survey_2024.csv` gives `survey_{year}.csv`, and files that share nothing but a year give `*{year}*.csv`.
    """
    given = Path(path).expanduser() if path.startswith("~/") else Path(path)
    if given.is_file():
        files = [given]
    elif given.is_dir():
        files = _data_among(given.iterdir())
    else:
        files = _data_among(_matches(path))
    if len({file.parent for file in files}) != 1 or any("=" in file.name for file in files):
        return None
    template = _shared_template(files) or _template_of_years(files)
    if template is None:
        return None
    folder = Path(glob.escape(str(files[0].parent)))
    step = PathStep(template)
    # A placeholder matches any text, and must not bring in a copy or notes that lie beside the data.
    neighbours = {file for file in _data_among(files[0].parent.iterdir()) if step.match(file.name) is not None}
    if any(_template(file.name) != template for file in neighbours - set(files)):
        return None
    unit = next(unit for unit in _DATES if f"{{{unit}}}" in template)
    # A placeholder would hide the files' own column of that name.
    column = f"file_{unit}" if find_column([unit], columns, by_wording=False) else unit
    pattern = (folder / template.replace(f"{{{unit}}}", f"{{{column}}}")).as_posix()
    return DatedPattern(pattern, column, [file.name for file in files if step.match(file.name) is None])


def _data_among(paths: Iterable[Path]) -> list[Path]:
    """Return the data files and the folders, but for hidden ones and Excel's lock files."""
    shown = (path for path in paths if not path.name.startswith((".", "~$")))
    return sorted(path for path in shown if is_data_file(path.name) or path.is_dir())


def _shared_template(files: Sequence[Path]) -> str | None:
    """Return the template of files whose names differ only in their date."""
    template, *others = {_template(file.name) for file in files}
    return None if others or template == files[0].name else template


def _template_of_years(files: Sequence[Path]) -> str | None:
    """Return the template for any name with a year, if most files have one and they are of several years."""
    years = {file: found[0] for file in files if not file.is_dir() and (found := re.search(YEAR, file.name))}
    if len(set(years.values())) < 2 or 2 * len(years) < len(files):
        return None
    years_by_format = defaultdict(set)
    for file, year in years.items():
        years_by_format[file.name.removeprefix(split_name(file.name).stem)].add(year)
    # Where one format has every year, files of another are copies or codebooks.
    complete = [extension for extension, own in years_by_format.items() if own == set(years.values())]
    if complete:
        return "*{year}*" + max(complete, key=lambda extension: extension.lower() in _LABELLED_FORMATS)
    for one, other in combinations(years, 2):
        if one.stem == other.stem:
            raise DriftmonError(f"{one} and {other} look like the same data, which would count twice. Move one away.")
    return "*{year}*"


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
