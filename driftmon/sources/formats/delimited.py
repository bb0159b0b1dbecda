"""CSV and TSV. Values are read as text, since a reader that infers types from the first rows misreads later ones."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from io import StringIO
from itertools import islice, pairwise, zip_longest

import pyarrow as pa
import pyarrow.csv

from driftmon.errors import SourceError
from driftmon.sources.formats.bare_na import pad_quoted_na, quotes_all_text, without_bare_na
from driftmon.sources.formats.base import Decoded, one_array
from driftmon.sources.formats.blocks import Block, Bytes, TextFile, end_of_lines
from driftmon.sources.formats.cells import Row, filled
from driftmon.sources.formats.data_rows import (
    TAIL_ROWS,
    all_hold_values,
    count_note_rows,
    data_rows,
    may_be_note,
    may_be_totals,
)
from driftmon.sources.formats.headers import (
    HEAD_ROWS,
    check_width,
    column_names,
    find_header,
    names_columns,
    read_header,
)
from driftmon.sources.formats.limits import LONGEST_ROW, MB
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.quotes import Quotes, UnclosedQuote
from driftmon.sources.formats.stored import UNFINISHED, StoredFile
from driftmon.values.arrow import from_numpy

_HEAD = MB // 8
_TAIL = MB // 64
_ENOUGH_ROWS = 16
# Old DOS programs end a file with Ctrl-Z.
_PADDING = " \t\x1a"
# Where two fit equally well, the earlier is less likely to be part of a value. The first is Hive's.
_SEPARATORS = "\x01\t;,|"
# A file of one column is read with a separator that text does not hold.
_NO_SEPARATOR = "\x1f"
_STATED_SEPARATOR = re.compile(r'"?sep=([\t -~])"?[;,\t]*(?=[\r\n])', re.IGNORECASE)
# As R's `write.table` writes a header.
_NAMES_BETWEEN_SPACES = re.compile(r'"[^"\r\n]*"(?: "[^"\r\n]*")+[\r\n]')
# Editors leave a few empty lines at the end. More of them are the missing values of a file's one column.
_MOST_STRAY_LINES = 10


class Delimited(TextFile):
    """A file of separated values, whose separator and header are found from its first rows."""

    def __init__(self, file: StoredFile) -> None:
        super().__init__(file)
        self._separator, rows, text = self._first_rows()
        self._quotes = Quotes(self._separator)
        self._bare_na_is_missing = quotes_all_text(text)
        self._blank = f'{self._separator}"{_PADDING}'
        header, self._skipped, self.codebook = read_header(rows, file)
        if "\0" in "".join(header):
            raise self.not_text(1)
        data = list(filter(any, rows[self._skipped :]))
        # Between commas, one field too many is more often a decimal comma than a row's name, unless R quoted it.
        may_name_rows = self._separator != "," or text.startswith('"')
        self._header = ["", *header] if may_name_rows and _has_row_names(header, data) else _fitted(header, data)
        self._names = column_names(self._header)
        cells = zip_longest(self._header, *data, fillvalue="")
        head = {name: column[1:] for name, column in zip(self._names, cells, strict=False) if any(column)}
        self.columns = list(head)
        self._marks = DecimalMarks(file, head, self._separator)

    def _first_rows(self) -> tuple[str, list[Row], str]:
        """Return the separator, the first rows and their text."""
        for size in (_HEAD, 8 * _HEAD, LONGEST_ROW):
            head = self.head(size)
            text = self.text_of(head)
            separator, rows = _find_separator(text)
            check_width(max(map(len, rows), default=0), self.file.path)
            if head.last or sum(map(any, rows)) >= _ENOUGH_ROWS:
                break
        if not any(map(filled, rows)):
            fault = f"has no header in its first {HEAD_ROWS} rows, or a name longer than the limit of 128 kB"
            raise SourceError(f"{self.file.path} {fault}. {UNFINISHED}")
        return separator, rows, text

    def end_of_rows(self, data: Bytes) -> int:
        """Return the place just after the last line end outside quotes, or 0."""
        return self._quotes.end_of_rows(data)

    def body(self) -> Iterator[Block]:
        """Yield the blocks below the header."""
        to_skip = self._skipped
        for block in self.blocks():
            if to_skip:
                ends = self._quotes.row_ends(block.data, to_skip)
                end = max(ends, default=0)
                # This fails if the header leaves a quote open.
                self._tidied(Block(block.data[:end], block.start))
                block = Block(block.data[end:], block.start + end, block.last)
                to_skip -= len(ends)
            yield block

    def decode(self, block: Block, columns: Sequence[str]) -> Decoded:
        """Parse a block into columns of text, without the rows that are no data."""
        if block.last:
            block = replace(block, data=block.data[: self._end_of_table(block)])
        table = self._parse(block, list(dict.fromkeys(columns)) or self._names[:1])
        if not self._is_all_data(block, table):
            table = self._parse(block, self._names)
            table = table.filter(from_numpy(data_rows(table.columns, self._header, block.last, self.file)))
        values = {name: table.column(name) for name in columns}
        if self._bare_na_is_missing:
            values = {name: without_bare_na(column) for name, column in values.items()}
        return table.num_rows, {name: self._marks.settle(name, column) for name, column in values.items()}

    def _end_of_table(self, block: Block) -> int:
        """Return where the data ends in the last block, before any notes or stray empty lines."""
        data = block.data
        # A writer that died leaves zeros in the space that it had reserved.
        if data.endswith(bytes(8)):
            line = self.line_at(block.start + len(data.rstrip(b"\0")))
            raise self.fault(line, f"the file ends in zero bytes, so it seems to be cut off. {UNFINISHED}")
        if len(self._names) == 1:
            end = len(data.rstrip(f"{_PADDING}\r\n".encode()))
            return end if len(data[end:].splitlines()) <= _MOST_STRAY_LINES else len(data)
        # Most files end in a row of data, and need no closer look.
        if not may_be_note(self._row(data[end_of_lines(data, len(data) - 2) :]), len(self._names)):
            return len(data)
        start = self._quotes.end_of_rows(data[:-_TAIL])
        tail = data[start:]
        bounds = [0, *self._quotes.row_ends(tail)][-TAIL_ROWS:]
        rows = [self._row(tail[first:last]) for first, last in pairwise(bounds)]
        notes = count_note_rows(rows, len(self._names), self.file)
        return start + bounds[-1 - notes] if notes else len(data)

    def _row(self, data: Bytes) -> Row:
        rows = _split(data.decode(errors="replace").strip("\x1a"), self._separator)
        return rows[0] if rows else []

    def _tidied(self, block: Block) -> Bytes:
        try:
            return self._quotes.tidy(block.data)
        except UnclosedQuote as error:
            advice = "Close it, and double any quote inside the value; or the file may be cut off."
            line = self.line_at(block.start + error.offset)
            raise self.fault(line, f"a quote is opened and never closed. {advice}") from error

    def _is_all_data(self, block: Block, table: pa.RecordBatch) -> bool:
        """Return whether the columns that were asked for prove every row to be data, which spares parsing the rest."""
        if block.last and may_be_totals(block.data[-_HEAD:].rstrip(self._blank.encode() + b"\r\n")):
            return False
        header = dict(zip(self._names, self._header, strict=True))
        return all_hold_values((table.column(name), header[name]) for name in table.schema.names if header[name])

    def _parse(self, block: Block, names: list[str]) -> pa.RecordBatch:
        data = self._tidied(block)
        if self._bare_na_is_missing:
            data = pad_quoted_na(data)
        with suppress(pa.ArrowInvalid):
            return self._read_csv(data, names, None)
        # Bad bytes are ruled out first, since Arrow prints a traceback when it hands Python a row that has some.
        self.text_of(block)
        ragged: list[pyarrow.csv.InvalidRow] = []

        def skip_if_empty(row: pyarrow.csv.InvalidRow) -> str:
            if not row.text.strip(self._blank):
                return "skip"
            ragged.append(row)
            return "error"

        try:
            return self._read_csv(data, names, skip_if_empty)
        except pa.ArrowInvalid as error:
            if ragged:
                raise self._ragged_row(block, ragged[0]) from error
            raise self.file.damaged("CSV", error) from error

    def _read_csv(self, data: Bytes, names: list[str], on_ragged: Callable[..., str] | None) -> pa.RecordBatch:
        schema = pa.schema([(name, pa.string()) for name in names])
        if not data:
            return pa.record_batch([pa.nulls(0, pa.string())] * len(names), schema=schema)
        table = pyarrow.csv.read_csv(
            pa.BufferReader(data),
            pyarrow.csv.ReadOptions(column_names=self._names, use_threads=False, block_size=len(data) + 1),
            pyarrow.csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=True,
                ignore_empty_lines=len(self._names) > 1,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=names, column_types=schema, null_values=[""], strings_can_be_null=True
            ),
        )
        return pa.record_batch([one_array(column) for column in table.columns], schema=schema)

    def _ragged_row(self, block: Block, row: pyarrow.csv.InvalidRow) -> SourceError:
        """Return the error for a row with too many or too few fields."""
        text = row.text.encode()
        # Arrow numbers rows rather than lines, so the row is looked for, with any spaces that tidying took out.
        pattern = b"(?<![^\r\n])" + re.escape(text[:_HEAD]).replace(b'"', b' *"')
        if len(text) <= _HEAD:
            pattern += b"(?![^\r\n])"
        found = re.search(pattern, block.data)
        line = self.line_at(block.start + found.start()) if found else None
        fault = f"the row has {row.actual_columns} fields, but the header has {row.expected_columns}."
        if block.last and row.actual_columns < row.expected_columns and block.data.endswith(text):
            advice = f"The file seems to be cut off there. {UNFINISHED}"
        else:
            advice = f"Mend or remove the row; a value that holds {self._separator!r} needs quotes around it."
        return self.fault(line, f"{fault} {advice}")


def _find_separator(text: str) -> tuple[str, list[Row]]:
    """Return the separator that best fits the start of a file, and the first rows."""
    if stated := _STATED_SEPARATOR.match(text):
        return stated[1], _split(text[stated.end() :], stated[1])
    separators = " " if _NAMES_BETWEEN_SPACES.match(text) else _SEPARATORS
    below_header = text.partition("\n")[2]
    if below_header.strip() and "|" not in below_header:
        # Then it is part of a name, as in `Q6 | Favourite fruit?`.
        separators = separators.replace("|", "")
    splits = {separator: _split(text, separator) for separator in separators if separator in text}
    fitting = [separator for separator, rows in splits.items() if _is_table(rows)]
    if not fitting:
        return _NO_SEPARATOR, _split(text, _NO_SEPARATOR)
    best = max(fitting, key=lambda separator: _evenness(splits[separator])) if fitting[1:] else fitting[0]
    return best, splits[best]


def _split(text: str, separator: str) -> list[Row]:
    """Return the first rows of some text."""
    if '\\"' in text:
        text = Quotes(separator).doubled(text.encode()).decode()
    reader = csv.reader(StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows: list[Row] = []
    # The csv module gives up at a very long value. Its limit is the whole process's, and not ours to raise.
    with suppress(csv.Error):
        for row in islice(reader, HEAD_ROWS):
            cells = [separator.join(row)] if separator == _NO_SEPARATOR else row
            rows.append(list(map(str.strip, cells)))
    return rows


def _evenness(rows: list[Row]) -> tuple[int, int, bool]:
    """Rank a split by its rows that are as wide as the header, its leftover quotes, and its having several names."""
    header = rows[find_header(rows)]
    quotes = sum("".join(row).count('"') for row in rows)
    return sum(len(row) == len(header) for row in rows), -quotes, filled(header) > 1


def _is_table(rows: list[Row]) -> bool:
    """Return whether a separator parts columns, rather than the decimals or choices within a file's one column."""
    if not any(len(row) > 1 and filled(row) for row in rows):
        return False
    place = find_header(rows)
    header = rows[place]
    if len(header) < 2 or not any(map(filled, rows[:place])):
        return len(header) > 1
    below = list(filter(filled, rows[place + 1 :]))
    return 2 * sum(len(row) > 1 for row in below) >= len(below) and names_columns(header, below)


def _has_row_names(header: Row, data: list[Row]) -> bool:
    """Return whether each row begins with a name of its own that has no field in the header, as R writes them."""
    one_wider = all(len(row) == len(header) + 1 for row in data)
    return one_wider and any(row[-1] for row in data) and len({row[0] for row in data}) == len(data)


def _fitted(header: Row, data: list[Row]) -> Row:
    """Return the header as wide as most rows, since some programs end only some rows with a separator."""
    if not data:
        return header
    ((width, _),) = Counter(map(len, data)).most_common(1)
    if any(header[width:]) or any(any(row[len(header) :]) for row in data):
        return header
    return [*header[:width], *[""] * (width - len(header))]


read = Delimited
