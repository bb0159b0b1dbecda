"""Between Arrow and NumPy by their buffers, since pyarrow's own conversions import pandas."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from driftmon.arrays import Flags


def to_numpy(array: pa.Array) -> NDArray[Any]:
    """Numbers, flags, or the integers behind times, not to be written to. What stands for a null is arbitrary."""
    if pa.types.is_boolean(array.type):
        return _unpack(array.buffers()[1], array)
    letter = "f" if pa.types.is_floating(array.type) else "u" if pa.types.is_unsigned_integer(array.type) else "i"
    width = array.type.byte_width
    return np.frombuffer(array.buffers()[1] or b"", f"{letter}{width}", len(array), len(array) and array.offset * width)


def is_null(array: pa.Array) -> Flags:
    bitmap = array.buffers()[0]
    return np.full(len(array), array.null_count > 0) if bitmap is None else ~_unpack(bitmap, array)


def _unpack(bitmap: pa.Buffer | None, array: pa.Array) -> Flags:
    packed = np.frombuffer(bitmap or b"", np.uint8)[array.offset // 8 :]
    skipped = array.offset % 8
    return np.unpackbits(packed, count=skipped + len(array), bitorder="little")[skipped:].view(np.bool_)


def from_numpy(values: NDArray[Any], nulls: Flags | None = None) -> pa.Array:
    data = _pack(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    bitmap = None if nulls is None else _pack(~nulls)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [bitmap, data])


def _pack(flags: Flags) -> pa.Buffer:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


def from_texts(texts: Iterable[str | None]) -> pa.Array:
    listed = list(texts)
    encoded = [(text or "").encode(errors="replace") for text in listed]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int32)
    bitmap = _pack(np.array([text is not None for text in listed], dtype=np.bool_))
    buffers = [bitmap, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.string(), len(listed), buffers)


def text_scalar(text: str | None) -> pa.Scalar:
    return from_texts([text])[0]


def is_text(kind: pa.DataType) -> bool:
    return bool(pa.types.is_string(kind) or pa.types.is_large_string(kind) or pa.types.is_string_view(kind))


def is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind))


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and not pa.types.is_map(kind)


def value_type(array: pa.Array) -> pa.DataType:
    return array.type.value_type if pa.types.is_dictionary(array.type) else array.type


def decoded(array: pa.Array) -> pa.Array:
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array
