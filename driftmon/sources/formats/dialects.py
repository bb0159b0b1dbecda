"""How delimited text begins: its separator, and how wide its rows are."""

import csv
import re
from collections import Counter
from contextlib import suppress
from io import StringIO
from itertools import islice

from driftmon.sources.formats.headers import HEAD_ROWS, Row, filled, find_header, names_columns

# Where two fit equally well, the earlier is less likely to be part of a value.
_SEPARATORS = "\t;,|"
# A file of one column is read with a separator that text does not hold.
NO_SEPARATOR = "\x1f"


def split_head(text: str) -> tuple[str, list[Row]]:
    """The separator and first rows, from the start of a file."""
    told = re.match(r'"?sep=([\t -~])"?[;,\t]*(?=[\r\n])', text, re.IGNORECASE)
    return (told[1], _head(text[told.end() :], told[1])) if told else _split(text)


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


def fitted(header: Row, data: list[Row]) -> Row:
    """The header, with or without empty names at its end, since some programs end only some rows with a separator."""
    width = Counter(map(len, data)).most_common(1)[0][0] if data else len(header)
    if any(header[width:]) or any(any(row[len(header) :]) for row in data):
        return header
    return [*header[:width], *[""] * (width - len(header))]
