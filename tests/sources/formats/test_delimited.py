import bz2
import csv
import gzip
import io
import random

import pyarrow as pa
import pytest

from driftmon.errors import SourceError
from driftmon.sources.formats import blocks, is_data_file, is_unreadable, stored
from driftmon.values.numbers import read_numbers

CLEAN = "city,price,note\nOslo,1.5,a\nNA,2,\nOslo,3,c\n"
TABLE = {"city": ["Oslo", "NA", "Oslo"], "price": ["1.5", "2", "3"], "note": ["a", None, "c"]}
SPELLINGS = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "a line naming the separator": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "byte-order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final line end": CLEAN.strip(),
    "title": "Sales, by city\n\n" + CLEAN,
    "title of two lines in quotes": '"Sales\n2024",,\n,,\n' + CLEAN,
    "details": "Exported,2024-01-01,\nBy,Ann,\n" + CLEAN,
    "group names": "Where,What,\n" + CLEAN,
    "units": CLEAN.replace("note\n", "note\n,(EUR),\n"),
    "Qualtrics": CLEAN.replace("note\n", 'note\nWhere?,"How\nmuch?",Else?\n"{""ImportId"":""QID1""}",x,y\n'),
    "empty rows": CLEAN.replace("\n", "\n\n", 2).replace("\nNA", '\n \n,,\n"","",""\n,\nNA') + ",,\n\n\x1a",
    "totals": CLEAN + "Total,6.5,\n",
    "totals and a note": CLEAN + "Total,6.5,\nNote: net, in euros\n",
    "a note after a gap": CLEAN + "\nFigures are provisional\n",
    "padded notes": CLEAN + ',,\n"Weather office, Oslo",,\nProvisional,,\n,,\n',
    "comments": "# made today\n" + CLEAN + "# end of file\n",
    "details below": CLEAN + "Source:,Weather office,\nDate:,2024-01-01,\n* provisional,,\n",
    "a rule below the header": CLEAN.replace("note\n", "note\n----,-----,----\n"),
    "a unit in words": CLEAN.replace("note\n", "note\n,euros,\n"),
    "psql's count of rows": CLEAN + "(3 rows)\n",
    "units without brackets": CLEAN.replace("note\n", "note\n,degC,\n"),
    "header again with a byte-order mark": CLEAN.replace("NA", '\ufeff"city",price,note\nNA'),
    "header again": CLEAN.replace("NA", "city,price,note\nNA"),
    "spaces in the header": CLEAN.replace("city,price", " city , price\u00a0"),
    "space before a quote": CLEAN.replace(",a", ', "a"'),
    "separator ending each line": CLEAN.replace("\n", ",\n"),
    "separator ending the header": CLEAN.replace("note", "note,"),
    "separator ending the data": CLEAN.replace("\n", ",\n").replace("note,", "note"),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, spelling):
    assert read(SPELLINGS[spelling]) == TABLE
    assert read(SPELLINGS[spelling], columns=["note"]) == {"note": TABLE["note"]}


def test_gzip_and_other_encodings_are_read(read):
    assert read(gzip.compress(CLEAN.encode()), "data.CSV.gz") == TABLE
    assert read(CLEAN.encode("utf-16"), "data.txt", encoding="utf-16") == TABLE


def test_bzip2_and_zstd_are_read(read):
    assert read(bz2.compress(CLEAN.encode()), "data.csv.bz2") == TABLE
    assert read(pa.compress(CLEAN.encode(), "zstd", asbytes=True), "data.csv.zst") == TABLE


@pytest.mark.parametrize("separator", " \t,;")
def test_the_row_names_of_r_are_a_column_without_a_name(read, separator):
    text = '"city"|"rain"\n"1"|"New York"|1.5\n"2"|"a \\"b\\""|NA\n'.replace("|", separator)
    assert read(text) == {"column 1": ["1", "2"], "city": ["New York", 'a "b"'], "rain": ["1.5", None]}


@pytest.mark.parametrize("style", [{}, {"doublequote": False, "escapechar": "\\"}], ids=["doubled", "as Spark"])
def test_a_quote_inside_a_value_is_doubled_or_follows_a_backslash(read, style):
    values = ['27" screen', '{"a":"x","b":2}', 'size 5"', "C:\\dir\\", 'two\n"lines"', 'a\\"b'] * 20
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC, **style).writerows([["item", "n"], *([each, 1] for each in values)])
    assert read(text.getvalue())["item"] == values


def test_a_word_over_every_column_of_numbers_is_no_row(read):
    assert read("town,t,rain\nname,Celsius,litres\nOslo,1,NA\nBern,2,3\n")["t"] == ["1", "2"]


