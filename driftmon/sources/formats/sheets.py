"""Choosing a sheet of an Excel workbook, and reading its cells."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from io import BytesIO
from typing import Any, NamedTuple
from xml.etree import ElementTree

from python_calamine import CalamineSheet, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from driftmon.errors import SourceError
from driftmon.sources.formats.headers import HEAD_ROWS
from driftmon.sources.formats.limits import MB, MOST_CELLS
from driftmon.sources.formats.stored import StoredFile
from driftmon.sources.names import find_column

Cells = Sequence[object]
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c (?:[^>]*? )?r="([A-Z]+)(\d+)"[^>]*+(?<!/)>')
# A cell with a formula: its column, row, other attributes and stored result.
_FORMULA = re.compile(rb'<c r="([A-Z]+)(\d+)"([^<>]*)><f[^<>]*>(?:[^<]*</f>)?(?:<v>([^<]*))?')


class Sheet(NamedTuple):
    """A sheet's cells, from A1 on."""

    title: str
    cells: CalamineSheet
    # By column from 0, a cell whose formula has no stored result, and which would pass for empty or 0.
    uncalculated: dict[int, str]

    def rows(self, most: int | None = None) -> Sequence[list[Any]]:
        """Return all rows, or the first few. An empty cell is None."""
        return self.cells.to_python(skip_empty_area=False, nrows=most, preserve_errors=True, empty_as_none=True)

    def fill_merged(self, rows: Sequence[list[Any]], first: int) -> None:
        """Give the value of a cell that is merged downwards to each row that it spans, from the row `first` on."""
        for (top, left), (bottom, right) in self.cells.merged_cell_ranges:
            if first <= top < len(rows) and left == right < len(rows[top]):
                for row in rows[top + 1 : bottom + 1]:
                    row[left] = rows[top][left]


def open_sheet(file: StoredFile) -> Sheet:
    """Return the sheet that `sheet` names, or else the workbook's one table."""
    with _reading(file):
        book = _Book(file)
        if not file.config.sheet:
            return _only_table([book.sheet(title) for title in book.visible], file)
        if title := find_column([file.config.sheet], book.titles):
            return book.sheet(title)
    raise SourceError(
        f"{file.path} has no sheet {file.config.sheet!r}. Set `sheet` to one of: {', '.join(book.titles)}."
    )


class _Book:
    """A workbook, whose sheets are scanned for what calamine does not tell: their size, and unsolved formulas."""

    def __init__(self, file: StoredFile) -> None:
        self._file = file
        source = file.seekable()
        file.check_unpacked(source.size())
        content = source.read_at(source.size(), 0)
        self._archive = zipfile.ZipFile(BytesIO(content))
        file.check_unpacked(sum(member.file_size for member in self._archive.infolist()))
        self._book = CalamineWorkbook.from_filelike(BytesIO(content))
        sheets = [sheet for sheet in self._book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        self.titles = [sheet.name for sheet in sheets]
        self.visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
        self._outline = ElementTree.fromstring(self._archive.read("xl/workbook.xml"))

    def sheet(self, title: str) -> Sheet:
        """Read a sheet, unless it is too large."""
        self._check_size(title)
        cells = self._book.get_sheet_by_name(title, load_merged_cells=True)
        return Sheet(title, cells, self._uncalculated(title))

    def _check_size(self, title: str) -> None:
        """Refuse a sheet by the rectangle around its cells, all of which calamine would hold in memory."""
        height = width = cells = 0
        for xml in self._xml(title):
            if found := _FILLED_CELL.findall(xml):
                columns, rows = zip(*found, strict=True)
                width = max(width, *map(_column_number, set(columns)))
                height = max(height, *map(int, set(rows)))
            cells += xml.count(b"</c>")
            if max(cells, height * width) > MOST_CELLS:
                limit = f"the limit of {MOST_CELLS:,} cells, empty ones among them included"
                raise SourceError(f"{self._file.path} is past {limit}. Save it as CSV, which has none.")

    def _uncalculated(self, title: str) -> dict[int, str]:
        empty: dict[bytes, bytes] = {}
        zero: dict[bytes, bytes] = {}
        solved: set[bytes] = set()
        for xml in self._xml(title):
            for column, row, attributes, result in _FORMULA.findall(xml) if b"<f" in xml else ():
                if result == b"0":
                    zero.setdefault(column, row)
                elif result or b't="str"' in attributes:
                    solved.add(column)
                else:
                    empty.setdefault(column, row)
        # XlsxWriter stores 0 for every formula, and asks for the workbook to be calculated when it is opened.
        if any(each.get("fullCalcOnLoad") in ("1", "true") for each in self._outline.iterfind("{*}calcPr")):
            empty |= {column: row for column, row in zero.items() if column not in solved}
        return {_column_number(column) - 1: (column + row).decode() for column, row in empty.items()}

    def _xml(self, title: str) -> Iterator[bytes]:
        """Yield a sheet's XML in pieces that end with a cell."""
        (entry,) = (each for each in self._outline.iterfind("{*}sheets/{*}sheet") if each.get("name") == title)
        (link,) = (value for key, value in entry.items() if key.endswith("}id"))
        links = ElementTree.fromstring(self._archive.read("xl/_rels/workbook.xml.rels"))
        (target,) = (each.attrib["Target"] for each in links if each.get("Id") == link)
        rest = b""
        with self._archive.open(target[1:] if target.startswith("/") else f"xl/{target}") as xml:
            while chunk := xml.read(4 * MB):
                whole, end, rest = (rest + chunk).rpartition(b"c>")
                yield whole + end


def _column_number(letters: bytes) -> int:
    """Return 1 for A and 27 for AA."""
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters, 0)


def _only_table(sheets: Sequence[Sheet], file: StoredFile) -> Sheet:
    """Return the one sheet that is no cover, notes or summary, which hold far less than the data."""
    sizes = list(map(_table_size, sheets))
    if not any(sizes):
        raise SourceError(f"{file.path} has no visible sheet with anything on it. Export it again.")
    tables = [sheet for sheet, size in zip(sheets, sizes, strict=True) if 4 * size >= max(sizes)]
    if len(tables) > 1:
        titles = ", ".join(sheet.title for sheet in tables)
        raise SourceError(f"{file.path} has several tables. Set `sheet` to one of: {titles}.")
    if sum(map(bool, sizes)) > 1:
        file.log_once(f"reading {tables[0].title!r}, the fullest sheet. Set `sheet` to read another.")
    return tables[0]


def _table_size(sheet: Sheet) -> int:
    """Rate how much of a table the first rows hold. Cells that stand side by side count far more than lone ones."""
    widths = [sum(cell is not None for cell in row) for row in sheet.rows(HEAD_ROWS)]
    return sum(width if width < 2 else 100 * width for width in widths)


@contextmanager
def _reading(file: StoredFile) -> Iterator[None]:
    try:
        yield
    except SourceError:
        raise
    # A damaged workbook fails in zipfile, zlib, the XML parser or calamine.
    except Exception as error:
        raise file.damaged("an xlsx workbook without a password", error) from error
