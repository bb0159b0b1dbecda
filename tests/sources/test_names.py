"""Which spellings of a name are one column, and which are not."""

import pytest

from driftmon.sources.names import find_column, match_columns, match_sources, merge_headers


@pytest.mark.parametrize(
    "other",
    [
        "<b>Favourite</b>&nbsp;fruit?",
        '<span style="color:red">Favourite fruit?</span><br/>',
        "&lt;i&gt;Favourite fruit?&lt;/i&gt;",
        "1. Favourite fruit?",
        "12) Favourite fruit?",
        "Q6: Favourite fruit?",
        "q6a.Favourite fruit?",
        "Q6_1 | Favourite fruit?",
        "<b>3.</b> [Favourite fruit?]",
        " [FAVOURITE  FRUIT ?]",
    ],
)
def test_a_question_is_found_whatever_its_markup_and_number(other):
    assert find_column(["Q2 | Favourite fruit?"], ["Age", other]) == other
    assert find_column(["Q2 | Favourite fruit?"], ["Age", other], by_wording=False) is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Q1", "Q2"),
        ("Q1.1", "Q2.1"),
        ("Q1 revenue", "Q2 revenue"),
        ("2023 pay", "2024 pay"),
        ("2023: pay", "2024: pay"),
        ("1.5 litres", "2.5 litres"),
        ("9:30 train", "10:30 train"),
        ("1.", "2."),
        ("age <18 or >65", "age <21 or >65"),
        ("size [1][23]", "size [12][3]"),
        ("<b>", "<i>"),
    ],
)
def test_different_names_stay_apart(one, other):
    assert find_column([one], [other]) is None


def test_a_former_name_as_written_comes_before_a_likeness_of_the_present_one():
    assert find_column(["Q2 | Why?", "Reason"], ["Q7 | Why?", "Reason"]) == "Reason"


def test_a_match_by_wording_must_be_the_only_one_on_both_sides():
    assert match_columns(["Q4 | Other"], ["Q3 | Other", "Q7 | Other"]) == {}
    assert match_columns(["Q4 | Other", "Q8 | Other"], ["Q3 | Other"]) == {}
    assert match_columns(["Q9 | Why?", "Q10 | Why?"], ["Q9 | Why?"]) == {"Q9 | Why?": "Q9 | Why?"}


def test_headers_merge_in_their_first_order_and_by_their_last_names():
    old = ["1. Fruit?", "Q3 | Other", "Q7 | Other"]
    new = ["Age", "Q6 | Fruit?", "Q4 | Other"]
    assert merge_headers([old, new]) == ["Q6 | Fruit?", "Q3 | Other", "Q7 | Other", "Age", "Q4 | Other"]
    assert merge_headers([old, new, old])[0] == "1. Fruit?"


def test_two_sources_match_what_is_left_over_by_the_last_part_of_its_name():
    nested = ["input.amount", "input.id", "output.id", "input.kind", "kind"]
    assert match_sources(nested, ["amount", "id", "kind"]) == {"input.amount": "amount", "kind": "kind"}
    assert match_sources(["amount"], ["input.amount"]) == {"amount": "input.amount"}
    assert match_sources(["Q1.1", "1. Age. In years"], ["Q2.1", "2. Service. In years"]) == {}
