"""Whether 1,234 and 1.234 are about one or about a thousand. Every other spelling of a number speaks for itself."""

import re
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Flags
from driftmon.errors import SourceError
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import from_numpy, is_null, is_text, to_numpy
from driftmon.values.numbers import ORNAMENTS, WITH_COMMA, WITH_POINT, byte_from_end, read_numbers

_UNCLEAR = rf"^{ORNAMENTS}[1-9]\d{{0,2}}[.,]\d{{3}}{ORNAMENTS}$"
_IS_UNCLEAR = re.compile(_UNCLEAR)
_SHOWS = {
    ".": re.compile(rf"{ORNAMENTS}(?:{WITH_POINT}|\d*\.\d+(?:[eE][-+]?\d+)?){ORNAMENTS}"),
    ",": re.compile(rf"{ORNAMENTS}(?:\d{{1,3}}\s)*{WITH_COMMA}{ORNAMENTS}"),
}
_TWO_POINTS = re.compile(r"\.\d{3}\.\d")
_MOST_VALUES = 2000


def marks_shown(cells: Iterable[str]) -> set[str]:
    """Return the decimal marks that these values prove."""
    clear = [cell for cell in cells if ("." in cell or "," in cell) and not _IS_UNCLEAR.match(cell)]
    return {mark for mark, shows in _SHOWS.items() if any(map(shows.fullmatch, clear))}


def respell_unclear(text: pa.Array) -> pa.Array:
    """Return text with 1.234 as 1234 and 1,234 as 1.234, which is what they mean beside decimal commas."""
    unclear = from_numpy(_unclear_rows(text))
    respelt = pc.replace_substring(pc.replace_substring(text.filter(unclear), ".", ""), ",", ".")
    return pc.replace_with_mask(text, unclear, respelt)


class DecimalMarks:
    """Respells the unclear numbers of a file with decimal commas, so that nothing later need know of them."""

    def __init__(self, file: StoredFile, head: Mapping[str, Sequence[str]], separator: str = ",") -> None:
        """Take the evidence of `head`, which holds each column's first values."""
        self._file = file
        self._separator = separator
        text = " ".join(map(" ".join, head.values()))
        is_in_doubt = separator == ";" or "," in text or _TWO_POINTS.search(text)
        self._own = {name: marks_shown(cells) for name, cells in head.items()} if is_in_doubt else {}
        self._others = set().union(*self._own.values())
        # Commas between fields speak for points, and semicolons do not.
        if separator == ",":
            self._others.add(".")

    def settle(self, name: str, column: pa.Array) -> pa.Array:
        """Return a column with numbers like 1.234 respelt, if the file's decimal mark is the comma."""
        if pa.types.is_dictionary(column.type):
            entries = column.dictionary
            settled = self.settle(name, entries)
            return column if settled is entries else settled.take(column.indices)
        if not is_text(column.type) or not self._may_have_commas(name, column):
            return column
        column = column.cast(pa.string())
        unclear = _unclear_rows(column)
        if not unclear.any() or not _mostly_numbers(column) or self._mark(name, column, unclear) == ".":
            return column
        return respell_unclear(column)

    def _may_have_commas(self, name: str, column: pa.Array) -> bool:
        if stated := self._file.config.decimal:
            return stated == ","
        if self._own.get(name) == {"."}:
            return False
        if self._separator == ";" or "," in self._others:
            return True
        return any((np.frombuffer(data, np.uint8) == ord(",")).any() for data in column.buffers()[2:] if data)

    def _mark(self, name: str, column: pa.Array, unclear: Flags) -> str:
        """Return a column's decimal mark, or fail if the file leaves it in doubt."""
        if stated := self._file.config.decimal:
            return stated
        own = self._own.get(name) or marks_shown(_clear_values(column, unclear))
        marks = own or self._others
        if len(marks) == 1:
            return min(marks)
        example = column[int(unclear.argmax())].as_py()
        raise SourceError(
            f"{self._file.path}: it is unclear whether {example!r} in the column {name!r} has decimals or thousands. "
            'Set `decimal` to "." or ",", whichever marks the decimals.'
        )


def _unclear_rows(text: pa.Array) -> Flags:
    # A look at two bytes spares most values the pattern.
    mark = byte_from_end(text, 4)
    last = byte_from_end(text, 1)
    has_three_digits = (mark == ord(",")) | (mark == ord("."))
    ends_in_sign = (last < ord("0")) | (last > ord("9"))
    rows: Flags = (has_three_digits | ends_in_sign) & ~is_null(text)
    if rows.any():
        rows[rows] = to_numpy(pc.match_substring_regex(text.filter(from_numpy(rows)), _UNCLEAR))
    return rows


def _clear_values(column: pa.Array, unclear: Flags) -> list[str]:
    """Return some values that have a mark and can be read in only one way."""
    clear = column.filter(from_numpy(~unclear))
    marked: list[str] = clear.filter(pc.match_substring_regex(clear, r"[.,]\d"))[:_MOST_VALUES].to_pylist()
    return marked


def _mostly_numbers(column: pa.Array) -> bool:
    numbers = read_numbers(column.drop_null()[:_MOST_VALUES])
    return numbers.text is None or bool(np.isfinite(numbers.values).sum() >= numbers.text.sum())
