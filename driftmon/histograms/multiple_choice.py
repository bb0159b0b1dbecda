"""Telling a multiple-choice column from other text, and finding its separator."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from driftmon.histograms.grids import Choices
from driftmon.histograms.samples import ColumnSample
from driftmon.privacy import is_private, names_a_secret

_MOST_OPTIONS = 40


def multiple_choice(name: str, column: ColumnSample) -> Choices | None:
    """Return the grid that splits a column into its options, or None if it is no multiple choice."""
    if column.kind != "text" or names_a_secret(name):
        return None
    for separator in (";", "|", ","):
        answers = [tuple(filter(str.strip, label.split(separator))) for label in column.labels[:2000]]
        if _is_multiple_choice(answers):
            return Choices((separator,), _options_holding(separator, answers))
    return None


def _is_multiple_choice(answers: Sequence[Sequence[str]]) -> bool:
    """Return whether a few options recur in many combinations, unlike the parts of "Yes, often" or "Austin, TX"."""
    longest = max(map(len, answers), default=0)
    if longest < 2:
        return False
    ticks = Counter(part.strip() for answer in answers for part in answer)
    options = {part: count for part, count in ticks.most_common(_MOST_OPTIONS) if count > 1}
    leading = {answer[0].strip() for answer in answers if answer}
    following = {part.strip() for answer in answers for part in answer[1:]}
    worded = any(re.search(r"[^\W\d]", option) and "@" not in option for option in options)
    # 1,2 may be a decimal and 1,200,300 a million, but 1,2,3 lists codes.
    coded = longest > 2 and all(re.fullmatch(r"\d\d?", part) for part in ticks)
    recur = len(leading & following & options.keys()) >= 2 and sum(options.values()) > 0.75 * ticks.total()
    return recur and (worded or coded)


def _options_holding(separator: str, answers: Sequence[Sequence[str]]) -> tuple[str, ...]:
    """Return the options with the separator in them, as "Docs, sheets and slides": their parts never come apart."""
    ticks = Counter(part.strip() for answer in answers for part in answer)
    pairs = Counter((first.strip(), second.strip()) for answer in answers for first, second in pairwise(answer))
    bound = {pair for pair, count in pairs.items() if 2 < count == ticks[pair[0]] == ticks[pair[1]]}
    options: set[str] = set()
    for answer in answers:
        start = 0
        for end, (part, following) in enumerate(pairwise([*answer, ""]), 1):
            if (part.strip(), following.strip()) not in bound:
                options.add(separator.join(answer[start:end]).strip())
                start = end
    return tuple(sorted(option for option in options if separator in option and not is_private(option)))
