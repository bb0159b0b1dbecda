"""Labels inside the database: the rows that `where` keeps, a row's segment, and its category in a joint feature.

The rules for labels live in Python. SQL is given the spellings that a label has in the column: those that were seen
there or, where a column has too many values to see them all, those that the label is likely to have.
"""

import re
import unicodedata
from collections import defaultdict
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
from driftmon.sources.sql.columns import FLOATS, NUMBERS, TEXTS, TIMES, ColumnType, Expression, SqlColumn
from driftmon.sources.sql.dialects import Dialect
from driftmon.sources.sql.expressions import as_label, as_value, constant
from driftmon.sources.sql.fetched import decoded, to_arrow
from driftmon.values.arrow import from_texts
from driftmon.values.labels import Kind, labels_of, wanted_labels
from driftmon.values.spellings import with_twins

MOST_SPELLINGS = 5000
_BOOLEANS = {"false": 0, "true": 1}
_MOST_ZEROS = 4


@dataclass(frozen=True)
class DistinctValues:
    """The distinct values of a column, as fetched, or some of them."""

    values: Sequence[Any] = ()
    are_all: bool = False


class LabelMatcher:
    """Writes SQL that tells the rows of some labels from the others."""

    def __init__(self, column: SqlColumn, dialect: Dialect, kind: Kind, seen: DistinctValues) -> None:
        self._column = column
        self._dialect = dialect
        self._kind = kind
        self._must_guess = not seen.are_all
        self._seen_spellings: defaultdict[str, list[Any]] = defaultdict(list)
        if column.type in TEXTS:
            values = [value for value in seen.values if value is not None]
            labels = labels_of(to_arrow(column, values, booleans=kind == "boolean"), kind).to_pylist()
            for value, label in zip(values, labels, strict=True):
                self._seen_spellings[label or MISSING_LABEL].append(decoded(value))

    def is_among(self, labels: Sequence[str], *, bare: bool = False) -> Expression:
        """Test whether a row has one of the labels. `bare` tests the column as it is stored, which misses padding."""
        key = self._column.expression if bare else self._key
        tests = []
        if spellings := [spelling for label in labels for spelling in self._spellings(label)]:
            tests.append(key.in_(spellings))
        if MISSING_LABEL in labels:
            tests.append(key.is_(None))
        return sa.or_(sa.false(), *tests)

    def code(self, codes: Mapping[str, int], other: int) -> Expression:
        """Return the code of each row's label, `MISSING_LABEL` among them, or else `other`."""
        otherwise: Expression = sa.literal(other)
        if MISSING_LABEL in codes:
            otherwise = sa.case((self._key.is_(None), codes[MISSING_LABEL]), else_=other)
        known = [(spelling, code) for label, code in with_twins(codes).items() for spelling in self._spellings(label)]
        return sa.case(*known, value=self._key, else_=otherwise) if known else otherwise

    @property
    def _key(self) -> Expression:
        """Return what spellings are compared with."""
        column = self._column
        if column.type in TEXTS and self._must_guess:
            return as_label(column.expression, column.type, self._dialect)
        return column.expression if column.type in TIMES else as_value(column, self._dialect)

    def _spellings(self, label: str) -> list[Expression]:
        if self._column.type not in TEXTS:
            with suppress(ValueError, ArithmeticError, KeyError):
                return [self._typed_constant(label)]
            return []
        spellings = self._seen_spellings[label]
        if self._must_guess:
            spellings = [str(each).strip() for each in spellings] + self._likely_spellings(label)
        return [constant(each, self._dialect) for each in dict.fromkeys(spellings) if "\0" not in str(each)]

    def _likely_spellings(self, label: str) -> list[str]:
        if label == MISSING_LABEL:
            return ["", label]
        if re.fullmatch(r"-?\d+", label):
            return [label, *(f"{label}.{'0' * zeros}" for zeros in range(1, _MOST_ZEROS + 1))]
        if label in _BOOLEANS and self._kind == "boolean":
            spellings = [label, label.title(), label.upper()]
            if self._column.declared_boolean:
                spellings.append(str(_BOOLEANS[label]))
            return spellings
        return [label, unicodedata.normalize("NFD", label)]

    def _typed_constant(self, label: str) -> Expression:
        """Return the value of the column's type that has this label. Raises if there is none."""
        column_type = self._column.type
        if column_type is ColumnType.BOOLEAN:
            return sa.literal(bool(_BOOLEANS[label]))
        if column_type in TIMES:
            moment = datetime.fromisoformat(label)
            clock = moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
            if column_type is ColumnType.DATE and clock.time() != datetime.min.time():
                raise ValueError(label)
            return self._dialect.moment(clock, column_type)
        number = Decimal(_BOOLEANS.get(label, label) if self._column.declared_boolean else label)
        if column_type not in NUMBERS or not number.is_finite():
            raise ValueError(label)
        if column_type is ColumnType.FLOAT32:
            return self._dialect.double(float(np.float32(number)))
        if column_type in FLOATS:
            return self._dialect.double(float(number))
        return sa.literal_column(f"{number:f}")


def where_condition(
    column: SqlColumn, wanted: Sequence[str | None], dialect: Dialect, *, bare: bool = False
) -> Expression:
    """Return the test of one column of `where`. `bare` is as in `LabelMatcher.is_among`."""
    kind: Kind = "number" if column.type in NUMBERS else "boolean"
    labels = wanted_labels(wanted, kind)
    if column.type is ColumnType.MIXED:
        # Typed as 2.50, it is also the number that SQLite spells 2.5.
        fractions = from_texts(each for each in wanted if re.fullmatch(r"-?\d+\.\d+", each or ""))
        labels += labels_of(fractions, "number").to_pylist()
    matcher = LabelMatcher(column, dialect, "boolean", DistinctValues())
    return matcher.is_among([label or MISSING_LABEL for label in labels], bare=bare)


def segment_number(matchers: Sequence[LabelMatcher], segments: Sequence[SegmentKey]) -> Expression:
    """Return the number of each row's segment, or `POOLED`.

    Column by column, a row gets the number of the prefix of a segment's key that it has.
    """
    if not segments:
        return sa.literal(POOLED)
    prefixes = _numbered_prefixes(segments, 1)
    number = matchers[0].code({key[0]: each for key, each in prefixes.items()}, POOLED)
    for index, matcher in enumerate(matchers[1:], 1):
        labels = dict.fromkeys(key[index] for key in segments)
        places = {label: place for place, label in enumerate(labels)}
        width = len(places) + 1
        longer = _numbered_prefixes(segments, index + 1)
        steps = {prefixes[key[:-1]] * width + places[key[-1]]: each for key, each in longer.items()}
        number = sa.case(steps, value=number * width + matcher.code(places, len(places)), else_=POOLED)
        prefixes = longer
    return number


def _numbered_prefixes(segments: Sequence[SegmentKey], length: int) -> dict[SegmentKey, int]:
    prefixes = dict.fromkeys(key[:length] for key in segments)
    return {prefix: number for number, prefix in enumerate(prefixes, FIRST_NAMED)}
