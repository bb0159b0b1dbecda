"""Trying a dialect's expressions on constants, so as to refuse a database that would miscount in silence."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

import sqlalchemy as sa

from driftmon.errors import SourceError
from driftmon.sources.sql.columns import ColumnType, Expression, Select
from driftmon.sources.sql.dialects import Dialect

_LAST_OF_FEBRUARY = datetime(2024, 2, 29, 23, 59, 58, tzinfo=UTC)


class _Probe(NamedTuple):
    # What it tests, to follow "wrong answer for".
    subject: str
    expression: Expression
    expected: Any


def find_wrong_answer(dialect: Dialect, ask: Callable[[Select], Sequence[Any]]) -> str | None:
    """Return a description of the first wrong answer, if there is one. `ask` runs a query and returns its one row.

    An expression that the database rejects is passed over: a monitor that needs it fails with the database's words.
    """
    probes = list(_probes(dialect))
    for probe, answer in _answers(probes, ask):
        if answer != probe.expected:
            return f"{probe.subject}: {answer!r} where {probe.expected!r} is right"
    return None


def _answers(probes: Sequence[_Probe], ask: Callable[[Select], Sequence[Any]]) -> Iterator[tuple[_Probe, Any]]:
    """Ask for all at once, and only if that fails for one at a time."""
    columns = [probe.expression.label(f"answer_{place}") for place, probe in enumerate(probes)]
    with suppress(SourceError):
        yield from zip(probes, ask(sa.select(*columns)), strict=True)
        return
    for probe, column in zip(probes, columns, strict=True):
        with suppress(SourceError):
            yield probe, ask(sa.select(column))[0]


def _probes(dialect: Dialect) -> Iterator[_Probe]:
    def text(value: str) -> Expression:
        return dialect.as_text(sa.literal(value))

    def truth(test: Expression) -> Expression:
        return sa.case((test, 1), else_=0)

    for odd in ("it's", "a\\nb", "50%%", ":x ?", "é"):
        yield _Probe("text in quotes", text(odd), odd)
    yield _Probe("telling a from A", truth(dialect.exact(text("a")) == "A"), 0)
    yield _Probe("trimming text", dialect.trim(text(" a b ")), "a b")
    yield _Probe("the length of text", dialect.length(text("é a")), 3)
    yield _Probe("a part of a text", dialect.substring(text("abcd"), 2, 2), "bc")
    yield _Probe("a place in a text", dialect.position(text("10:30"), ":"), 3)
    yield _Probe("the zone of a time in text", dialect.after_digits(text("30:00.5+01:00")), "+01:00")
    yield _Probe("a number in text", truth(dialect.is_number(text("-0.7"))), 1)
    yield _Probe("text that is no number", truth(dialect.is_number(text("1-2"))), 0)
    yield _Probe("reading a number", dialect.parse_number(text("0.7")), 0.7)
    yield _Probe("a large whole number", dialect.as_integer(dialect.double(2.0**40)) % 1000, 2**40 % 1000)
    yield _Probe("dividing", dialect.quotient(dialect.double(1709251199.5), 86400), 19782)
    yield _Probe("the bin of a number", dialect.search(dialect.double(0.7), [0.1, 0.7, 0.7000000000000001]), 2)
    yield _Probe("the bin of a null", dialect.search(dialect.as_double(sa.null()), [0.1]), None)
    yield _Probe("a number that is not NaN", dialect.without_nan(dialect.double(-2.5)), -2.5)
    # Some databases have no NaN, and read its name as 0.
    nan = dialect.without_nan(dialect.as_double(text("NaN")))
    yield _Probe("NaN", truth(sa.or_(nan.is_(None), nan == 0)), 1)
    for column_type in (ColumnType.DATE, ColumnType.TIMESTAMP, ColumnType.INSTANT):
        moment = _LAST_OF_FEBRUARY
        if column_type is ColumnType.DATE:
            moment = moment.replace(hour=0, minute=0, second=0)
        seconds = dialect.seconds(dialect.moment(moment.replace(tzinfo=None), column_type), column_type)
        yield _Probe("the seconds since 1970", seconds, int(moment.timestamp()))
