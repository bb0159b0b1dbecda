"""Arrow's quick reading of JSON lines, which needs each field to keep to one type."""

import json
import re
from collections.abc import Iterable, Mapping

import pyarrow as pa
import pyarrow.json

from driftmon.sources.formats.blocks import Bytes
from driftmon.sources.formats.records import Path

_CHANGED = re.compile(r"Column\(/(.*)\) changed from")
# Each field of mixed types costs another try.
_MOST_MIXED = 8


def read_typed(data: Bytes, fields: Mapping[Path, pa.DataType | None]) -> pa.Table | None:
    """None where Arrow cannot, or would not tell of a line that is no object."""
    kinds = {path: kind or pa.string() for path, kind in fields.items()}
    if not kinds or any(path[:depth] in kinds for path in kinds for depth in range(len(path))):
        return None
    if re.match(rb"\s*null", data):
        return None
    quoted: set[Path] = set()
    while len(quoted) <= _MOST_MIXED:
        try:
            return _read(data, _schema(kinds.items()))
        except (pa.ArrowException, UnicodeError) as error:
            changed = _CHANGED.search(str(error))
            path = tuple(changed[1].split("/")) if changed else ()
            if path not in kinds or path in quoted:
                break
            data, kinds[path] = _as_text(data, path[-1]), pa.string()
            quoted.add(path)
    return None


def _read(data: Bytes, schema: pa.Schema) -> pa.Table:
    table = pyarrow.json.read_json(
        pa.BufferReader(data),
        pyarrow.json.ReadOptions(use_threads=False, block_size=len(data) + 1),
        # With the types stated, Arrow neither takes text for times nor builds columns that nobody asked for.
        pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="ignore"),
    )
    # The reader does not check that text is UTF-8.
    table.validate(full=True)
    return table


def _as_text(data: Bytes, key: str) -> bytes:
    """With quotes around a key's numbers and booleans. Text cannot hold a match, as its own quotes are escaped."""
    name = re.escape(json.dumps(key, ensure_ascii=False).encode(errors="replace"))
    pieces = re.split(rb"(%b\s*:\s*)(-?\d[\d.eE+-]*|true|false)" % name, data)
    pieces[2::3] = [b'"%b"' % value for value in pieces[2::3]]
    return b"".join(pieces)


def _schema(fields: Iterable[tuple[Path, pa.DataType]]) -> pa.Schema:
    groups: dict[str, list[tuple[Path, pa.DataType]]] = {}
    for path, kind in fields:
        groups.setdefault(path[0], []).append((path[1:], kind))
    return pa.schema((key, pa.struct(_schema(group)) if group[0][0] else group[0][1]) for key, group in groups.items())
