import shlex

from hypothesis import given
from hypothesis import strategies as st

from driftmon.formatting import ago, command, distinct, percent

QUESTION = "Which of the following ways of getting to school have you used in the last twelve months?"


def test_labels_that_begin_alike_keep_the_part_that_differs():
    short = distinct([f"{QUESTION}[bus]", f"{QUESTION}[bicycle]", "Another long one, " * 9, "short"], 60)
    bus, bicycle, another, same = short.values()
    assert bus.startswith("Which of the") and bus.endswith("months?[bus]") and bicycle.endswith("[bicycle]")
    assert another.startswith("Another long one, Another long one") and same == "short"
    assert max(map(len, short.values())) <= 60


@given(st.sets(st.lists(st.sampled_from(["a" * 30, "b", " "]), max_size=6).map("".join)))
def test_no_two_labels_are_cut_to_the_same_text(labels):
    assert len(set(distinct(labels, 40).values())) == len(labels)


def test_a_command_names_its_configuration_unless_that_is_the_default():
    assert command("driftmon.yaml", "status") == "driftmon status"
    assert shlex.split(command("my live.yaml", "accept", "it's $x")) == [
        "driftmon",
        "accept",
        "it's $x",
        "-c",
        "my live.yaml",
    ]


def test_an_age_is_given_in_its_largest_unit():
    assert [ago(seconds) for seconds in (5, 60, 7300, 90_000)] == [
        "just now",
        "1 minute ago",
        "2 hours ago",
        "1 day ago",
    ]


def test_rounding_never_turns_some_rows_into_none_or_all():
    assert [percent(share) for share in (0, 1e-5, 0.1234, 0.99999, 1)] == ["0%", "<0.1%", "12.3%", ">99.9%", "100%"]
