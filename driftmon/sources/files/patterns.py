"""One step of a path as a pattern: wildcards, `{name}`, and the columns that names stand for."""

import re
from fnmatch import translate
from urllib.parse import unquote

# The columns that a path gives; None is a missing value.
Constants = dict[str, str | None]

_PIECE = re.compile(r"\[([*?[{])\]|\{([^{}]+)\}|(\*+|\?|\[!?.[^\]]*\])|(.)", re.DOTALL)
_ESCAPE = re.compile(r"\[([*?[{])\]")
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


class Step:
    def __init__(self, text: str) -> None:
        # What it would name if it were no pattern.
        self.literal = _ESCAPE.sub(r"\1", text)
        self.is_any_depth = text == "**"
        # As `*.log` does and `part-*` does not.
        self.names_a_format = re.search(r"\.[^.*?{}[\]]", text) is not None
        pieces = _PIECE.findall(text)
        self.is_pattern = any(name or wildcard for _, name, wildcard, _ in pieces)
        self._names = [name.strip() for _, name, _, _ in pieces if name]
        self._regex = re.compile("".join(_regex_of(*piece) for piece in pieces), re.DOTALL) if self.is_pattern else None

    def match(self, name: str) -> Constants | None:
        if self._regex is None:
            return {} if name == self.literal else None
        found = self._regex.fullmatch(name)
        return found and dict(zip(self._names, found.groups(), strict=True))


def _regex_of(escaped: str, name: str, wildcard: str, plain: str) -> str:
    if wildcard:
        # Without the anchor at its end, which is spelt \Z or \z.
        return translate(wildcard)[:-2]
    return "(.+?)" if name else re.escape(escaped or plain)


def hive_constants(folder: str) -> Constants:
    """The column of a folder named like `country=NO`."""
    name, equals, value = folder.partition("=")
    return {unquote(name): None if value == _HIVE_NULL else unquote(value)} if name and equals else {}
