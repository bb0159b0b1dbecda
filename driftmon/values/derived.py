"""Applying a derivation to a column: the labels of a text's shape, of an embedding's group, or of yes and no."""

from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from driftmon.arrays import Flags, Ints
from driftmon.histograms.clustering import nearest
from driftmon.histograms.derivations import (
    BLANKS,
    LENGTH_EDGES,
    SHAPE_CHARACTERS,
    SHAPES,
    Derivation,
    IsMissing,
    NearestCentre,
    TextShape,
    Ticks,
)
from driftmon.histograms.grids import Choices
from driftmon.values.arrow import from_numpy, from_texts, is_list, is_null, is_text, to_numpy
from driftmon.values.choices import join_lists, ticks_of
from driftmon.values.labels import encode, labels_of, spell
from driftmon.values.vectors import as_lists, lengths_of, read_vectors

_NO_LABEL = -1
# So many values are worked on at a time, which keeps the arrays in between within the processor's cache.
_TEXTS_A_STEP = 2048
_VECTORS_A_STEP = 512


def derive(column: pa.Array, derivation: Derivation | None) -> pa.Array:
    """Return the label that the derivation gives each row, or null. With no derivation, return the column."""
    if derivation is None:
        return column
    if pa.types.is_dictionary(column.type):
        coded = encode(column)
        return derive(coded.values, derivation).take(from_numpy(coded.codes))
    codes = _codes(column, derivation) if len(column) else np.zeros(0, dtype=np.int64)
    places = from_numpy(codes.astype(np.int16), codes == _NO_LABEL)
    return pa.DictionaryArray.from_arrays(places, from_texts(derivation.labels), safe=False)


def _codes(column: pa.Array, derivation: Derivation) -> Ints:
    """Return each row's place in the derivation's labels."""
    match derivation:
        case IsMissing():
            return _is_missing(column).astype(np.int64)
        case TextShape():
            return np.concatenate([_shapes(spell(texts)) for texts in _in_steps(column, _TEXTS_A_STEP)])
        case NearestCentre():
            return np.concatenate([_groups(as_lists(rows), derivation) for rows in _in_steps(column, _VECTORS_A_STEP)])
        case Ticks():
            return _ticks(column, derivation)


def _in_steps(column: pa.Array, rows: int) -> list[pa.Array]:
    return [column.slice(first, rows) for first in range(0, len(column), rows)]


def _is_missing(column: pa.Array) -> Flags:
    if is_list(column.type):
        return np.equal(lengths_of(column), 0)
    if is_text(column.type):
        visible_bytes = pc.binary_length(pc.ascii_trim(column, BLANKS))
        return is_null(column) | ~to_numpy(visible_bytes).astype(np.bool_)
    return to_numpy(pc.is_null(column, nan_is_null=True))


def _shapes(texts: pa.StringArray) -> Ints:
    ranges = np.searchsorted(LENGTH_EDGES, to_numpy(pc.utf8_length(texts)), side="right")
    *in_shapes, visible = _characters(pc.utf8_slice_codeunits(texts, 0, SHAPE_CHARACTERS))
    shapes = np.select([2 * count > visible for count in in_shapes], list(range(len(SHAPES))), len(SHAPES))
    return np.where(is_null(texts) | (visible == 0), _NO_LABEL, ranges * (len(SHAPES) + 1) + shapes)


def _characters(texts: pa.StringArray) -> Ints:
    """Count each text's characters in each of `SHAPES`, and those that are not blank: a row for each."""
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1)
    # A byte for each count, so that one running sum serves all four. None passes 255 within a text.
    running = np.zeros(bounds[-1] + 1, dtype="<u4")
    _byte_classes().take(np.frombuffer(data or b"", np.uint8, bounds[-1])).cumsum(dtype="<u4", out=running[1:])
    return np.diff(running[bounds]).view(np.uint8).reshape(len(texts), -1).T.astype(np.int64)


@cache
def _byte_classes() -> NDArray[np.uint32]:
    """Return for each byte of UTF-8 whether it begins a character of each shape, and one that is not blank."""
    flags = np.zeros((256, len(SHAPES) + 1), dtype=np.uint8)
    for shape, spans in enumerate(SHAPES.values()):
        for first, last in spans:
            flags[chr(first).encode()[0] : chr(last).encode()[0] + 1, shape] = 1
    flags[:, -1] = 1
    flags[[*BLANKS.encode(), *range(0x80, 0xC0)], -1] = 0
    return flags.view("<u4")[:, 0]


def _groups(lists: pa.Array, rule: NearestCentre) -> Ints:
    vectors, fits, missing = read_vectors(lists, rule.dimensions)
    groups, distances = nearest(vectors, rule.centres)
    far = len(rule.centres)
    codes = np.where(missing, _NO_LABEL, far)
    codes[fits] = np.where(distances <= rule.far, groups, far)
    return codes


def _ticks(column: pa.Array, rule: Ticks) -> Ints:
    coded = encode(join_lists(column) if is_list(column.type) else column)
    answers = labels_of(coded.values)
    owners, options = ticks_of(answers, Choices(rule.separators, rule.options))
    is_wanted = to_numpy(pc.is_in(options.values, from_texts(rule.spellings)))
    codes = np.where(is_null(answers), _NO_LABEL, 0)
    codes[owners[is_wanted[options.codes]]] = 1
    return codes.take(coded.codes)
