"""Compressing what the store packs. `zlib.decompress` reads it all."""

import zlib

# Below this, building zlib's code tables takes longer than storing the row, to save some hundred bytes.
_WORTH_COMPRESSING = 512
_SMALLEST_WINDOW = 9


def compressed(data: bytes, level: int) -> bytes:
    """Return the data as a zlib stream, in which a short text stands as it is."""
    if len(data) < _WORTH_COMPRESSING:
        return zlib.compress(data, zlib.Z_NO_COMPRESSION, _SMALLEST_WINDOW)
    return zlib.compress(data, level)
