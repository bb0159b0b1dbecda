"""JSON Lines. Arrow reads a block whose fields have the expected types, and Python any other."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from itertools import islice
from typing import Any

import pyarrow as pa

from driftmon.errors import SourceError
from driftmon.sources.formats.base import Decoded, leaf
from driftmon.sources.formats.blocks import Block, Bytes, TextFile
from driftmon.sources.formats.limits import LARGEST_JSON_ARRAY, MB, MOST_COLUMNS
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.records import Path, Record, column_of, fields_of, unlike_each_other
from driftmon.sources.formats.stored import UNFINISHED, StoredFile
from driftmon.sources.formats.typed_json import read_typed

_HEAD = MB // 4
_PIECE = MB // 64
_MANY_FIELDS = 500
_ITEMS_SEEN = 5000
_BETWEEN_ITEMS = re.compile(r"[ \t,]*")


class JsonLines(TextFile):
    def __init__(self, file: StoredFile) -> None:
        super().__init__(file)
        self._marks = DecimalMarks(file, {})
        self._fields: dict[str, tuple[Path, pa.DataType | None]] = {}
        self._uses, self._records_seen = Counter[str](), 0
        self._searched: set[str] = set()
        head = self.head(_HEAD)
        self._is_array = (head.data or next(self.utf8(_PIECE))).lstrip().startswith(b"[")
        if self._is_array:
            lines = self._array_as_lines.data
            head = Block(b"".join(islice(BytesIO(lines), 0, None, lines.count(b"\n") // _ITEMS_SEEN + 1)))
        elif not head.data:
            head = next(self.body())
        if not (self._is_array or head.data.strip()):
            raise SourceError(f"{file.path} is empty. {UNFINISHED}")
        self._learn(self._records(head))
        if self.can_seek and not head.last:
            for piece in self.pieces(_PIECE):
                # A fault is told when the file is read, with its line.
                with suppress(SourceError):
                    self._learn(self._records(piece))
        self.columns = self._listed()

    def _listed(self) -> list[str]:
        objects = {path[:depth] for path, _ in self._fields.values() for depth in range(len(path))}
        names = [name for name, (path, _) in self._fields.items() if path not in objects]
        # Very many rare keys are data rather than fields, as in a map from user to score.
        fewest_uses = self._records_seen / 100 if len(names) > _MANY_FIELDS else 0
        return [name for name in names if self._uses[name] > fewest_uses][:MOST_COLUMNS]

    @property
    def can_seek(self) -> bool:
        return super().can_seek and not self._is_array

    def find(self, names: Sequence[str]) -> str | None:
        """A field that the first and sampled lines lack is searched for in the whole file."""
        for name in names:
            if not super().find(names) and name not in self._searched:
                self._search(name)
                self._searched.add(name)
        return super().find(names)

    def _search(self, name: str) -> None:
        # Only lines that hold every key of the name, with or without escapes, are worth parsing.
        keys = [{json.dumps(key)[1:-1].encode(), key.encode(errors="replace")} for key in name.split(".")]
        keys[-1] = {spelling + b'"' for spelling in keys[-1]}

        def has_keys(data: Bytes) -> bool:
            return all(any(spelling in data for spelling in key) for key in keys)

        for block in self.body():
            if name not in self._fields and has_keys(block.data):
                lines = [line for line in block.data.splitlines() if has_keys(line)]
                with suppress(SourceError):
                    self._learn(self._records(Block(b"\n".join(lines))), name)
            if name in self._fields:
                self.columns = [*self.columns, name]
                return

    def _learn(self, records: Iterable[Record], only: str | None = None) -> None:
        """Notes each field's first type, which says only how to try reading it."""
        for record in unlike_each_other(records):
            self._records_seen += 1
            for path, kind in fields_of(record):
                # JSON can spell half a character, which nothing could store or show.
                name = ".".join(path).encode(errors="replace").decode()
                self._uses[name] += 1
                if self._fields.get(name, (path, None))[1] is None and only in (None, name):
                    self._fields[name] = (path, kind)

    def body(self) -> Iterator[Block]:
        return iter([self._array_as_lines]) if self._is_array else self.blocks()

    @cached_property
    def _array_as_lines(self) -> Block:
        whole = self.head(LARGEST_JSON_ARRAY)
        if not whole.last:
            limit = f"one JSON array of more than {LARGEST_JSON_ARRAY // MB} MB, which is the limit"
            raise SourceError(f"{self.file.path} is {limit}. Write one object on each line, which has none.")
        text = self.text_of(whole)
        # This only checks the text. Keeping no object holds memory down.
        self._load(text, whole, 0, is_last=True, object_pairs_hook=len)
        lines = BytesIO()
        lines.writelines(f"{item}\n".encode() for item in _items(text.replace("\n", " ").replace("\r", " ")))
        return Block(lines.getvalue(), last=True)

    def decode(self, block: Block, columns: Sequence[str]) -> Decoded:
        paths = {name: self._fields[name][0] for name in columns}
        if table := read_typed(block.data, dict(self._fields[name] for name in columns)):
            rows, arrays = table.num_rows, {name: leaf(table, path) for name, path in paths.items()}
        else:
            records = list(self._records(block))
            rows, arrays = len(records), {name: column_of(records, path) for name, path in paths.items()}
        return rows, {name: self._marks.settle(name, array) for name, array in arrays.items()}

    def _records(self, block: Block) -> Iterator[Record]:
        # Not splitlines, which also splits at characters that JSON allows inside text.
        text = self.text_of(block)
        lines = text.split("\n" if "\n" in text else "\r")
        for number, line in enumerate(lines):
            if line := line.strip().lstrip("\ufeff").removesuffix(","):
                record = self._load(line, block, number, block.last and number == len(lines) - 1)
                if not isinstance(record, dict):
                    reason = 'this is no JSON object. Each line must hold one, like {"a": 1}.'
                    raise self.fault(self.line_at(block.start) + number, reason)
                yield record

    def _load(self, text: str, block: Block, lines_before: int, is_last: bool, **hooks: Any) -> Any:
        try:
            return json.loads(text, **hooks)
        except json.JSONDecodeError as error:
            advice = UNFINISHED if is_last else "Each line must hold one whole JSON object: mend or remove it."
            reason = f"this is not JSON ({error.msg.removesuffix(' at')} at character {error.colno}). {advice}"
            raise self.fault(self.line_at(block.start) + lines_before + error.lineno - 1, reason) from error
        except (RecursionError, ValueError) as error:
            reason = "a value is nested too deeply, or has too many digits. Remove it."
            raise self.fault(self.line_at(block.start) + lines_before, reason) from error


def _items(array: str) -> Iterator[str]:
    """The text of each item of a valid array that is on one line."""
    decoder, end = json.JSONDecoder(), array.index("[") + 1
    while (gap := _BETWEEN_ITEMS.match(array, end)) and array[gap.end()] != "]":
        end = decoder.raw_decode(array, gap.end())[1]
        yield array[gap.end() : end]


read = JsonLines
