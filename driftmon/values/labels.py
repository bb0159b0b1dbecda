"""The rules that turn any value into the label of its category."""

import json
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import AnyInts, Flags, Floats, Ints
from driftmon.histograms.grids import MISSING_LABEL
from driftmon.values.arrow import (
    from_numpy,
    from_texts,
    is_null,
    is_number,
    is_text,
    text_scalar,
    to_numpy,
    value_type,
)
from driftmon.values.durations import DURATION_MARK
from driftmon.values.numbers import read_numbers
from driftmon.values.spellings import TWINS, with_twins

Kind = Literal["text", "number", "boolean"]
BOOLEANS = from_texts(["false", "true"])
_NO_LABEL = text_scalar(None)
_MISSING = from_texts(["", MISSING_LABEL])


@dataclass(frozen=True, eq=False)
class Coded:
    """A column as places in a short list of values, so that a rule is applied once a value, not once a row."""

    # They may repeat, and some may be unused. A null row points to a null here.
    values: pa.Array
    # As narrow as Arrow gave them.
    indices: AnyInts

    @cached_property
    def codes(self) -> Ints:
        """The same places, in a type that no arithmetic overflows."""
        return self.indices.astype(np.int64, copy=False)


def encode(column: pa.Array) -> Coded:
    """Return a column as its distinct values, and each row's place among them."""
    if not pa.types.is_dictionary(column.type):
        can_encode = is_text(column.type) or pa.types.is_primitive(column.type)
        if not can_encode or pa.types.is_null(column.type):
            column = labels_of(column)
        column = column.dictionary_encode(null_encoding="encode")
    values = column.dictionary
    codes = to_numpy(column.indices)
    if column.indices.null_count:
        codes = codes.astype(np.int64)
        codes += is_null(column.indices) * (len(values) - codes)
        values = pa.concat_arrays([values, pa.nulls(1, values.type)])
    return Coded(values, codes)


def labels_of(values: pa.Array, kind: Kind = "text") -> pa.StringArray:
    """Return each value's label in a column of this kind, or null for a missing value."""
    if pa.types.is_dictionary(values.type):
        return labels_of(values.dictionary, kind).take(values.indices)
    if isinstance(values, pa.ExtensionArray) and not isinstance(values.type, pa.UuidType):
        return labels_of(values.storage, kind)
    if pa.types.is_floating(values.type):
        return _labels_of_floats(as_written(values))
    if pa.types.is_decimal(values.type):
        return _respell_numbers(_tidy(values.cast(pa.string())))
    if is_number(values.type) or pa.types.is_boolean(values.type):
        return values.cast(pa.string())
    text = _tidy(spell(values))
    if kind == "number":
        return _respell_numbers(text)
    if kind == "boolean":
        lower = pc.ascii_lower(text)
        return pc.if_else(pc.is_in(lower, BOOLEANS), lower, text)
    return text


def places_of(values: pa.Array, labels: Sequence[str], kind: Kind) -> Ints:
    """Return each value's place in `labels`, or `len(labels)` if it has none, or one more if it is missing."""
    found = labels_of(values, kind)
    places = with_twins({label: place for place, label in enumerate(labels)})
    at = pc.index_in(found, from_texts(places))
    listed = np.array([*places.values(), len(labels), len(labels) + 1], dtype=np.int64)
    return listed.take(np.where(is_null(at), len(places) + is_null(found), to_numpy(at)))


def matches(column: pa.Array, wanted: Sequence[str | None]) -> Flags:
    """Flag the rows that a `where` keeps. None among `wanted` keeps the missing ones."""
    kind: Kind = "number" if is_number(value_type(column)) else "boolean"
    coded = encode(column)
    is_wanted = pc.is_in(labels_of(coded.values, kind), from_texts(wanted_labels(wanted, kind)))
    return to_numpy(is_wanted).take(coded.codes)


def wanted_labels(wanted: Sequence[str | None], kind: Kind) -> list[str | None]:
    """Return the labels that the values of a `where` stand for in a column of this kind."""
    labels = labels_of(labels_of(from_texts(wanted), "boolean"), kind).to_pylist()
    return [*labels, *(TWINS[label] for label in labels if label in TWINS)]


def as_written(floats: pa.Array) -> Floats:
    """Return floats as the 64-bit ones that are written the same, so that 0.1 stays 0.1. NaN for null."""
    if pa.types.is_float16(floats.type):
        numbers = to_numpy(floats).astype(str).astype(np.float64)
    elif pa.types.is_float32(floats.type):
        numbers = to_numpy(floats.cast(pa.string()).cast(pa.float64()))
    else:
        numbers = to_numpy(floats)
    return np.where(is_null(floats), np.nan, numbers)


def spell(values: pa.Array) -> pa.StringArray:
    """Return any values as valid text, which is not tidied."""
    if pa.types.is_timestamp(values.type):
        values = values.view(pa.timestamp(values.type.unit))
    if pa.types.is_timestamp(values.type) or pa.types.is_time(values.type):
        # The unit that a time is stored in, or a date's being stored as its midnight, must not show.
        return pc.replace_substring_regex(values.cast(pa.string()), r"(?: 00:00:00)?(?:\.0+)?$|(\.\d*[1-9])0+$", r"\1")
    if is_text(values.type):
        # Parquet's reader does not check that text is UTF-8, but a cast from bytes does.
        values = values.cast(pa.binary())
    if not isinstance(values, pa.ExtensionArray):
        try:
            return values.cast(pa.string())
        except (pa.ArrowInvalid, pa.ArrowNotImplementedError):
            pass
    return from_texts(None if value is None else _spell_object(value) for value in values.to_pylist())


def _spell_object(value: object) -> str:
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return json.dumps(value, default=str, ensure_ascii=False) if isinstance(value, list | dict) else str(value)


def _tidy(text: pa.StringArray) -> pa.StringArray:
    """Return text trimmed, in one Unicode form, with 1.0 as 1, and null where it is empty."""
    text = pc.utf8_trim_whitespace(text)
    foreign = pc.invert(pc.string_is_ascii(text))
    if foreign.true_count:
        composed = (unicodedata.normalize("NFC", each) for each in text.filter(foreign).to_pylist())
        text = pc.replace_with_mask(text, foreign, from_texts(composed))
    if pc.match_substring(text, ".0").true_count:
        text = pc.replace_substring_regex(text, r"^(-?\d+)\.0+$", r"\1")
    return pc.if_else(pc.is_in(text, _MISSING), _NO_LABEL, text)


def _respell_numbers(text: pa.StringArray) -> pa.StringArray:
    """Return text with all spellings of a number as one."""
    numbers = read_numbers(text).values
    # Whole numbers that a float would round are left as they are, so that two long codes stay two labels.
    # So are durations, since 09:30 says more than its seconds do.
    left = np.isnan(numbers) | to_numpy(pc.match_substring_regex(text, rf"^-?[1-9]\d{{15,}}$|{DURATION_MARK}"))
    labels = pc.if_else(from_numpy(left), text, _labels_of_floats(numbers))
    return pc.if_else(pc.equal(pc.ascii_lower(labels), text_scalar("nan")), _NO_LABEL, labels)


def _labels_of_floats(numbers: Floats) -> pa.StringArray:
    whole = (np.abs(numbers) < 2.0**63) & (numbers == np.floor(numbers))
    integers = from_numpy(np.where(whole, numbers, 0).astype(np.int64)).cast(pa.string())
    return pc.if_else(from_numpy(whole), integers, from_numpy(numbers, np.isnan(numbers)).cast(pa.string()))
