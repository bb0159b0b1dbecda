"""JSON records as columns: which fields there are, and their values whatever their types."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from driftmon.values.arrow import from_numpy, from_texts

Record = dict[str, Any]
Path = tuple[str, ...]
_DEEPEST = 32
# Floats hold larger whole numbers only roughly, which would merge identifiers.
_EXACT = 2**53
_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.float64(), float: pa.float64()}


def unlike_each_other(records: Iterable[Record]) -> Iterator[Record]:
    """Passes over flat records that have the keys and types of an earlier one, and so tell nothing new."""
    seen = set()
    for record in records:
        types = tuple(map(type, record.values()))
        if (outline := (*record, *types)) not in seen or dict in types or list in types:
            seen.add(outline)
            yield record


def fields_of(record: Record, above: Path = ()) -> Iterator[tuple[Path, pa.DataType | None]]:
    """Each single value and list of them, with its type if it shows one."""
    for key, value in record.items():
        if type(value) is dict:
            if len(above) + 1 < _DEEPEST:
                yield from fields_of(value, (*above, key))
        elif type(value) is not list:
            yield (*above, key), _type_of(value)
        elif not any(isinstance(item, dict | list) for item in value):
            yield (*above, key), pa.list_(_type_of(next(iter(value), None)) or pa.string())


def _type_of(value: object) -> pa.DataType | None:
    return pa.int64() if type(value) is int and abs(value) > _EXACT else _TYPES.get(type(value))


def column_of(records: Sequence[Record], path: Path) -> pa.Array:
    """A field as text, or as lists of text if any record has a list there."""
    values: Sequence[Any] = records
    for key in path:
        values = [value.get(key) if type(value) is dict else None for value in values]
    if list not in set(map(type, values)):
        return _texts(values)
    lists = [value if type(value) is list else [] if value is None else [value] for value in values]
    offsets = from_numpy(np.cumsum([0, *map(len, lists)], dtype=np.int32))
    nulls = from_numpy(np.array([value is None for value in values]))
    return pa.ListArray.from_arrays(offsets, _texts([item for each in lists for item in each]), mask=nulls)


def _texts(values: Sequence[Any]) -> pa.Array:
    return from_texts([value if value is None or type(value) is str else _text(value) for value in values])


def _text(value: object) -> str | None:
    if type(value) in (int, float):
        return repr(value) if value == value else None
    return json.dumps(value, ensure_ascii=False)
