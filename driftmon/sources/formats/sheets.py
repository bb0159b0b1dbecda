"""One sheet of an Excel workbook, as rows of cells."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from io import BytesIO
from itertools import islice

from openpyxl.utils import column_index_from_string

from driftmon.errors import SourceError
from driftmon.sources.formats.headers import HEAD_ROWS
from driftmon.sources.formats.limits import MB, MOST_CELLS
from driftmon.sources.formats.stored import StoredFile
from driftmon.sources.formats.workbooks import Worksheet, worksheets
from driftmon.sources.names import find_column

Cells = tuple[object, ...]
# A formula whose result is empty text has the type "str", so this does not match it.
_UNCALCULATED = re.compile(rb'<c r="([A-Z]+)(\d+)"(?: s="\d+"| t="n")*><f[^<>]*>(?:[^<]*</f>)?(?:<v ?/>|<v></v>)?</c>')
_LAST_ROW = 1 << 20


class Sheet:
    def __init__(self, file: StoredFile) -> None:
        self._file = file
        with self._reading():
            source = file.seekable()
            file.check_unpacked(source.size())
            content = BytesIO(source.read_at(source.size(), 0))
            file.check_unpacked(sum(member.file_size for member in zipfile.ZipFile(content).infolist()))
            sheets = {sheet.title: sheet for sheet in worksheets(content)}
        self.title = self._named(file.config.sheet, list(sheets)) if file.config.sheet else self._only_table(sheets)
        self._sheet = sheets[self.title]

    def rows(self) -> Iterator[Cells]:
        return self._rows(self._sheet)

    @cached_property
    def uncalculated(self) -> dict[int, str]:
        """By column from 0, a cell whose formula has no stored result, and which openpyxl takes for empty."""
        cells: dict[bytes, bytes] = {}
        rest, count = b"", 0
        with self._reading(), self._sheet.xml() as xml:
            while chunk := xml.read(4 * MB):
                # This pass is far quicker than parsing, and so is the one to refuse a large sheet.
                self._check_size(count := count + chunk.count(b"</c>"))
                data = rest + chunk
                rest = data[-MB // 16 :]
                cells.update(_UNCALCULATED.findall(data) if b"<f" in data else ())
        return {column_index_from_string(column.decode()) - 1: (column + row).decode() for column, row in cells.items()}

    def _named(self, title: str, titles: list[str]) -> str:
        if found := find_column([title], titles):
            return found
        raise SourceError(f"{self._file.path} has no sheet {title!r}. Set `sheet` to one of: {', '.join(titles)}.")

    def _only_table(self, sheets: dict[str, Worksheet]) -> str:
        """The one visible sheet that is no cover, notes or summary, which hold far less than the data."""
        sizes = {title: self._size(sheet) for title, sheet in sheets.items() if sheet.sheet_state == "visible"}
        if not any(sizes.values()):
            raise SourceError(f"{self._file.path} has no visible sheet with anything on it. Export it again.")
        titles = [title for title, size in sizes.items() if 4 * size >= max(sizes.values())]
        if len(titles) > 1:
            raise SourceError(f"{self._file.path} has several tables. Set `sheet` to one of: {', '.join(titles)}.")
        if sum(map(bool, sizes.values())) > 1:
            self._file.remark(f"reading {titles[0]!r}, the fullest sheet. Set `sheet` to read another.")
        return titles[0]

    def _size(self, sheet: Worksheet) -> int:
        """How much of a table its first rows hold. Cells that stand side by side count far more than lone ones."""
        widths = [sum(cell is not None for cell in row) for row in islice(self._rows(sheet), HEAD_ROWS)]
        return sum(width if width < 2 else 100 * width for width in widths)

    def _rows(self, sheet: Worksheet) -> Iterator[Cells]:
        cells = 0
        with self._reading():
            for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                cells += len(row)
                self._check_size(cells, number)
                yield row

    def _check_size(self, cells: int, rows: int = 0) -> None:
        if cells > MOST_CELLS or rows > _LAST_ROW:
            limit = f"the limit of {MOST_CELLS:,} cells or {_LAST_ROW:,} rows"
            raise SourceError(f"{self._file.path} is past {limit}. Save it as CSV, which has none.")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except SourceError:
            raise
        # A damaged workbook fails in zipfile, zlib, the XML parser or anywhere in openpyxl.
        except Exception as error:
            raise self._file.damaged("an xlsx workbook without a password", error) from error
