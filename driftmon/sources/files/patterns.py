"""One step of a path as a pattern: wildcards, `{name}`, and the columns that names stand for."""

import re
from fnmatch import translate
from itertools import takewhile
from urllib.parse import unquote

# The columns that a path gives; None is a missing value.
Constants = dict[str, str | None]

_PIECE = re.compile(r"\[([*?[{])\]|\{([^{}]+)\}|(\*+|\?|\[!?.[^\]]*\])|(.)", re.DOTALL)
# Four digits that stand alone, but not those of Microsoft Forms's range of responses, as in `(1-2015)`.
YEAR = r"(?<!\d)(?<!\(1-)(?:19|20)\d\d(?!\d)"
_ESCAPE = re.compile(r"\[([*?[{])\]")
# The column that a path's `year`, `month` and any `day` and `hour` make together.
PATH_DATE = "path_date"
DATE_PARTS = ("year", "month", "day", "hour")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class PathStep:
    """The name of one folder or file in a `path`."""

    def __init__(self, text: str) -> None:
        # What it would name if it were no pattern.
        self.literal = _ESCAPE.sub(r"\1", text)
        self.is_any_depth = text == "**"
        # As `*.log` does and `part-*` does not.
        self.names_a_format = re.search(r"\.[^.*?{}[\]]", text) is not None
        pieces = _PIECE.findall(text)
        self.is_pattern = any(name or wildcard for _, name, wildcard, _ in pieces)
        self._names = [name.strip() for _, name, _, _ in pieces if name]
        self._regex = re.compile(_regex_of(pieces), re.DOTALL) if self.is_pattern else None

    def match(self, name: str) -> Constants | None:
        """Return the columns that a name gives, or None if it does not fit."""
        if self._regex is None:
            return {} if name == self.literal else None
        found = self._regex.fullmatch(name)
        return found and dict(zip(self._names, found.groups(), strict=True))


def _regex_of(pieces: list[tuple[str, str, str, str]]) -> str:
    """Return the regular expression for a step's pieces, with a group for each `{name}`."""
    parts: list[str] = []
    stars = {place for place, (_, _, wildcard, _) in enumerate(pieces) if wildcard.startswith("*")}
    for place, (escaped, name, wildcard, plain) in enumerate(pieces):
        if wildcard:
            # Without the anchor at its end, which is spelt \Z or \z.
            parts.append(translate(wildcard)[:-2])
        elif name.strip() in ("year", "file_year") and stars & {place - 1, place + 1}:
            if place - 1 in stars:
                # Of two years, the second is that of the export, or the end of a school year.
                parts[-1] = ".*?"
            parts.append(f"({YEAR})")
        else:
            parts.append("(.+?)" if name else re.escape(escaped or plain))
    return "".join(parts)


def hive_constants(folder: str) -> Constants:
    """Return the column of a folder named like `country=NO`."""
    name, equals, value = folder.partition("=")
    if not name or not equals:
        return {}
    return {unquote(name): None if value == _HIVE_NULL else unquote(value)}


def with_path_date(constants: Constants) -> Constants:
    """Return a path's columns with `PATH_DATE` first among them, if they give a year and a month."""
    by_name = {name.lower(): value or "" for name, value in constants.items()}
    parts = [by_name[name].zfill(2) for name in takewhile(by_name.__contains__, DATE_PARTS)]
    if len(parts) < 2:
        return constants
    date = "-".join(parts[:3])
    return {PATH_DATE: f"{date} {parts[3]}:00" if parts[3:] else date, **constants}
