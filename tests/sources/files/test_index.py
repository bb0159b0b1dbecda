import os
import pickle
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from driftmon.deadline import Deadline
from driftmon.errors import SourceChanged, SourceError, Stopped
from driftmon.histograms.grids import Labels
from driftmon.sources.base import WHOLE, CountRequest, MemoryNotes, Scope
from driftmon.sources.formats.parquet import Parquet
from driftmon.windows import Calendar
from tests.sources.kit import DAILY, StoredNotes, by_label, counted, day, files, on_days, rows_by_window, save

BY_SHOP = replace(DAILY, segment_by=("shop",))


def x_on(*days):
    return [CountRequest("x", (("x",),), Labels(), frozenset(map(day, days)))]


@pytest.fixture
def folder(tmp_path):
    for name, days in {"a.csv": (1, 2), "b.parquet": (2, 2, 4), "c.csv": (3,)}.items():
        save(tmp_path / "data" / name, on_days(*days, x="one", shop=name))
    return tmp_path / "data"


def test_an_index_gives_each_window_its_rows_and_files(folder):
    index = files(folder).index()
    assert rows_by_window(index) == {day(1): 1, day(2): 3, day(3): 1, day(4): 1}
    assert (index.oldest, index.windows[day(2)].files) == (day(1), {"a.csv", "b.parquet"})


def test_without_time_all_rows_are_one_window(folder):
    assert rows_by_window(files(folder, Scope()).index()) == {WHOLE: 6}


def test_unchanged_files_are_not_opened_again_and_nothing_is_written(folder, opened):
    notes = StoredNotes()
    first = files(folder, BY_SHOP, notes).index()
    opened.clear()
    source, writes = files(folder, BY_SHOP, notes), notes.writes
    assert (source.index(), source.columns()) == (first, ["at", "x", "shop"])
    assert (opened, notes.writes) == ([], writes)


def test_a_run_with_nothing_new_imports_neither_numpy_nor_pyarrow(tmp_path):
    save(tmp_path / "land=NO/at=2024-01-02/a.csv", {"shop": ["a"]})
    save(tmp_path / "land=SE/at=2024-01-02/a.csv", {"shop": ["a"]})
    arguments = (tmp_path, replace(BY_SHOP, start=day(1)), MemoryNotes())
    files(*arguments, where={"land": ["NO"]}).index()
    script = """if True:
        import pickle, sys
        from driftmon.config import FileSource
        from driftmon.sources import open_source
        path, scope, notes = pickle.load(sys.stdin.buffer)
        index = open_source(FileSource(path=str(path), where={"land": ["NO"]}), scope, notes).index()
        print(len(index.windows), {"numpy", "pyarrow"} & set(sys.modules))"""
    done = subprocess.run(
        [sys.executable, "-c", script], input=pickle.dumps(arguments), capture_output=True, check=True
    )
    assert done.stdout.strip() == b"1 set()"


def test_a_changed_file_changes_the_stamps_of_its_own_windows_only(folder, opened):
    notes = StoredNotes()
    before = files(folder, notes=notes).index().windows
    save(folder / "a.csv", on_days(1, 2, x="other"))
    opened.clear()
    after = files(folder, notes=notes).index().windows
    assert opened == ["a.csv"]
    assert {start for start in after if after[start].stamp != before[start].stamp} == {day(1), day(2)}


def test_moving_the_folder_changes_nothing(folder, opened):
    notes = StoredNotes()
    before = files(folder, notes=notes).index()
    opened.clear()
    assert files(folder.rename(folder.with_name("moved")) / "*", notes=notes).index() == before
    assert not opened


def test_a_file_that_is_gone_leaves_no_note(folder):
    notes = StoredNotes()
    save(folder / "d.csv", on_days(5, secret=1))
    files(folder, notes=notes).index()
    (folder / "d.csv").unlink()
    assert day(5) not in files(folder, notes=notes).index().windows
    assert "secret" not in str(notes.texts) and "d.csv" not in str(notes.texts)


def test_other_settings_are_not_answered_from_old_notes(folder):
    notes = StoredNotes()
    files(folder, notes=notes).index()
    assert rows_by_window(files(folder, replace(DAILY, start=day(4)), notes).index()) == {day(4): 1}
    assert rows_by_window(files(folder, notes=notes, where={"shop": ["c.csv"]}).index()) == {day(3): 1}
    assert rows_by_window(files(folder, replace(DAILY, calendar=Calendar("year")), notes).index()) == {day(1): 6}


