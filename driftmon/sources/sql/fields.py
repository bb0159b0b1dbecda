"""A column of a table or query, and how its values are stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any

import sqlalchemy as sa

Expression = sa.ColumnElement[Any]
Select = sa.Select[*tuple[Any, ...]]
Row = Sequence[Any]


class Storage(Enum):
    INTEGER = auto()
    FLOAT32 = auto()
    FLOAT64 = auto()
    DECIMAL = auto()
    BOOLEAN = auto()
    # Also whatever has no entry here, such as a UUID or JSON, which is read as text.
    TEXT = auto()
    # Numbers and text side by side, as in any column of SQLite.
    MIXED = auto()
    DATE = auto()
    # A time on some clock, without a zone.
    TIMESTAMP = auto()
    INSTANT = auto()
    LIST = auto()
    STRUCT = auto()


FLOATS = frozenset({Storage.FLOAT32, Storage.FLOAT64})
NUMBERS = FLOATS | {Storage.INTEGER, Storage.DECIMAL}
TEXTS = frozenset({Storage.TEXT, Storage.MIXED})
TIMES = frozenset({Storage.DATE, Storage.TIMESTAMP, Storage.INSTANT})


@dataclass(frozen=True, eq=False)
class Field:
    name: str
    column: Expression
    storage: Storage
    # Declared a boolean, by a database that stores booleans as 0 and 1 and lets other values in.
    flag: bool = False
