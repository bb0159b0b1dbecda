import json

import numpy as np
import pandas as pd
import pytest

import driftmon
from driftmon.errors import DriftmonError
from tests.daily import by_day, drifting


def embeddings(rng, rows, new_topic=0.0, size=64, topics=6):
    """Vectors around a few topics, which are the same for each size."""
    centres = np.random.default_rng(size).normal(size=(topics + 1, size))
    chosen = np.where(np.arange(rows) < new_topic * rows, topics, rng.integers(topics, size=rows))
    return list((centres[chosen] + rng.normal(0, 0.7, (rows, size))).astype("float32"))


def compared(before, after, **keys):
    (result,) = driftmon.compare(pd.DataFrame({"x": before}), pd.DataFrame({"x": after}), features=["x"], **keys)
    return result


def counts(result):
    return {each["label"]: each["current"] for each in result["bins"]}


def test_a_new_topic_in_a_few_rows_is_drift_and_lies_far(rng):
    result = compared(embeddings(rng, 2000), embeddings(rng, 2000, new_topic=0.05))
    assert result.status == "drift" and 100 <= counts(result)["(far)"] <= 115


@pytest.mark.parametrize("topics", [1, 6])
def test_few_unchanged_rows_of_many_numbers_do_not_drift(rng, topics):
    sides = [[embeddings(rng, 500, size=384, topics=topics) for _ in range(2)] for _ in range(6)]
    assert {compared(*each).status for each in sides} == {"ok"}


def test_null_empty_and_nan_are_missing_and_another_length_is_far(rng):
    odd = [None, [], [np.nan] * 64, [0.5] * 63] * 10
    result = compared(embeddings(rng, 500), [each.tolist() for each in embeddings(rng, 100)] + odd)
    assert (counts(result)["(missing)"], result.rows) == (30, 140)
    assert 10 <= counts(result)["(far)"] <= 13


def test_the_groups_are_placed_once_and_only_their_centres_are_stored(daily, rng):
    days = [embeddings(rng, 600) for _ in range(3)]
    daily.configure(baseline="first", features=[{"name": "x", "type": "embedding", "bins": 4}])
    before = daily.run(days)
    after = daily.run([*days, embeddings(rng, 600, new_topic=0.3)])
    assert after[:2] == before and len(before[0]["bins"]) <= 5
    assert drifting(after) == [3]
    assert days[0][0].tobytes() not in (daily.project.folder / "driftmon.db").read_bytes()


@pytest.mark.parametrize("spelling", [json.dumps, lambda vector: str(np.array(vector))], ids=["JSON", "NumPy"])
def test_vectors_that_were_saved_as_text_count_as_the_lists_do(project, rng, spelling):
    sides = [[each.astype(float).round(4).tolist() for each in embeddings(rng, 300, share)] for share in (0, 0.2)]
    for name, side in zip("ab", sides, strict=True):
        project.write(f"{name}.csv", {"x": list(map(spelling, side)), "y": 1})
    (result,) = project.results("compare", "a.csv", "b.csv", "--feature", "x", status=1)
    assert counts(result) == counts(compared(*sides))


def test_too_few_rows_are_refused_until_there_are_more(daily, rng):
    daily.configure(features=[{"name": "x", "type": "embedding"}])
    first = embeddings(rng, 5)
    daily.write([first])
    assert "too few to place its groups" in daily.outcome().error
    assert len(daily.run([first, embeddings(rng, 300), embeddings(rng, 300)])) == 2


def test_a_column_of_plain_numbers_is_no_embedding(daily):
    daily.configure(features=[{"name": "x", "type": "embedding"}])
    daily.project.write("rows/all.parquet", by_day([np.arange(100.0)]))
    assert "x does not hold lists of numbers" in daily.outcome().error


def test_unasked_an_embedding_is_left_out(rng):
    frame = pd.DataFrame({"x": embeddings(rng, 50)})
    with pytest.raises(DriftmonError, match="No column is fit"):
        driftmon.compare(frame, frame)
