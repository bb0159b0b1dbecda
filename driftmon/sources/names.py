"""Finding a column among those that a source has, though its name may be spelt otherwise there."""

import html
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cached_property, lru_cache

from driftmon.errors import hint
from driftmon.histograms.codebook import Codebook, Question

_HTML_TAG = re.compile(r"</?[a-z][^<>]*>", re.IGNORECASE)
# `Q6 | `, `Q6a: `, `1. ` or `12) `, before words. `2023: pay` and `1.5 litres` begin with no such number.
_QUESTION_NUMBER = re.compile(r"^[\[( ]*(?:q ?)?\d{1,3}(?:[._]\d{1,3})?[a-z]? ?(?:\||[:.)](?!\d))(?=.*[^\W\d_])")
# `Q6`, `Q6_2_TEXT`, `q0006` or `VAR00006`.
_ONLY_A_NUMBER = re.compile(r"(?:q|qid|question|v|var)[ _]?\d+[a-z]?(?:[._#]\w+)?(?:[.#]\w+)*", re.IGNORECASE)
_BRACKETS_AND_SPACES = re.compile(r"[\[\](){} ]+")
_GAP_BETWEEN_DIGITS = re.compile(r"(?<=\d)[\[\](){} ]+(?=\d)")


@lru_cache(maxsize=1 << 16)
def plain_name(name: str) -> str:
    """Return a name without what people do not see or mean: letter case, Unicode form and extra spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(maxsize=1 << 16)
def wording_of(name: str) -> str:
    """Return what stays of a question's name from year to year: not its markup, number, brackets, case or spacing.

    >>> wording_of("Q6 | <b>Favourite</b>&nbsp;fruit?") == wording_of("1. [favourite fruit ?]")
    True
    """
    text = plain_name(_HTML_TAG.sub(" ", html.unescape(name)))
    text = _GAP_BETWEEN_DIGITS.sub("|", _QUESTION_NUMBER.sub("", text))
    return _BRACKETS_AND_SPACES.sub("", text) or name


class ColumnNames:
    """A table's column names, indexed so that looking up many takes no longer for each."""

    def __init__(self, available: Iterable[str]) -> None:
        self._available = dict.fromkeys(available)

    def __len__(self) -> int:
        return len(self._available)

    def find(self, names: Sequence[str], *, by_wording: bool = True) -> str | None:
        """Return the column for the first of `names` that is there.

        A name matches as written or, if only one column fits, in any case or spacing. Failing that, it matches the
        only column with the same wording.
        """
        for name in names:
            if name in self._available:
                return name
            if len(alike := self._by_plain_name.get(plain_name(name), [])) == 1:
                return alike[0]
        if not by_wording:
            return None
        for name in names:
            if len(alike := self._by_wording.get(wording_of(name), [])) == 1:
                return alike[0]
        return None

    @cached_property
    def _by_plain_name(self) -> dict[str, list[str]]:
        return _grouped(self._available, plain_name)

    @cached_property
    def _by_wording(self) -> dict[str, list[str]]:
        return _grouped(self._available, wording_of)


def find_column(names: Sequence[str], available: Collection[str], *, by_wording: bool = True) -> str | None:
    """Return the column for the first of `names` that is there, as `ColumnNames.find` does."""
    return ColumnNames(available).find(names, by_wording=by_wording)


def match_columns(names: Collection[str], available: Collection[str]) -> dict[str, str]:
    """Return the column for each of `names` that has one. A match by wording must be the only one on both sides."""
    columns = ColumnNames(available)
    ambiguous = namesakes([names])
    found = {name: columns.find([name], by_wording=name not in ambiguous) for name in names}
    return {name: column for name, column in found.items() if column is not None}


def match_sources(names: Collection[str], available: Collection[str]) -> dict[str, str]:
    """Match two sources' columns as `match_columns` does, and then those left over by the last part of their names.

    So a log's `input.amount` meets a training set's `amount`, if neither side has another left over that ends so.
    """
    matches = match_columns(names, available)
    matched = set(matches.values())
    ours = _grouped((name for name in names if name not in matches), _last_part)
    theirs = _grouped((name for name in available if name not in matched), _last_part)
    for part, group in ours.items():
        if len(group) == len(theirs.get(part, [])) == 1:
            matches[group[0]] = theirs[part][0]
    return matches


def namesakes(headers: Iterable[Collection[str]]) -> frozenset[str]:
    """Return the names that share their wording with another in the same header, as `Q3 | Other` and `Q7 | Other`."""
    groups = (group for header in headers for group in _grouped(dict.fromkeys(header), wording_of).values())
    return frozenset(name for group in groups if len(group) > 1 for name in group)


def merge_headers(headers: Iterable[Sequence[str]]) -> list[str]:
    """Return the columns of several tables in the order in which they are met, each once, by its last name."""
    listed = list(map(tuple, headers))
    distinct = dict.fromkeys(listed)
    ambiguous = {wording_of(name) for name in namesakes(distinct)}
    merged: dict[tuple[str, str], str] = {}
    # The last header comes again, since it may be one that was met before.
    for header in (*distinct, *listed[-1:]):
        for name in header:
            wording = wording_of(name)
            merged[wording, name if wording in ambiguous else ""] = name
    return list(merged.values())


def find_questions(columns: Mapping[str, Sequence[str]], codebooks: Iterable[Codebook]) -> dict[str, Question]:
    """Return each feature's entry in the first codebook that has its column. `columns` gives each one's names."""
    ambiguous = namesakes([[names[0] for names in columns.values()]])
    found: dict[str, Question] = {}
    for codebook in codebooks:
        listed = ColumnNames(codebook)
        for feature in columns.keys() - found.keys():
            if name := listed.find(columns[feature], by_wording=columns[feature][0] not in ambiguous):
                found[feature] = codebook[name]
    return found


def is_question_number(name: str) -> bool:
    """Return whether a name is only a question's place in its questionnaire, which another may take next year."""
    return bool(_ONLY_A_NUMBER.fullmatch(name))


def columns_by_title(codebook: Codebook) -> dict[str, str]:
    """Return the column for each question's text, unless another column's is worded alike."""
    titles = {name: question.title for name, question in codebook.items() if question.title}
    groups = _grouped(titles, lambda name: wording_of(titles[name]))
    return {titles[name]: name for name, *others in groups.values() if not others}


def numbers_by_text(codebook: Codebook) -> dict[str, str]:
    """Return the `rename` that finds a file's numbered questions by their texts, wherever another file has them."""
    return {text: name for text, name in columns_by_title(codebook).items() if is_question_number(name)}


def no_such_column(name: str, available: Collection[str], place: str) -> str:
    """Return the sentence for a column that is not there, with the nearest name that is."""
    return f"{place} has no column {name!r}. {hint(name, available, 'Its columns are')}"


def _grouped(names: Iterable[str], key: Callable[[str], str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return groups


def _last_part(name: str) -> str:
    """Return a nested field's own name. A full stop that no letter follows, as in `Q1.2`, is no nesting."""
    return plain_name(re.split(r"\.(?=[^\W\d])", name)[-1])
