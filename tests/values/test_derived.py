import bisect

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from driftmon.histograms.derivations import BLANKS, LENGTH_EDGES, SHAPES, IsMissing, TextShape, Ticks
from driftmon.values.derived import derive


def shape_by_hand(text):
    visible = [ord(each) for each in (text or "")[:200] if each not in BLANKS]
    if not visible:
        return None
    counts = [sum(low <= each <= high for each in visible for low, high in spans) for spans in SHAPES.values()]
    shape = next((place for place, count in enumerate(counts) if count > len(visible) / 2), len(SHAPES))
    return TextShape().labels[bisect.bisect_right(LENGTH_EDGES, len(text)) * 4 + shape]


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.none() | st.text() | st.builds(str.__mul__, st.text("aé я漢7!😀", max_size=5), st.integers(0, 90))))
def test_shapes_are_those_of_a_count_by_hand(texts):
    column = pa.array(["skipped", *texts], pa.string())[1:]
    assert derive(column, TextShape()).to_pylist() == list(map(shape_by_hand, texts))


def test_a_shape_says_its_length_and_script():
    shapes = derive(pa.array(["Grüß dich", "你好", "12345", "{}"]), TextShape()).to_pylist()
    assert shapes == [
        "length 7–9 (Latin letters)",
        "length 2 (another script)",
        "length 5–6 (digits)",
        "length 2 (mixed or symbols)",
    ]


@pytest.mark.parametrize(
    "column",
    [
        pa.array(["a", None, " \t"]),
        pa.array(["a", None, ""]).dictionary_encode(),
        pa.array([1.0, None, float("nan")]),
        pa.array([[1.5], None, []]),
    ],
)
def test_null_nan_and_emptiness_are_missing(column):
    assert derive(column, IsMissing()).to_pylist() == ["no", "yes", "yes"]


def test_an_option_is_ticked_in_any_of_its_spellings():
    answers = pa.array(["Bus; Bike", "Bicycle", "Bus", None])
    assert derive(answers, Ticks(("Bike", "Bicycle"), (";",), ())).to_pylist() == ["yes", "yes", "no", None]