def test_indexing_that_is_stopped_goes_on_where_it_was(tmp_path, opened):
    for number in range(1, 31):
        save(tmp_path / f"{number:02}.csv", on_days(number))
    notes = StoredNotes()
    deadline = Deadline(progress=lambda doing, done, total: done == 10 and deadline.stop.set())
    with pytest.raises(Stopped):
        files(tmp_path, notes=notes, deadline=deadline).index()
    opened.clear()
    assert len(files(tmp_path, notes=notes).index().windows) == 30
    assert min(opened) == "11.csv"


def test_a_count_opens_only_the_files_with_rows_in_its_windows(folder, opened):
    notes = StoredNotes()
    files(folder, notes=notes).index()
    source = files(folder, notes=notes)
    source.index()
    opened.clear()
    assert list(source.count(x_on(3), []).snapshots) == [("x", day(3))]
    assert opened == ["c.csv"]


def test_a_count_reads_only_the_row_groups_that_overlap_its_windows(tmp_path, monkeypatch):
    frame = pd.DataFrame({"at": np.repeat([day(1), day(2), day(3)], 150_000), "x": 1})
    source = files(save(tmp_path / "a.parquet", frame, row_group_size=150_000))
    source.index()
    read, read_column = set(), Parquet.read_column
    monkeypatch.setattr(Parquet, "read_column", lambda *given: read.update(given[1]) or read_column(*given))
    assert source.count(x_on(2), []).snapshots["x", day(2)].rows.tolist() == [150_000]
    assert read == {1}


def test_rows_with_unreadable_or_future_times_are_set_aside_until_their_day_comes(tmp_path):
    path = save(tmp_path / "a.csv", {"at": ["2024-01-01", "", "soon", "2024-01-09"], "x": 1})
    notes = StoredNotes()
    index = files(path, replace(DAILY, horizon=day(5)), notes).index()
    assert rows_by_window(index) == {day(1): 1}
    assert index.set_aside == [
        f"Set aside 2 rows whose 'at' cannot be read as a time, such as 'soon' in {path.as_posix()}.",
        "Set aside 1 row whose 'at' lies in the future, such as 2024-01-09T00:00:00Z.",
    ]
    assert files(path, replace(DAILY, horizon=day(6)), notes).index() == index
    assert rows_by_window(files(path, replace(DAILY, horizon=day(9)), notes).index()) == {day(1): 1, day(9): 1}


def test_a_file_in_which_no_time_can_be_read_is_an_error(folder):
    with pytest.raises(SourceError, match=r"No value of 'at' in .*d.csv can be read as a time, such as 'soon'"):
        files(save(folder / "d.csv", {"at": ["soon"]}).parent).index()
    with pytest.raises(SourceError, match="since all are empty"):
        files(save(folder / "d.csv", {"at": [None], "x": 1})).index()


def test_the_order_of_day_and_month_is_settled_by_any_file_and_remembered(tmp_path):
    notes = StoredNotes()
    save(tmp_path / "0.parquet", on_days(1))
    save(tmp_path / "1.csv", {"at": ["02/01/2024"]})
    with pytest.raises(SourceError, match=r"1.csv.*time_format"):
        files(tmp_path, notes=notes).index()
    save(tmp_path / "2.csv", {"at": ["13/01/2024"]})
    assert set(files(tmp_path, notes=notes).index().windows) == {day(1), day(2), day(13)}
    save(tmp_path / "3.csv", {"at": ["03/01/2024"]})
    assert set(counted(files(tmp_path, notes=notes), "at", Labels())) == set(map(day, (1, 2, 3, 13)))


def test_files_may_differ_in_their_order_of_day_and_month_only_while_each_shows_its_own(tmp_path, opened):
    notes = StoredNotes()
    save(tmp_path / "1.csv", {"at": ["13/01/2024"]})
    save(tmp_path / "2.csv", {"at": ["01/14/2024", "01/04/2024"]})
    assert set(files(tmp_path, notes=notes).index().windows) == {day(4), day(13), day(14)}
    opened.clear()
    files(tmp_path, notes=notes).index()
    assert not opened
    save(tmp_path / "3.csv", {"at": ["01/05/2024"]})
    for _ in range(2):
        with pytest.raises(SourceError, match=r"3\.csv could have either, while 1\.csv has the day first"):
            files(tmp_path, notes=notes).index()


