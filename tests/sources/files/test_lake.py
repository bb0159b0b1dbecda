import pickle
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pyiceberg.manifest import DataFileContent

from driftmon.errors import SourceError
from driftmon.histograms.grids import Labels
from driftmon.sources.formats import parquet
from tests.sources.files.lakes import LAKES, Delta, Iceberg
from tests.sources.kit import DAILY, StoredNotes, by_label, counted, day, files, on_days, rows_by_window


@pytest.fixture(params=LAKES)
def lake(request):
    return request.param


@pytest.fixture
def table(lake, tmp_path):
    table = lake(tmp_path)
    table.append(on_days(1, 1, 1, shop=["a/b %", "c", None], x=["p", "q", "q"]))
    table.append(on_days(2, 2, shop="c", x=["p", "q"]))
    return table


def labels(path, column, **options):
    return {start: by_label(each) for start, each in counted(files(path, **options), column, Labels()).items()}


def test_only_live_rows_count_and_partitions_are_columns(table):
    table.delete("x = 'q' AND shop = 'c'")
    assert labels(table.path, "shop") == {day(1): {"a/b %": 1, "missing": 1}, day(2): {"c": 1}}


def test_a_table_is_read_where_it_is_now(table, tmp_path):
    moved = shutil.move(table.path, tmp_path / "moved here")
    assert labels(moved, "x")[day(2)] == {"p": 1, "q": 1}


def test_only_new_files_are_opened_and_only_their_windows_change(table, opened):
    notes = StoredNotes()
    before = files(table.path, notes=notes).index().windows
    table.append(on_days(3, shop="c", x="p", added=1))
    opened.clear()
    after = files(table.path, notes=notes).index().windows
    assert len(opened) == 1 and after == {**before, day(3): after[day(3)]}


def test_where_passes_partitions_over_unopened(table, opened):
    assert labels(table.path, "x", where={"shop": ["a/b %"]}) == {day(1): {"p": 1}}
    assert len(opened) == 1


def test_a_table_without_rows_has_no_windows(table):
    table.delete("x IS NOT NULL")
    assert not files(table.path).index().windows


def test_a_renamed_column_has_its_present_name_in_old_files_too(lake, tmp_path):
    table = lake(tmp_path, {"delta.columnMapping.mode": "name"})
    table.append(on_days(1, shop="c", x="p", inner=[{"y": "q"}]))
    notes = StoredNotes()
    files(table.path, notes=notes).index()
    table.rename("x", "z")
    source = files(table.path, notes=notes)
    assert by_label(counted(source, "z", Labels())[day(1)]) == {"p": 1}
    assert sorted(source.columns()) == ["at", "inner.y", "shop", "z"]


@pytest.mark.parametrize("most_rows", [1000, 7], ids=["whole", "in slices"])
def test_rows_that_are_deleted_without_rewriting_their_file_do_not_count(lake, tmp_path, monkeypatch, most_rows):
    monkeypatch.setattr(parquet, "_MOST_ROWS", most_rows)
    monkeypatch.setattr(parquet, "_FEW_ROWS", most_rows)
    table = lake(tmp_path, {"delta.enableDeletionVectors": "true"})
    table.append(on_days(*np.repeat([1, 2], 20), shop="a b", x=range(40)))
    link = tmp_path / "a link"
    link.symlink_to(table.path)
    notes = StoredNotes()
    for deleted in ([0, 21], [0, 8, 21, 22, 30]):
        table.delete_rows(deleted)
        found = labels(link, "x", notes=notes)
        assert sorted(map(int, [*found[day(1)], *found[day(2)]])) == sorted(set(range(40)) - set(deleted))


def test_equality_deletes_are_refused(tmp_path):
    table = Iceberg(tmp_path)
    table.append(on_days(1, shop="c"))
    table.delete_rows([0], DataFileContent.EQUALITY_DELETES)
    with pytest.raises(SourceError, match="equality delete files"):
        files(table.path).index()


def test_the_version_hint_names_an_iceberg_tables_version(tmp_path):
    table = Iceberg(tmp_path)
    table.append(on_days(1, shop="c"))
    first = max(table.path.glob("metadata/*.metadata.json")).name
    table.append(on_days(2, shop="c"))
    for hint in (first, first.removesuffix(".metadata.json"), f"{int(first[:5])}\n"):
        (table.path / "metadata/version-hint.text").write_text(hint)
        assert rows_by_window(files(table.path).index()) == {day(1): 1}


def test_a_partition_of_times_dates_the_rows(tmp_path):
    table = Delta(tmp_path)
    table.append(pd.DataFrame({"shop": [pd.Timestamp("2024-01-02 23:00Z")], "x": 1}))
    assert rows_by_window(files(table.path, replace(DAILY, time="shop")).index()) == {day(2): 1}


def test_a_damaged_log_is_an_error_that_names_the_format(table):
    max(table.path.glob("*/*.json")).write_text('{"add": {"pa')
    with pytest.raises(SourceError, match=f"log of the {type(table).__name__} table"):
        files(table.path).index()


def test_a_missing_library_is_named_with_its_extra(table, monkeypatch):
    name = type(table).__name__.lower()
    monkeypatch.delitem(sys.modules, f"driftmon.sources.files.lake.{name}", raising=False)
    for library in ("deltalake", "pyiceberg.io"):
        monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(SourceError, match=rf'pip install "\.\[{name}\]"'):
        files(table.path).index()


def test_a_table_with_nothing_new_imports_neither_numpy_nor_pyarrow(table):
    notes = StoredNotes()
    files(table.path, notes=notes).index()
    program = """if True:
        import pickle, sys
        from driftmon.config import FileSource
        from driftmon.sources import open_source
        from driftmon.sources.base import MemoryNotes
        path, scope, stored = pickle.load(sys.stdin.buffer)
        notes = MemoryNotes()
        notes.write(stored)
        assert len(open_source(FileSource(path=path), scope, notes).index().windows) == 2
        assert not {"numpy", "pyarrow"} & sys.modules.keys()
    """
    given = pickle.dumps((str(table.path), DAILY, notes.read()))
    subprocess.run([sys.executable, "-c", program], input=given, check=True)
