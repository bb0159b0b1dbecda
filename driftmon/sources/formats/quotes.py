"""The quotes of delimited text: which line ends lie inside them, and how to spell them for Arrow."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from driftmon.sources.formats.blocks import Bytes, end_of_lines

_QUOTE = ord('"')
_ESCAPE = re.compile(rb'\\[\\"]')
_QUOTED_WITH_ESCAPES = re.compile(rb'"(?:[^"\\]++|\\.)*+"', re.DOTALL)


class UnclosedQuote(Exception):
    """A quote that opens at `offset` is never closed."""

    def __init__(self, offset: int) -> None:
        self.offset = offset


class Quotes:
    """Finds the quoted values in text with one separator."""

    def __init__(self, separator: str) -> None:
        self._bounds = f"{separator}\r\n".encode()
        self._padding = b"" if separator == " " else b" "
        self._may_touch_quote = np.zeros(256, dtype=bool)
        self._may_touch_quote[[*self._bounds, _QUOTE]] = True
        spaces = b" *" if self._padding else b""
        self._quoted = re.compile(rb'"(?:[^"]++|"")*+"' + spaces)
        field = b"(?:%b%b)?[^%b]*+" % (spaces, self._quoted.pattern, re.escape(self._bounds))
        self._row = re.compile(b"%b(?:%b%b)*+(?:\r\n?|\n|\\Z)" % (field, re.escape(separator.encode()), field))

    def end_of_rows(self, data: Bytes) -> int:
        """Return the place just after the last line end that is outside quotes, or 0."""
        end = end_of_lines(data)
        quote = data.rfind(b'"', 0, end)
        # A quote straight after text opens nothing, so what follows it is outside quotes.
        if quote < 0 or data[max(quote - 1, 0)] not in b' "\\' + self._bounds:
            return end
        data = self._without_escapes(data)
        if not self._misplaced(data, end):
            return end
        # From the back, so that a line end inside one value leads to the line end before that value.
        for _, start, stop in reversed(list(self._values(data))):
            if start < end <= stop:
                end = end_of_lines(data, start)
        return end

    def row_ends(self, data: Bytes, most: int | None = None) -> list[int]:
        """Return where each row ends, or each of the first few."""
        rows = self._row.finditer(self._without_escapes(data))
        return [row.end() for row in islice(rows, most) if row[0]]

    def doubled(self, data: Bytes) -> Bytes:
        """Return the text with a quote inside a value doubled, where Spark and R put a backslash before it."""
        if self._without_escapes(data) is data:
            return data

        def respelt(value: re.Match[bytes]) -> bytes:
            return _ESCAPE.sub(lambda escape: b'""' if escape[0] == b'\\"' else b"\\", value[0])

        return _QUOTED_WITH_ESCAPES.sub(respelt, data)

    def tidy(self, data: Bytes) -> Bytes:
        """Return whole rows as Arrow reads them: with inner quotes doubled, and no spaces before an opening one."""
        if b'"' not in data:
            return data
        data = self.doubled(data)
        if not self._misplaced(data, len(data)):
            return data
        pieces = []
        kept_from = 0
        for field, start, stop in self._values(data):
            # With text after it, a quote on a later line opens another value rather than closing this one.
            opens_another = data[stop : stop + 1] not in self._bounds and end_of_lines(data[start:stop])
            if stop > len(data) or opens_another:
                raise UnclosedQuote(start)
            pieces.append(data[kept_from:field])
            kept_from = start
        return b"".join([*pieces, data[kept_from:]])

    def _without_escapes(self, data: Bytes) -> Bytes:
        """Return text of the same length with its escapes blanked, if its quotes then fit better; else `data`."""
        if b"\\" not in data or b'\\"' not in data:
            return data
        blanked = _ESCAPE.sub(b"__", data)
        return blanked if self._misplaced(blanked, len(data)) < self._misplaced(data, len(data)) else data

    def _misplaced(self, data: Bytes, end: int) -> int:
        """Count the quotes before `end` that do not pair up around a whole value. None is the usual, quick case."""
        codes = np.frombuffer(data, np.uint8, end)
        places = np.flatnonzero(codes == _QUOTE)
        before_opening = codes.take(places[::2] - 1, mode="clip")
        after_closing = codes.take(places[1::2] + 1, mode="clip")
        in_place = sum(np.count_nonzero(self._may_touch_quote.take(each)) for each in (before_opening, after_closing))
        return len(places) - int(in_place) + len(places) % 2

    def _values(self, data: Bytes) -> Iterator[tuple[int, int, int]]:
        """Yield where each quoted value's field begins, its quote opens, and it stops (past the end if never)."""
        stop = 0
        while (start := data.find(b'"', stop)) >= 0:
            stop = start + 1
            field = start
            while field and data[field - 1] in self._padding:
                field -= 1
            # A quote further inside a value, such as an inch mark, is an ordinary character.
            if not field or data[field - 1] in self._bounds:
                closed = self._quoted.match(data, start)
                stop = closed.end() if closed else len(data) + 1
                yield field, start, stop
