"""Labels inside the database: the rows that `where` keeps, a row's segment, and its category in a joint feature.

The rules for labels live in Python. SQL is given the spellings that a label has in the column: those that were seen
there or, where a column has too many values to see them all, those that the label is likely to have.
"""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import numpy as np
import sqlalchemy as sa

from driftmon.histograms.grids import MISSING_LABEL
from driftmon.histograms.snapshots import FIRST_NAMED, POOLED
from driftmon.sources.base import SegmentKey
from driftmon.sources.sql.dialects import Dialect
from driftmon.sources.sql.fields import FLOATS, NUMBERS, TEXTS, TIMES, Expression, Field, Storage
from driftmon.sources.sql.values import constant, decoded, fetched, spelled, to_arrow
from driftmon.values.arrow import from_texts
from driftmon.values.labels import Kind, labels_of

MOST_SPELLINGS = 5000
_BOOLEANS = {"false": 0, "true": 1}
_MOST_ZEROS = 4


@dataclass(frozen=True)
class Seen:
    """The distinct values of a column, as fetched."""

    values: Sequence[Any] = ()
    are_all: bool = False


class Matcher:
    def __init__(self, field: Field, dialect: Dialect, kind: Kind, seen: Seen) -> None:
        self._field, self._dialect, self._kind = field, dialect, kind
        self._guesses = field.storage not in TEXTS or not seen.are_all
        self._seen: dict[str, list[Any]] = {}
        if field.storage in TEXTS:
            labels = labels_of(to_arrow(field, seen.values, booleans=kind == "boolean"), kind).to_pylist()
            for value, label in zip(seen.values, labels, strict=True):
                self._seen.setdefault(label or MISSING_LABEL, []).extend([] if value is None else [decoded(value)])

    def is_among(self, labels: Sequence[str]) -> Expression:
        spellings = [spelling for label in labels for spelling in self._spellings(label)]
        nulls = [self._key.is_(None)] if MISSING_LABEL in labels else []
        return sa.or_(sa.false(), *([self._key.in_(spellings)] if spellings else []), *nulls)

    def code(self, codes: Mapping[str, int], other: int) -> Expression:
        """The code of each row's label, `MISSING_LABEL` among them."""
        missing = codes.get(MISSING_LABEL, other)
        unspelt = sa.literal(other) if missing == other else sa.case((self._key.is_(None), missing), else_=other)
        known = [(spelling, code) for label, code in codes.items() for spelling in self._spellings(label)]
        return sa.case(*known, value=self._key, else_=unspelt) if known else unspelt

    @property
    def _key(self) -> Expression:
        if self._field.storage in TEXTS and self._guesses:
            return spelled(self._field.column, self._field.storage, self._dialect)
        return self._field.column if self._field.storage in TIMES else fetched(self._field, self._dialect)

    def _spellings(self, label: str) -> list[Expression]:
        if self._field.storage not in TEXTS:
            with suppress(ValueError, ArithmeticError, KeyError):
                return [self._typed(label)]
            return []
        spellings = self._seen.get(label, [])
        if self._guesses:
            spellings = [*(str(each).strip() for each in spellings), *self._likely(label)]
        return [constant(each, self._dialect) for each in dict.fromkeys(spellings) if "\0" not in str(each)]

    def _likely(self, label: str) -> list[str]:
        if label == MISSING_LABEL:
            return ["", label]
        if re.fullmatch(r"-?\d+", label):
            return [label, *(f"{label}.{'0' * zeros}" for zeros in range(1, _MOST_ZEROS + 1))]
        if label in _BOOLEANS and self._kind == "boolean":
            return [label, label.title(), label.upper(), *([str(_BOOLEANS[label])] if self._field.flag else [])]
        return [label, unicodedata.normalize("NFD", label)]

    def _typed(self, label: str) -> Expression:
        """Raises if no value of the column's type has this label."""
        storage = self._field.storage
        if storage is Storage.BOOLEAN:
            return sa.literal(bool(_BOOLEANS[label]))
        if storage in TIMES:
            moment = datetime.fromisoformat(label)
            clock = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            if storage is Storage.DATE and clock.time() != datetime.min.time():
                raise ValueError(label)
            return self._dialect.moment(clock, storage)
        number = Decimal(_BOOLEANS.get(label, label) if self._field.flag else label)
        if storage not in NUMBERS or not number.is_finite():
            raise ValueError(label)
        if storage in FLOATS:
            return self._dialect.double(float(np.float32(number) if storage is Storage.FLOAT32 else number))
        return sa.literal_column(f"{number:f}")


def where_condition(field: Field, wanted: Sequence[str | None], dialect: Dialect) -> Expression:
    kind: Kind = "number" if field.storage in NUMBERS else "boolean"
    labels = labels_of(labels_of(from_texts(wanted), "boolean"), kind).to_pylist()
    if field.storage is Storage.MIXED:
        # Typed as 2.50, it is also the number that SQLite spells 2.5.
        fractions = from_texts(each for each in wanted if re.fullmatch(r"-?\d+\.\d+", each or ""))
        labels += labels_of(fractions, "number").to_pylist()
    return Matcher(field, dialect, "boolean", Seen()).is_among([label or MISSING_LABEL for label in labels])


def is_stored_as(field: Field, values: Sequence[Any], dialect: Dialect) -> Expression:
    """On the bare column. Its collation may let more through than these values, but never fewer."""
    if field.storage is Storage.MIXED and any(isinstance(value, bytes) for value in values):
        # SQLite takes no text to equal a blob.
        return sa.true()
    known = [constant(value, dialect) for value in dict.fromkeys(values) if value is not None]
    nulls = [field.column.is_(None)] if None in values else []
    return sa.or_(sa.false(), *([field.column.in_(known)] if known else []), *nulls)


def segment_number(matchers: Sequence[Matcher], segments: Sequence[SegmentKey]) -> Expression:
    """Column by column, a row gets the number of the beginning of a key that it has, or `POOLED` if it has none."""
    if not segments:
        return sa.literal(POOLED)
    numbers = _numbered(segments, 1)
    number = matchers[0].code({key[0]: each for key, each in numbers.items()}, POOLED)
    for index, matcher in enumerate(matchers[1:], 1):
        places = {label: place for place, label in enumerate(dict.fromkeys(key[index] for key in segments))}
        width, longer = len(places) + 1, _numbered(segments, index + 1)
        steps = {numbers[key[:-1]] * width + places[key[-1]]: each for key, each in longer.items()}
        number = sa.case(steps, value=number * width + matcher.code(places, len(places)), else_=POOLED)
        numbers = longer
    return number


def _numbered(segments: Sequence[SegmentKey], columns: int) -> dict[SegmentKey, int]:
    beginnings = dict.fromkeys(key[:columns] for key in segments)
    return {beginning: number for number, beginning in enumerate(beginnings, FIRST_NAMED)}
