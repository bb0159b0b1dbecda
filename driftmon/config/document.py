"""A YAML file as a tree that knows its lines. Values stay text, so that only a model says what `NO` or `010` is."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml

from driftmon.errors import ConfigError

MOST_BYTES = 4_000_000
MOST_DEPTH = 20
# In characters, once aliases and defaults are written out, with `_OVERHEAD` more for each value.
MOST_EXPANDED = 8_000_000
_OVERHEAD = 20
_NULLS = {"", "~", "null", "Null", "NULL"}
_PLAIN_TAGS = {None, *(f"tag:yaml.org,2002:{kind}" for kind in ("str", "int", "float", "bool", "seq", "map"))}
_VARIABLE = re.compile(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^${}]*))?\}")
# A URL, `user@host`, `user:password`, `key=value` or a long token.
_LIKE_A_SECRET = re.compile(r"://|\S@|\S:[^\s\d]|=|[^\W_]{20}")
_LOADER = yaml.CBaseLoader if yaml.__with_libyaml__ else yaml.BaseLoader
_QUOTING = "Put quotes around text that starts with or holds punctuation."
_PASTING_MISTAKES = {
    "\t": "YAML does not allow this tab. Indent with spaces.",
    "\N{NO-BREAK SPACE}": "This line holds a no-break space, as text pasted from a page may. Type its spaces again.",
    "```": "This line is a Markdown fence. Remove it.",
}
_NO_VALUE = "A key in these braces has no value. Put a space after each colon, and quotes around text with a comma."


class YamlMapping(dict[str, Any]):
    """A mapping, with the line of each key."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.lines: dict[str, int] = {}

    def over(self, under: "YamlMapping") -> "YamlMapping":
        """Return a mapping with these keys, and those of `under` that this one lacks."""
        merged = YamlMapping(self.line)
        merged.update({**under, **self})
        merged.lines = {**under.lines, **self.lines}
        return merged


class YamlList(list[Any]):
    """A list, with the line of each item."""

    def __init__(self) -> None:
        self.lines: list[int] = []


class Substituted(str):
    """Text with something from the environment in it. Messages show what was typed instead."""

    typed: str
    unset: tuple[str, ...]


@dataclass(frozen=True, order=True)
class ConfigFault:
    """One thing that is wrong with the file, and its line."""

    line: int
    sentence: str


class UnreadableDocument(Exception):
    """A fault past which nothing more can be checked."""

    def __init__(self, line: int, sentence: str) -> None:
        self.fault = ConfigFault(line, sentence)


