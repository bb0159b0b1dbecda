"""Compressing what the store packs, as zlib streams. ISA-L writes them three times as fast as zlib itself."""

from isal import isal_zlib

# Below this, building the code tables takes longer than storing the row, to save some hundred bytes.
_WORTH_COMPRESSING = 512
# No zlib stream begins with this byte.
_PLAIN = b"\0"


def compressed(data: bytes) -> bytes:
    """Return the data as a zlib stream or, if it is short, marked as plain."""
    return _PLAIN + data if len(data) < _WORTH_COMPRESSING else isal_zlib.compress(data, 1)


def decompressed(packed: bytes) -> bytes:
    """Return what `compressed` was given, in this release or an earlier one."""
    return packed[1:] if packed.startswith(_PLAIN) else isal_zlib.decompress(packed)
