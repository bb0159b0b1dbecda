from driftmon.pages.render import isolated, prose
from driftmon.pages.wording import nats, number, times


def test_a_right_to_left_name_keeps_to_itself_with_its_own_digits():
    assert isolated("29 ≤ גיל < 38") == "29 ≤ <bdi>גיל</bdi> &lt; 38"
    assert isolated("תל אביב 2 rose; القاهرة fell") == "<bdi>תל אביב 2</bdi> rose; <bdi>القاهرة</bdi> fell"


def test_a_label_cannot_turn_the_rest_of_its_sentence_round():
    assert isolated("a\u202eb rose") == "a<bdi>\u202e</bdi>b rose"


def test_what_a_message_has_between_backticks_is_code_and_still_text():
    assert prose("Check `<path>`.") == "Check <code>&lt;path&gt;</code>."


def test_figures_are_written_as_people_write_them():
    assert [nats(score) for score in (None, -1e-9, 0.41589, -0.0123, 12.34)] == ["–", "0", "0.416", "−0.0123", "12.3"]
    assert [number(value) for value in (59.913, 2_350_000, 1_234_567, -0.0, 2024)] == [
        "59.913",
        "2.35M",
        "1,234,567",
        "0",
        "2024",
    ]
    assert [times(each) for each in (1.01, 1.94)] == ["just above its threshold", "1.9 times its threshold"]
