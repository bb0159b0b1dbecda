"""Lengths of time that are written as text."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from driftmon.arrays import Floats
from driftmon.values.arrow import from_numpy, is_null, to_numpy

# As clocks, Python, pandas and PostgreSQL write them, and as ISO 8601 does.
_SPELLINGS = (
    r"^(?:(?P<days>-?\d+) days?,? \+?)?"
    r"(?P<sign>-?)(?:(?P<hours>\d+):)?(?P<minutes>\d+):(?P<seconds>[0-5]\d(?:\.\d+)?)$",
    r"^(?P<sign>-?)P(?:(?P<days>\d+)D)?T(?:(?P<hours>\d+)H)?(?:(?P<minutes>\d+)M)?(?:(?P<seconds>\d+(?:\.\d+)?)S)?$",
)
# Every duration has this, and no other number does.
DURATION_MARK = r"\d:\d|^-?P.*T\d"


def read_durations(text: pa.Array) -> Floats:
    """Read texts such as 1:02:03, 2 days 00:15:00 and PT15M as seconds, and any other as NaN."""
    durations = np.full(len(text), np.nan)
    marked = to_numpy(pc.match_substring_regex(text, DURATION_MARK))
    if not marked.any():
        return durations
    for spelling in _SPELLINGS:
        found = pc.extract_regex(text, spelling)
        fits = marked & ~is_null(found)
        fields = found.filter(from_numpy(fits))
        days, hours, minutes, seconds = (
            _number(fields.field(unit)) for unit in ("days", "hours", "minutes", "seconds")
        )
        sign = np.where(to_numpy(pc.binary_length(fields.field("sign"))), -1, 1)
        durations[fits] = days * 86_400 + sign * (hours * 3600 + minutes * 60 + seconds)
    return durations


def _number(digits: pa.Array) -> Floats:
    """Read digits as numbers, and empty text as 0."""
    return to_numpy(pc.ascii_lpad(digits, 1, "0").cast(pa.float64()))
