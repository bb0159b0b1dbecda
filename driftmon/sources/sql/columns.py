"""A column of a table or query, and the types that its values can have."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum
from typing import Any

import sqlalchemy as sa

Expression = sa.ColumnElement[Any]
Select = sa.Select[*tuple[Any, ...]]
Row = Sequence[Any]


class ColumnType(Enum):
    """How a column stores its values. The text of each member is kept in a source's notes."""

    INTEGER = "INTEGER"
    FLOAT32 = "FLOAT32"
    FLOAT64 = "FLOAT64"
    DECIMAL = "DECIMAL"
    BOOLEAN = "BOOLEAN"
    # Also whatever has no entry here, such as a UUID or JSON, which is read as text.
    TEXT = "TEXT"
    # Numbers and text side by side, as in any column of SQLite.
    MIXED = "MIXED"
    DATE = "DATE"
    # A time on some clock, without a zone.
    TIMESTAMP = "TIMESTAMP"
    INSTANT = "INSTANT"
    LIST = "LIST"
    STRUCT = "STRUCT"


FLOATS = frozenset({ColumnType.FLOAT32, ColumnType.FLOAT64})
NUMBERS = FLOATS | {ColumnType.INTEGER, ColumnType.DECIMAL}
TEXTS = frozenset({ColumnType.TEXT, ColumnType.MIXED})
TIMES = frozenset({ColumnType.DATE, ColumnType.TIMESTAMP, ColumnType.INSTANT})


@dataclass(frozen=True, eq=False)
class SqlColumn:
    """A column, a struct's field or a value derived from one, with the expression that selects it."""

    name: str
    expression: Expression
    type: ColumnType
    # Declared a boolean, by a database that stores booleans as 0 and 1 and lets other values in.
    declared_boolean: bool = False
    # For an interval, whose labels are its text: the same column in seconds.
    duration: "SqlColumn | None" = None

    @property
    def as_quantity(self) -> "SqlColumn":
        """Return the column to read where numbers are wanted."""
        return self.duration or self

    @property
    def type_name(self) -> str:
        """What it holds, in the words of a `Schema`."""
        if self.type in NUMBERS or self.type is ColumnType.BOOLEAN:
            return "numbers"
        if self.type in TIMES:
            return "times"
        return {ColumnType.TEXT: "text", ColumnType.LIST: "lists"}.get(self.type, "")