def test_missing_values_at_the_end_of_a_single_column_count(read):
    assert read('x\na\n""\n""\n\n') == {"x": ["a", None, None]}
    assert read("x\na\n" + "\n" * 50) == {"x": ["a"] + [None] * 50}


def test_stated_rows_below_the_header_are_skipped(read):
    assert read('a,b\n"two\nlines",y\nz,z\n1,2\n', skip_rows=2) == {"a": ["1"], "b": ["2"]}


def test_empty_and_repeated_names_are_made_distinct(opened):
    assert opened(",a,a,a (2)\n0,1,2,3\n").columns == ["column 1", "a", "a (3)", "a (2)"]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        (",a\n0,x\n1,y\n", ["column 1", "a"]),
        (",a,b\nann,x,y\nbob,z,w\n", ["column 1", "a", "b"]),
        ("a,b\n\nx,y\nz,w\n", ["a", "b"]),
        ("Report\ncountry,2023,2024\nPeru,1,2\n", ["country", "2023", "2024"]),
        ("By,Ann\n\nday,price\n1,2\n", ["day", "price"]),
        ("a,b\n1,x;y;z\n2,x;y;z\n", ["a", "b"]),
        ("Price, EUR;Weight, kg\n1,5;2,5\n", ["Price, EUR", "Weight, kg"]),
        ('a,"b; c",d\n1,2,"x; y"\n', ["a", "b; c", "d"]),
        ("price\n1,5\n2,25\n", ["price"]),
        ("clubs\nChess;Art\nChess;Choir\nArt\n", ["clubs"]),
        ("a,b\n", ["a", "b"]),
        (",0,1\n0,0.5,3\n1,0.7,1\n", ["column 1", "0", "1"]),
        ("shop,2024-01,2024-02\nOslo,1,2\n", ["shop", "2024-01", "2024-02"]),
        ("who,Tea,Milk\nann,Tea,\nbob,,Milk\n", ["who", "Tea", "Milk"]),
    ],
)
def test_the_header_is_found(opened, text, names):
    assert opened(text).columns == names


def test_an_empty_line_in_a_file_of_one_column_is_a_missing_value(read):
    assert read('x\n1\n\n2\n""\n3\n\n\n') == {"x": ["1", None, "2", None, "3"]}


def test_a_category_called_total_is_kept(read):
    assert read("a,b\nTotal,1\nPart,2\nTotal,3\n")["a"] == ["Total", "Part", "Total"]


@pytest.mark.parametrize(
    "text",
    [
        "change\n(5)\n3\n4\n",
        "a,b\n(blank),(1.5)\n3,1\n4,2\n",
        "size\nL\n38\n40\n",
        "a,b,\nyes,no,late\nno,yes,\nmaybe,so,\n",
        "name,\nann,\nbob,\ncy,a note\ndi,\n",
        "fruit,n\napple,1\nfig,2\nblood orange,\n",
        "a,b,c\nx,pending,pending\ny,1,2\n",
        "fruit,n\napple,1\n\nfig,n/a\nkiwi,3\n",
        "brand,litres\nShell,40\nBP,31\nTotal,35\n",
        "age,rating\n40,Good\n31,Poor\n35,Average\n",
    ],
)
def test_a_row_of_data_is_not_taken_for_units_a_header_or_totals(read, text):
    first = text.partition(",")[0].split()[0]
    assert read(text)[first] == [line.split(",")[0] for line in text.splitlines()[1:] if line]


@pytest.mark.parametrize(
    ("text", "keys", "remark"),
    [
        ("Report\na,b\n1,2\n", {}, "row 2 is read as the header"),
        ("a,b\n(kg),(m)\n1,2\n", {}, "holds units"),
        ("a;b\nx;1.234\ny;567\nSumme;1.801\n", {"decimal": ","}, "'Summe', sums up"),
        ("a,b\nx,1\nTotal,5\n", {}, "'Total', looks like the others"),
        ("a,b\n1,2\n3,4\n", {"skip_rows": 1}, "`skip_rows` leaves out a row with numbers"),
        ("a,b\nx,1\nSource: us\n", {}, "notes below the table"),
    ],
)
def test_a_doubtful_row_is_told_of_once(read, caplog, text, keys, remark):
    caplog.set_level("INFO", "driftmon")
    assert read(text, **keys) == read(**keys)
    assert caplog.text.count(remark) == 1


