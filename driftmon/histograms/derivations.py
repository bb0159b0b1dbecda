"""Derivations: rules that give each value a label which is not the value itself, the same for files and SQL."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from driftmon.results import NO, YES

FAR_LABEL = "(far)"

# Each range of lengths is about one and a half times the one before.
LENGTH_EDGES = (2, 3, 5, 7, *(step * 10**power for power in range(4) for step in (10, 15, 20, 30, 50, 70)), 100_000)
# A text's shape is told from so many of its first characters, so that a long one costs no more than a short one.
SHAPE_CHARACTERS = 200
BLANKS = " \t\r\n"
# The code points of each shape, first and last. Beyond ASCII they go by UTF-8's first byte, which is quick to look up.
SHAPES = {
    "Latin letters": ((0x41, 0x5A), (0x61, 0x7A), (0xC0, 0x2BF)),
    "another script": ((0x380, 0x1FFF), (0x3000, 0xD7FF)),
    "digits": ((0x30, 0x39),),
}
_NO_SHAPE = "mixed or symbols"


@dataclass(frozen=True)
class IsMissing:
    """Whether a value is missing: null, NaN, or text of `BLANKS` alone."""

    labels = (NO, YES)


@dataclass(frozen=True)
class TextShape:
    """A text's range of length in characters, and the one of `SHAPES` that has over half of those that are not blank.

    Its label is `labels[range * (len(SHAPES) + 1) + shape]`, where the last shape is none. Blank text is missing.
    """

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """Every label, by length and then by shape."""
        spans = [str(low) if high == low + 1 else f"{low}–{high - 1}" for low, high in pairwise((1, *LENGTH_EDGES))]
        spans.append(f"{LENGTH_EDGES[-1]} or more")
        return tuple(f"length {span} ({shape})" for span in spans for shape in (*SHAPES, _NO_SHAPE))


@dataclass(frozen=True)
class NearestCentre:
    """The group whose centre is nearest to an embedding, or `FAR_LABEL` if none is near or its length is another."""

    # 32-bit little-endian floats, one centre after another.
    packed: bytes
    dimensions: int
    # The squared distance from the nearest centre beyond which a row is far.
    far: float

    @cached_property
    def centres(self) -> NDArray[np.float32]:
        """A row for each centre."""
        return np.frombuffer(self.packed, "<f4").reshape(-1, self.dimensions)

    @cached_property
    def labels(self) -> tuple[str, ...]:
        """A label for each centre, then `FAR_LABEL`."""
        return (*(f"group {number + 1}" for number in range(len(self.centres))), FAR_LABEL)


@dataclass(frozen=True)
class Ticks:
    """Whether an answer to a multiple-choice question ticks an option, in any of its spellings."""

    spellings: tuple[str, ...]
    # As in `Choices`.
    separators: tuple[str, ...]
    options: tuple[str, ...]

    labels = (NO, YES)


Derivation = IsMissing | TextShape | NearestCentre | Ticks
