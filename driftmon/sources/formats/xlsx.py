"""Excel workbooks. Cells become text, so that they mean what they would in the sheet's CSV."""

from collections.abc import Container, Iterator, Sequence
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from python_calamine import CellError

from driftmon.errors import SourceError
from driftmon.sources.formats.base import Decoded, Part, TableFile, WholePart
from driftmon.sources.formats.cells import Row, filled
from driftmon.sources.formats.data_rows import TAIL_ROWS, count_note_rows, data_rows
from driftmon.sources.formats.headers import HEAD_ROWS, column_names, read_header
from driftmon.sources.formats.marks import DecimalMarks
from driftmon.sources.formats.sheets import Cells, open_sheet
from driftmon.sources.formats.stored import StoredFile
from driftmon.values.arrow import from_numpy, from_texts, text_scalar


class Workbook(TableFile):
    """The table on one sheet. It is read whole when it is opened, since that takes every column anyway."""

    def __init__(self, file: StoredFile) -> None:
        self._file = file
        sheet = open_sheet(file)
        rows = sheet.rows()
        head = _trimmed(rows[:HEAD_ROWS])
        if not any(map(filled, head)):
            raise SourceError(f"{file.path}: the sheet {sheet.title!r} is empty. Set `sheet` to another.")
        # The table may stand anywhere on the sheet, with a title beside or above it.
        left = next(place for place, column in enumerate(zip(*head, strict=True)) if any(column))
        header, skipped, self.codebook = read_header([row[left:] for row in head], file)
        table = zip(header, *(row[left:] for row in head[skipped:]), strict=True)
        places = [place for place, column in enumerate(table, left) if any(column)]
        header = [header[place - left] for place in places]
        self.columns = column_names(header)
        self._uncalculated = dict(zip(self.columns, map(sheet.uncalculated.get, places), strict=True))

        sheet.fill_merged(rows, skipped)
        rows = rows[skipped:]
        if len(places) > 1:
            notes = count_note_rows(_trimmed(rows[-TAIL_ROWS:]), len(head[0]), file)
            rows = rows[: len(rows) - notes]
        self._texts: dict[str, pa.Array] = {}
        self._typed_as_text: dict[str, pa.Array] = {}
        first_texts = {}
        for name, place in zip(self.columns, places, strict=True):
            cells = [row[place] for row in rows]
            self._texts[name] = from_texts(map(_text, cells))
            self._typed_as_text[name] = from_numpy(np.array([isinstance(cell, str) for cell in cells], np.bool_))
            first_texts[name] = [cell for cell in cells[:HEAD_ROWS] if isinstance(cell, str)]
        self._marks = DecimalMarks(file, first_texts, "")
        self._is_data = data_rows(list(self._texts.values()), header, True, file)

    def parts(self, columns: Sequence[str], only: Container[int] | None = None) -> Iterator[Part]:
        """Yield the sheet as one part, unless one of these columns has a formula without a result."""
        for cell in filter(None, (self._uncalculated[name] for name in columns)):
            fault = f"the formula in {cell} has never been calculated"
            raise SourceError(f"{self._file.path}: {fault}. Open the workbook in a spreadsheet and save it.")
        if only is None or 0 in only:
            yield WholePart(0, partial(self._decode, columns))

    def _decode(self, columns: Sequence[str]) -> Decoded:
        arrays = {}
        for name in columns:
            text = self._texts[name]
            is_text = self._typed_as_text[name]
            # A cell that holds a number leaves no doubt about its decimal mark.
            settled = self._marks.settle(name, pc.if_else(is_text, text, text_scalar(None)))
            arrays[name] = pc.if_else(is_text, settled, text).filter(from_numpy(self._is_data))
        return int(self._is_data.sum()), arrays


def _trimmed(rows: Sequence[Cells]) -> list[Row]:
    return [[(_text(cell) or "").strip() for cell in row] for row in rows]


def _text(cell: object) -> str | None:
    if cell is None or isinstance(cell, str):
        return cell
    if isinstance(cell, float):
        # A spreadsheet shows 15 digits, so that 0.1 + 0.2 is 0.3.
        return f"{cell:.0f}" if cell.is_integer() else f"{cell:.15g}"
    if isinstance(cell, bool):
        return str(cell).lower()
    return cell.value if isinstance(cell, CellError) else str(cell)


read = Workbook
