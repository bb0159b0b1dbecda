"""Values as they leave the database, and the same values in Arrow, where the rules for files apply to them."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import sqlalchemy as sa

from driftmon.arrays import Flags
from driftmon.sources.sql.dialects import Dialect
from driftmon.sources.sql.fields import FLOATS, TEXTS, TIMES, Expression, Field, Storage
from driftmon.values.arrow import from_numpy, from_texts
from driftmon.values.labels import labels_of

_FLAGS = {0: False, 1: True, "0": False, "1": True}
# Further from 1970 than this many seconds, a time is a placeholder such as 'infinity'.
_FARTHEST = 2.0**38


def fetched(field: Field, dialect: Dialect) -> Expression:
    """What to group by or select, so that values stay apart exactly where they differ, and every driver reads them."""
    if field.storage in TEXTS:
        return dialect.exact(field.column)
    if field.storage in FLOATS:
        return dialect.without_nan(dialect.as_double(field.column))
    return dialect.seconds(field.column, field.storage) if field.storage in TIMES else field.column


def spelled(value: Expression, storage: Storage, dialect: Dialect) -> Expression:
    """A fetched value as text without padding, which orders as its label does."""
    return dialect.exact(dialect.trim(dialect.as_text(value))) if storage in TEXTS else dialect.as_text(value)


def constant(value: Any, dialect: Dialect) -> Expression:
    """A number or text that was fetched, to be sent back."""
    return dialect.double(value) if isinstance(value, float) else sa.literal(decoded(value))


def decoded(value: Any) -> Any:
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def to_arrow(field: Field, values: Sequence[Any], *, booleans: bool = False) -> pa.Array:
    """`booleans` reads the 0 and 1 of a column that is declared boolean as false and true."""
    if field.storage is Storage.FLOAT32:
        return from_numpy(np.array(values, dtype=np.float32), _nulls(values))
    if field.storage in TIMES:
        seconds = np.array(values, dtype=np.float64)
        known = np.abs(seconds) < _FARTHEST
        microseconds = np.rint(np.where(known, seconds, 0) * 1e6).astype(np.int64)
        zone = "UTC" if field.storage is Storage.INSTANT else None
        return from_numpy(microseconds, ~known).view(pa.timestamp("us", zone))
    return plain_array([_FLAGS.get(value, value) for value in values] if booleans and field.flag else values)


def plain_array(values: Sequence[Any]) -> pa.Array:
    """Of the type that the values have in Python."""
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        return from_texts(values)
    if types == {bool}:
        return from_numpy(np.array(values, dtype=np.bool_), _nulls(values))
    if types <= {list, tuple}:
        offsets = np.cumsum([0, *(len(items or ()) for items in values)], dtype=np.int32)
        items = plain_array([item for items in values for item in items or ()])
        return pa.ListArray.from_arrays(from_numpy(offsets), items, mask=from_numpy(_nulls(values)))
    if Decimal in types:
        return plain_array([_plain(value) if isinstance(value, Decimal) else value for value in values])
    if types == {int} and max(abs(value or 0) for value in values) < 2**63:
        return from_numpy(np.array([value or 0 for value in values], dtype=np.int64), _nulls(values))
    if types in ({float}, {int, float}):
        return from_numpy(np.array(values, dtype=np.float64), _nulls(values))
    return _as_text(values)


def _as_text(values: Sequence[Any]) -> pa.Array:
    floats = iter(labels_of(from_numpy(np.array([each for each in values if type(each) is float]))).to_pylist())

    def spell(value: Any) -> str | None:
        if isinstance(value, bool):
            return str(value).lower()
        return next(floats) if type(value) is float else None if value is None else str(decoded(value))

    return from_texts(map(spell, values))


def _plain(number: Decimal) -> int | float:
    return int(number) if number.is_finite() and number == number.to_integral_value() else float(number)


def _nulls(values: Sequence[Any]) -> Flags:
    return np.array([value is None for value in values], dtype=np.bool_)
