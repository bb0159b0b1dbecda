"""A text file as blocks of whole rows in UTF-8, which threads can parse apart."""

import codecs
import sys
from abc import abstractmethod
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice

from driftmon.errors import SourceError
from driftmon.sources.formats.base import PLACES, Decoded, Part, TableFile, WholePart
from driftmon.sources.formats.limits import LONGEST_ROW, MB
from driftmon.sources.formats.stored import UNFINISHED, StoredFile

BLOCK = 8 * MB
_PIECE = MB
Bytes = bytes | bytearray


@dataclass(frozen=True)
class Block:
    data: Bytes
    # Its place in the file's text. Lines are counted only once there is a fault to tell.
    start: int = 0
    last: bool = False


def end_of_lines(data: Bytes, end: int = sys.maxsize) -> int:
    """Just after the last line end, or 0. A final CR may be half of a CRLF."""
    return data.rfind(b"\n", 0, end) + 1 or data.rfind(b"\r", 0, min(end, len(data) - 1)) + 1


class TextFile(TableFile):
    def __init__(self, file: StoredFile) -> None:
        self.file = file
        self._is_utf8 = codecs.lookup(file.config.encoding).name in ("utf-8", "utf-8-sig")

    @abstractmethod
    def decode(self, block: Block, columns: Sequence[str]) -> Decoded: ...

    @abstractmethod
    def body(self) -> Iterator[Block]:
        """The blocks below any header."""

    def end_of_rows(self, data: Bytes) -> int:
        """Just after the last whole row, or 0."""
        return end_of_lines(data)

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        for index, block in enumerate(self.body()):
            if only is None or index in only:
                yield WholePart(index, partial(self.decode, block, columns))

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        if not self.can_seek or self.file.size <= 4 * BLOCK:
            yield from islice(self.parts(columns), 16)
            return
        yield next(self.parts(columns))
        for index, piece in enumerate(self.pieces(_PIECE), 1):
            part = WholePart(index, partial(self.decode, piece, columns))
            # A piece may begin inside a quoted value, and then makes no sense.
            with suppress(SourceError):
                if part.rows:
                    yield part

    @property
    def can_seek(self) -> bool:
        return self._is_utf8 and not self.file.zipped

    def pieces(self, size: int) -> Iterator[Block]:
        """Whole lines from evenly spaced places, the last at the file's end. Their line numbers are unknown."""
        for place in range(1, PLACES + 1):
            end = self.file.size * place // PLACES
            with self.file.reading("a file"):
                data = self.file.handle.read_at(min(size, end), max(end - size, 0))
            yield Block(data[data.find(b"\n") + 1 : end_of_lines(data)])

    def blocks(self) -> Iterator[Block]:
        """The whole file. Each block but the last ends with a row."""
        chunks = self.utf8(BLOCK)
        data, start = bytearray(next(chunks)), 0
        for chunk in chunks:
            if end := self.end_of_rows(data):
                # Cutting in place spares a copy of the block.
                rest = data[end:]
                del data[end:]
                yield Block(data, start)
                data, start = rest, start + end
            elif len(data) > LONGEST_ROW:
                limit = f"a row is longer than {LONGEST_ROW // MB} MB, which is the limit"
                raise self.fault(self.line_at(start), f"{limit}. Look for an unclosed quote or missing line ends.")
            data += chunk
        yield Block(data, start, last=True)

    def utf8(self, size: int) -> Iterator[bytes]:
        chunks = self.file.chunks(size)
        if not self._is_utf8:
            chunks = (text.encode() for text in codecs.iterdecode(chunks, self.file.config.encoding))
        try:
            yield next(chunks, b"").removeprefix(codecs.BOM_UTF8)
            yield from chunks
        except UnicodeError as error:
            raise self.not_text(None) from error

    def head(self, size: int) -> Block:
        """The whole lines among the first so many bytes."""
        chunks = self.utf8(size)
        data, whole = next(chunks), next(chunks, None) is None
        return Block(data if whole else data[: end_of_lines(data)], last=whole)

    def text_of(self, block: Block) -> str:
        try:
            return block.data.decode()
        except UnicodeDecodeError as error:
            line = self.line_at(block.start + error.start)
            if block.last and error.reason == "unexpected end of data":
                raise self.fault(line, f"the file ends inside a character. {UNFINISHED}") from error
            raise self.not_text(line) from error

    def line_at(self, place: int) -> int:
        feeds = returns = 0
        for chunk in self.utf8(BLOCK):
            feeds, returns = feeds + chunk.count(b"\n", 0, place), returns + chunk.count(b"\r", 0, place)
            if (place := place - len(chunk)) <= 0:
                break
        return 1 + (feeds or returns)

    def not_text(self, line: int | None) -> SourceError:
        examples = "cp1252 (Excel's CSV on Western Windows) or utf-16 (its Unicode Text)"
        advice = f"Save it as UTF-8, or set `encoding`, such as {examples}."
        return self.fault(line, f"the text is not {self.file.config.encoding}. {advice}")

    def fault(self, line: int | None, reason: str) -> SourceError:
        return SourceError(f"{self.file.path}, line {line}: {reason}" if line else f"{self.file.path}: {reason}")
