"""CSV and TSV. Values are read as text, since a reader that infers types from the first rows misreads later ones."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import zip_longest

import pyarrow as pa
from pyarrow import csv

from driftmon.errors import SourceError
from driftmon.sources.arrow import from_numpy
from driftmon.sources.formats.base import Decoded, one_array
from driftmon.sources.formats.blocks import Block, TextFile, end_of_lines
from driftmon.sources.formats.dialects import Dialect, find_dialect
from driftmon.sources.formats.headers import Row, column_names, data_rows, may_be_totals
from driftmon.sources.formats.limits import LONGEST_ROW, MB
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.quotes import Quotes, UnclosedQuote
from driftmon.sources.formats.stored import UNFINISHED, StoredFile

_HEAD = MB // 8
# Old DOS programs end a file with Ctrl-Z.
_PADDING = " \t\x1a"


class Delimited(TextFile):
    def __init__(self, file: StoredFile) -> None:
        super().__init__(file)
        self._dialect = dialect = self._find_dialect()
        self._names = column_names(dialect.header, file.path)
        self._quotes = Quotes(dialect.separator)
        cells = zip_longest(dialect.header, *dialect.first_rows, fillvalue="")
        head = {name: column for name, column in zip(self._names, cells, strict=False) if any(column)}
        self.columns = list(head)
        self._marks = DecimalMarks(file, {name: column[1:] for name, column in head.items()}, dialect.separator)
        self._blank = f'{dialect.separator}"{_PADDING}'
        self._odd_line = _odd_line(dialect.header, self._blank)

    def _find_dialect(self) -> Dialect:
        for size in (_HEAD, 8 * _HEAD, LONGEST_ROW):
            head = self.head(size)
            dialect = find_dialect(self.text_of(head), self.file.config.skip_rows)
            if head.last or (dialect and len(dialect.first_rows) >= 10):
                break
        if dialect is None:
            raise SourceError(f"{self.file.path} has no header, or one past the limit of 128 kB a name. {UNFINISHED}")
        if "\0" in "".join(dialect.header):
            raise self.not_text(1)
        return dialect

    def end_of_rows(self, block: Block) -> int:
        return self._quotes.end_of_rows(block.data)

    def body(self) -> Iterator[Block]:
        left = self._dialect.skipped
        for block in self.blocks():
            if left:
                end, skipped = self._quotes.skip_rows(block.data, left)
                self._tidied(replace(block, data=block.data[:end]))
                block, left = block.after(end), left - skipped
            yield block

    def decode(self, block: Block, columns: Sequence[str]) -> Decoded:
        block = self._tidied(block)
        if self._is_all_data(block):
            table = self._parse(block, list(dict.fromkeys(columns)) or self._names[:1])
        else:
            table = self._parse(block, self._names)
            table = table.filter(from_numpy(data_rows(table.columns, self._dialect.header, block.last, self.file.path)))
        return table.num_rows, {name: self._marks.settle(name, table.column(name)) for name in columns}

    def _tidied(self, block: Block) -> Block:
        try:
            return replace(block, data=self._quotes.tidy(block.data))
        except UnclosedQuote as error:
            advice = "Close it, and double any quote inside the value; or the file may be cut off."
            raise self.fault(block.line_at(error.offset), f"a quote is opened and never closed. {advice}") from error

    def _is_all_data(self, block: Block) -> bool:
        """A quick test that spares parsing the columns that nobody asked for."""
        data = block.data
        if len(self._names) == 1 or re.match(self._odd_line, data):
            return False
        if re.search((b"\n" if b"\n" in data else b"\r") + self._odd_line, data):
            return False
        return not (block.last and may_be_totals(data[end_of_lines(data.rstrip()) :].decode(errors="replace")))

    def _parse(self, block: Block, names: list[str]) -> pa.RecordBatch:
        with suppress(pa.ArrowInvalid):
            return self._read_csv(block.data, names, None)
        # Bad bytes are ruled out first, since Arrow prints a traceback when it hands Python a row that has some.
        self.text_of(block)
        ragged: list[csv.InvalidRow] = []

        def pass_if_empty(row: csv.InvalidRow) -> str:
            if not row.text.strip(self._blank):
                return "skip"
            ragged.append(row)
            return "error"

        try:
            return self._read_csv(block.data, names, pass_if_empty)
        except pa.ArrowInvalid as error:
            raise self._ragged(block, ragged[0]) if ragged else self.file.damaged("CSV", error) from error

    def _read_csv(self, data: bytes, names: list[str], on_ragged: Callable[..., str] | None) -> pa.RecordBatch:
        schema = pa.schema([(name, pa.string()) for name in names])
        if not data:
            return pa.record_batch([pa.nulls(0, pa.string())] * len(names), schema=schema)
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=self._names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(
                delimiter=self._dialect.separator,
                newlines_in_values=True,
                ignore_empty_lines=len(self._names) > 1,
                invalid_row_handler=on_ragged,
            ),
            csv.ConvertOptions(include_columns=names, column_types=schema, null_values=[""], strings_can_be_null=True),
        )
        return pa.record_batch([one_array(column) for column in table.columns], schema=schema)

    def _ragged(self, block: Block, row: csv.InvalidRow) -> SourceError:
        text = row.text.encode()
        found = re.search(b"(?<![^\r\n])%b(?![^\r\n])" % re.escape(text), block.data)
        fault = f"the row has {row.actual_columns} fields, but the header has {row.expected_columns}."
        if block.last and row.actual_columns < row.expected_columns and block.data.endswith(text):
            advice = f"The file seems to be cut off there. {UNFINISHED}"
        else:
            advice = f"Mend or remove the row; a value that holds {self._dialect.separator!r} needs quotes around it."
        return self.fault(block.line_at(found.start() if found else 0), f"{fault} {advice}")


def _odd_line(header: Row, blank: str) -> bytes:
    """A pattern for the start of a line that may be no data: it is all blank, or begins as the header does."""
    blanks = f"[{re.escape(blank)}]*+"
    names = blanks.join(map(re.escape, filter(None, header[:2]))) or "(?!)"
    # Arrow itself passes over a line with nothing on it.
    return f"(?:[{re.escape(blank)}]++(?![^\r\n])|(?:\ufeff)?{blanks}{names})".encode()


read = Delimited
