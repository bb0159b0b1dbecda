"""Which columns become features, and why the others do not."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags
from driftmon.config import FeatureType
from driftmon.histograms.inference import infer_type, why_unusable
from driftmon.histograms.samples import ColumnSample, Sample
from driftmon.privacy import words_of
from driftmon.tasks.init.timing import Timing
from driftmon.windows import DAY

_CALENDAR_NAME = re.compile(r"(quarter|month|week|day|weekday|dow|(is )?weekend)( ?of ?(week|month|year))?")
_WEIGHT_NAME = re.compile(r"wt\w*|wgt|(survey|sampl(e|ing)|final|person|household) (weight|wt|wgt)|weight")
_COUNT_NAME = re.compile(r"n|counts?|freq(uency)?|respondents|responses|anzahl|effectif")
_MOST_OPTIONS = 40


class ColumnChoice(NamedTuple):
    """How a column is watched, or why it is not."""

    name: str
    type: FeatureType | None = None
    split: str | None = None
    options: tuple[str, ...] = ()
    # Why it is no feature, in words that can follow a colon.
    left_out: str | None = None


def choose_features(
    names: Sequence[str], sample: Sample, timing: Timing | None, several_files: bool
) -> list[ColumnChoice]:
    """Return a choice for each column but the time, in the source's order."""
    newest = timing.in_newest_window if timing else None
    chosen = []
    for name in names:
        column = sample.columns.get(name)
        if timing and name == timing.column:
            continue
        if column is None:
            chosen.append(ColumnChoice(name, left_out="the sampled rows lack it"))
        elif timing and _follows_the_calendar(name, timing):
            chosen.append(ColumnChoice(name, left_out="it moves with the calendar"))
        else:
            choice = _choose_by_values(name, column)
            if not choice.left_out and newest is not None and _has_ended(column, newest, several_files):
                choice = choice._replace(left_out="it has no values in the newest window")
            chosen.append(choice)
    return chosen


def _choose_by_values(name: str, column: ColumnSample) -> ColumnChoice:
    separators = (";", "|", ",") if column.kind == "text" else ()
    for separator in separators:
        answers = [tuple(filter(str.strip, label.split(separator))) for label in column.labels[:2000]]
        if _is_multiple_choice(answers):
            return ColumnChoice(name, split=separator, options=_options_holding(separator, answers))
    return ColumnChoice(name, infer_type(column), left_out=why_unusable(name, column))


def _follows_the_calendar(name: str, timing: Timing) -> bool:
    words = words_of(name)
    return bool(_CALENDAR_NAME.fullmatch(words)) or (words in ("hour", "hour of day") and timing.calendar.length < DAY)


def _has_ended(column: ColumnSample, newest: Flags, several_files: bool) -> bool:
    """Return whether the newest window has no values of a column that should have some.

    A named feature that the newest file lacks would be an error. Within one table, a rare value may just be late.
    """
    if column.kind == "list":
        return False
    filled = ~np.isnan(column.numbers) if column.codes is None else column.codes >= 0
    return not filled[newest].any() and (several_files or filled.mean() * newest.sum() > 10)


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
    return tuple(sorted(option for option in options if separator in option))


def segment_column(columns: Sequence[ColumnChoice], sample: Sample) -> str | None:
    """Return a column to offer for `segment_by`: text with a few values."""
    plain = (each.name for each in columns if each.type == "categorical" and not each.left_out)
    texts = (name for name in plain if sample.columns[name].kind == "text")
    return next((name for name in texts if 2 <= len(sample.columns[name].labels) <= 12), None)


def count_column(sample: Sample) -> str | None:
    """Return a column to offer for `count`, by its name."""
    named = (name for name in sample.columns if _COUNT_NAME.fullmatch(words_of(name)))
    return next((name for name in named if (sample.columns[name].numbers >= 0).all()), None)


def weight_column(sample: Sample) -> str | None:
    """Return a column to offer for `weight`: named like survey weights, and near 1, unlike a person's weight."""
    for name, column in sample.columns.items():
        weights = column.numbers
        if _WEIGHT_NAME.fullmatch(words_of(name)) and (weights >= 0).all() and 0.5 < weights.mean() < 2:
            return name
    return None
