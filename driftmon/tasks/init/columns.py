"""Which columns become features, and why the others do not."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags
from driftmon.config import FeatureType
from driftmon.histograms.inference import infer_type, why_unusable
from driftmon.histograms.multiple_choice import multiple_choice
from driftmon.histograms.samples import ColumnSample, Sample
from driftmon.privacy import words_of
from driftmon.tasks.init.surveys import is_worded_scale
from driftmon.tasks.init.timing import Timing
from driftmon.windows import DAY

_CALENDAR_NAME = re.compile(r"(quarter|month|week|day|weekday|dow|(is )?weekend)( ?of ?(week|month|year))?")
_COUNT_NAME = re.compile(r"n|counts?|freq(uency)?|respondents|responses|anzahl|effectif")


class ColumnChoice(NamedTuple):
    """How a column is watched, or why it is not."""

    name: str
    type: FeatureType | None = None
    split: str | None = None
    options: tuple[str, ...] = ()
    # Why it is no feature, in words that can follow a colon.
    left_out: str | None = None


def choose_features(
    names: Sequence[str], sample: Sample, timing: Timing | None, several_files: bool, not_answers: Mapping[str, str]
) -> list[ColumnChoice]:
    """Return a choice for each column but the time. `not_answers` are left out, for the reasons that it gives."""
    newest = timing.in_newest_window if timing else None
    chosen = []
    for name in names:
        column = sample.columns.get(name)
        if timing and name == timing.column:
            continue
        if name in not_answers:
            chosen.append(ColumnChoice(name, left_out=not_answers[name]))
        elif column is None:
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
    if choices := multiple_choice(name, column):
        return ColumnChoice(name, split=choices.separators[0], options=choices.options)
    return ColumnChoice(name, infer_type(column, name), left_out=why_unusable(name, column))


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


def segment_column(columns: Sequence[ColumnChoice], sample: Sample) -> str | None:
    """Return a column to offer for `segment_by`: text with a few values, which are no scale."""
    plain = (each.name for each in columns if each.type == "categorical" and not each.left_out)
    texts = (
        name for name in plain if sample.columns[name].kind == "text" and not is_worded_scale(sample.columns[name])
    )
    return next((name for name in texts if 2 <= len(sample.columns[name].labels) <= 12), None)


def count_column(sample: Sample) -> str | None:
    """Return a column to offer for `count`, by its name."""
    named = (name for name in sample.columns if _COUNT_NAME.fullmatch(words_of(name)))
    return next((name for name in named if (sample.columns[name].numbers >= 0).all()), None)
