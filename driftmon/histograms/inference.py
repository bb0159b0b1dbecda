"""What a sample says of a column: its type, and whether it is fit to be watched unasked."""

import re

import numpy as np

from driftmon.arrays import Floats, Ints
from driftmon.config import FeatureType
from driftmon.config.unnamed import TOO_EMPTY
from driftmon.histograms.samples import ColumnSample
from driftmon.privacy import is_private, names_a_secret, words_of

FEW_VALUES = 20
# Reasons to leave a column out that a larger sample may overturn.
IDENTIFIER = "it looks like an identifier"
FREE_TEXT = "it looks like free text"
_PERSONAL = "it looks personal"
# A question with a box for "other" has a few sentences too, and stays categorical.
_SHARE_OF_SENTENCES = 0.3
_FEWEST_SENTENCES = 10
# Fewer will do if the sample holds nothing else, as on a service's first day.
_FEWEST_SENTENCES_ALONE = 4
_SHARE_OF_NUMBERS = 0.8
# A code with a leading zero, or a version.
_CODE = re.compile(r"0\d|v?\d+\.\d\d?\.\d")
_NUMBER_WITH_UNIT = re.compile(r"[^\w\s]? ?-?[\d.,' ]+(%| \D{1,12}|[a-z]{1,3})?")

_SAVED_INDEX = re.compile(r"column 1|Unnamed: 0(\.\d+)?|__index_level_\d+__|\.\.\.1")
_IDENTIFIER_NAME = re.compile(
    r"(^| )(id|ids|uuid|guid|key|hash|idx)$|^(unnamed \d+|row ?(no|num|number|names|index)?|index|no|nr)$"
)
# These are personal however few their values.
_SURELY_PERSONAL_NAME = re.compile(
    r"(^| )((ssn|iban)( number)?|surname|(first|last|given|your|patient) ?name"
    r"|(card|passport|phone|social security) (number|no))$"
)
# These may also hold a few plain labels, as `mobile` does with yes and no.
_PERSONAL_NAME = re.compile(
    r"(^| )(e ?mail|phone|telephone|mobile|address|ip|username|login"
    r"|(full|family|user|customer|patient|student|employee) ?(name|key))( (address|number))?$"
    r"|^(name|nom|prénom|prenom|vorname|nachname|nombre|apellidos?|naam|navn|namn|location l(at|ong)itude)$"
)
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_RELEASE_NAME = re.compile(
    r"(^| )(version|release|build|commit|deployment|firmware)( (id|name|number|no|code|tag|sha))?$"
)
_TIME_NAME = re.compile(r"(^| )(at|ts|time|timestamp|date|epoch|created|updated)( (s|ms|us|ns))?$")

# A spreadsheet's days, YYYYMMDD, and Unix times from seconds to nanoseconds.
_TIMES_AS_NUMBERS = [(25_000, 60_000), (19e6, 21e6), *((0.5e9 * unit, 2.5e9 * unit) for unit in (1, 1e3, 1e6, 1e9))]


def infer_type(column: ColumnSample, name: str = "") -> FeatureType | None:
    """Return a column's feature type, or None while it is all missing. Its `name` tells version 4.2 from a quantity."""
    if column.kind == "vector":
        return "embedding"
    numbers = _numbers(column)
    if not column.present:
        return None
    if column.kind == "number":
        may_be_codes = _are_whole(numbers) or names_a_release(name)
        return "categorical" if may_be_codes and _are_few_and_repeated(numbers) else "continuous"
    return "continuous" if column.kind == "text" and _are_measurements_among_text(column) else "categorical"


def names_a_release(column: str) -> bool:
    """Tell whether a column's name says that it holds the release of the program that made each row.

    >>> [names_a_release(name) for name in ("appVersion", "build_number", "release_year", "conversion")]
    [True, True, False, False]
    """
    return bool(_RELEASE_NAME.search(words_of(column)))


def _are_measurements_among_text(column: ColumnSample) -> bool:
    """Tell whether a column of text holds measurements, beside slips, words such as "unknown", or a fault's text."""
    numbers = _numbers(column)
    # Where all of it reads as numbers, it was kept as text for its leading zeros or its versions.
    if len(numbers) == column.present or len(np.unique(numbers)) <= FEW_VALUES:
        return False
    if len(numbers) >= _SHARE_OF_NUMBERS * column.present:
        return True
    if any(map(_CODE.match, column.labels)):
        return False
    assert column.codes is not None
    words = np.unique(column.codes[np.isnan(column.numbers) & (column.codes >= 0)])
    # A unit or a thousands mark that crept in, as in "12.5 kg", leaves each value a number at heart.
    spoilt = sum(bool(_NUMBER_WITH_UNIT.fullmatch(column.labels[code])) for code in words)
    return len(words) - spoilt <= FEW_VALUES or not _are_whole(numbers)


