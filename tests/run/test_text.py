import pandas as pd
import pytest

import driftmon
from tests.daily import drifting

WORDS = ["where", "is", "my", "parcel", "and", "why", "was", "it", "zzsecretzz", "late"]


def prompts(rng, rows=800):
    return [" ".join(rng.choice(WORDS, 5 + int(words))) for words in rng.lognormal(3, 0.6, rows)]


@pytest.mark.parametrize(
    ("spoil", "named"),
    [
        (lambda text: text[:40], "length 30–49 (Latin letters)"),
        (lambda text: " ", "missing"),
        (lambda text: "я" * len(text), "another script"),
        (lambda text: "7" * len(text), "digits"),
    ],
)
@pytest.mark.parametrize("feature", ["x", {"name": "x", "type": "text"}])
def test_broken_text_is_drift_and_none_of_it_is_stored(daily, rng, feature, spoil, named):
    daily.configure(baseline="first", features=[feature])
    results = daily.run([prompts(rng), prompts(rng), prompts(rng, 600) + list(map(spoil, prompts(rng, 200)))])
    assert drifting(results) == [2] and named in results[-1]["summary"]
    assert not any(b"zzsecretzz" in path.read_bytes() for path in daily.project.folder.glob("driftmon.db*"))


def test_answers_with_a_few_written_in_stay_categories(rng):
    frame = pd.DataFrame({"x": ["By bus", "On foot"] * 200 + prompts(rng, 30)})
    assert "By bus" in [each.label for each in driftmon.compare(frame, frame, features=["x"])[0].bins]
