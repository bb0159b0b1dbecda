import io
import re
import zipfile
from datetime import datetime

import openpyxl
import pandas as pd
import pytest
import xlsxwriter
from openpyxl.xml.constants import SHARED_STRINGS, SHEET_MAIN_NS

from driftmon.errors import SourceError
from driftmon.sources.formats import sheets, stored

ROWS = [["day", "price", "ok"], [datetime(2024, 3, 5, 7), 0.1 + 0.2, True], [None, "#DIV/0!", False]]
TABLE = {"day": ["2024-03-05 07:00:00", None], "price": ["0.3", "#DIV/0!"], "ok": ["true", "false"]}


def workbook(**rows_by_sheet):
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for title, rows in rows_by_sheet.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(content)
    return content.getvalue()


def test_a_table_is_found_below_a_title_and_among_empty_rows(read):
    placed = [[None, *row] for row in [ROWS[0], [], ROWS[1], [" "], ROWS[2], ["Total", 0.3]]]
    assert read(workbook(Data=[["Sales"], [], *placed]), "a.xlsx") == TABLE


def test_notes_are_passed_over_unless_their_sheet_is_named(read):
    content = workbook(Notes=[["Read me"], ["Prices are net"]], Data=ROWS)
    assert read(content, "a.xlsx") == TABLE
    assert read(content, "a.xlsx", sheet="notes") == {"Read me": ["Prices are net"]}
    with pytest.raises(SourceError, match=r"no sheet 'Sales'.*Notes, Data"):
        read(content, "a.xlsx", sheet="Sales")


def test_one_of_several_tables_is_not_picked_unasked(read):
    with pytest.raises(SourceError, match=r"several tables\. Set `sheet` to one of: Codes, Data"):
        read(workbook(Codes=[["Q1", "Age"], ["Q2", "Town"]], Data=ROWS), "a.xlsx")


def test_the_question_texts_of_qualtrics_are_no_response(read):
    rows = [["ResponseId", "Q1"], ["Antwort-ID", "Wie geht es?"], ["R_1x", "gut"], ["R_2y", "gut"]]
    assert read(workbook(Data=rows), "a.xlsx")["Q1"] == ["gut", "gut"]


def test_names_under_merged_cells_are_joined_to_them(read):
    rows = [["Class", "Score", None, None], [None, "maths", "art", "music"], ["A", 1, 2, 3]]
    assert read(workbook(Data=rows), "a.xlsx") == {
        "Class": ["A"],
        "Score maths": ["1"],
        "Score art": ["2"],
        "Score music": ["3"],
    }


def edited(content, pattern, replacement):
    source, result = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    assert any(re.search(pattern, source.read(name)) for name in source.namelist())
    with zipfile.ZipFile(result, "w") as changed:
        for name in source.namelist():
            changed.writestr(name, re.sub(pattern, replacement, source.read(name)))
    return result.getvalue()


def test_a_wrong_stored_size_drops_no_rows(read):
    assert read(edited(workbook(Data=ROWS), rb'<dimension ref="[^"]*"', b'<dimension ref="A1:A1"'), "a.xlsx") == TABLE


def test_shared_text_in_several_styles_is_read_whole(read):
    cell = rb't="inlineStr"><is><t>plain</t></is>'
    content = edited(workbook(Data=[["x"], ["plain"]]), cell, b't="s"><v>1</v>')
    entry = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
    content = io.BytesIO(edited(content, b"</Types>", entry.encode()))
    items = "<si><t>other</t></si><si><r><t>a_x000D_</t></r><r><t>b</t></r><rPh><t>hint</t></rPh></si>"
    with zipfile.ZipFile(content, "a") as archive:
        archive.writestr("xl/sharedStrings.xml", f'<sst xmlns="{SHEET_MAIN_NS}">{items}</sst>')
    assert read(content.getvalue(), "a.xlsx") == {"x": ["a\rb"]}


def test_a_decimal_comma_in_text_does_not_change_cells_that_hold_numbers(read):
    assert read(workbook(Data=[["x"], [1.234], ["1.234"], ["2,5"]]), "a.xlsx") == {"x": ["1.234", "1234", "2,5"]}


def test_a_formula_without_a_result_is_not_taken_for_a_missing_value(read):
    content = workbook(Data=[["a", "b"], [1, "=A2*2"]])
    with pytest.raises(SourceError, match="formula in B2 has never been calculated"):
        read(content, "a.xlsx")
    assert read(content, "a.xlsx", columns=["a"]) == {"a": ["1"]}


@pytest.mark.parametrize("results", [(0, 0), (0, 4)])
def test_the_zero_that_xlsxwriter_stores_for_a_formula_is_no_result(read, tmp_path, results):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        for row, result in enumerate(results, 1):
            sheet.write(row, 0, 2 * row - 2)
            sheet.write_formula(row, 1, f"=A{row + 1}*2", value=result)
    if any(results):
        assert read(name="a.xlsx")["b"] == ["0", "4"]
    else:
        with pytest.raises(SourceError, match="formula in B2 has never been calculated"):
            read(name="a.xlsx")


def test_long_whole_numbers_stay_apart(read):
    codes = [2**52, 2**52 + 1]
    assert read(workbook(Data=[["x"], *([code] for code in codes)]), "a.xlsx") == {"x": list(map(str, codes))}


def test_a_cell_that_is_merged_downwards_holds_for_each_of_its_rows(read, tmp_path):
    table = {"land": ["NO", "NO", "SE"], "town": ["Oslo", "Alta", "Lund"], "x": ["a", "b", None]}
    pd.DataFrame(table).set_index(["land", "town"]).to_excel(tmp_path / "a.xlsx")
    assert read(name="a.xlsx") == table


def test_notes_below_the_table_are_no_rows(read):
    assert read(workbook(Data=[*ROWS, [], ["Figures are provisional"], ["Ask Sales"]]), "a.xlsx") == TABLE


def test_strict_open_xml_is_read(read):
    strict = edited(workbook(Data=ROWS), SHEET_MAIN_NS.encode(), b"http://purl.oclc.org/ooxml/spreadsheetml/main")
    assert read(strict, "a.xlsx") == TABLE


def test_one_cell_in_the_far_corner_is_refused_before_the_sheet_is_read(read):
    with pytest.raises(SourceError, match="limit of 20,000,000 cells"):
        read(edited(workbook(Data=ROWS), b'r="C3"', b'r="XFD1048576"'), "a.xlsx")


def test_a_cut_off_workbook_is_named(read):
    with pytest.raises(SourceError, match=r"a\.xlsx cannot be read as an xlsx workbook"):
        read(workbook(Data=ROWS)[:-100], "a.xlsx")


@pytest.mark.parametrize(("module", "limit"), [(sheets, "MOST_CELLS"), (stored, "MOST_UNPACKED")])
def test_a_workbook_past_a_limit_is_refused(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(SourceError, match="limit"):
        read(workbook(Data=ROWS), "a.xlsx")
