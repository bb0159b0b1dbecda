"""The usual English scales of agreement, satisfaction, likelihood, frequency and quality."""

import re
from collections.abc import Collection, Sequence
from functools import cache

_FEWEST_STEPS = 4
_MOST_STEPS = 7
# The code in `1 - Never`, `(1) Never` or `Never (1)`.
_CODE = re.compile(r"^\(?\d\d?\)?[ .:=–-]+| \(\d\d?\)$")
# From the strongest to the mildest, with `|` between those that mean the same.
_ADVERBS = (
    "completely|totally|entirely|extremely|very strongly",
    "strongly|definitely|very|highly",
    "",
    "mostly|quite|moderately",
    "somewhat|fairly|rather|tend to|partly|partially",
    "slightly|mildly|a little",
)


def _two_sided(negatives: Sequence[str], positive: str) -> list[str]:
    """Return the steps of a scale that runs from a negative word to a positive one, such as disagree to agree."""

    def step(adverbs: str, words: Sequence[str]) -> str:
        return "|".join(f"{adverb} {word}|{word} {adverb}" for adverb in adverbs.split("|") for word in words)

    pairs = [pair for negative in negatives for pair in ((positive, negative), (negative, positive))]
    middles = [f"neither {one} {joint} {other}" for one, other in pairs for joint in ("nor", "or")]
    middles += [f"neither {one}/{other}" for one, other in pairs]
    return [
        f"not at all {positive}|not {positive} at all",
        *(step(adverbs, negatives) for adverbs in _ADVERBS),
        f"not {positive}",
        f"not very {positive}|not so {positive}|not too {positive}",
        "|".join(["neutral", "neither", "undecided", *middles]),
        *(step(adverbs, [positive]) for adverbs in reversed(_ADVERBS)),
    ]


_FREQUENCY = [
    "never|none of the time",
    "almost never|hardly ever|very rarely",
    "rarely|seldom|not often|not very often|a little of the time",
    "occasionally|once in a while",
    "sometimes|some of the time",
    "about half the time|about half of the time",
    "often|frequently|fairly often|quite often",
    "usually|most of the time",
    "very often|very frequently",
    "almost always|nearly always",
    "always|all the time|all of the time",
]
_FREQUENCY_BY_CALENDAR = [
    "never",
    "yearly|annually|once a year",
    "less often|rarely|less than monthly|less than once a month|a few times a year|several times a year",
    "monthly|once a month",
    "a few times a month|several times a month",
    "weekly|once a week",
    "a few times a week|several times a week",
    "daily|every day|once a day",
    "a few times a day|several times a day",
]
_CERTAINTY = [
    "definitely not|definitely no|definitely will not|definitely would not",
    "probably not|probably no|probably will not|probably would not",
    "might or might not|may or may not|maybe|possibly",
    "probably|probably yes|probably will|probably would",
    "definitely|definitely yes|definitely will|definitely would",
]
_QUALITY = [
    "terrible|awful|extremely poor|extremely bad",
    "very poor|very bad",
    "poor|bad",
    "below average|somewhat poor|somewhat bad|fairly poor|fairly bad",
    "fair",
    "average|neutral|acceptable|adequate|satisfactory|ok|okay|neither good nor poor|neither good nor bad",
    "above average|somewhat good|fairly good",
    "good",
    "very good",
    "excellent|extremely good",
    "outstanding|exceptional",
]


@cache
def _scales() -> list[tuple[dict[str, int], tuple[str, ...]]]:
    """Return each scale's ranks by spelling, and the endings that mark an answer as one of its steps."""
    scales = [
        (_two_sided(["disagree"], "agree"), ("agree",)),
        (_two_sided(["dissatisfied", "unsatisfied"], "satisfied"), ("satisfied",)),
        (_two_sided(["unlikely"], "likely"), ("likely",)),
        (_CERTAINTY, ("probably", "definitely")),
        (_FREQUENCY, ("often", "the time", "always", "rarely")),
        (_FREQUENCY_BY_CALENDAR, ("day", "week", "month", "year", "days", "weeks", "months")),
        (_QUALITY, ("good", "poor", "bad")),
    ]
    return [
        ({spelling.strip(): rank for rank, step in enumerate(steps) for spelling in step.split("|")}, endings)
        for steps, endings in scales
    ]


def _plain(label: str) -> str:
    words = " ".join(label.casefold().replace("_", " ").split())
    return _CODE.sub("", words).replace(",", "").rstrip(".")


def is_scale_word(label: str) -> bool:
    """Return whether an answer is a step of a known scale, or sounds like one."""
    plain = _plain(label)
    return any(plain in ranks or plain.endswith(endings) for ranks, endings in _scales())


def known_steps(labels: Collection[str]) -> list[list[str]]:
    """Return the steps of the known scale that these answers form, the negative end first, or none.

    >>> known_steps(["Good", "Poor", "Don't know", "Excellent", "Fair", "good"])
    [['Poor'], ['Fair'], ['Good', 'good'], ['Excellent']]
    """
    plain = {label: _plain(label) for label in labels}
    for ranks, endings in _scales():
        steps: dict[int, list[str]] = {}
        for label, words in plain.items():
            if words in ranks:
                steps.setdefault(ranks[words], []).append(label)
        # A step that cannot be placed would leave a wrong mean.
        has_unknown_step = any(words.endswith(endings) and words not in ranks for words in plain.values())
        if _FEWEST_STEPS <= len(steps) <= _MOST_STEPS and not has_unknown_step:
            return [steps[rank] for rank in sorted(steps)]
    return []
