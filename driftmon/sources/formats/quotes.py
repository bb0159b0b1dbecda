"""Which line ends in delimited text lie inside quotes."""

import re
from collections.abc import Iterator
from itertools import islice

import numpy as np

from driftmon.sources.formats.blocks import Bytes, end_of_lines

_QUOTE = ord('"')
_QUOTED = re.compile(rb'"(?:[^"]++|"")*+" *')


class UnclosedQuote(Exception):
    def __init__(self, offset: int) -> None:
        self.offset = offset


class Quotes:
    def __init__(self, separator: str) -> None:
        self._bounds = f"{separator}\r\n".encode()
        self._beside = np.isin(np.arange(256), [*self._bounds, _QUOTE])
        bounds = re.escape(self._bounds)
        field = b"(?: *%b)?[^%b]*+" % (_QUOTED.pattern, bounds)
        self._row = re.compile(b"%b(?:%b%b)*+(?:\r\n?|\n|\\Z)" % (field, re.escape(separator.encode()), field))

    def end_of_rows(self, data: Bytes) -> int:
        """Just after the last line end that is outside quotes, or 0."""
        end = end_of_lines(data)
        quote = data.rfind(b'"', 0, end)
        # A quote straight after text opens nothing, so what follows it is outside quotes.
        if quote < 0 or data[max(quote - 1, 0)] not in b' "' + self._bounds or self._are_regular(data, end):
            return end
        # From the back, so that a line end inside one value leads to the line end before that value.
        for _, start, stop in reversed(list(self._values(data))):
            if start < end <= stop:
                end = end_of_lines(data, start)
        return end

    def skip_rows(self, data: Bytes, rows: int) -> tuple[int, int]:
        """Where so many rows end, and how many of them there are."""
        ends = [row.end() for row in islice(self._row.finditer(data), rows) if row[0]]
        return max(ends, default=0), len(ends)

    def tidy(self, data: Bytes) -> Bytes:
        """Whole rows without the spaces before an opening quote, which Arrow would take for the start of a value."""
        if b'"' not in data or self._are_regular(data, len(data)):
            return data
        pieces, kept = [], 0
        for field, start, stop in self._values(data):
            # With text after it, a quote on a later line opens another value rather than closing this one.
            stray = data[stop : stop + 1] not in self._bounds and end_of_lines(data[start:stop])
            if stop > len(data) or stray:
                raise UnclosedQuote(start)
            pieces.append(data[kept:field])
            kept = start
        return b"".join([*pieces, data[kept:]])

    def _are_regular(self, data: Bytes, end: int) -> bool:
        """Whether the quotes before `end` pair up, each pair around a whole value. This is the usual, quick case."""
        codes = np.frombuffer(data, np.uint8, end)
        places = np.flatnonzero(codes == _QUOTE)
        before, after = codes.take(places[::2] - 1, mode="clip"), codes.take(places[1::2] + 1, mode="clip")
        return len(places) % 2 == 0 and bool(self._beside.take(before).all() and self._beside.take(after).all())

    def _values(self, data: Bytes) -> Iterator[tuple[int, int, int]]:
        """Where each quoted value's field begins, its quote opens, and it stops: beyond the data if it never does."""
        stop = 0
        while (start := data.find(b'"', stop)) >= 0:
            field, stop = start, start + 1
            while field and data[field - 1] == ord(" "):
                field -= 1
            # A quote further inside a value, such as an inch mark, is an ordinary character.
            if not field or data[field - 1] in self._bounds:
                closed = _QUOTED.match(data, start)
                stop = closed.end() if closed else len(data) + 1
                yield field, start, stop
