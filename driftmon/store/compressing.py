"""Compressing what the store packs, as zlib streams. ISA-L writes them three times as fast as zlib itself."""

import zlib

from isal import isal_zlib

# Below this, building the code tables takes longer than storing the row, to save some hundred bytes.
_WORTH_COMPRESSING = 512
_SMALLEST_WINDOW = 9


def compressed(data: bytes) -> bytes:
    """Return the data as a zlib stream, in which a short text stands as it is."""
    if len(data) < _WORTH_COMPRESSING:
        return zlib.compress(data, zlib.Z_NO_COMPRESSION, _SMALLEST_WINDOW)
    return isal_zlib.compress(data, 1)