def is_free_text(column: ColumnSample) -> bool:
    """Tell whether a good part of a column's values are sentences that no other row repeats."""
    counts = np.bincount(_codes(column))
    sentences = sum(_is_sentence(column.labels[code]) for code in np.flatnonzero(counts == 1))
    present = int(counts.sum())
    fewest = _FEWEST_SENTENCES_ALONE if sentences == present else _FEWEST_SENTENCES
    return column.kind == "text" and sentences >= max(fewest, _SHARE_OF_SENTENCES * present)


def is_saved_index(name: str) -> bool:
    """Return whether a name is what the row labels of a pandas or R data frame go by, once they are saved."""
    return bool(_SAVED_INDEX.fullmatch(name))


def why_unusable(name: str, column: ColumnSample) -> str | None:
    """Return why a column is no feature unless it is named, in words that can follow a colon, or None."""
    words = words_of(name)
    if column.kind == "time":
        return "it holds times"
    if is_saved_index(name):
        return "it is a data frame's saved index"
    if column.kind == "other":
        return "its type cannot be counted"
    if column.kind == "vector":
        return "it holds embeddings"
    if column.kind == "boolean":
        return None
    if names_a_secret(name) and _are_whole(_numbers(column)):
        return "its name says that it holds secrets"
    if (kind := infer_type(column)) is None:
        return TOO_EMPTY
    if _SURELY_PERSONAL_NAME.search(words):
        return _PERSONAL
    if column.kind == "number" or kind == "continuous":
        return _why_not_measurements(words, _numbers(column))
    return _why_not_categories(name, column)


def _why_not_measurements(words: str, numbers: Floats) -> str | None:
    lowest = numbers.min()
    highest = numbers.max()
    distinct = len(np.unique(numbers))
    timelike = any(least < lowest and highest < most for least, most in _TIMES_AS_NUMBERS)
    if (words == "year" and 1800 < lowest <= highest < 2200) or (timelike and _TIME_NAME.search(words)):
        return "it holds times"
    if _PERSONAL_NAME.search(words) and (lowest > 1e4 or words.startswith("location")):
        return _PERSONAL
    if not _are_whole(numbers):
        return None
    unique = distinct > 0.95 * len(numbers) and distinct >= 10
    # A sample of serial numbers rises too, with gaps; so do a few hundred sorted measurements, which are features.
    rising = len(numbers) >= 1000 and (numbers[1:] > numbers[:-1]).mean() > 0.98
    consecutive = distinct > 31 and (np.diff(numbers) == 1).mean() > 0.9
    dense = highest - lowest < 1.5 * distinct
    serial = consecutive or (unique and (rising or dense))
    long_codes = distinct > FEW_VALUES and lowest >= 1e9 and highest < 10 * lowest
    named = _IDENTIFIER_NAME.search(words) and (unique or distinct > FEW_VALUES)
    return IDENTIFIER if serial or long_codes or named else None


def _why_not_categories(name: str, column: ColumnSample) -> str | None:
    words = words_of(name)
    counts = np.bincount(_codes(column))
    labels = [column.labels[code] for code in np.flatnonzero(counts)[:200]]
    present = int(counts.sum())
    distinct = int((counts > 0).sum())
    singles = int((counts == 1).sum())
    if any(label.startswith(("{", "[{")) and ":" in label for label in labels):
        return "it holds whole documents"
    personal = sum(is_private(label, name) or bool(_UUID.fullmatch(label)) for label in labels)
    if personal > 0.2 * len(labels) or (_PERSONAL_NAME.search(words) and (distinct > 5 or singles)):
        return "it looks like an identifier, or personal"
    # Comments hide among many a "no" and "none": what gives them away is sentences that only one person wrote.
    sentences = sum(_is_sentence(column.labels[code]) for code in np.flatnonzero(counts == 1)[:1000])
    if singles == present and present < 5:
        return TOO_EMPTY
    mostly_single = singles > 0.5 * present and distinct >= 5
    if mostly_single or sentences >= max(4, 0.3 * min(distinct, 1000)):
        has_sentences = any(map(_is_sentence, labels))
        return FREE_TEXT if has_sentences else IDENTIFIER
    if distinct > 5000 or (distinct > FEW_VALUES and _IDENTIFIER_NAME.search(words)):
        return IDENTIFIER
    return None


def _is_sentence(label: str) -> bool:
    # Chinese, Japanese and Thai have no spaces, and take three bytes a character.
    return label.count(" ") > 1 or len(label.encode()) > max(2 * len(label), 30)


def _are_few_and_repeated(numbers: Floats) -> bool:
    distinct = len(np.unique(numbers))
    return distinct <= FEW_VALUES and len(numbers) >= 3 * distinct and bool(np.isfinite(numbers).all())


def _are_whole(numbers: Floats) -> bool:
    return bool((numbers == np.floor(numbers)).all())


def _numbers(column: ColumnSample) -> Floats:
    return column.numbers[~np.isnan(column.numbers)]


def _codes(column: ColumnSample) -> Ints:
    return np.empty(0, np.int64) if column.codes is None else column.codes[column.codes >= 0]
