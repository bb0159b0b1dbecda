"""Excel workbooks. Cells become text, so that they mean what they would in the sheet's CSV."""

import warnings
from collections.abc import Container, Iterator, Sequence
from functools import partial
from itertools import islice, zip_longest

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.errors import SourceError
from driftmon.sources.formats.base import Decoded, Part, TableFile, WholePart
from driftmon.sources.formats.headers import HEAD_ROWS, column_names, filled
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.sheets import Cells, Sheet
from driftmon.sources.formats.stored import StoredFile
from driftmon.sources.formats.strays import data_rows
from driftmon.sources.formats.subheaders import read_header
from driftmon.values.arrow import from_numpy, from_texts, text_scalar

_GLIMPSE_CELLS = 200_000
_BATCH_CELLS = 500_000

# These tell of styles and charts that would be lost on saving, which driftmon never does.
warnings.filterwarnings("ignore", category=UserWarning, module="openpyxl")


class Workbook(TableFile):
    def __init__(self, file: StoredFile) -> None:
        self._file, self._sheet = file, Sheet(file)
        cells = list(islice(self._sheet.rows(), HEAD_ROWS))
        width = max(map(len, cells), default=0)
        rows = [[(_text(cell) or "").strip() for cell in row] + [""] * (width - len(row)) for row in cells]
        if not any(map(filled, rows)):
            raise SourceError(f"{file.path}: the sheet {self._sheet.title!r} is empty. Set `sheet` to another.")
        # The table may stand anywhere on the sheet, with a title beside or above it.
        left = min(next(place for place, cell in enumerate(row) if cell) for row in rows if filled(row))
        header, self._skipped = read_header([row[left:] for row in rows], file)
        table = zip(header, *(row[left:] for row in rows[self._skipped :]), strict=True)
        self._places = [place for place, column in enumerate(table, left) if any(column)]
        self._header = [header[place - left] for place in self._places]
        self.columns = column_names(self._header)
        head = zip(self.columns, self._by_column(cells[self._skipped :]), strict=True)
        self._marks = DecimalMarks(file, {name: [c for c in column if isinstance(c, str)] for name, column in head}, "")
        self._whole: tuple[list[pa.Array], list[pa.Array]] | None = None

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        if only is None or 0 in only:
            self._check_formulas(columns)
            # Parsing is slow and takes every column, so its result is kept.
            self._whole = self._whole or self._read(None)
            yield WholePart(0, partial(self._decode, *self._whole, columns))

    def preview(self, columns: Sequence[str]) -> Iterator[Part]:
        yield WholePart(0, partial(self._decode, *self._read(_GLIMPSE_CELLS // len(self.columns)), columns))

    def _check_formulas(self, columns: Sequence[str]) -> None:
        cells = self._sheet.uncalculated
        for name, place in zip(self.columns, self._places, strict=True):
            if place in cells and name in columns:
                fault = f"the formula in {cells[place]} has never been calculated"
                raise SourceError(f"{self._file.path}: {fault}. Open the workbook in a spreadsheet and save it.")

    def _by_column(self, rows: Sequence[Cells]) -> list[Cells]:
        columns = list(zip_longest(*rows))
        return [columns[place] if place < len(columns) else (None,) * len(rows) for place in self._places]

    def _read(self, most_rows: int | None) -> tuple[list[pa.Array], list[pa.Array]]:
        """Each column's text, and which of its cells were typed as text."""
        rows = islice(islice(self._sheet.rows(), self._skipped, None), most_rows)
        texts: list[list[pa.Array]] = [[] for _ in self.columns]
        typed: list[list[pa.Array]] = [[] for _ in self.columns]
        while (batch := list(islice(rows, _BATCH_CELLS // len(self.columns)))) or not texts[0]:
            for place, cells in enumerate(self._by_column(batch)):
                texts[place].append(from_texts(map(_text, cells)))
                typed[place].append(from_numpy(np.array([isinstance(cell, str) for cell in cells], np.bool_)))
        return list(map(pa.concat_arrays, texts)), list(map(pa.concat_arrays, typed))

    def _decode(self, texts: list[pa.Array], typed: list[pa.Array], columns: Sequence[str]) -> Decoded:
        keep = data_rows(texts, self._header, True, self._file)
        arrays = {}
        for name, text, is_typed in zip(self.columns, texts, typed, strict=True):
            if name in columns:
                # A cell that holds a number leaves no doubt about its decimal mark.
                settled = self._marks.settle(name, pc.if_else(is_typed, text, text_scalar(None)))
                arrays[name] = pc.if_else(is_typed, settled, text).filter(from_numpy(keep))
        return int(keep.sum()), arrays


def _text(cell: object) -> str | None:
    if isinstance(cell, bool):
        return str(cell).lower()
    # A spreadsheet shows 15 digits, so that 0.1 + 0.2 is 0.3.
    return f"{cell:.15g}" if isinstance(cell, float) else None if cell is None else str(cell)


read = Workbook
