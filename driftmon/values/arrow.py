"""Between Arrow and NumPy by their buffers, since pyarrow's own conversions import pandas."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from driftmon.arrays import Flags


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Return numbers, flags, or the integers behind times, not to be written to. A null's value is arbitrary."""
    if pa.types.is_boolean(array.type):
        return _unpack(array.buffers()[1], array)
    letter = "i"
    if pa.types.is_floating(array.type):
        letter = "f"
    elif pa.types.is_unsigned_integer(array.type):
        letter = "u"
    width = array.type.byte_width
    start = array.offset * width if len(array) else 0
    return np.frombuffer(array.buffers()[1] or b"", f"{letter}{width}", len(array), start)


def is_null(array: pa.Array) -> Flags:
    """Flag the null values."""
    bitmap = array.buffers()[0]
    return np.full(len(array), array.null_count > 0) if bitmap is None else ~_unpack(bitmap, array)


def _unpack(bitmap: pa.Buffer | None, array: pa.Array) -> Flags:
    packed = np.frombuffer(bitmap or b"", np.uint8)[array.offset // 8 :]
    skipped = array.offset % 8
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:].view(np.bool_)


def from_numpy(values: NDArray[Any], nulls: Flags | None = None) -> pa.Array:
    """Return numbers or flags as an Arrow array, null where `nulls` is set."""
    data = _pack(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    bitmap = None if nulls is None else _pack(~nulls)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bitmap, data])


def _pack(flags: Flags) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_texts(texts: Iterable[str | None]) -> pa.Array:
    """Return texts as an Arrow array. Half a character becomes a question mark."""
    listed = list(texts)
    filled = [text or "" for text in listed]
    joined = "".join(filled)
    encoded = filled if joined.isascii() else (text.encode(errors="replace") for text in filled)
    offsets = np.fromiter(chain([0], map(len, encoded)), np.int32).cumsum(dtype=np.int32)
    bitmap = _pack(np.array([text is not None for text in listed], dtype=np.bool_)) if None in listed else None
    buffers = [bitmap, pa.py_buffer(offsets), pa.py_buffer(joined.encode(errors="replace"))]
    return pa.Array.from_buffers(pa.string(), len(listed), buffers)


def text_scalar(text: str | None) -> pa.Scalar:
    """Return one text as an Arrow scalar."""
    return from_texts([text])[0]


def is_text(kind: pa.DataType) -> bool:
    """Return whether a type is any of Arrow's strings."""
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_number(kind: pa.DataType) -> bool:
    """Return whether a type holds integers, floats or decimals."""
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def is_list(kind: pa.DataType) -> bool:
    """Return whether a type holds lists, and not maps."""
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(kind)


def value_type(array: pa.Array) -> pa.DataType:
    """Return the type of an array's values, which for a dictionary is that of its entries."""
    return array.type.value_type if pa.types.is_dictionary(array.type) else array.type


def decoded(array: pa.Array) -> pa.Array:
    """Return an array without dictionary encoding."""
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
