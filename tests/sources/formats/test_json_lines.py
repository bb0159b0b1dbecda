import gzip
import json

import pandas as pd
import pytest

from driftmon.errors import SourceError
from driftmon.sources.formats import json_lines


def lines(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_nested_fields_and_lists_are_columns(read):
    text = lines({"in": {"a": 1, "b": {"c": "x"}}, "tags": [], "a.b": True}, {"in": None, "tags": ["p", "q"]})
    expected = {"in.a": [1, None], "in.b.c": ["x", None], "tags": [[], ["p", "q"]], "a.b": [True, None]}
    assert read(text, "a.jsonl") == expected


def test_times_keep_their_text_and_large_identifiers_their_digits(read):
    record = {"t": "2024-01-01T00:00:00+02:00", "id": 2**60 + 1}
    assert read(lines(record), "a.jsonl") == {key: [value] for key, value in record.items()}


def test_a_field_whose_type_varies_becomes_text(read):
    values = [1, "n/a", 2.5, True, None, {"x": "y"}]
    found = read(lines(*({"a": value} for value in values)), "a.jsonl", columns=["a"])
    assert found == {"a": ["1", "n/a", "2.5", "true", None, '{"x": "y"}']}
    assert read(lines(*({"a": value} for value in values[:5])), "a.jsonl") == {"a": found["a"][:5]}
    assert read(lines({"a": "x"}, {"a": ["y", 1]}, {}), "a.jsonl") == {"a": [["x"], ["y", "1"], None]}


def test_a_field_on_one_line_deep_in_the_file_is_found(opened):
    filler = lines({"a": "x" * 200}) * 10_000
    file = opened(gzip.compress((filler + lines({"in": {"rare": 7}}) + filler).encode()), "a.jsonl.gz")
    assert (file.find(["absent"]), file.find(["new", "in.rare"])) == (None, "in.rare")
    assert [each for part in file.parts(["in.rare"]) for each in part.column("in.rare").drop_null().to_pylist()] == [7]


def test_the_keys_of_a_map_are_not_listed_but_can_be_named(opened):
    file = opened(lines(*({"a": 1, "scores": {f"user {row}": 1}} for row in range(1000))), "a.jsonl")
    assert file.columns == ["a"]
    assert file.find(["scores.user 7"]) == "scores.user 7"


def test_a_field_that_begins_late_in_a_compressed_file_is_listed_once_that_is_read(opened):
    file = opened(gzip.compress((lines({"a": "x" * 200}) * 10_000 + lines({"b": 1})).encode()), "a.jsonl.gz")
    assert sum(part.rows for part in file.parts(["a"])) == 10_001
    assert file.columns == ["a", "b"]


def test_a_field_that_is_a_list_in_one_late_record_is_a_list_in_all(read):
    text = lines({"a": "é"}, {"a": None}, {"a": 1.50}) * 400 + lines({"a": ["p", 2]})
    assert read(text, "a.jsonl") == {"a": [["é"], None, ["1.5"]] * 400 + [["p", "2"]]}


def test_half_a_character_does_no_harm(read):
    assert read(lines({"a\ud800": "x\ud800"}), "a.jsonl") == {"a?": ["x?"]}


def test_a_field_that_begins_late_is_listed(opened):
    assert opened(lines({"a": "x" * 200}) * 10_000 + lines({"b": 1}), "a.jsonl").columns == ["a", "b"]


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff{"a": "x"}\r\n\r\n{"a": "y"}',
        '{"a": "x"}\r{"a": "y"}\r',
        '[\n {"a": "x"},\n {"a": "y"}\n]',
        '{"a": "w", "a": "x"}\n{"a": "y"}\n',
    ],
)
def test_other_spellings_give_the_same_rows(read, text):
    assert read(text, "a.json") == {"a": ["x", "y"]}


@pytest.mark.parametrize(
    ("last", "message"),
    [
        (b'{"a": "x', "not JSON.*still being written"),
        (b'{"a": x}\n', "not JSON.*mend or remove"),
        (b"[1]\n", "no JSON object"),
        (b"null\n", "no JSON object"),
        (b'{"a": "\xfc"}\n', "`encoding`"),
        (b'{"a":' + b"[" * 100_000 + b"\n", "nested too deeply"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_a_bad_line_is_told_with_its_number(read, last, message):
    with pytest.raises(SourceError, match=f"a.jsonl, line 30001: .*{message}"):
        read(lines({"a": "x"}).encode() * 30_000 + last, "a.jsonl")


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_an_array_is_read_however_it_is_laid_out(read, indent):
    text = json.dumps([{"a": "x], y\n"}, {"a": "z", "b": ["é"]}], indent=indent, ensure_ascii=False)
    assert read(f" {text}\n".replace("\n", "\r\n"), "a.json") == {"a": ["x], y\n", "z"], "b": [None, ["é"]]}
    with pytest.raises(SourceError, match="not JSON"):
        read(text[:-1], "a.json")


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "records", "table"])
def test_each_layout_of_pandas_gives_the_same_rows(read, orient, indent):
    table = {"city": ["Oslo", None, "Bern"], "rain": [1.5, 2, None]}
    assert read(pd.DataFrame(table).to_json(orient=orient, indent=indent), "a.json", columns=list(table)) == table


def test_an_index_of_times_is_a_column(read):
    frame = pd.DataFrame({"x": [1, 2]}, pd.to_datetime(["2024-01-01", "2024-01-02"]))
    assert [time[:10] for time in read(frame.to_json(date_format="iso"), "a.json")["index"]] == [
        "2024-01-01",
        "2024-01-02",
    ]


def test_an_object_that_is_no_table_is_one_record(read):
    assert read('{"a": 1, "b": {"c": "x"}, "items": [{"d": 2}]}', "a.json") == {"a": [1], "b.c": ["x"]}


@pytest.mark.parametrize(("orient", "message"), [("columns", "rows or its columns"), ("values", "no names")])
def test_a_layout_that_would_take_a_guess_is_refused(read, orient, message):
    with pytest.raises(SourceError, match=message):
        read(pd.DataFrame({"x": [1, 2], "y": [3, 4]}, ["ann", "bob"]).to_json(orient=orient), "a.json")


def test_large_whole_numbers_after_small_ones_keep_their_digits(read):
    codes = [7, 2**53, 2**53 + 1]
    assert read(lines(*({"a": code} for code in codes)), "a.jsonl") == {"a": list(map(str, codes))}


def test_a_large_array_is_refused(read, monkeypatch):
    monkeypatch.setattr(json_lines, "LARGEST_JSON_DOCUMENT", 100)
    with pytest.raises(SourceError, match="one object on each line"):
        read(json.dumps([{"a": 1}] * 100), "a.json")
