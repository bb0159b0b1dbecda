from dataclasses import replace

import pandas as pd
import pytest

from driftmon.histograms.grids import Choices, Labels
from driftmon.sources.base import WHOLE, Scope
from driftmon.sources.frames import Frame, table_of
from tests.sources.kit import by_label, counted


def snapshot(grid, scope=Scope(), **columns):  # noqa: B008
    return counted(Frame(table_of(pd.DataFrame(columns)), scope), "x", grid)[WHOLE]


def test_spellings_are_merged_and_labels_sorted():
    found = snapshot(Labels(), x=["b", " b", "a", "", None, "(other)", "(missing)"])
    assert found.labels == ("a", "b")
    assert by_label(found) == {"a": 1, "b": 2, "unnamed": 1, "missing": 3}
    assert found.cuts is None


def test_the_thousand_commonest_labels_are_kept_and_ties_go_by_label():
    common, tied = [f"z{i}" for i in range(900)], [f"t{i:03}" for i in range(300)]
    found = snapshot(Labels(), x=tied[::-1] * 2 + common * 3 + ["once", None])
    assert set(found.labels) == {*common, *tied[:100]}
    assert (by_label(found)["unnamed"], by_label(found)["missing"], found.cuts.tolist()) == (401, 1, [2])


def test_a_small_segment_keeps_its_own_commonest_labels():
    large, small = [f"a{i}" for i in range(1000)] * 5, [f"b{i:02}" for i in range(30)] + ["b29"]
    shops = ["large"] * len(large) + ["small"] * len(small)
    found = snapshot(Labels(), Scope(segment_by=("shop",)), x=large + small, shop=shops)
    assert by_label(found, 2) == {f"b{i:02}": 1 for i in range(24)} | {"b29": 2, "unnamed": 5}
    assert found.cuts.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "grid, answers",
    [
        (Choices((";",)), ["Chess; Choir;Chess", "Chess", ";", ""]),
        (Choices((";", ", ")), ["Chess, Choir", "Chess;", " ; ", None]),
        (Choices(), [["Chess", "Choir", "Chess", None], [" Chess"], [], None]),
    ],
)
def test_a_row_counts_once_for_each_option_that_it_ticks(grid, answers):
    found = snapshot(grid, x=answers * 5)
    assert by_label(found) == {"Chess": 10, "Choir": 5, "unnamed": 15, "missing": 5}
    assert found.rows.tolist() == [20]


def test_a_listed_option_is_neither_split_nor_pooled():
    found = snapshot(Choices((",",), ("Yes, often",)), x=["Yes, often, Chess"] + ["Chess"] * 200)
    assert by_label(found) == {"Chess": 201, "Yes, often": 1, "unnamed": 201}


def test_rare_write_ins_keep_their_counts_and_tick_other_once_a_row():
    found = snapshot(Choices((";",)), x=["Chess"] * 500 + ["Go;Bridge", "(other)"] + ["Polo"] * 4)
    assert by_label(found) == {"Chess": 500, "Go": 1, "Bridge": 1, "Polo": 4, "(other)": 6, "unnamed": 506}


def test_write_ins_that_are_cut_do_not_count_as_answers():
    found = snapshot(Choices((";",)), x=[f"Chess;note {i}" for i in range(1500)])
    assert len(found.labels) == 1000
    assert [by_label(found)[label] for label in ("Chess", "(other)", "unnamed")] == [1500] * 3


def test_options_are_weighed_but_their_rarity_goes_by_rows():
    found = snapshot(Choices((";",)), replace(Scope(), weight="w"), x=["a;b", "a", "a"], w=[10, 1, 2])
    assert by_label(found) == {"a": 13, "b": 10, "(other)": 10, "unnamed": 13}
    assert found.squares[0, found.labels.index("a")] == 105


@pytest.mark.parametrize("grid", [Labels(), Choices((";",))])
def test_a_column_with_no_values_is_all_missing(grid):
    assert by_label(snapshot(grid, x=[None] * 3)) == {"missing": 3}
