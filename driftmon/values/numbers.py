"""Numbers as people and spreadsheets write them."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from driftmon.arrays import Flags, Floats
from driftmon.values.arrow import from_numpy, from_texts, is_null, is_text, text_scalar, to_numpy
from driftmon.values.durations import read_durations
from driftmon.values.spellings import MISSING_WORDS

_SPACES = " \t\u00a0\u2009\u202f"
_CURRENCY = f"(?:(?:US|[ACR])?\\$|[€£¥₹₩₽₺₪฿]|USD|EUR|GBP|CHF)[{_SPACES}]*"
# What may stand before or after the digits. This and the next two patterns suit both RE2 and Python.
ORNAMENTS = f"(?:[-+−–()%{_SPACES}]|{_CURRENCY})*"
# The second kind of grouping is India's, as in 12,34,567.
WITH_POINT = r"(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.\d*)?"
WITH_COMMA = r"(?:[1-9]\d{0,2}(?:\.\d{3})+(?:,\d+)?|(?:\d+,\d*|,\d+)(?:[eE][-+]?\d+)?)"
_PLAIN = r"(?i:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|inf|infinity)"

Edits = tuple[tuple[str, str], ...]
# Each spelling, and the edits that make it plain. The first that fits wins, so 1,234 is a thousand and more.
_SPELLINGS: tuple[tuple[str, Edits], ...] = (
    (_PLAIN, ()),
    (WITH_POINT, ((",", ""),)),
    (WITH_COMMA, ((".", ""), (",", "."))),
)
_ORNAMENT_EDITS: Edits = (
    ("[−–]", "-"),
    (f"^([-+(]?){_CURRENCY}", r"\1"),
    (f"[{_SPACES}]*(?:{_CURRENCY}|%)([-)]?)$", r"\1"),
    (r"^\(([\d.][^()]*)\)$", r"-\1"),
    (r"^([\d.].*)-$", r"-\1"),
)
_ORNAMENTED = f"^(?:[^A-Za-z]|{_CURRENCY}|(?i:inf))"
_SPACED = f"^[-+]?[1-9]\\d{{0,2}}(?:[{_SPACES}'’]\\d{{3}})+(?:[.,]\\d+)?$"
_IN_ANY_NUMBER = r"[\d０-９]|(?i:inf)"
_FULL_WIDTH = {0xFF00 + offset: 0x20 + offset for offset in range(1, 0x5F)}
_FEW = 256
_MISSING = from_texts(MISSING_WORDS)
_USUAL_MISSING = from_texts(["", "NA", "N/A", "n/a", "null", "NULL", "None", "\\N"])


@dataclass(frozen=True)
class Numbers:
    """A column read as numbers."""

    # NaN for a missing value and for text.
    values: Floats
    # Which rows hold text that is no number; None if none does.
    text: Flags | None = None


def read_numbers(array: pa.Array) -> Numbers:
    """Read any column as numbers. In 1,234 and 1.234 the decimal mark is the point: other files respell them first."""
    kind = array.type
    if pa.types.is_dictionary(kind):
        return _repeat(read_numbers(array.dictionary), array.indices)
    if is_text(kind) or pa.types.is_decimal(kind) or pa.types.is_time(kind):
        # By way of text, a decimal becomes the nearest float, which a direct cast can miss.
        return _read_text(array.cast(pa.string()))
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
        return Numbers(_cast(array))
    return _flagged(np.full(len(array), np.nan), ~is_null(array))


def _cast(array: pa.Array) -> Floats:
    floats = array.cast(pa.float64(), safe=False)
    return np.where(is_null(floats), np.nan, to_numpy(floats)) if floats.null_count else to_numpy(floats)


def _flagged(values: Floats, text: Flags) -> Numbers:
    return Numbers(values, text if text.any() else None)


def _repeat(distinct: Numbers, indices: pa.Array) -> Numbers:
    """Return the numbers of a dictionary's rows, given those of its entries."""
    places = np.where(is_null(indices), len(distinct.values), to_numpy(indices).astype(np.intp))
    values = np.append(distinct.values, np.nan)[places]
    return Numbers(values) if distinct.text is None else _flagged(values, np.append(distinct.text, False)[places])


def _read_text(text: pa.Array) -> Numbers:
    if (values := _all_with_one_mark(text)) is not None:
        return Numbers(values)
    text = pc.utf8_trim_whitespace(text)
    text = pc.if_else(pc.is_in(text, value_set=_USUAL_MISSING), text_scalar(None), text)
    if (values := _all_with_one_mark(text)) is not None:
        return Numbers(values)
    encoded = text.dictionary_encode()
    return _repeat(_read_distinct(encoded.dictionary), encoded.indices)


