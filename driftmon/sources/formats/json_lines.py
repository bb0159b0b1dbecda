"""JSON Lines. Arrow reads a block whose fields have the expected types, and Python any other."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from driftmon.errors import SourceError
from driftmon.sources.formats.base import Decoded, leaf
from driftmon.sources.formats.blocks import Block, TextFile
from driftmon.sources.formats.limits import LARGEST_JSON_ARRAY, MB, MOST_COLUMNS
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.records import Path, Record, column_of, fields_of, schema_of
from driftmon.sources.formats.stored import UNFINISHED, StoredFile

_HEAD = MB // 4
_PIECE = MB // 64
_NO_TYPE = (pa.null(), pa.list_(pa.null()))
_NO_OBJECT = re.compile(rb"\s*null")


class JsonLines(TextFile):
    def __init__(self, file: StoredFile) -> None:
        super().__init__(file)
        self._marks = DecimalMarks(file, {})
        self._fields: dict[str, tuple[Path, pa.DataType]] = {}
        head = self.head(_HEAD)
        self._is_array = head.data.lstrip().startswith(b"[") or self.file.first_bytes().startswith(b"[")
        if self._is_array or not head.data:
            head = next(self.body())
        self._learn(islice(self._records(head), 5000))
        if self.can_seek and not head.last:
            for piece in self.pieces(_PIECE):
                # A fault is told when the file is read, with its line.
                with suppress(SourceError):
                    self._learn(self._records(piece))
        if not head.data.strip():
            raise SourceError(f"{file.path} is empty. {UNFINISHED}")
        objects = {path[:depth] for path, _ in self._fields.values() for depth in range(len(path))}
        self.columns = [name for name, (path, _) in self._fields.items() if path not in objects][:MOST_COLUMNS]

    @property
    def can_seek(self) -> bool:
        return super().can_seek and not self._is_array

    def find(self, names: Sequence[str]) -> str | None:
        """A field that the first and sampled lines lack is searched for in the whole file."""
        if not (found := super().find(names)):
            self._search(names)
        return found or super().find(names)

    def _search(self, names: Sequence[str]) -> None:
        keys = {name.rpartition(".")[2] for name in names}
        needles = {json.dumps(key, ensure_ascii=escaped)[1:].encode() for key in keys for escaped in (True, False)}
        for block in self.body():
            if any(needle in block.data for needle in needles):
                lines = [line for line in block.data.splitlines() if any(needle in line for needle in needles)]
                with suppress(SourceError):
                    self._learn(self._records(Block(b"\n".join(lines))), only=names)
            if found := [name for name in names if name in self._fields]:
                self.columns = [*self.columns, *found]
                return

    def _learn(self, records: Iterable[Record], only: Sequence[str] | None = None) -> None:
        """Notes each field's first type. It only says how to try reading, so threads may race here."""
        for record in records:
            for path, kind in fields_of(record):
                name = ".".join(path)
                known = self._fields.get(name)
                if (known is None or known[1] in _NO_TYPE) and (only is None or name in only):
                    self._fields[name] = (path, kind)

    def body(self) -> Iterator[Block]:
        return iter([self._array_as_lines()]) if self._is_array else self.blocks()

    def _array_as_lines(self) -> Block:
        whole = self.head(LARGEST_JSON_ARRAY)
        if not whole.last:
            limit = f"one JSON array of more than {LARGEST_JSON_ARRAY // MB} MB, which is the limit"
            raise SourceError(f"{self.file.path} is {limit}. Write one object on each line, which has none.")
        items = self._load(self.text_of(whole), 1, is_last=True)
        return Block("\n".join(map(json.dumps, items)).encode(), last=True)

    def decode(self, block: Block, columns: Sequence[str]) -> Decoded:
        fields = {name: self._fields[name] for name in columns}
        try:
            rows, arrays = _read_typed(block.data, fields)
        except pa.ArrowException:
            records = list(self._records(block))
            rows, arrays = len(records), {name: column_of(records, path) for name, (path, _) in fields.items()}
            if untyped := [name for name, (_, kind) in fields.items() if kind in _NO_TYPE]:
                self._learn(records, only=untyped)
        return rows, {name: self._marks.settle(name, array) for name, array in arrays.items()}

    def _records(self, block: Block) -> Iterator[Record]:
        # Not splitlines, which also splits at characters that JSON allows inside text.
        text = self.text_of(block)
        lines = text.split("\n" if "\n" in text else "\r")
        for number, line in enumerate(lines, block.line):
            if line := line.strip().lstrip("\ufeff").removesuffix(","):
                record = self._load(line, number, block.last and number == block.line + len(lines) - 1)
                if not isinstance(record, dict):
                    raise self.fault(number, 'this is no JSON object. Each line must hold one, like {"a": 1}.')
                yield record

    def _load(self, text: str, line: int, is_last: bool) -> Any:
        try:
            return json.loads(text)
        except json.JSONDecodeError as error:
            advice = UNFINISHED if is_last else "Each line must hold one whole JSON object: mend or remove it."
            reason = f"{error.msg.removesuffix(' at')} at character {error.colno}"
            raise self.fault(line + error.lineno - 1, f"this is not JSON ({reason}). {advice}") from error
        except (RecursionError, ValueError) as error:
            raise self.fault(line, "a value is nested too deeply, or has too many digits. Remove it.") from error


def _read_typed(data: bytes, fields: dict[str, tuple[Path, pa.DataType]]) -> Decoded:
    # With the types stated, Arrow neither takes text for times nor builds the columns that nobody asked for.
    schema = schema_of(fields.values())
    if not fields or _NO_OBJECT.match(data):
        raise pa.ArrowInvalid
    table = pyarrow.json.read_json(
        pa.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
    )
    # The reader does not check that text is UTF-8.
    table.validate(full=True)
    return table.num_rows, {name: leaf(table, path) for name, (path, _) in fields.items()}


read = JsonLines
