"""From sampled values to what they are: numbers, text, booleans, times or lists."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Floats
from driftmon.histograms.inference import FEW_VALUES
from driftmon.histograms.samples import ColumnSample
from driftmon.values.arrow import decoded, from_numpy, is_list, is_null, is_number, is_text, to_numpy
from driftmon.values.choices import lists_of_labels, saved_lists
from driftmon.values.durations import DURATION_MARK
from driftmon.values.labels import BOOLEANS, as_written, encode, labels_of, spell
from driftmon.values.numbers import read_numbers
from driftmon.values.times import looks_like_times
from driftmon.values.vectors import as_lists, lengths_of, read_vectors

_Kind = Literal["number", "text", "boolean", "time", "list", "other"]
# Enough to place twenty groups, and to tell how far one row in a thousand lies from them.
_MOST_VECTORS = 8000
_MOST_ITEMS = 8_000_000
_DIMENSIONS_OF_NO_CHOICE = 16


def thinned(column: pa.Array, sampled_rows: int) -> pa.Array:
    """Return a piece of a sample with few enough of its long lists to spare memory. The others become null."""
    if not is_list(column.type):
        return column
    step = int(lengths_of(column).mean() * sampled_rows) // _MOST_ITEMS + 1
    places = np.arange(len(column))
    return column.take(from_numpy(places, places % step > 0))


def join_pieces(pieces: Sequence[pa.Array]) -> pa.Array:
    """Join a column from several files or parts, which may each have stored it in another type."""
    plain = [decoded(piece) for piece in pieces]
    filled = [piece for piece in plain if piece.null_count < len(piece)] or plain[:1]
    types = {piece.type for piece in filled}
    if len(types) == 1:
        (kind,) = types
        return pa.concat_arrays([piece if piece.type == kind else pa.nulls(len(piece), kind) for piece in plain])
    if all(is_list(kind) and is_number(kind.value_type) for kind in types):
        return pa.concat_arrays([piece.cast(pa.list_(pa.float64()), safe=False) for piece in plain])
    if any(map(is_list, types)):
        return pa.concat_arrays([_as_label_lists(piece) for piece in plain])
    return pa.concat_arrays([labels_of(piece) for piece in plain])


def column_sample(column: pa.Array) -> ColumnSample:
    """Work out what a sampled column holds, and read it as numbers and as labels."""
    column = decoded(column)
    if is_number(column.type):
        floating = pa.types.is_floating(column.type)
        return ColumnSample("number", as_written(column) if floating else read_numbers(column).values)
    no_numbers = np.full(len(column), np.nan)
    if is_list(column.type) or _spells_vectors(column):
        return _list_sample(as_lists(column), no_numbers)
    if pa.types.is_boolean(column.type):
        return _with_labels("boolean", read_numbers(column).values, column)
    if not (is_text(column.type) or pa.types.is_null(column.type) or pa.types.is_time(column.type)):
        timed = pa.types.is_timestamp(column.type) or pa.types.is_date(column.type)
        return _with_labels("time" if timed else "other", no_numbers, column)
    coded = encode(spell(column))
    if _spells_lists(coded.values.drop_null()):
        return _with_labels("list", no_numbers, saved_lists(coded.values).take(from_numpy(coded.codes)).flatten())
    if _lists_codes(coded.values.drop_null()):
        return _with_labels("text", no_numbers, column)
    numbers = read_numbers(coded.values)
    words = coded.values.slice(0, 0) if numbers.text is None else coded.values.filter(from_numpy(numbers.text))
    kind = _kind_of_text(coded.values.filter(from_numpy(~np.isnan(numbers.values))), words, coded.values)
    if kind == "number":
        return ColumnSample(kind, numbers.values[coded.codes])
    return _with_labels(kind, numbers.values[coded.codes], column)


def _list_sample(lists: pa.Array, no_numbers: Floats) -> ColumnSample:
    """Describe lists as embeddings or as multiple choice."""
    vectors = None
    if is_number(lists.type.value_type) or _are_fractions(lists.flatten()[:100]):
        lengths = lengths_of(lists)
        filled = np.flatnonzero(lengths)
        dimensions = int(np.bincount(lengths[filled], minlength=2).argmax()) or 1
        some = filled[:: len(filled) // _MOST_VECTORS + 1]
        vectors = read_vectors(lists.take(from_numpy(some)), dimensions).vectors
        # Where a model was replaced, the rows have two lengths.
        is_regular = dimensions >= _DIMENSIONS_OF_NO_CHOICE or (
            dimensions > 1 and (lengths[filled] == dimensions).all()
        )
        if is_regular and (vectors != np.floor(vectors)).any():
            return ColumnSample("vector", no_numbers, vectors=vectors)
    return replace(_with_labels("list", no_numbers, lists.flatten()), vectors=vectors)


def _spells_vectors(column: pa.Array) -> bool:
    """Tell whether text holds lists of fractions, as a CSV file of embeddings does."""
    if not is_text(column.type) or column.null_count == len(column):
        return False
    first = spell(column.drop_null()[:20])
    return bool(
        pc.match_substring_regex(first, r"^\s*[\[{]\s*-?\d*\.\d[-+\deE.]*[,\s]+-?\d").true_count > len(first) / 2
    )


def _spells_lists(texts: pa.StringArray) -> bool:
    """Tell whether texts are lists of words in quotes. Without quotes, `[0, 10]` may be a range."""
    if not _matching(texts[:20], r"""^\[['"]"""):
        return False
    return _matching(texts, r"""(?s)^(\[(['"].*['"])?\])?$""") == len(texts)


def _are_fractions(items: pa.Array) -> bool:
    return is_text(items.type) and bool((read_numbers(items).values % 1 > 0).any())


def _as_label_lists(column: pa.Array) -> pa.Array:
    if is_list(column.type):
        return lists_of_labels(column)
    offsets = from_numpy(np.arange(len(column) + 1, dtype=np.int32))
    return pa.ListArray.from_arrays(offsets, labels_of(column), mask=column.is_null())


def _kind_of_text(numerals: pa.StringArray, words: pa.StringArray, values: pa.StringArray) -> _Kind:
    if not len(words):
        return "number" if len(numerals) and not _are_codes(pc.utf8_trim_whitespace(numerals)) else "text"
    # Some files of a source may write 1 and 0 where others write true and false.
    are_bits = _matching(labels_of(numerals), "^[01]$") == len(numerals)
    if are_bits and not pc.is_in(labels_of(words, "boolean").drop_null(), BOOLEANS).false_count:
        return "boolean"
    # As PostgreSQL exports booleans.
    if not len(numerals) and len(words) == 2 and set(words.to_pylist()) == {"t", "f"}:
        return "boolean"
    return "time" if _matching(values, r"\d") and looks_like_times(values, "") else "text"


def _are_codes(numerals: pa.StringArray) -> bool:
    """Tell whether reading numerals as numbers would lose something: 007, (1) to (5), 3.10 beside 3.9, a few hours."""
    if _matching(numerals, r"^0\d+$") or _matching(numerals, r"^\(\d+\)$") == len(numerals):
        return True
    if len(numerals) <= FEW_VALUES and _matching(numerals, DURATION_MARK):
        return True
    versions = _matching(numerals, r"^\d\d?(\.([1-9]?\d))?$") == len(numerals)
    return versions and _matching(numerals, r"\.10$") > 0 and _matching(numerals, r"\.[1-9]$") > 0


def _lists_codes(texts: pa.StringArray) -> bool:
    """Tell whether texts such as 1,10 list codes. No program writes numbers as 1,2,3, or as both 1,2 and 1,20."""
    if not _matching(texts[:1000], r"^\d+,\d") or _matching(texts, r"^(0|[1-9]\d?(,[1-9]\d?)*|\D*)$") < len(texts):
        return False
    keeps_zeros = _matching(texts, r",\d0$") > 0
    return _matching(texts, r"\d,\d+,\d") > 0 or (keeps_zeros and _matching(texts, r",\d$") > 0)


def _matching(texts: pa.StringArray, pattern: str) -> int:
    return int(pc.match_substring_regex(texts, pattern).true_count)


def _with_labels(kind: _Kind, numbers: Floats, column: pa.Array) -> ColumnSample:
    coded = encode(column)
    labels = labels_of(coded.values, "boolean" if kind == "boolean" else "text").dictionary_encode()
    codes = np.where(is_null(labels), -1, to_numpy(labels.indices)).astype(np.int64)
    return ColumnSample(kind, numbers, codes[coded.codes], tuple(labels.dictionary.to_pylist()))
