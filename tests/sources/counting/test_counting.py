"""Counts against pandas, on tables of every shape."""

import tempfile
import threading
from collections import Counter
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from driftmon.deadline import Deadline
from driftmon.errors import SourceError, Stopped
from driftmon.histograms.grids import Categories, Choices, Edges, Joint, Labels, around
from driftmon.histograms.snapshots import ALL_ROWS, FIRST_NAMED, POOLED
from driftmon.sources.base import WHOLE, CountRequest, Scope
from driftmon.sources.counting import batches, count, label_counter
from driftmon.sources.files import source as file_source
from driftmon.sources.formats import blocks, data_frames
from driftmon.sources.formats.delimited import Delimited
from driftmon.sources.frames import Frame, table_of
from driftmon.windows import Calendar
from tests.sources.kit import DAILY, by_label, counted, day, files, on_days, save

EDGES = Edges((-1.0, *around(0.0), 0.7, 2.0))
FEATURES = {
    "x": ((("x",),), EDGES),
    "label": ((("label",),), Labels()),
    "both": ((("x",), ("label",)), Joint((EDGES, Categories(("a", "b"))))),
}


def table(rng, rows):
    return pd.DataFrame(
        {
            # The clocks go back in Berlin on the second of these days.
            "at": pd.Timestamp("2021-10-30", tz="UTC") + pd.to_timedelta(rng.integers(0, 3 * 86400, rows), unit="s"),
            "x": np.where(rng.random(rows) < 0.5, rng.normal(size=rows), rng.choice([0, 0.7, np.nan, np.inf], rows)),
            "label": rng.choice(["a", "b", "c", "NA", None], rows),
            "shop": rng.choice(["north", "south", None], rows),
            "till": rng.integers(1, 4, rows),
            "w": rng.random(rows),
            "n": rng.integers(0, 4, rows),
        }
    )


def cells_by_pandas(frame, feature):
    bins = pd.Series(np.searchsorted(EDGES.edges, frame.x, side="right"), frame.index).where(frame.x.notna())
    if feature == "label":
        return frame.label.fillna("missing")
    if feature == "both":
        bins = (bins * 3 + frame.label.map({"a": 0, "b": 1}).fillna(2)).where(frame.label.notna())
    return bins.astype(object).fillna("missing")


def sums_by_pandas(frame, scope, segments, feature):
    frame = frame[frame.n > 0] if scope.count else frame
    starts = frame["at"].dt.tz_convert(scope.calendar.zone).dt.normalize().dt.as_unit("s").astype("int64")
    keys = zip(*(frame[name].fillna("(missing)").astype(str) for name in scope.segment_by), strict=True)
    numbers = [FIRST_NAMED + segments.index(key) if key in segments else POOLED for key in keys]
    repeats, weights = frame.n if scope.count else np.ones(len(frame)), frame.w if scope.weight else np.ones(len(frame))
    sums = Counter()
    for row, (start, cell, n, w) in enumerate(
        zip(starts, cells_by_pandas(frame, feature), repeats, weights, strict=True)
    ):
        for segment in [ALL_ROWS, *numbers[row : row + 1]]:
            sums.update({(start, segment, "rows"): n, (start, segment, cell, "counts"): n * w})
            sums.update({(start, segment, cell, "squares"): n * w * w} if scope.weight else {})
    return dict(sums)


def sums_in(snapshots, feature):
    sums = {}
    for start, snapshot in ((start, each) for (name, start), each in snapshots.items() if name == feature):
        cells = [*(snapshot.labels or range(snapshot.counts.shape[1] - 2)), "unnamed", "missing"]
        sums |= {
            (start, segment, "rows"): rows
            for segment, rows in zip(snapshot.segments, snapshot.rows, strict=True)
            if rows
        }
        for name, array in (("counts", snapshot.counts), ("squares", snapshot.squares)):
            for row, cell in np.argwhere(array) if array is not None else ():
                sums[start, snapshot.segments[row], cells[cell], name] = array[row, cell]
    return sums