@pytest.mark.parametrize("skip_rows", [0, 1, 2])
def test_the_extra_rows_of_qualtrics_are_left_out_once_whatever_is_stated(read, skip_rows):
    assert read(SPELLINGS["Qualtrics"], skip_rows=skip_rows) == TABLE


@pytest.mark.parametrize(("above", "between"), [("", ""), ("Staff survey,,\n\n", ""), ("", "\n,,\n")])
def test_qualtrics_gives_its_question_texts_below_a_title_or_among_empty_rows(opened, read, above, between):
    rows = ["Progress,Q1,Q2\n", "Progress,Fruit?,Sport?\n", '"{""ImportId"":""progress""}",x,y\n', "100,pear,golf\n"]
    assert read(above + between.join(rows)) == {"Progress": ["100"], "Q1": ["pear"], "Q2": ["golf"]}
    assert [question.title for question in opened().codebook.values()] == [None, "Fruit?", "Sport?"]


def test_a_bar_in_the_name_of_a_lone_column_is_no_separator(read):
    assert read("Q6 | Fruit?\npear\nplum\n") == {"Q6 | Fruit?": ["pear", "plum"]}


def test_quotes_inside_a_value_are_ordinary_characters(read, small_blocks):
    assert read("a,b\n" + '5" pipe,"x\ny"\n' * 50) == {"a": ['5" pipe'] * 50, "b": ["x\ny"] * 50}


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        ("x;y\n1.234;1\n2,5;1\n", {}, [1234, 2.5]),
        ("x;y\n1,234;2,5\n", {}, [1.234]),
        ("x;y\n1.234;2.5\n", {}, [1.234]),
        ('x,y\n"1,234",1\n', {}, [1234]),
        ('x,y\n"1,234",1\n"0,5",1\n', {}, [1.234, 0.5]),
        ("x\ty\n1.234\t1\n", {}, [1.234]),
        ("x\ty\n1.234\t1\n1.234.567\t1\n", {}, [1234, 1234567]),
        ('x,y\n1.234,"1,3"\n0.345,2\n', {}, [1.234, 0.345]),
        ("x;y\n1.234 €;1\n", {"decimal": ","}, [1234]),
        ("x;y\n1,234;1\n", {"decimal": "."}, [1234]),
        ("x;y\n" + "1;1\n" * 200 + "1,234;1\n0,5;1\n", {}, [1] * 200 + [1.234, 0.5]),
    ],
)
def test_the_file_settles_whether_three_digits_are_decimals(opened, text, keys, expected):
    (part,) = opened(text, **keys).parts(["x"])
    assert read_numbers(part.column("x")).values.tolist() == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "has no header"),
        ("1.5,x\n2.5,y\n", "has no header"),
        ("2024-01-01,Oslo,3\n2024-01-02,Bern,4\n", "has no header"),
        ("yes,red\nno,red\nyes,blue\n", "has no header"),
        ("x;y\n1.234;1\n", "'1.234' in the column 'x'.*`decimal`"),
        ("x\ty\n1,234\t1\n", "`decimal`"),
        ("a,b\n" + "1,2\n" * 99 + "1,2,3\n", "line 101: the row has 3 fields, but the header has 2"),
        ("a,b\nx,y\np,q,r\nz,w\n", "line 3: the row has 3 fields"),
        ("a,b\n1,2,3\n4,5,6\n", "line 2: the row has 3 fields"),
        ('a,b,c\n"x\ny",2,3\n4,5', "line 4: .* cut off"),
        ("a,b\n" + "1,2\n" * 99 + '1,"x\n3,4\n', "line 101: a quote is opened and never closed"),
        ("a,b\n1,2\n3,4" + "\0" * 99, "line 3: .* cut off"),
        ('a,b\n1,"x\n2,"y"\n', "line 2: a quote"),
        ('a,b\n1,"x\n2,"y\n', "line 2: a quote"),
        ("a,b\nZürich,1\n".encode("cp1252"), "line 2: the text is not utf-8.*`encoding`"),
        (CLEAN.encode("utf-16"), "`encoding`"),
        (CLEAN.encode("utf-16-le"), "`encoding`"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "cut off"),
        (",".join(f"c{i}" for i in range(20_001)), "the limit is 20,000"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_a_fault_is_told_with_its_file_and_line(read, small_blocks, content, message):
    with pytest.raises(SourceError, match=f"data.csv.*{message}"):
        read(content)


def test_bad_bytes_far_into_a_file_are_told_with_their_line(read):
    for row in (b"\xfc,1\n", b"\xfc,1,2\n"):
        with pytest.raises(SourceError, match=r"line 100002: .*`encoding`"):
            read(b"a,b\n" + b"x,1\n" * 100_000 + row)


def test_an_endless_row_and_a_gzip_bomb_are_refused(read, monkeypatch):
    with pytest.raises(SourceError, match="line 22: a row is longer than 16 MB"):
        read(b"a,b\n" + b"1,2\n" * 20 + b'1,"' + b"xxxxxxxxx\n" * 4_000_000)
    monkeypatch.setattr(stored, "FREE_EXPANSION", 1000)
    with pytest.raises(SourceError, match="expands to more than 500 times"):
        read(gzip.compress(b"a,b\n" + b"1,1\n" * 4_000_000))


def test_a_long_value_in_the_first_row_is_read(read):
    assert read(f"a,b\n1,{'x' * 300_000}\n2,y\n") == {"a": ["1", "2"], "b": ["x" * 300_000, "y"]}


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_read_back_as_the_csv_module_wrote_them(read, small_blocks, seed):
    rng = random.Random(seed)
    names = [f"name {place}" for place in range(rng.randint(2, 5))]
    pieces = ["a", "b c", "7", "é", '"', ",", ";", "\n", "\r\n", "\t", "|", "#N/A"]
    cell = lambda: f"<{''.join(rng.choices(pieces, k=rng.randint(0, 3)))}>"  # noqa: E731
    rows = [[str(number), *(cell() if rng.random() < 0.8 else None for _ in names[1:])] for number in range(40)]
    titles = rng.choice([[], [["Report"]], [["Report"] + [""] * (len(names) - 1), []]])
    text = io.StringIO()
    style = {"delimiter": rng.choice(",;\t|"), "quoting": rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])}
    csv.writer(text, lineterminator=rng.choice(["\n", "\r\n"]), **style).writerows([*titles, names, *rows])
    assert read(text.getvalue()) == {name: [row[place] for row in rows] for place, name in enumerate(names)}


