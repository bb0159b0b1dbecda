"""R's missing value. R puts all text in quotes, so there a bare NA is missing, and "NA" is Namibia."""

import re

import pyarrow as pa
import pyarrow.compute as pc

from driftmon.sources.formats.blocks import Bytes
from driftmon.values.arrow import text_scalar

_ENOUGH = 16_384
_QUOTED = re.compile(r'"[^"]*(?:"|\Z)')
# Letters that R leaves bare.
_NO_TEXT = re.compile(r"\b(NA|NaN|TRUE|FALSE|Inf)\b|\de[-+]\d")
_QUOTED_NA = re.compile(rb'"NA"(?<!""NA")(?!")')


def quotes_all_text(head: str) -> bool:
    """Tell whether the start of a file has text below its header, and none outside quotes."""
    if not head.startswith('"') or '"' not in head.partition("\n")[2]:
        return False
    bare = _QUOTED.sub("", head[:_ENOUGH].replace('\\"', ""))
    # The last line may be cut short.
    return not re.search(r"[^\W\d]", _NO_TEXT.sub("", bare.rpartition("\n")[0]))


def pad_quoted_na(data: Bytes) -> Bytes:
    """Return text with a space in each "NA", which tells it from a bare one until labels are trimmed."""
    return _QUOTED_NA.sub(b'"NA "', data)


def without_bare_na(column: pa.Array) -> pa.Array:
    """Return a column that was parsed after `pad_quoted_na`, with null for each bare NA."""
    return pc.if_else(pc.equal(column, text_scalar("NA")), text_scalar(None), column)
