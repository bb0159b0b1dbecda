"""JSON records as columns: which fields there are, and their values, by Arrow where each keeps to one type."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.json

from driftmon.sources.formats.arrow import FieldPath
from driftmon.sources.formats.base import leaf
from driftmon.sources.formats.blocks import Bytes
from driftmon.values.arrow import from_numpy, from_texts, is_list, to_numpy

Record = dict[str, Any]
_DEEPEST = 32
# So few stay in a core's cache while each of their fields is picked out.
_RECORDS_A_PIECE = 500
# Floats hold whole numbers from here on only roughly, which would merge codes.
_INEXACT = 2**53
_TYPES = {str: pa.string(), bool: pa.bool_(), int: pa.float64(), float: pa.float64()}


def unlike_each_other(records: Iterable[Record]) -> Iterator[Record]:
    """Yield the records, but for flat ones with the keys and types of an earlier one, which tell nothing new."""
    seen = set()
    for record in records:
        types = tuple(map(type, record.values()))
        outline = (*record, *types)
        if outline not in seen or dict in types or list in types:
            seen.add(outline)
            yield record


def fields_of(record: Record, above: FieldPath = ()) -> Iterator[tuple[FieldPath, pa.DataType | None]]:
    """Yield each single value and list of them, with its type if it shows one."""
    for key, value in record.items():
        path = (*above, key)
        if type(value) is dict:
            if len(path) < _DEEPEST:
                yield from fields_of(value, path)
        elif type(value) is not list:
            yield path, _type_of(value)
        elif not any(isinstance(item, dict | list) for item in value):
            first = value[0] if value else None
            yield path, pa.list_(_type_of(first) or pa.string())


def _type_of(value: object) -> pa.DataType | None:
    return pa.int64() if type(value) is int and abs(value) >= _INEXACT else _TYPES.get(type(value))


def read_typed(data: Bytes, fields: Mapping[FieldPath, pa.DataType | None]) -> dict[FieldPath, pa.Array] | None:
    """Read lines with Arrow. Return None where a field does not keep to its type, or a line may be no object."""
    kinds = {path: kind or pa.string() for path, kind in fields.items()}
    value_and_object = any(path[:depth] in kinds for path in kinds for depth in range(len(path)))
    if not kinds or value_and_object or re.match(rb"\s*null", data):
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
            # With the types stated, Arrow neither takes text for times nor builds columns that nobody asked for.
            pyarrow.json.ParseOptions(explicit_schema=_schema(kinds), unexpected_field_behavior="ignore"),
        )
        # The reader does not check that text is UTF-8.
        table.validate(full=True)
    except (pa.ArrowException, UnicodeError):
        return None
    columns = {path: leaf(table, path) for path in kinds}
    return None if any(map(_may_be_rounded, columns.values())) else columns


def _may_be_rounded(column: pa.Array) -> bool:
    values = column.flatten() if is_list(column.type) else column
    return pa.types.is_floating(values.type) and bool((np.abs(to_numpy(values)) >= _INEXACT).any())


def _schema(kinds: Mapping[FieldPath, pa.DataType]) -> pa.Schema:
    by_key: defaultdict[str, dict[FieldPath, pa.DataType]] = defaultdict(dict)
    for path, kind in kinds.items():
        by_key[path[0]][path[1:]] = kind
    return pa.schema((key, inner[()] if () in inner else pa.struct(_schema(inner))) for key, inner in by_key.items())


def columns_of(records: Iterator[Record], paths: Collection[FieldPath]) -> tuple[int, dict[FieldPath, pa.Array]]:
    """Return the number of records, and each field as text, or as lists of text if any record has a list there."""
    rows = 0
    pieces: dict[FieldPath, list[pa.Array]] = {path: [from_texts([])] for path in paths}
    while some := list(islice(records, _RECORDS_A_PIECE)):
        rows += len(some)
        for path, own in pieces.items():
            own.append(_column_of(some, path))
    return rows, {path: _joined(own) for path, own in pieces.items()}


def _joined(pieces: Sequence[pa.Array]) -> pa.Array:
    if any(is_list(piece.type) for piece in pieces):
        pieces = [piece if is_list(piece.type) else _lists(piece.to_pylist()) for piece in pieces]
    return pa.concat_arrays(pieces)


def _column_of(records: Sequence[Record], path: FieldPath) -> pa.Array:
    values: Sequence[Any] = records
    for key in path:
        values = [value.get(key) if type(value) is dict else None for value in values]
    kinds = set(map(type, values))
    if kinds <= {str, type(None)}:
        return from_texts(values)
    return _lists(values) if list in kinds else _texts(values)


def _lists(values: Sequence[Any]) -> pa.Array:
    lists = list(map(_as_list, values))
    offsets = from_numpy(np.cumsum([0, *map(len, lists)], dtype=np.int32))
    nulls = from_numpy(np.array([value is None for value in values], dtype=np.bool_))
    return pa.ListArray.from_arrays(offsets, _texts([item for each in lists for item in each]), mask=nulls)


def _as_list(value: object) -> list[Any]:
    if value is None:
        return []
    return value if type(value) is list else [value]


def _texts(values: Sequence[Any]) -> pa.Array:
    return from_texts([value if value is None or type(value) is str else _text(value) for value in values])


def _text(value: object) -> str | None:
    is_nan = value != value
    return None if is_nan else json.dumps(value, ensure_ascii=False)
