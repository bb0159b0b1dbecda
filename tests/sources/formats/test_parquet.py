import gzip
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from driftmon.errors import SourceError
from driftmon.sources.formats import parquet


@pytest.fixture(params=["whole", "by column"])
def either_way(request, monkeypatch):
    monkeypatch.setattr(parquet, "_FEW_ROWS", 5000 if request.param == "whole" else 0)


def saved(columns, **options):
    sink = pa.BufferOutputStream()
    pq.write_table(pa.table(columns), sink, **options)
    return sink.getvalue().to_pybytes()


def test_struct_fields_and_lists_are_columns(read, either_way):
    content = saved(
        {"in": [{"a": 1, "b": {"c": "x"}}, None], "tags": [["p"], None], "in.d": [1, 2], "x": [[{"y": 1}]] * 2}
    )
    expected = {"in.a": [1, None], "in.b.c": ["x", None], "tags": [["p"], None], "in.d": [1, 2]}
    assert read(content, "a.parquet") == read(gzip.compress(content), "a.parquet.gz") == read(content, "a") == expected


def test_tiny_row_groups_make_one_part_with_text_as_a_dictionary(opened):
    labels = [f"label {row % 7}" for row in range(6000)]
    file = opened(saved({"a": labels}, row_group_size=100), "a.parquet")
    (part,) = file.parts(["a"])
    assert pa.types.is_dictionary(part.column("a").type)
    assert (file.rows, part.rows, part.column("a").to_pylist()) == (6000, 6000, labels)


def test_a_huge_row_group_comes_in_slices_that_can_be_skipped(opened, monkeypatch):
    monkeypatch.setattr(parquet, "_MOST_ROWS", 100)
    monkeypatch.setattr(parquet, "_FEW_ROWS", 0)
    file = opened(saved({"a": range(700), "b": ["x"] * 700}, row_group_size=350), "a.parquet")
    every = {part.index: part.column("a").to_pylist() for part in file.parts(["a", "b"])}
    assert max(map(len, every.values())) == 100
    assert [value for values in every.values() for value in values] == list(range(700))
    assert {part.index: part.column("a").to_pylist() for part in file.parts(["a"], {5})} == {5: every[5]}


def test_threads_decode_parts_at_once(opened):
    file = opened(saved({"a": range(1_000_000)}, row_group_size=100_000), "a.parquet")
    with ThreadPoolExecutor(4) as pool:
        arrays = list(pool.map(lambda part: part.column("a"), file.parts(["a"])))
    assert pa.concat_arrays(arrays).equals(pa.array(range(1_000_000)))


def test_a_preview_takes_from_all_over_a_large_file(opened, monkeypatch):
    monkeypatch.setattr(parquet, "_PREVIEW_CELLS", 100)
    file = opened(saved({"a": range(1_000_000)}, row_group_size=100_000), "a.parquet")
    seen = [value for part in file.preview(["a"]) for value in part.column("a").to_pylist()]
    assert (len(seen), min(seen), max(seen) // 100_000) == (100, 0, 9)


@pytest.mark.parametrize("kind", [pa.binary(), pa.string_view()])
def test_text_stored_as_bytes_or_views_is_plain_text(opened, either_way, kind):
    (part,) = opened(saved({"a": pa.array(["Zürich", None], kind)}), "a.parquet").parts(["a"])
    assert part.column("a").take([1, 0]).to_pylist() == [None, "Zürich"]


def test_bytes_that_are_no_text_stay_bytes(read, either_way):
    assert read(saved({"a": [b"\xff"]}), "a.parquet") == {"a": [b"\xff"]}


@pytest.mark.parametrize(("writer", "zone"), [("org.apache.spark.version", UTC), ("another", None)])
def test_the_int96_times_of_spark_are_in_utc(read, tmp_path, either_way, writer, zone):
    table = pa.table({"at": [datetime(2024, 3, 1, 5)]})
    options = {"use_deprecated_int96_timestamps": True, "store_schema": False}
    with pq.ParquetWriter(tmp_path / "a.parquet", table.schema, **options) as file:
        file.write_table(table)
        file.add_key_value_metadata({writer: "3.5.1"})
    assert read(name="a.parquet") == {"at": [datetime(2024, 3, 1, 5, tzinfo=zone)]}


def test_an_interval_is_its_seconds(read, tmp_path, either_way):
    rows = duckdb.sql("SELECT unnest([INTERVAL '1 day 1.5 seconds', NULL]) AS wait")
    rows.write_parquet(str(tmp_path / "a.parquet"))
    assert read(name="a.parquet") == {"wait": [86_401.5, None]}


def test_a_file_without_rows_has_no_parts(read):
    assert read(saved({"a": pa.array([], pa.int64())}), "a.parquet") == {"a": []}


def test_a_cut_off_or_damaged_file_is_named(read, either_way):
    content = saved({"a": range(1000)})
    for broken in (content[:-20], content[:4] + bytes(200) + content[204:]):
        with pytest.raises(SourceError, match=r"a\.parquet cannot be read as Parquet"):
            read(broken, "a.parquet")
