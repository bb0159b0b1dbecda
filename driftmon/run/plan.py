"""Which windows are due, from what the source holds and what the store has. Rows that aged out take no history."""

import logging
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from driftmon.config import Monitor, Span
from driftmon.errors import DriftmonError
from driftmon.run import retention
from driftmon.scoring.baselines import span_of
from driftmon.sources.base import Census, Holding
from driftmon.state.monitor_state import Ledger
from driftmon.store import catalog
from driftmon.store.catalog import StoredWindow
from driftmon.store.deleting import delete_windows

log = logging.getLogger(__name__)

# Stamps of our own: a window to be taken at the source's word, one that vanished, and a prefix for one that shrank.
RECOUNT = ""
GONE = "gone"
_SHRANK = "shrank "
_USUAL_OF = 8


class Due(NamedTuple):
    start: int
    holding: Holding
    # Otherwise its stored counts stand, and only features that it lacks are counted.
    afresh: bool


@dataclass
class _Aged:
    windows: list[StoredWindow] = field(default_factory=list)
    news: list[int] = field(default_factory=list)


def census_since(ledger: Ledger) -> int | None:
    """Earlier windows need no looking at."""
    features, newest = ledger.counted_features(), ledger.newest
    if newest is None or any(window.features != features for window in ledger.windows.values()):
        return None
    recounts = (start for start, window in ledger.windows.items() if window.stamp == RECOUNT)
    late = ledger.monitor.calendar.start_of(min(newest, int(ledger.now)) - ledger.monitor.looks_back)
    return min(late, next(recounts, late))


def plan(ledger: Ledger, census: Census, since: int | None) -> list[Due]:
    """The windows to count, oldest first. Those that aged out are marked so in the store."""
    features, due, aged = ledger.counted_features(), [], _Aged()
    # What stood in a feature's way may lie outside the window, in its baseline, so it is tried on every run.
    in_error = ledger.newest if any(stored.error for _, stored in ledger.watched) else None
    wanted = retention.worth_counting(ledger, census)
    for start, holding in sorted(census.windows.items()):
        stored = ledger.windows.get(start)
        if stored is None:
            due += [Due(start, holding, True)] if start in wanted else []
            continue
        afresh = stored.stamp.removeprefix(_SHRANK) != holding.stamp
        if afresh and _has_aged(stored, holding, census):
            aged.news += [] if stored.stamp.startswith(_SHRANK) else [start]
            stored.stamp, afresh = _SHRANK + holding.stamp, False
            aged.windows.append(stored)
        if afresh or stored.features != features or start == in_error:
            due.append(Due(start, holding, afresh))

    vanished = [
        each
        for start, each in ledger.windows.items()
        if start not in census.windows and (since is None or start >= since)
    ]
    disowned = [each.window_start for each in vanished if each.stamp == RECOUNT and ledger.monitor.time]
    in_scope = ledger.timeline().rows if vanished else {}
    for stored in vanished:
        if stored.window_start not in disowned and (stored.stamp, stored.features) != (GONE, features):
            if stored.stamp != GONE and ledger.monitor.time and stored.window_start in in_scope:
                aged.news.append(stored.window_start)
            stored.stamp, stored.features = GONE, features
            aged.windows.append(stored)
    _record(ledger, aged, disowned)
    return due


def check_baseline_can_fill(ledger: Ledger) -> None:
    monitor, span = ledger.monitor, ledger.monitor.baseline
    if not isinstance(span, Span) or ledger.newest is None:
        return
    first, last = span_of(span, monitor.calendar)
    passed = ledger.newest > last or ledger.now > monitor.calendar.end_of(last) + monitor.delay + monitor.looks_back
    if passed and not any(first <= start <= last for start in ledger.timeline().rows):
        name = ledger.history.window_name
        raise DriftmonError(
            f"The baseline, from {name(first)} to {name(last)}, has no rows and can never be filled: "
            f"the windows with rows run from {name(min(ledger.windows))} to {name(ledger.newest)}. "
            "Move `from` and `to` among them, and after `start`."
        )


def pack_files(names: Collection[str]) -> bytes:
    return b"".join(sorted(_file_marks(names)))


def is_open(monitor: Monitor, window: StoredWindow, now: float) -> bool:
    return monitor.time is not None and now < window.window_end + monitor.delay


def awaiting_rows(ledger: Ledger) -> set[int]:
    """The newest window, if it has under half its usual rows and a late load may still fill it."""
    monitor, waiting = ledger.monitor, set()
    newest = list(ledger.windows.values())[-200:] if monitor.time else []
    for place in reversed(range(1, len(newest))):
        window, usual = newest[place], median(each.rows for each in newest[max(0, place - _USUAL_OF) : place])
        if window.rows < usual / 2 and ledger.now < monitor.calendar.end_of(window.window_end):
            waiting.add(window.window_start)
        # Rows a little ahead of the clock do not make the present window an old one.
        if window.window_start <= ledger.now:
            break
    return waiting


def mark_provisional(ledger: Ledger) -> None:
    waiting, changed = awaiting_rows(ledger), []
    for start, window in ledger.windows.items():
        if window.provisional != (start in waiting or is_open(ledger.monitor, window, ledger.now)):
            window.provisional = not window.provisional
            changed.append(window)
    if changed:
        with ledger.store.write() as db:
            catalog.windows.save(db, changed)


def _has_aged(stored: StoredWindow, holding: Holding, census: Census) -> bool:
    if stored.stamp == RECOUNT or holding.rows >= stored.source_rows:
        return False
    if stored.window_start == census.oldest or stored.stamp == GONE:
        return True
    present = _file_marks(holding.files)
    return any(stored.files[at : at + 4] not in present for at in range(0, len(stored.files), 4))


def _file_marks(names: Collection[str]) -> set[bytes]:
    return {zlib.crc32(name.encode(errors="replace")).to_bytes(4) for name in names}


def _record(ledger: Ledger, aged: _Aged, disowned: list[int]) -> None:
    if aged.windows or disowned:
        with ledger.store.write() as db:
            catalog.windows.save(db, aged.windows)
            if disowned:
                delete_windows(db, ledger.history.id, [feature.id for feature in ledger.features], disowned)
                for start in disowned:
                    del ledger.windows[start]
                for feature in ledger.features:
                    feature.forget(disowned)
                catalog.features.save(db, ledger.features)
    if aged.news:
        first, last = (ledger.history.window_name(start) for start in (min(aged.news), max(aged.news)))
        log.warning(
            "%s: the source has lost rows of %s; the stored counts are kept. To drop them: run --recount %s",
            ledger.monitor.name,
            first if first == last else f"{len(aged.news)} windows from {first} to {last}",
            first.replace(" ", "T"),
        )
