"""Fetched values as Arrow arrays, to which the rules for files then apply."""

import json
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa

from driftmon.arrays import Flags
from driftmon.sources.formats.marks import marks_shown, respell_unclear
from driftmon.sources.sql.columns import TIMES, ColumnType, SqlColumn
from driftmon.values.arrow import from_numpy, from_texts
from driftmon.values.labels import labels_of

_BOOLEANS = {0: False, 1: True, "0": False, "1": True}
# Further from 1970 than this many seconds, a time is a placeholder such as 'infinity'.
_FARTHEST = 2.0**38


def decoded(value: Any) -> Any:
    """Return bytes as text, and any other value as it is."""
    return value.decode(errors="backslashreplace") if isinstance(value, bytes) else value


def to_arrow(column: SqlColumn, values: Sequence[Any], *, booleans: bool = False) -> pa.Array:
    """Return a column's fetched values as an array. `booleans` reads the 0 and 1 of a declared boolean as such."""
    if column.type is ColumnType.FLOAT32:
        return from_numpy(np.array(values, dtype=np.float32), _nulls(values))
    if column.type in TIMES:
        seconds = np.array(values, dtype=np.float64)
        known = np.abs(seconds) < _FARTHEST
        microseconds = np.rint(np.where(known, seconds, 0) * 1e6).astype(np.int64)
        zone = "UTC" if column.type is ColumnType.INSTANT else None
        return from_numpy(microseconds, ~known).view(pa.timestamp("us", zone))
    if column.type is ColumnType.LIST:
        values = [json.loads(value) if isinstance(value, str) else value for value in values]
    if booleans and column.declared_boolean:
        values = [_BOOLEANS.get(value, value) for value in values]
    return plain_array(values)


def shows_decimal_commas(values: Sequence[Any]) -> bool:
    """Return whether the texts among some values prove a decimal comma, and none a decimal point."""
    texts = (value for value in map(decoded, values) if isinstance(value, str))
    return marks_shown(map(str.strip, texts)) == {","}


def without_unclear_marks(values: Sequence[Any]) -> list[Any]:
    """Respell 1,234 and 1.234 in a column with decimal commas. Real numbers among the texts stay as they are."""
    values = list(map(decoded, values))
    texts = from_texts(value for value in values if isinstance(value, str))
    respelt = iter(respell_unclear(texts).to_pylist())
    return [next(respelt) if isinstance(value, str) else value for value in values]


def plain_array(values: Sequence[Any]) -> pa.Array:
    """Return an array of the type that the values have in Python, or of text where they have several."""
    types = set(map(type, values)) - {type(None)}
    if types <= {str}:
        return from_texts(values)
    if types == {bool}:
        return from_numpy(np.array(values, dtype=np.bool_), _nulls(values))
    if types <= {list, tuple}:
        return _list_array(values)
    if Decimal in types:
        return plain_array([_int_or_float(value) if isinstance(value, Decimal) else value for value in values])
    if types == {int} and max(abs(value or 0) for value in values) < 2**63:
        return from_numpy(np.array([value or 0 for value in values], dtype=np.int64), _nulls(values))
    if types in ({float}, {int, float}):
        return from_numpy(np.array(values, dtype=np.float64), _nulls(values))
    return _text_array(values)


def _list_array(lists: Sequence[Any]) -> pa.Array:
    lengths = [len(items or ()) for items in lists]
    offsets = np.cumsum([0, *lengths], dtype=np.int32)
    all_items = plain_array([item for items in lists for item in items or ()])
    return pa.ListArray.from_arrays(from_numpy(offsets), all_items, mask=from_numpy(_nulls(lists)))


def _text_array(values: Sequence[Any]) -> pa.Array:
    floats = np.array([value for value in values if type(value) is float])
    float_labels = iter(labels_of(from_numpy(floats)).to_pylist())

    def spell(value: Any) -> Any:
        if value is None:
            return None
        if isinstance(value, bool):
            return str(value).lower()
        return next(float_labels) if type(value) is float else str(decoded(value))

    return from_texts(map(spell, values))


def _int_or_float(number: Decimal) -> int | float:
    is_whole = number.is_finite() and number == number.to_integral_value()
    return int(number) if is_whole else float(number)


def _nulls(values: Sequence[Any]) -> Flags:
    return np.array([value is None for value in values], dtype=np.bool_)
