"""CSV and TSV. Values are read as text, since a reader that infers types from the first rows misreads later ones."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest

import pyarrow as pa
from pyarrow import csv

from driftmon.errors import SourceError
from driftmon.sources.formats.base import Decoded, one_array
from driftmon.sources.formats.blocks import Block, Bytes, TextFile
from driftmon.sources.formats.dialects import fitted, split_head
from driftmon.sources.formats.headers import HEAD_ROWS, Row, check_width, column_names, filled
from driftmon.sources.formats.limits import LONGEST_ROW, MB
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.quotes import Quotes, UnclosedQuote
from driftmon.sources.formats.stored import UNFINISHED, StoredFile
from driftmon.sources.formats.strays import all_hold_values, data_rows, may_be_totals
from driftmon.sources.formats.subheaders import read_header
from driftmon.values.arrow import from_numpy

_HEAD = MB // 8
_ENOUGH_ROWS = 16
# Old DOS programs end a file with Ctrl-Z.
_PADDING = " \t\x1a"


class Delimited(TextFile):
    def __init__(self, file: StoredFile) -> None:
        super().__init__(file)
        self._separator, rows = self._first_rows()
        header, self._skipped = read_header(rows, file)
        if "\0" in "".join(header):
            raise self.not_text(1)
        data = list(filter(filled, rows[self._skipped :]))
        self._header = fitted(header, data)
        self._names = column_names(self._header)
        self._quotes = Quotes(self._separator)
        cells = zip_longest(self._header, *data, fillvalue="")
        head = {name: column for name, column in zip(self._names, cells, strict=False) if any(column)}
        self.columns = list(head)
        self._marks = DecimalMarks(file, {name: column[1:] for name, column in head.items()}, self._separator)
        self._blank = f'{self._separator}"{_PADDING}'

    def _first_rows(self) -> tuple[str, list[Row]]:
        for size in (_HEAD, 8 * _HEAD, LONGEST_ROW):
            head = self.head(size)
            separator, rows = split_head(self.text_of(head))
            check_width(max(map(len, rows), default=0), self.file.path)
            if head.last or sum(map(any, rows)) >= _ENOUGH_ROWS:
                break
        if not any(map(filled, rows)):
            fault = f"has no header in its first {HEAD_ROWS} rows, or a name longer than the limit of 128 kB"
            raise SourceError(f"{self.file.path} {fault}. {UNFINISHED}")
        return separator, rows

    def end_of_rows(self, data: Bytes) -> int:
        return self._quotes.end_of_rows(data)

    def body(self) -> Iterator[Block]:
        left = self._skipped
        for block in self.blocks():
            if left:
                end, skipped = self._quotes.skip_rows(block.data, left)
                self._tidied(Block(block.data[:end], block.start))
                block, left = Block(block.data[end:], block.start + end, block.last), left - skipped
            yield block

    def decode(self, block: Block, columns: Sequence[str]) -> Decoded:
        # A writer that died leaves zeros in the space that it had reserved.
        if block.last and block.data.endswith(bytes(8)):
            line = self.line_at(block.start + len(block.data.rstrip(b"\0")))
            raise self.fault(line, f"the file ends in zero bytes, so it seems to be cut off. {UNFINISHED}")
        table = self._parse(block, list(dict.fromkeys(columns)) or self._names[:1])
        if not self._is_all_data(block, table):
            table = self._parse(block, self._names)
            table = table.filter(from_numpy(data_rows(table.columns, self._header, block.last, self.file)))
        return table.num_rows, {name: self._marks.settle(name, table.column(name)) for name in columns}

    def _tidied(self, block: Block) -> Bytes:
        try:
            return self._quotes.tidy(block.data)
        except UnclosedQuote as error:
            advice = "Close it, and double any quote inside the value; or the file may be cut off."
            line = self.line_at(block.start + error.offset)
            raise self.fault(line, f"a quote is opened and never closed. {advice}") from error

    def _is_all_data(self, block: Block, table: pa.RecordBatch) -> bool:
        """Whether the columns that were asked for show as much, which spares parsing the others."""
        if block.last and may_be_totals(block.data[-_HEAD:].rstrip(self._blank.encode() + b"\r\n")):
            return False
        header = dict(zip(self._names, self._header, strict=True))
        return all_hold_values((table.column(name), header[name]) for name in table.schema.names)

    def _parse(self, block: Block, names: list[str]) -> pa.RecordBatch:
        data = self._tidied(block)
        with suppress(pa.ArrowInvalid):
            return self._read_csv(data, names, None)
        # Bad bytes are ruled out first, since Arrow prints a traceback when it hands Python a row that has some.
        self.text_of(block)
        ragged: list[csv.InvalidRow] = []

        def pass_if_empty(row: csv.InvalidRow) -> str:
            if not row.text.strip(self._blank):
                return "skip"
            ragged.append(row)
            return "error"

        try:
            return self._read_csv(data, names, pass_if_empty)
        except pa.ArrowInvalid as error:
            raise self._ragged(block, ragged[0]) if ragged else self.file.damaged("CSV", error) from error

    def _read_csv(self, data: Bytes, names: list[str], on_ragged: Callable[..., str] | None) -> pa.RecordBatch:
        schema = pa.schema([(name, pa.string()) for name in names])
        if not data:
            return pa.record_batch([pa.nulls(0, pa.string())] * len(names), schema=schema)
        table = csv.read_csv(
            pa.BufferReader(data),
            csv.ReadOptions(column_names=self._names, use_threads=False, block_size=len(data) + 1),
            csv.ParseOptions(
                delimiter=self._separator,
                newlines_in_values=True,
                ignore_empty_lines=len(self._names) > 1,
                invalid_row_handler=on_ragged,
            ),
            csv.ConvertOptions(include_columns=names, column_types=schema, null_values=[""], strings_can_be_null=True),
        )
        return pa.record_batch([one_array(column) for column in table.columns], schema=schema)

    def _ragged(self, block: Block, row: csv.InvalidRow) -> SourceError:
        text = row.text.encode()
        # Arrow numbers rows rather than lines, so the row is looked for, with any spaces that tidying took out.
        pattern = re.escape(text[:_HEAD]).replace(b'"', b' *"') + (b"" if text[_HEAD:] else b"(?![^\r\n])")
        found = re.search(b"(?<![^\r\n])" + pattern, block.data)
        fault = f"the row has {row.actual_columns} fields, but the header has {row.expected_columns}."
        if block.last and row.actual_columns < row.expected_columns and block.data.endswith(text):
            advice = f"The file seems to be cut off there. {UNFINISHED}"
        else:
            advice = f"Mend or remove the row; a value that holds {self._separator!r} needs quotes around it."
        return self.fault(self.line_at(block.start + found.start()) if found else None, f"{fault} {advice}")


read = Delimited
