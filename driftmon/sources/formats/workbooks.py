"""openpyxl's reader, put together so that opening a workbook takes no longer for a large one than for a small one."""

from collections.abc import Iterator
from typing import IO, Any
from xml.etree.ElementTree import iterparse

from openpyxl.reader.excel import ExcelReader
from openpyxl.styles.stylesheet import apply_stylesheet
from openpyxl.utils.escape import unescape
from openpyxl.worksheet._read_only import ReadOnlyWorksheet
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

_ITEM, _RUN, _TEXT = (f"{{{SHEET_MAIN_NS}}}{tag}" for tag in ("si", "r", "t"))


class Worksheet(ReadOnlyWorksheet):
    def _get_size(self) -> None:
        """Some programs store a wrong size, which would drop rows, and some none, which costs a read of the sheet."""

    def xml(self) -> IO[bytes]:
        source: IO[bytes] = self._get_source()  # type: ignore[attr-defined]
        return source


class _SharedStrings:
    """The texts that cells refer to by number, read only as far as they are asked for."""

    def __init__(self, texts: Iterator[str]) -> None:
        self._unread = texts
        self._read: list[str] = []

    def __getitem__(self, number: int) -> str:
        while number >= len(self._read):
            self._read.append(next(self._unread))
        return self._read[number]


def worksheets(content: IO[bytes]) -> list[Worksheet]:
    reader: Any = ExcelReader(content, read_only=True, data_only=True, keep_links=False)
    reader.read_manifest()
    reader.read_workbook()
    # Styles say which numbers are dates.
    apply_stylesheet(reader.archive, reader.wb)
    strings: Any = _SharedStrings(_texts(reader))
    sheets = []
    for entry, relation in reader.parser.find_sheets():
        if relation.target in reader.valid_files and "chartsheet" not in relation.Type:
            sheets.append(Worksheet(reader.wb, entry.name, relation.target, strings))
            sheets[-1].sheet_state = entry.state
    return sheets


def _texts(reader: Any) -> Iterator[str]:
    with reader.archive.open(reader.package.find(SHARED_STRINGS).PartName.lstrip("/")) as xml:
        for _, node in iterparse(xml):
            if node.tag == _ITEM:
                # Text in several styles comes in runs. Phonetic hints, which stand beside them, are left out.
                yield unescape("".join(each.findtext(_TEXT, "") for each in (node, *node.findall(_RUN))))
                node.clear()