def requests_for(windows):
    return [CountRequest(name, columns, grid, frozenset(windows)) for name, (columns, grid) in FEATURES.items()]


scopes = st.builds(
    Scope,
    time=st.just("at"),
    calendar=st.sampled_from([Calendar("day"), Calendar("day", "Europe/Berlin")]),
    segment_by=st.sampled_from([(), ("shop",), ("shop", "till")]),
    weight=st.sampled_from([None, "w"]),
    count=st.sampled_from([None, "n"]),
    time_format=st.none(),
    start=st.none(),
    horizon=st.just(2**37),
)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(
    scopes, st.sampled_from([1, 7, 300, 2500]), st.lists(st.sampled_from(["csv", "parquet"]), min_size=1, max_size=3)
)
def test_every_row_lands_in_the_one_cell_that_pandas_finds(scope, rows, formats):
    frame = table(np.random.default_rng(rows), rows)
    with tempfile.TemporaryDirectory() as folder:
        for place, kind in enumerate(formats):
            save(Path(folder, f"{place}.{kind}"), frame[place :: len(formats)])
        source = files(folder, scope, where={"till": ["1", "2.0", "9"]} if rows > 7 else {})
        source_index = source.index()
        named = list(source_index.segments[:4])
        snapshots = source.count(requests_for(source_index.windows), named).snapshots
        source.close()
    kept = frame[frame.till < 3] if rows > 7 else frame
    assert sum(contents.rows for contents in source_index.windows.values()) == len(kept)
    for feature in FEATURES:
        assert sums_in(snapshots, feature) == approx(sums_by_pandas(kept, scope, named, feature))


