"""Which columns become features, and why the others do not."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from driftmon.config import FeatureType
from driftmon.stats.arrays import Flags
from driftmon.stats.inference import infer_type, why_unusable, words_of
from driftmon.stats.samples import ColumnSample, Sample
from driftmon.tasks.init.timing import Timing
from driftmon.windows import DAY

_CALENDAR_NAME = re.compile(r"(quarter|month|week|day|weekday|dow|(is )?weekend)( ?of ?(week|month|year))?")
_WEIGHT_NAME = re.compile(r"wt\w*|wgt|(survey|sampl(e|ing)|final|person|household) (weight|wt|wgt)|weight")
_MOST_OPTIONS = 40


class Column(NamedTuple):
    name: str
    type: FeatureType | None = None
    split: str | None = None
    # Why it is no feature, in words that can follow a colon.
    left_out: str | None = None


def choose_features(names: Sequence[str], sample: Sample, timing: Timing | None, several_files: bool) -> list[Column]:
    newest = timing.in_newest_window if timing else None
    chosen = []
    for name in names:
        column = sample.columns.get(name)
        if timing and name == timing.column:
            continue
        if column is None:
            chosen.append(Column(name, left_out="the sampled rows lack it"))
        elif timing and _follows_the_calendar(name, timing):
            chosen.append(Column(name, left_out="it moves with the calendar"))
        elif (
            (judged := _judge(name, column)).left_out or newest is None or not _has_ended(column, newest, several_files)
        ):
            chosen.append(judged)
        else:
            chosen.append(judged._replace(left_out="it has no values in the newest window"))
    return chosen


def _judge(name: str, column: ColumnSample) -> Column:
    separator = next((each for each in (";", "|", ",") if _is_multiple_choice(column, each)), None)
    if separator:
        return Column(name, split=separator)
    return Column(name, infer_type(column), left_out=why_unusable(name, column))


def _follows_the_calendar(name: str, timing: Timing) -> bool:
    words = words_of(name)
    return bool(_CALENDAR_NAME.fullmatch(words)) or (words in ("hour", "hour of day") and timing.calendar.length < DAY)


def _has_ended(column: ColumnSample, newest: Flags, several_files: bool) -> bool:
    """A named feature that the newest file lacks would be an error. Within one table, a rare value may just be late."""
    if column.kind == "list":
        return False
    filled = ~np.isnan(column.numbers) if column.codes is None else column.codes >= 0
    return not filled[newest].any() and (several_files or filled.mean() * newest.sum() > 10)


def _is_multiple_choice(column: ColumnSample, separator: str) -> bool:
    """A few options that recur in many combinations, unlike the parts of "Yes, often" or "Austin, TX"."""
    if column.kind != "text" or not any(separator in label for label in column.labels[:200]):
        return False
    answers = [[part.strip() for part in label.split(separator) if part.strip()] for label in column.labels[:2000]]
    ticks = Counter(part for answer in answers for part in answer)
    options = {part: count for part, count in ticks.most_common(_MOST_OPTIONS) if count > 1}
    leading = {answer[0] for answer in answers if answer}
    following = {part for answer in answers for part in answer[1:]}
    worded = any(re.search(r"[^\W\d]", option) and "@" not in option for option in options)
    return worded and len(leading & following & options.keys()) >= 2 and sum(options.values()) > 0.75 * ticks.total()


def segment_column(columns: Mapping[str, ColumnSample]) -> str | None:
    """One to offer for `segment_by`."""
    few = (name for name, column in columns.items() if column.kind == "text" and 2 <= len(column.labels) <= 12)
    return next(few, None)


def weight_column(sample: Sample) -> str | None:
    """One to offer for `weight`: named like survey weights, and near 1 as they are, unlike a person's weight."""
    for name, column in sample.columns.items():
        weights = column.numbers
        if _WEIGHT_NAME.fullmatch(words_of(name)) and (weights >= 0).all() and 0.5 < weights.mean() < 2:
            return name
    return None