class Document:
    """Reads a file into `root`, noting repeated keys in `faults` and missing variables in `unset`."""

    def __init__(self, path: Path) -> None:
        self.faults: list[ConfigFault] = []
        self.unset: list[ConfigFault] = []
        # The expanded size of each value at the top level, by key.
        self.sizes: dict[str, int] = {}
        self._size = 0
        self._anchors: dict[str, tuple[Any, int]] = {}
        content = _read(path)
        self._events: Iterator[yaml.Event] = yaml.parse(content, _LOADER)
        try:
            self.root = self._only_document()
        except yaml.MarkedYAMLError as error:
            raise _syntax_fault(error, content) from None
        except yaml.reader.ReaderError as error:
            line = content.count(b"\n", 0, error.position) + 1
            raise UnreadableDocument(line, "This line is not plain UTF-8 text. Save the file as UTF-8.") from None

    def grow(self, size: int, line: int) -> None:
        """Add to the document's expanded size, and refuse it once that passes the limit."""
        self._size += size
        if self._size > MOST_EXPANDED:
            limit = f"{MOST_EXPANDED // 10**6} MB"
            raise UnreadableDocument(
                line, f"With aliases and defaults written out, the file passes {limit}. Split it up."
            )

    def _only_document(self) -> YamlMapping:
        root = None
        for event in self._events:
            if isinstance(event, yaml.NodeEvent) and (value := self._value(event, 0)) is not None:
                if root is not None:
                    raise UnreadableDocument(_line(event), "A second document starts here. Remove the `---` above it.")
                root = value
        if not isinstance(root, YamlMapping):
            raise UnreadableDocument(
                1, "The file must list `monitors:`. `driftmon init SOURCE` writes one to start from."
            )
        return root

    def _value(self, event: Any, depth: int) -> Any:
        """Read the value that starts at this event, and remember it if it has an anchor."""
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event)
        if depth > MOST_DEPTH:
            raise UnreadableDocument(_line(event), f"Values are nested more than {MOST_DEPTH} deep.")
        if event.tag not in _PLAIN_TAGS:
            raise UnreadableDocument(_line(event), f"YAML takes text that starts with ! for a tag. {_QUOTING}")
        before = self._size
        self.grow(_OVERHEAD, _line(event))
        value: Any
        if isinstance(event, yaml.ScalarEvent):
            value = self._scalar(event)
        elif isinstance(event, yaml.MappingStartEvent):
            value = self._mapping(event, depth)
        else:
            value = self._items(depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _alias(self, event: yaml.AliasEvent) -> Any:
        if event.anchor not in self._anchors:
            raise UnreadableDocument(_line(event), f"YAML takes text that starts with * for an alias. {_QUOTING}")
        value, size = self._anchors[event.anchor]
        self.grow(size, _line(event))
        return value

    def _scalar(self, event: yaml.ScalarEvent) -> str | None:
        if event.anchor and _is_blank(event):
            raise UnreadableDocument(_line(event), f"YAML takes text that starts with & for an anchor. {_QUOTING}")
        if event.implicit[0] and event.value in _NULLS:
            return None
        text = _substitute(event.value) if "${" in event.value else event.value
        for name in getattr(text, "unset", ()):
            self.unset.append(ConfigFault(_line(event), f"The environment variable {name} is not set."))
        self.grow(len(text), _line(event))
        return text

    def _items(self, depth: int) -> YamlList:
        items = YamlList()
        while not isinstance(event := next(self._events), yaml.SequenceEndEvent):
            items.append(self._value(event, depth + 1))
            items.lines.append(_line(event))
        return items

    def _mapping(self, start: yaml.MappingStartEvent, depth: int) -> YamlMapping:
        mapping = YamlMapping(_line(start))
        while not isinstance(key := next(self._events), yaml.MappingEndEvent):
            if not isinstance(key, yaml.ScalarEvent):
                raise UnreadableDocument(_line(key), f"A key must be text. {_QUOTING}")
            if key.value in mapping:
                sentence = f"{quote_key(key.value)} is given twice, first on line {mapping.lines[key.value]}."
                self.faults.append(ConfigFault(_line(key), sentence))
            self.grow(len(key.value), _line(key))
            before = self._size
            event = next(self._events)
            if start.flow_style and _is_blank(event):
                # The key is not named, since it may be the rest of a password that a comma cut in two.
                self.faults.append(ConfigFault(_line(key), _NO_VALUE))
                continue
            mapping[key.value] = self._value(event, depth + 1)
            mapping.lines[key.value] = _line(key)
            if depth == 0:
                self.sizes[key.value] = self._size - before
        return _merged(mapping) if "<<" in mapping else mapping


def may_show(text: str) -> bool:
    """Return whether a message can quote this. A URL or a long token may be a secret, wherever it was put."""
    return len(text) <= 60 and text.isprintable() and not _LIKE_A_SECRET.search(text)


def quote_key(key: str) -> str:
    """Return the key as the subject of a sentence, unnamed if it may be a secret."""
    return f"`{key}`" if may_show(key) else "A key here"


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except FileNotFoundError:
        raise ConfigError(f"There is no {path}. Name another with -c, or write one: driftmon init SOURCE") from None
    except OSError as error:
        raise ConfigError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise ConfigError(f"{path} is over {MOST_BYTES // 10**6} MB, the most that a configuration may be.")
    return content


def _line(event: yaml.Event) -> int:
    return event.start_mark.line + 1 if event.start_mark else 1


def _is_blank(event: yaml.Event) -> bool:
    return isinstance(event, yaml.ScalarEvent) and not event.value and not event.style


def _merged(mapping: YamlMapping) -> YamlMapping:
    """Return the mapping with its `<<` key replaced by the keys that it brings in."""
    shared = mapping.pop("<<")
    for other in shared if isinstance(shared, list) else [shared]:
        if not isinstance(other, YamlMapping):
            raise UnreadableDocument(mapping.lines["<<"], "`<<` takes a mapping, or a list of mappings.")
        mapping = mapping.over(other)
    return mapping


def _substitute(typed: str) -> Substituted:
    """Replace each `${NAME}` by its environment variable, and note those that are not set."""
    unset = []

    def replace(match: re.Match[str]) -> str:
        name, fallback = match.groups()
        if name is None:
            return "${"
        if fallback is not None:
            return os.environ.get(name) or fallback
        if name not in os.environ:
            unset.append(name)
        return os.environ.get(name, match[0])

    text = Substituted(_VARIABLE.sub(replace, typed))
    text.typed = typed
    text.unset = tuple(unset)
    return text


def _syntax_fault(error: yaml.MarkedYAMLError, content: bytes) -> UnreadableDocument:
    """Explain a YAML error by its likely cause. The parser's own text is left out: it may quote a password."""
    line = error.problem_mark.line + 1 if error.problem_mark else 1
    opened = error.context_mark.line + 1 if error.context_mark else line
    context = error.context or ""
    problem = error.problem or ""
    if "quoted" in context:
        if "escape" in problem or "hex" in problem:
            return UnreadableDocument(line, "A backslash is an escape between double quotes. Use single quotes.")
        return UnreadableDocument(opened, "A quote opens here and is never closed.")
    lines = content.splitlines()
    for number in (line, opened, max(line - 1, 1)):
        for mistake, sentence in _PASTING_MISTAKES.items():
            if mistake.encode() in b"".join(lines[number - 1 : number]):
                return UnreadableDocument(number, sentence)
    if "flow" in context:
        return UnreadableDocument(
            opened, 'The brackets here need closing, a comma, or quotes around a value like "${NAME}".'
        )
    if "simple key" in context:
        return UnreadableDocument(opened, "This line needs a colon and a space after its key.")
    return UnreadableDocument(
        line, f"This is not valid YAML. Check the indentation, here and on the line above. {_QUOTING}"
    )