@settings(max_examples=25, derandomize=True, deadline=None)
@given(scopes, st.integers(60, 700), st.booleans(), st.randoms())
def test_counting_in_pieces_equals_counting_at_once(scope, part_rows, ordered, random):
    frame = table(np.random.default_rng(part_rows), 1500)
    frame = frame.sort_values("at") if ordered else frame
    whole = Frame(table_of(frame), scope)
    source_index = whole.index()
    at_once = whole.count(requests_for(source_index.windows), source_index.segments).snapshots
    starts, pieces = random.sample(list(source_index.windows), len(source_index.windows)), {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(data_frames, "PART_ROWS", part_rows)
        source = Frame(table_of(frame), scope)
        assert source.index() == source_index
        pieces |= source.count(requests_for(starts[:1]), source_index.segments).snapshots
        pieces |= source.count(requests_for(starts[1:2]) + requests_for(starts[2:]), source_index.segments).snapshots
    for feature in FEATURES:
        assert sums_in(pieces, feature) == approx(sums_in(at_once, feature), rel=1e-12)


def test_weighted_sums_are_the_same_to_the_last_digit_on_any_number_of_threads(monkeypatch):
    monkeypatch.setattr(data_frames, "PART_ROWS", 200)
    source, found = Frame(table_of(table(np.random.default_rng(0), 10_000)), replace(DAILY, weight="w")), []
    for threads in (1, 8, 8):
        monkeypatch.setattr(pa, "cpu_count", lambda threads=threads: threads)
        snapshots = source.count(requests_for(source.index().windows), []).snapshots
        found.append([sums_in(snapshots, feature) for feature in FEATURES])
    assert found[0] == found[1] == found[2]


@pytest.mark.parametrize("ordered", [True, False])
def test_labels_that_outgrow_their_memory_are_counted_in_several_passes(monkeypatch, ordered):
    rng = np.random.default_rng(0)
    frame = table(rng, 9000).assign(label=rng.integers(0, 900, 9000).astype(str))
    frame = frame.sort_values("at") if ordered else frame
    monkeypatch.setattr(data_frames, "PART_ROWS", 500)
    monkeypatch.setattr(count, "_BUDGET", 0)
    monkeypatch.setattr(count, "_SMALLEST_BUDGET", 20_000)
    passes = []
    source = Frame(table_of(frame), DAILY, Deadline(progress=lambda doing, done, total: passes.append(done == total)))
    snapshots = source.count(requests_for(source.index().windows), []).snapshots
    assert sum(passes) > 1
    assert sums_in(snapshots, "label") == sums_by_pandas(frame, DAILY, [], "label")


def test_a_large_text_file_is_parsed_by_the_threads_that_count_it(tmp_path, monkeypatch):
    table(np.random.default_rng(0), 6000).to_csv(tmp_path / "a.csv", index=False)
    monkeypatch.setattr(blocks, "BLOCK", 100_000)
    source = files(tmp_path, DAILY)
    windows = source.index().windows
    threads, decode = [], Delimited.decode

    def noting_its_thread(*arguments):
        threads.append(threading.current_thread().name)
        return decode(*arguments)

    monkeypatch.setattr(Delimited, "decode", noting_its_thread)
    source.count(requests_for(windows), [])
    assert len(threads) > 1 and all(name.startswith("counting") for name in threads)


def test_a_feature_with_too_many_values_fails_alone(monkeypatch):
    monkeypatch.setattr(count, "_BUDGET", 0)
    monkeypatch.setattr(count, "_SMALLEST_BUDGET", 1000)
    monkeypatch.setattr(label_counter, "MOST_BYTES_OF_A_WINDOW", 2000)
    source = Frame(table_of(pd.DataFrame({"x": 1.0, "label": np.arange(500)})), Scope())
    counts = source.count(requests_for([WHOLE]), [])
    assert "500 distinct values" in counts.errors["label"]
    assert {feature for feature, _ in counts.snapshots} == {"x", "both"}


def test_a_column_that_cannot_be_read_fails_alone(tmp_path):
    damaged = pa.array([b"caf\xe9"]).view(pa.string())
    pyarrow.parquet.write_table(pa.table({"x": damaged, "label": ["a"]}), tmp_path / "a.parquet")
    source = files(tmp_path, Scope())
    source.index()
    counts = source.count(requests_for([WHOLE]), [])
    assert (set(counts.errors), list(counts.snapshots)) == ({"x", "both"}, [("label", WHOLE)])


@pytest.mark.parametrize("kind", ["float16", "float32", "float64", "Float32", "str", "category"])
def test_a_value_on_an_edge_lands_above_it_however_it_is_stored(kind):
    frame = pd.DataFrame({"x": pd.Series([0.7, 0.1, 0.5, None] * 1000).astype(kind)})
    (snapshot,) = counted(Frame(table_of(frame), Scope()), "x", Edges((0.1, *around(0.7)))).values()
    assert snapshot.counts.tolist() == [[0, 2000, 1000, 0, 0, 1000]]


def test_text_among_numbers_is_told_from_missing_values():
    frame = pd.DataFrame({"x": [1, "3", "#DIV/0!", "n/a", None, -np.inf]})
    (snapshot,) = counted(Frame(table_of(frame), Scope()), "x", Edges((2.0,))).values()
    assert snapshot.counts.tolist() == [[2, 1, 1, 2]]


def test_rows_with_bad_weights_are_set_aside_and_told_of(tmp_path):
    path = save(tmp_path / "a.csv", on_days(1, 1, 1, 1, 1, x="a", w=["2", "", "-1", "heavy", "0"]))
    source = files(path, replace(DAILY, weight="w"))
    assert source.index().windows[day(1)].rows == 5
    counts = source.count([CountRequest("x", (("x",),), Labels(), frozenset([day(1)]))], [])
    assert (counts.snapshots["x", day(1)].rows.tolist(), by_label(counts.snapshots["x", day(1)])) == ([2], {"a": 2})
    assert counts.set_aside == [
        f"Set aside 3 rows whose 'w' is negative or not a number, such as '-1' in {path.as_posix()}."
    ]


@pytest.mark.parametrize("grid", [Labels(), Edges((0.0,))])
def test_a_window_whose_rows_count_for_nothing_has_an_empty_snapshot(tmp_path, grid):
    source = files(save(tmp_path / "a.csv", on_days(1, 2, 3, x=1, n=[0, 2, -1])), replace(DAILY, count="n"))
    assert [each.rows.tolist() for each in counted(source, "x", grid).values()] == [[0], [2], [0]]


@pytest.mark.parametrize("grid", [Labels(), Choices((";",)), Edges((0.0,))])
def test_a_column_that_a_file_lacks_is_missing_unless_the_whole_window_lacks_it(tmp_path, grid):
    save(tmp_path / "asked.csv", on_days(2, 3, x=1))
    save(tmp_path / "not asked.csv", on_days(1, 2, 2, y=1))
    found = counted(files(tmp_path), "x", grid)
    assert {start: (each.rows[0], each.counts[0, -1]) for start, each in found.items()} == {
        day(2): (3, 2),
        day(3): (1, 0),
    }


def test_small_files_are_gathered_and_large_ones_are_not_with_the_same_counts(tmp_path, monkeypatch):
    frame, scope = table(np.random.default_rng(0), 2000), replace(DAILY, weight="w", segment_by=("shop",))
    for place, (first, end) in enumerate(pairwise([*range(0, 400, 20), 1200, 1210, 2000])):
        save(tmp_path / f"{place:02}.{'csv' if place == 5 else 'parquet'}", frame[first:end])
    monkeypatch.setattr(file_source, "_SMALL_FILE", 12_000)
    monkeypatch.setattr(batches, "_GATHERED_TABLES", 8)
    source = files(tmp_path, scope)
    source_index = source.index()
    snapshots = source.count(requests_for(source_index.windows), source_index.segments).snapshots
    for feature in FEATURES:
        assert sums_in(snapshots, feature) == approx(sums_by_pandas(frame, scope, source_index.segments, feature))


def test_each_file_is_read_by_the_name_that_it_has_for_a_column(tmp_path):
    save(tmp_path / "old.csv", on_days(1, Fruit="fig").rename(columns={"at": "AT"}))
    save(tmp_path / "new.csv", on_days(1, favourite="kiwi", fruit="never read"))
    source = files(tmp_path)
    tally = CountRequest("it", (("favourite", "fruit"),), Labels(), frozenset(source.index().windows))
    assert by_label(source.count([tally], []).snapshots["it", day(1)]) == {"fig": 1, "kiwi": 1}


def test_a_stopped_count_leaves_no_thread_behind(monkeypatch):
    monkeypatch.setattr(data_frames, "PART_ROWS", 50)
    deadline = Deadline(progress=lambda doing, done, total: deadline.stop.set())
    source = Frame(table_of(table(np.random.default_rng(0), 2000)), DAILY, deadline)
    with pytest.raises(Stopped):
        source.count(requests_for(source.index().windows), [])
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("counting")]


def test_a_frame_may_hold_whatever_pandas_can():
    frame = pd.DataFrame(
        {
            0: pd.period_range("2024-01", periods=2, freq="M"),
            "cut": pd.cut([1, 9], [0, 5, 10]),
            "nullable": pd.array([1, None], "Int8"),
            "wait": pd.to_timedelta([1500, None], "ms"),
            "huge": [10**30, None],
            "sparse": pd.arrays.SparseArray([0, 1]),
        }
    )
    source = Frame(table_of(frame), Scope())
    assert {name: by_label(counted(source, name, Labels())[WHOLE]) for name in source.columns()} == {
        "0": {"2024-01": 1, "2024-02": 1},
        "cut": {"(0, 5]": 1, "(5, 10]": 1},
        "nullable": {"1": 1, "missing": 1},
        "wait": {"1.5": 1, "missing": 1},
        "huge": {str(10**30): 1, "missing": 1},
        "sparse": {"0": 1, "1": 1},
    }


def test_a_frame_with_two_columns_of_one_name_is_refused():
    with pytest.raises(SourceError, match="two columns named 'x'"):
        Frame(table_of(pd.DataFrame([[1, 2]], columns=["x", "x"])), Scope())