def _all_with_one_mark(text: pa.Array) -> Floats | None:
    """Read text the quick way, or return None unless all are numbers with one point or comma at most."""
    bitmap, offsets, data = text.buffers()
    codes = np.frombuffer(data or b"", np.uint8)
    commas = codes == ord(",")
    if not commas.any():
        return _all_plain(text)
    pointed = pa.py_buffer(codes + commas * np.uint8(ord(".") - ord(",")))
    values = _all_plain(pa.Array.from_buffers(text.type, len(text), [bitmap, offsets, pointed], offset=text.offset))
    grouped = (byte_from_end(text, 4) == ord(",")) & ~is_null(text)
    if values is not None and grouped.any():
        values = values.copy()
        values[grouped] = _read_spellings(text.filter(from_numpy(grouped)))
    return values


def byte_from_end(text: pa.Array, place: int) -> NDArray[np.uint8]:
    """Return each value's last byte, or the one so many from its end; 0 where it is shorter."""
    _, offsets, data = text.buffers()
    ends = np.frombuffer(offsets, np.int32, len(text) + 1, text.offset * 4)
    codes = np.frombuffer(data if data and data.size else b"\0", np.uint8).take(ends[1:] - place, mode="clip")
    return codes * (np.diff(ends) >= place)


def _all_plain(text: pa.Array) -> Floats | None:
    with suppress(pa.ArrowInvalid):
        # A cast goes on to the end after a failure, and slowly, so a few values are tried first.
        text[:64].cast(pa.float64())
        return _cast(text)
    return None


def _read_distinct(text: pa.Array) -> Numbers:
    if not _matches(text, _IN_ANY_NUMBER).any():
        return _flagged(np.full(len(text), np.nan), ~_are_missing(text))
    values = _read_spellings(text)
    unread = np.isnan(values)
    if not unread.any():
        return Numbers(values)
    rest = text.filter(from_numpy(unread))
    numbers = read_durations(rest)
    # Words are spared the dozen patterns that follow.
    if _matches(rest, _ORNAMENTED).any():
        divisors = np.where(_matches(rest, "%"), 100, 1)
        ornamented = _read_spellings(_without_ornaments(rest)) / divisors
        numbers = np.where(np.isnan(ornamented), numbers, ornamented)
    values[unread] = numbers
    unread[unread] = ~_are_missing(rest)
    return _flagged(values, unread & np.isnan(values))


def _are_missing(text: pa.Array) -> Flags:
    return to_numpy(pc.is_in(pc.ascii_lower(text), value_set=_MISSING))


def _read_spellings(text: pa.Array) -> Floats:
    values = np.full(len(text), np.nan)
    places = np.arange(len(text))
    for spelling, edits in _SPELLINGS:
        fits = _matches(text, f"^[-+]?{spelling}$")
        fitting = text.filter(from_numpy(fits))
        for old, new in edits:
            fitting = pc.replace_substring(fitting, old, new)
        values[places[fits]] = _cast(fitting)
        text = text.filter(from_numpy(~fits))
        places = places[~fits]
    return values


def _without_ornaments(text: pa.Array) -> pa.Array:
    """Return text without currencies, percent signs or spaces between thousands, and with any minus in front."""
    if _matches(text, "[０-９]").any():
        text = from_texts(each.translate(_FULL_WIDTH) for each in text.to_pylist())
    for pattern, replacement in _ORNAMENT_EDITS:
        if _matches(text, pattern).any():
            text = pc.replace_substring_regex(text, pattern, replacement)
    spaced = _matches(text, _SPACED)
    if not spaced.any():
        return text
    return pc.if_else(from_numpy(spaced), pc.replace_substring_regex(text, f"[{_SPACES}'’]", ""), text)


def _matches(text: pa.Array, pattern: str) -> Flags:
    # Compiling a pattern costs more than matching a small file's values.
    return to_numpy(pc.match_substring_regex(text, pattern)) if len(text) else np.zeros(0, np.bool_)


def were_32_bits(values: NDArray[Any], missing: Flags | None = None) -> bool:
    """Tell whether 64-bit floats were widened from 32 bits, so that 0.699999988079071 among them stands for 0.7."""
    if values.dtype != np.float64:
        return False
    with np.errstate(over="ignore", invalid="ignore"):
        # A few rule it out for nearly every column. Whole numbers, halves and the like are the same in any width.
        few = slice(None, None, len(values) // _FEW + 1)
        has_fractions = (values[few] * 1024 % 1 > 0).any()
        return bool(has_fractions) and all(_fit_32_bits(values, missing, rows) for rows in (few, slice(None)))


def _fit_32_bits(values: Floats, missing: Flags | None, rows: slice) -> bool:
    some = values[rows]
    fits = (some == some.astype(np.float32)) | np.isnan(some)
    return bool((fits if missing is None else fits | missing[rows]).all())
