"""The one place where a column becomes values, labels or numbers inside the database."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from driftmon.sources.sql.columns import FLOATS, NUMBERS, TEXTS, TIMES, ColumnType, Expression, SqlColumn
from driftmon.sources.sql.dialects import Dialect
from driftmon.sources.sql.fetched import decoded, plain_array, without_unclear_marks
from driftmon.sources.sql.relation import Relation
from driftmon.values.numbers import Numbers, read_numbers


def as_value(column: SqlColumn, dialect: Dialect) -> Expression:
    """Return what to select or group by, so that values stay apart where they differ, and every driver reads them."""
    if column.type in TEXTS:
        return dialect.exact(column.expression)
    if column.type in FLOATS:
        return dialect.without_nan(dialect.as_double(column.expression))
    if column.type in TIMES:
        return dialect.seconds(column.expression, column.type)
    if column.type is ColumnType.LIST:
        return dialect.fetchable_list(column.expression)
    return column.expression


def as_label(value: Expression, column_type: ColumnType, dialect: Dialect) -> Expression:
    """Return a value of `as_value` as text without padding, which orders as its label does."""
    text = dialect.as_text(value)
    return dialect.exact(dialect.trim(text)) if column_type in TEXTS else text


def constant(value: Any, dialect: Dialect) -> Expression:
    """Return a number or text that was fetched, to be sent back."""
    return dialect.double(value) if isinstance(value, float) else sa.literal(decoded(value))


def scaled(number: Expression, factor: int, offset: int = 0) -> Expression:
    """Return number × factor + offset, without the steps that change nothing but would be taken for each row."""
    if factor != 1:
        number = number * factor
    return number + offset if offset else number


@dataclass(frozen=True, eq=False)
class SqlNumbers:
    """A column in two parts: the numbers that SQL can read, and the rest."""

    # A double, or null for a missing value. It may be evaluated only where `readable` holds.
    double: Expression
    # None if all rows are.
    readable: Expression | None = None
    # The text of a row that is not readable, such as NA or $5, for Python to read.
    text: Expression | None = None
    has_decimal_commas: bool = False

    def where_readable(self, value: Expression) -> Expression:
        """Return an expression in `double` for the rows that are readable, and null for the others."""
        return value if self.readable is None else sa.case((self.readable, value))

    @property
    def number(self) -> Expression:
        """Return each row's number, or null."""
        return self.where_readable(self.double)

    @cached_property
    def unparsed(self) -> Expression | None:
        """Return the text of the rows that are not readable, and null for the others. None if there can be none."""
        if self.readable is None:
            return None
        return sa.case((self.readable, sa.null()), else_=self.text)

    def read_unparsed(self, texts: Sequence[Any]) -> Numbers:
        """Read the fetched values of `unparsed` by the rules for files."""
        return read_numbers(plain_array(without_unclear_marks(texts) if self.has_decimal_commas else texts))


def as_numbers(column: SqlColumn, relation: Relation) -> SqlNumbers:
    """Return a column of any type as numbers."""
    dialect = relation.dialect
    column = column.as_quantity
    value = column.expression
    if column.type in FLOATS:
        return SqlNumbers(dialect.without_nan(dialect.as_double(value)))
    if column.type in NUMBERS:
        return SqlNumbers(dialect.as_double(value))
    if column.type is ColumnType.BOOLEAN:
        return SqlNumbers(dialect.as_double(sa.case((value == sa.true(), 1), (value == sa.false(), 0))))
    if column.type not in TEXTS:
        return SqlNumbers(dialect.as_double(sa.null()), value.is_(None), sa.literal("text"))
    if not relation.has_decimal_commas(column):
        return SqlNumbers(dialect.parse_number(value), dialect.is_number(value), dialect.exact(value))
    # Points are surely thousands only before a comma. Other text with one is made unreadable, and so left to Python.
    has_thousands = sa.and_(value.like("%.___,%"), value.not_like("%,%.%"))
    without_points = sa.case((has_thousands, sa.func.replace(value, ".", "")), else_=sa.func.replace(value, ".", "?"))
    plain: Expression = sa.func.replace(without_points, ",", ".")
    if column.type is ColumnType.MIXED:
        plain = sa.case((sa.func.typeof(value) == "real", value), else_=plain)
    return SqlNumbers(
        dialect.parse_number(plain), dialect.is_number(plain), dialect.exact(value), has_decimal_commas=True
    )
