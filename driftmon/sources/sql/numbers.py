"""Any column as numbers, inside the database."""

from dataclasses import dataclass

import sqlalchemy as sa

from driftmon.sources.formats.marks import marks_shown
from driftmon.sources.sql.fields import FLOATS, NUMBERS, TEXTS, Expression, Field, Storage
from driftmon.sources.sql.relation import Relation


@dataclass(frozen=True, eq=False)
class Numeric:
    """A column in two parts: the numbers that SQL can read, and the rest."""

    # A double, or null for a missing value. It may be evaluated only where `readable` holds.
    double: Expression
    # None if all rows are.
    readable: Expression | None = None
    # The text of a row that is not readable, such as NA or $5, for Python to read.
    text: Expression | None = None

    def where_readable(self, value: Expression) -> Expression:
        return value if self.readable is None else sa.case((self.readable, value))

    @property
    def number(self) -> Expression:
        return self.where_readable(self.double)

    @property
    def leftover(self) -> Expression | None:
        return None if self.readable is None else sa.case((self.readable, sa.null()), else_=self.text)


def as_numbers(field: Field, relation: Relation) -> Numeric:
    dialect, column = relation.dialect, field.column
    if field.storage in NUMBERS:
        double = dialect.as_double(column)
        return Numeric(dialect.without_nan(double) if field.storage in FLOATS else double)
    if field.storage is Storage.BOOLEAN:
        return Numeric(dialect.as_double(sa.case((column == sa.true(), 1), (column == sa.false(), 0))))
    if field.storage not in TEXTS:
        return Numeric(dialect.as_double(sa.null()), column.is_(None), sa.literal("text"))
    plain = column
    if _has_decimal_commas(field, relation):
        respelt = sa.func.replace(sa.func.replace(column, ".", ""), ",", ".")
        # SQLite keeps real numbers beside text, and their points are no thousands.
        is_real = sa.func.typeof(column) == "real"
        plain = sa.case((is_real, column), else_=respelt) if field.storage is Storage.MIXED else respelt
    return Numeric(dialect.as_double(plain), dialect.is_number(plain), dialect.exact(column))


def _has_decimal_commas(field: Field, relation: Relation) -> bool:
    """As in a file, values such as 2,5 settle what 1,234 means."""
    texts = [value for value in relation.first_values(field) if isinstance(value, str)]
    return marks_shown(map(str.strip, texts)) == {","}