def test_parts_keep_their_indexes_when_some_are_skipped(opened, small_blocks):
    file = opened("a,b\n" + "".join(f"{row},x\n" for row in range(100)))
    every = {part.index: part.column("a") for part in file.parts(["a", "b"])}
    assert {part.index: part.column("a") for part in file.parts(["a"], only={1, 3})} == {1: every[1], 3: every[3]}


def test_a_preview_reaches_both_ends_without_reading_all(opened, small_blocks, monkeypatch):
    monkeypatch.setattr(blocks, "_PIECE", 100)
    file = opened("a,b\n" + "".join(f"{row},x\n" for row in range(5000)))
    seen = [int(value) for part in file.preview(["a"]) for value in part.column("a").to_pylist()]
    assert (seen[0], seen[-1]) == (0, 4999)
    assert len(set(seen)) == len(seen) < 500


def test_only_data_counts_among_a_folders_files():
    names = ["a/b.CSV", "b.jsonl.gz", "part-0.snappy.parquet", "_SUCCESS", ".b.csv.crc", "csv", "README.txt"]
    assert [name for name in names if is_data_file(name)] == names[:3]


def test_archives_and_other_formats_of_tables_are_known_to_be_unreadable():
    names = ["a.csv.zip", "a.zip", "a.tar.gz", "a.XLS", "part-0.snappy.orc", "000000_0.snappy", "a.pdf.zip", "a.docx"]
    assert [name for name in names if is_unreadable(name)] == names[:-2]


def test_a_missing_file_and_an_unread_format_are_named(opened):
    with pytest.raises(SourceError, match="No such file"):
        opened()
    with pytest.raises(SourceError, match="Save it as CSV"):
        opened(b"x", "old.xls")


@pytest.mark.parametrize("name", ["data.csv", "data.jsonl"])
def test_a_damaged_file_is_read_alike_in_any_columns_or_refused_in_a_sentence(read, small_blocks, name):
    rng = random.Random(3)
    samples = list(SPELLINGS.values()) if name == "data.csv" else ['{"a": 1, "b": {"c": ["x"]}, "d": "y"}\n' * 4]
    scraps = [*(bytes([code]) for code in b'",;\t\r\n \0\xff{}[]:1'), b"null", b"Total", b"1,234", b""]
    readable = 0
    for _ in range(200):
        content = bytearray(rng.choice(samples).encode())
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(content) + 1)
            content[place : place + rng.choice([0, 0, 1, 5])] = rng.choice(scraps)
        try:
            table = read(content, name)
        except SourceError:
            continue
        readable += 1
        for column, values in table.items():
            assert len(read(name=name, columns=[column])[column]) == len(values), content
    assert readable > 10
