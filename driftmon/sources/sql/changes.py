"""How a table shows what changed since the last run: by checksums of its newest windows, and by a look into gaps."""

import random
import secrets
from collections.abc import Iterable, Iterator, Mapping
from statistics import median_high
from typing import NamedTuple

from driftmon.sources.base import Notes, Recheck, WindowContents
from driftmon.windows import EARLIEST, WEEK, Calendar

_STAMPS_NOTE = "stamps"
_CHECKSUMS_NOTE = "checksums"
# Where no checksum shows whether rows were corrected in place, this many of the newest windows are counted again.
_ALWAYS_COUNTED = 3
# Each gap costs a table without an index a comparison for each row.
_MOST_GAPS = 16


class TimeGap(NamedTuple):
    """A span of time `[start, end)` that had no rows, or unusually few, and how many it had."""

    start: int
    end: int
    rows: int


def gaps_to_check(recheck: Recheck, since: int, calendar: Calendar) -> list[TimeGap]:
    """Return the gaps before `since`. Of very many, the newest, and a few others that differ from run to run."""
    gaps = list(_gaps(recheck, since, calendar))
    if len(gaps) <= _MOST_GAPS:
        return gaps
    half = _MOST_GAPS // 2
    return sorted(random.sample(gaps[:-half], half)) + gaps[-half:]


def gaps_over(windows: Iterable[int], calendar: Calendar) -> list[TimeGap]:
    """Return a few gaps that cover these windows, in which any row is news."""
    gaps: list[TimeGap] = []
    for start in sorted(windows):
        joins = gaps and (gaps[-1].end == start or len(gaps) == _MOST_GAPS)
        gaps.append(TimeGap(gaps.pop().start if joins else start, calendar.end_of(start), 0))
    return gaps


def _gaps(recheck: Recheck, since: int, calendar: Calendar) -> Iterator[TimeGap]:
    usual = median_high([rows for rows in recheck.stored_rows.values() if rows] or [0])
    start = calendar.start_of(max(recheck.earliest or EARLIEST, EARLIEST + WEEK))
    gap_rows = 0
    for window, rows in sorted(recheck.stored_rows.items()):
        if not start <= window < since:
            continue
        if 2 * rows < usual or not rows or window in recheck.short:
            gap_rows += rows
            continue
        if start < window:
            yield TimeGap(start, window, gap_rows)
        start = calendar.end_of(window)
        gap_rows = 0
    if start < since:
        yield TimeGap(start, since, gap_rows)


def stamp_windows(rows: Mapping[int, int], checksums: Mapping[int, int], notes: Notes) -> dict[int, WindowContents]:
    """Return each window's contents. A stamp is the row count, with a random part once the rows have changed."""
    old_stamps: Mapping[str, str] = notes.read().get(_STAMPS_NOTE, {})
    old_checksums: Mapping[str, str] = notes.read().get(_CHECKSUMS_NOTE, {})
    # As text, since not every store's JSON keeps a large number exact.
    new_checksums = {str(start): str(checksum) for start, checksum in checksums.items()}
    starts = sorted(rows)
    newest = starts[-_ALWAYS_COUNTED:]
    stamps = {}
    for start in starts:
        key = str(start)
        if key in old_checksums and key in new_checksums:
            has_changed = old_checksums[key] != new_checksums[key]
        else:
            has_changed = start in newest
        if has_changed:
            stamps[key] = f"{rows[start]} {fresh_stamp()}"
        elif old_stamps.get(key, "").startswith(f"{rows[start]} "):
            stamps[key] = old_stamps[key]
    if stamps != old_stamps or new_checksums != old_checksums:
        notes.write({_STAMPS_NOTE: stamps, _CHECKSUMS_NOTE: new_checksums})
    return {start: WindowContents(rows[start], stamps.get(str(start), str(rows[start]))) for start in starts}


def fresh_stamp() -> str:
    """Return a stamp that no earlier index gave."""
    return secrets.token_hex(6)
