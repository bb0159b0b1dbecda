"""Telling a survey from other data, and finding what its monitor needs to know of its columns."""

import re
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from driftmon.arrays import Flags, Ints
from driftmon.histograms.samples import ColumnSample, Sample
from driftmon.privacy import words_of
from driftmon.scoring.known_scales import known_steps
from driftmon.sources.names import wording_of

_WEIGHT = r"(weights?|wt|wgt|wght)"
_WEIGHT_NAME = re.compile(rf"((w|wave ?)?\d+ )?(\w*{_WEIGHT}\d*|wt\w*)( .*)?")
# These say that they are no body weight, so they may be of any size, as weights that sum to a population are.
_SURVEY_WEIGHT_NAME = re.compile(
    rf"(survey|sampl(e|ing)|final|design|person|household|population|post ?strat\w*|raked|p|per|hh) ?{_WEIGHT} ?\d*"
    rf"|{_WEIGHT} ?(final|survey)"
)
# Of Qualtrics, then SurveyMonkey and Microsoft Forms. Without spaces, since exports spell them in several ways.
_TOOL_COLUMN = re.compile(
    r"startdate|enddate|recordeddate|status|ipaddress|progress|durationinseconds|finished|responseid"
    r"|recipient(lastname|firstname|email)|external(data)?reference|locationl(at|ong)itude"
    r"|distributionchannel|userlanguage"
    r"|q(recaptcha|relevant|ballot|duplicate|straightlining|unanswered|totalduration|terminate|url|datapolicy).*"
    r"|.+(firstclick|lastclick|pagesubmit|clickcount)"
    r"|(respondent|collector)id|collectornm|date(created|modified)|emailaddress|(first|last)name|custom(data)?\d+"
    r"|(start|completion|lastmodified)time|email|name"
)
# `Status` or `Progress` by itself may well be a question.
_FEWEST_TOOL_COLUMNS = 3


class Weights(NamedTuple):
    """The columns that hold survey weights."""

    # The one to weigh by.
    column: str
    # Its names in the files that lack this one.
    former_names: list[str]
    # Whether every window has weights, without which a monitor cannot use them.
    in_all_windows: bool
    # All that look like weights, this one too.
    candidates: list[str]


def is_survey(sample: Sample) -> bool:
    """Return whether the data is from a survey tool, or has two columns that are questions or scales in words."""
    questions = [
        name for name, column in sample.columns.items() if wording_of(name).endswith("?") or is_worded_scale(column)
    ]
    return bool(sample.codebook) or len(questions) >= 2


def is_worded_scale(column: ColumnSample) -> bool:
    """Return whether a column's answers are the steps of a known scale."""
    return column.kind == "text" and len(column.labels) <= 100 and bool(known_steps(column.labels))


def tool_columns(names: list[str]) -> list[str]:
    """Return the columns in which a survey tool records how a response was given."""
    found = [name for name in names if _TOOL_COLUMN.fullmatch(words_of(name).replace(" ", ""))]
    return found if len(found) >= _FEWEST_TOOL_COLUMNS else []


def question_keys(column: ColumnSample) -> dict[str, str]:
    """Return the keys that a question's feature needs, beyond its type."""
    if column.codes is None:
        answers = np.unique(column.numbers[~np.isnan(column.numbers)])
        is_tick_box = len(answers) == 1
    else:
        is_tick_box = len(column.labels) == 1
    if is_tick_box and column.present < len(column.numbers):
        # Its blank means "not ticked". Among those who answered, it would always be at 100%.
        return {"base": "all"}
    if len({label.casefold() for label in column.labels}) < len(column.labels):
        return {"labels": "fold"}
    return {}


def find_weights(sample: Sample, windows: Ints) -> Weights | None:
    """Return the survey weights of the newest window, if it has any. `windows` has a number for each row's."""
    candidates = [name for name, column in sample.columns.items() if _holds_weights(name, column)]
    if not candidates:
        return None
    by_window = [_mostly_filled(candidates, sample.columns, windows == each) for each in np.unique(windows)]
    if not by_window[-1]:
        return None
    column = max(by_window[-1], key=lambda name: (sum(name in names for names in by_window), "final" in name.lower()))
    lacking = [names for names in by_window if column not in names]
    # Where a file has several other weights, which of them to take would be a guess.
    in_all_windows = all(len(names) == 1 for names in lacking)
    former_names = list(dict.fromkeys(names[0] for names in lacking)) if in_all_windows else []
    return Weights(column, former_names, in_all_windows, candidates)


def _mostly_filled(names: list[str], columns: Mapping[str, ColumnSample], rows: Flags) -> list[str]:
    return [name for name in names if np.isnan(columns[name].numbers[rows]).mean() < 0.1]


def _holds_weights(name: str, column: ColumnSample) -> bool:
    """Return whether a column is named like survey weights and, unless the name is clear, near 1 as they are."""
    words = words_of(name)
    weights = column.numbers[np.isfinite(column.numbers)]
    if not len(weights) or np.median(weights) <= 0 or "?" in name:
        return False
    if _SURVEY_WEIGHT_NAME.fullmatch(words):
        return True
    # Answers that are coded 1 and 2 are near 1 too.
    are_codes = (weights == np.floor(weights)).all() and np.ptp(weights) > 0
    return bool(_WEIGHT_NAME.fullmatch(words)) and 0.5 < weights[weights >= 0].mean() < 2 and not are_codes