@pytest.mark.parametrize(
    "scope, where",
    [(replace(DAILY, **{key: "shpo"}), {}) for key in ("time", "weight", "count")]
    + [(replace(DAILY, segment_by=("shpo",)), {}), (DAILY, {"shpo": ["a"]})],
)
def test_a_column_that_the_scope_needs_must_be_there(folder, scope, where):
    with pytest.raises(SourceError, match=r"has no column 'shpo'. Did you mean 'shop'"):
        files(folder, scope, where=where).index()


def test_segments_arrive_by_window_and_then_by_size_over_all_files(tmp_path):
    save(tmp_path / "a.csv", on_days(2, 2, 2, 2, 1, 1, 1, shop=["late"] * 4 + ["b", "b", "TRUE"]))
    save(tmp_path / "b.parquet", on_days(1, 1, shop=True))
    save(tmp_path / "c.csv", on_days(1, x=1))
    assert files(tmp_path, BY_SHOP).index().segments == [("true",), ("b",), ("(missing)",), ("late",)]


def test_of_very_many_segments_the_largest_hundred_are_named_and_notes_stay_small(tmp_path):
    shops = np.concatenate([np.arange(50_000), np.arange(49_900, 50_000)])
    notes = StoredNotes()
    source = files(save(tmp_path / "a.parquet", {"at": day(1), "shop": shops, "x": 1}), BY_SHOP, notes)
    assert source.index().segments == [(str(shop),) for shop in range(49_900, 50_000)]
    assert len(str(notes.texts)) < 20_000
    assert counted(source, "x", Labels())[day(1)].rows.tolist() == [50_100, 49_900] + [2] * 100


@pytest.mark.parametrize("text", ["at,x\n2024-01-01,new\n" + "2024-01-02,new\n" * 9, 'at,x\n"cut', None])
def test_a_file_that_is_rewritten_after_indexing_must_be_read_again(folder, text):
    notes = StoredNotes()
    files(folder, notes=notes).index()
    source = files(folder, notes=notes)
    source.index()
    (folder / "a.csv").unlink() if text is None else (folder / "a.csv").write_text(text, encoding="utf-8")
    with pytest.raises(SourceChanged, match=r"a\.csv changed"):
        source.count(x_on(2), [])


def test_a_log_that_keeps_growing_is_counted_and_then_counted_again(folder):
    notes, path = StoredNotes(), folder / "c.csv"
    source = files(path, notes=notes)
    before = source.index()
    with path.open("a", encoding="utf-8", newline="") as log:
        log.write(f"2024-01-03,two,c.csv{os.linesep}")
    assert by_label(source.count(x_on(3), []).snapshots["x", day(3)])["one"] == 1
    assert source.index().windows[day(3)].stamp != before.windows[day(3)].stamp
    assert by_label(source.count(x_on(3), []).snapshots["x", day(3)]) == {"one": 1, "two": 1}


@pytest.mark.parametrize(
    ("name", "header", "line"),
    [("app.jsonl", "", '{"at": "2024-01-03", "x": "one"}\n'), ("app.csv", "at,x\n", "2024-01-03,one\n")],
)
def test_a_log_is_counted_up_to_the_line_that_is_being_written(tmp_path, name, header, line):
    notes, path = StoredNotes(), tmp_path / name

    def counted_after(text):
        path.write_bytes((header + text).encode())
        return by_label(counted(files(path, notes=notes), "x", Labels())[day(3)])["one"]

    # Until it has grown, it might as well be an export that was cut off.
    with pytest.raises(SourceError, match="still being written"):
        counted_after(30 * line + line[:9])
    assert counted_after(31 * line + line[:9]) == 31
    assert "unfinished" in files(path, notes=notes).index().set_aside[0]
    assert by_label(counted(files(path, notes=notes), "x", Labels())[day(3)]) == {"one": 31}
    assert counted_after(32 * line + line.rstrip()) == 33
    # It is rotated.
    assert counted_after(20 * line + line[:9]) == 20
    with pytest.raises(SourceError):
        counted_after(20 * line + line[:9] + "\n" + line + line[:9])
