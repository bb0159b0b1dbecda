"""How delimited text begins: its separator, its header, and where its data starts."""

import csv
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from io import StringIO
from itertools import islice

from driftmon.sources.formats.headers import HEAD_ROWS, Row, filled, find_header, names_columns, rows_to_skip

# Where two fit equally well, the earlier is less likely to be part of a value.
_SEPARATORS = "\t;,|"
# A file of one column is read with a separator that text does not hold.
NO_SEPARATOR = "\x1f"


@dataclass(frozen=True)
class Dialect:
    separator: str
    # As wide as the rows of data.
    header: Row
    # The rows before the data, empty ones too.
    skipped: int
    first_rows: list[Row]


def find_dialect(text: str, skip_rows: int) -> Dialect | None:
    """From the start of a file; None if it has no header."""
    told = re.match(r'"?sep=([\t -~])"?[;,\t]*(?=[\r\n])', text, re.IGNORECASE)
    text = text[told.end() :] if told else text
    separator, rows = (told[1], _head(text, told[1])) if told else _split(text)
    if not any(map(filled, rows)):
        return None
    place = find_header(rows)
    below = rows[place + 1 :]
    skipped = rows_to_skip(below, skip_rows)
    data = [row for row in below[skipped:] if filled(row)]
    return Dialect(separator, _fitted(rows[place], data), place + 1 + skipped, data)


def _head(text: str, separator: str) -> list[Row]:
    rows: list[Row] = []
    # The csv module gives up at a very long value. Its limit is the whole process's, and not ours to raise.
    with suppress(csv.Error):
        for row in islice(
            csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True), HEAD_ROWS
        ):
            rows.append([separator.join(row).strip()] if separator == NO_SEPARATOR else list(map(str.strip, row)))
    return rows


def _split(text: str) -> tuple[str, list[Row]]:
    splits = [(separator, _head(text, separator)) for separator in _SEPARATORS if separator in text]
    tables = [(separator, rows) for separator, rows in splits if _is_table(rows)]
    return max(tables, key=lambda table: _evenness(table[1]), default=None) or (NO_SEPARATOR, _head(text, NO_SEPARATOR))


def _evenness(rows: list[Row]) -> tuple[int, int, bool]:
    """How many rows are as wide as the header, how few quotes are left over, and whether there are several names."""
    header = rows[find_header(rows)]
    quotes = sum("".join(row).count('"') for row in rows)
    return sum(len(row) == len(header) for row in rows), -quotes, filled(header) > 1


def _is_table(rows: list[Row]) -> bool:
    """Whether a separator parts columns, rather than the decimals or choices within a file's one column."""
    if not any(len(row) > 1 and filled(row) for row in rows):
        return False
    place = find_header(rows)
    header, below = rows[place], [row for row in rows[place + 1 :] if filled(row)]
    if len(header) < 2 or header is next(filter(filled, rows)):
        return len(header) > 1
    return 2 * sum(len(row) > 1 for row in below) >= len(below) and names_columns(header, below)


def _fitted(header: Row, data: list[Row]) -> Row:
    """The header, with or without empty names at its end, since some programs end only some rows with a separator."""
    width = Counter(map(len, data)).most_common(1)[0][0] if data else len(header)
    if any(header[width:]) or any(any(row[len(header) :]) for row in data):
        return header
    return [*header[:width], *[""] * (width - len(header))]
