"""JSON Lines and JSON documents. Arrow reads a block whose fields keep their types, and Python any other."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from driftmon.errors import SourceError
from driftmon.privacy import has_private_key
from driftmon.sources.formats.arrow import FieldPath
from driftmon.sources.formats.base import Decoded, split_name
from driftmon.sources.formats.blocks import Block, Bytes, TextFile
from driftmon.sources.formats.json_documents import records_of
from driftmon.sources.formats.json_records import Record, columns_of, fields_of, read_typed, unlike_each_other
from driftmon.sources.formats.limits import LARGEST_JSON_DOCUMENT, MB, MOST_COLUMNS
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.stored import UNFINISHED, StoredFile

_HEAD = MB // 4
_PIECE = MB // 64
_MANY_FIELDS = 500
_TYPED = json.JSONDecoder()
# Where fields are to become text, this spares turning each number into a float and back.
_NUMBERS_AS_TEXT = json.JSONDecoder(parse_float=str, parse_int=str)
_TWO_RECORDS = re.compile(rb"\s*\{[^\r\n]*\},?[ \t]*[\r\n]\s*\{")


class JsonLines(TextFile):
    """A file of JSON records, whose fields are learnt from a sample of them."""

    def __init__(self, file: StoredFile) -> None:
        super().__init__(file)
        self._marks = DecimalMarks(file, {})
        self._fields: dict[str, tuple[FieldPath, pa.DataType | None]] = {}
        self._uses = Counter[str]()
        self._records_seen = 0
        self._searched: set[str] = set()
        # The start of the last block that was sampled as it was read.
        self._sampled_to = -1
        # A file that is one JSON value, rewritten as lines.
        self._document: Block | None = None
        if self._is_document():
            self._read_document()
        else:
            self._learn_from_sample()
        self.columns = self._listed()

    def _is_document(self) -> bool:
        """Return whether the file is one JSON value: an array or, if named `.json`, an object that no other follows."""
        start = next(self.utf8(_HEAD), b"").lstrip()
        if start.startswith(b"{") and split_name(self.file.path).extension == ".json":
            return not _TWO_RECORDS.match(start) and not _TWO_RECORDS.match(self.head(LARGEST_JSON_DOCUMENT).data)
        return start.startswith(b"[")

    def _read_document(self) -> None:
        whole = self.head(LARGEST_JSON_DOCUMENT)
        if not whole.last:
            limit = f"one JSON value of more than {LARGEST_JSON_DOCUMENT // MB} MB, which is the limit"
            raise SourceError(f"{self.file.path} is {limit}. Write one object on each line, which has none.")
        records = records_of(self._load(_TYPED, self.text_of(whole), whole, 0, is_last=True), self.file.path)
        if not all(isinstance(record, dict) for record in records):
            raise self.fault(None, 'its rows have no names for their values. Each must be an object, like {"a": 1}.')
        self._learn(records)
        self._document = Block("\n".join(map(json.dumps, records)).encode(), last=True)

    def _learn_from_sample(self) -> None:
        head = self.head(_HEAD)
        if not head.data:
            head = next(self.blocks())
        if not head.data.strip():
            raise SourceError(f"{self.file.path} is empty. {UNFINISHED}")
        self._learn(self._records(head))
        if self.can_seek and not head.last:
            for piece in self.pieces(_PIECE):
                self._learn_from_piece(piece)

    def _learn_from_piece(self, piece: Block, only: str | None = None) -> None:
        # A fault is told when the file is read, with its line.
        with suppress(SourceError):
            self._learn(self._records(piece), only)

    def _learn(self, records: Iterable[Record], only: str | None = None) -> None:
        """Note each field's first type, which says only how to try reading it."""
        for record in unlike_each_other(records):
            self._records_seen += 1
            for path, kind in fields_of(record):
                # JSON can spell half a character, which nothing could store or show.
                name = ".".join(path).encode(errors="replace").decode()
                self._uses[name] += 1
                has_type = name in self._fields and self._fields[name][1] is not None
                if not has_type and only in (None, name):
                    self._fields[name] = (path, kind)

    def _listed(self) -> list[str]:
        """Return the fields that are columns without being named."""
        objects = {path[:depth] for path, _ in self._fields.values() for depth in range(len(path))}
        names = [name for name, (path, _) in self._fields.items() if path not in objects and not has_private_key(name)]
        # Very many rare keys are data rather than fields, as in a map from user to score.
        fewest_uses = self._records_seen / 100 if len(names) > _MANY_FIELDS else 0
        return [name for name in names if self._uses[name] > fewest_uses][:MOST_COLUMNS]

    @property
    def can_seek(self) -> bool:
        """Whether lines can be read from the middle of the file, which a document's cannot."""
        return super().can_seek and not self._document

    def find(self, names: Sequence[str], *, by_wording: bool = True) -> str | None:
        """Return the file's name for a field. One that the sampled lines lack is searched for in the whole file."""
        for name in names:
            if not super().find(names, by_wording=by_wording) and name not in self._searched:
                self._search(name)
                self._searched.add(name)
        return super().find(names, by_wording=by_wording)

    def _search(self, name: str) -> None:
        # Only lines that hold every key of the name, with or without escapes, are worth parsing.
        keys = [{json.dumps(key)[1:-1].encode(), key.encode(errors="replace")} for key in name.split(".")]
        keys[-1] = {spelling + b'"' for spelling in keys[-1]}

        def has_keys(data: Bytes) -> bool:
            return all(any(spelling in data for spelling in key) for key in keys)

        for block in self.body():
            if name not in self._fields and has_keys(block.data):
                lines = [line for line in block.data.splitlines() if has_keys(line)]
                self._learn_from_piece(Block(b"\n".join(lines)), name)
            if name in self._fields:
                self.columns = list(dict.fromkeys([*self.columns, name]))
                return

    def body(self) -> Iterator[Block]:
        """Yield all lines. Where the file cannot seek, this is when the fields of its later lines are learnt."""
        if self._document:
            yield self._document
            return
        for block in self.blocks():
            if not self.can_seek and block.start > self._sampled_to:
                self._sampled_to = block.start
                self._learn_from_piece(Block(block.data[-_PIECE:].partition(b"\n")[2]))
                self.columns = list(dict.fromkeys([*self.columns, *self._listed()]))
            yield block

    def decode(self, block: Block, columns: Sequence[str]) -> Decoded:
        """Parse a block into columns: typed ones where Arrow can read it, and otherwise text."""
        fields = dict(self._fields[name] for name in columns)
        if arrays := read_typed(block.data, fields):
            rows = len(next(iter(arrays.values())))
        else:
            rows, arrays = columns_of(self._records(block, _NUMBERS_AS_TEXT), fields)
        return rows, {name: self._marks.settle(name, arrays[self._fields[name][0]]) for name in columns}

    def _records(self, block: Block, decoder: json.JSONDecoder = _TYPED) -> Iterator[Record]:
        text = self.text_of(block)
        # Not splitlines, which also splits at characters that JSON allows inside text.
        lines = text.split("\n" if "\n" in text else "\r")
        for number, line in enumerate(lines):
            if line := line.strip().removesuffix(","):
                record = self._load(decoder, line, block, number, is_last=block.last and number == len(lines) - 1)
                if not isinstance(record, dict):
                    reason = 'this is no JSON object. Each line must hold one, like {"a": 1}.'
                    raise self.fault(self.line_at(block.start) + number, reason)
                yield record

    def _load(self, decoder: json.JSONDecoder, text: str, block: Block, lines_before: int, is_last: bool) -> Any:
        try:
            return decoder.decode(text)
        except json.JSONDecodeError as error:
            advice = UNFINISHED if is_last else "Each line must hold one whole JSON object: mend or remove it."
            reason = f"this is not JSON ({error.msg.removesuffix(' at')} at character {error.colno}). {advice}"
            raise self.fault(self.line_at(block.start) + lines_before + error.lineno - 1, reason) from error
        except (RecursionError, ValueError) as error:
            reason = "a value is nested too deeply, or has too many digits. Remove it."
            raise self.fault(self.line_at(block.start) + lines_before, reason) from error


read = JsonLines
