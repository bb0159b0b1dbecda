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
_BOM = codecs.BOM_UTF8
_PIECE = MB
Bytes = bytes | bytearray


@dataclass(frozen=True)
class Block:
    """Whole rows of a file's text."""

    data: Bytes
    # Its place in the file's text. Lines are counted only once there is a fault to tell.
    start: int = 0
    last: bool = False


def end_of_lines(data: Bytes, end: int = sys.maxsize) -> int:
    """Return the place just after the last line end, or 0. A final CR is none, as it may be half of a CRLF."""
    return data.rfind(b"\n", 0, end) + 1 or data.rfind(b"\r", 0, min(end, len(data) - 1)) + 1


class TextFile(TableFile):
    """A format whose rows are lines of text."""

    def __init__(self, file: StoredFile) -> None:
        self.file = file
        self._is_utf8 = codecs.lookup(file.config.encoding).name in ("utf-8", "utf-8-sig")

    @abstractmethod
    def decode(self, block: Block, columns: Sequence[str]) -> Decoded:
        """Parse a block into these columns."""

    @abstractmethod
    def body(self) -> Iterator[Block]:
        """Yield the blocks below any header."""

    def end_of_rows(self, data: Bytes) -> int:
        """Return the place just after the last whole row, or 0."""
        return end_of_lines(data)

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield a part for each block."""
        for index, block in enumerate(self.body()):
            if only is None or index in only:
                yield WholePart(index, partial(self.decode, block, columns))

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        """Yield the first block and pieces from all over the file or, where it cannot seek, its first blocks."""
        if not self.can_seek or self.file.size <= 4 * BLOCK:
            yield from islice(self.parts(columns), PLACES)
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
        """Whether lines can be read from the middle of the file."""
        return self._is_utf8 and not self.file.compression

    def pieces(self, size: int) -> Iterator[Block]:
        """Yield whole lines from evenly spaced places, the last at the file's end. Their line numbers are unknown."""
        for place in range(1, PLACES + 1):
            end = self.file.size * place // PLACES
            with self.file.reading("a file"):
                data = self.file.handle.read_at(min(size, end), max(end - size, 0))
            yield Block(data[data.find(b"\n") + 1 : end_of_lines(data)])

    def blocks(self) -> Iterator[Block]:
        """Yield the whole file. Each block but the last ends with a row."""
        chunks = self.utf8(BLOCK)
        data = bytearray(next(chunks, b""))
        start = 0
        for chunk in chunks:
            if end := self.end_of_rows(data):
                # Cutting in place spares a copy of the block.
                rest = data[end:]
                del data[end:]
                yield Block(data, start)
                data = rest
                start += end
            elif len(data) > LONGEST_ROW:
                limit = f"a row is longer than {LONGEST_ROW // MB} MB, which is the limit"
                raise self.fault(self.line_at(start), f"{limit}. Look for an unclosed quote or missing line ends.")
            data += chunk
        yield Block(data, start, last=True)

    def utf8(self, size: int) -> Iterator[bytes]:
        """Yield the text as UTF-8, without byte-order marks. Files that were joined end to end have one each."""
        chunks = self.file.chunks(size)
        if not self._is_utf8:
            chunks = (text.encode() for text in codecs.iterdecode(chunks, self.file.config.encoding))
        try:
            # Looking for one byte is many times quicker than for three.
            yield from (chunk.replace(_BOM, b"") if _BOM[0] in chunk else chunk for chunk in chunks)
        except UnicodeError as error:
            raise self.not_text(None) from error

    def head(self, size: int) -> Block:
        """Return the whole lines among the first so many bytes."""
        chunks = self.utf8(size)
        data = next(chunks, b"")
        if next(chunks, None) is None:
            return Block(data, last=True)
        return Block(data[: end_of_lines(data)])

    def text_of(self, block: Block) -> str:
        """Decode a block, or fail with the line that is not UTF-8."""
        try:
            return block.data.decode()
        except UnicodeDecodeError as error:
            line = self.line_at(block.start + error.start)
            if block.last and error.reason == "unexpected end of data":
                raise self.fault(line, f"the file ends inside a character. {UNFINISHED}") from error
            raise self.not_text(line) from error

    def line_at(self, place: int) -> int:
        """Return the number of the line at a place in the text, by reading the file up to it."""
        feeds = returns = 0
        for chunk in self.utf8(BLOCK):
            feeds += chunk.count(b"\n", 0, place)
            returns += chunk.count(b"\r", 0, place)
            place -= len(chunk)
            if place <= 0:
                break
        return 1 + (feeds or returns)

    def not_text(self, line: int | None) -> SourceError:
        """Return the error for bytes that are not in the stated encoding."""
        examples = "cp1252 (Excel's CSV on Western Windows) or utf-16 (its Unicode Text)"
        advice = f"Save it as UTF-8, or set `encoding`, such as {examples}."
        return self.fault(line, f"the text is not {self.file.config.encoding}. {advice}")

    def fault(self, line: int | None, reason: str) -> SourceError:
        """Return an error that names the file, and the line if it is known."""
        place = f"{self.file.path}, line {line}" if line else self.file.path
        return SourceError(f"{place}: {reason}")
