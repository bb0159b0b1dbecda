"""Which windows are due, from what the source holds and what the store has. Rows that aged out take no history."""

import logging
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from statistics import median
from typing import NamedTuple

from driftmon.config import Monitor
from driftmon.errors import DriftmonError
from driftmon.run import retention
from driftmon.sources.base import SourceIndex, WindowContents
from driftmon.state.monitor_state import MonitorState
from driftmon.store import catalog
from driftmon.store.catalog import StoredWindow
from driftmon.store.deleting import delete_windows

log = logging.getLogger(__name__)

# Stamps of our own: a window to be taken at the source's word, one that vanished, and a prefix for one that shrank.
RECOUNT = ""
GONE = "gone"
_SHRANK = "shrank "
_USUAL_OF = 8


class DueWindow(NamedTuple):
    start: int
    holding: WindowContents
    # Otherwise its stored counts stand, and only features that it lacks are counted.
    count_again: bool


@dataclass
class _Aged:
    windows: list[StoredWindow] = field(default_factory=list)
    news: list[int] = field(default_factory=list)


def index_since(state: MonitorState) -> int | None:
    """Earlier windows need no looking at."""
    features, newest = state.counted_features(), state.newest
    if newest is None or any(window.features != features for window in state.windows.values()):
        return None
    recounts = (start for start, window in state.windows.items() if window.stamp == RECOUNT)
    late = state.monitor.calendar.start_of(min(newest, int(state.now)) - state.monitor.looks_back)
    return min(late, next(recounts, late))


def plan(state: MonitorState, source_index: SourceIndex, since: int | None) -> list[DueWindow]:
    """The windows to count, oldest first. Those that aged out are marked so in the store."""
    features, due, aged = state.counted_features(), [], _Aged()
    # What stood in a feature's way may lie outside the window, in its baseline, so it is tried on every run.
    in_error = state.newest if any(stored.error for _, stored in state.watched) else None
    wanted = retention.worth_counting(state, source_index)
    for start, holding in sorted(source_index.windows.items()):
        stored = state.windows.get(start)
        if stored is None:
            due += [DueWindow(start, holding, True)] if start in wanted else []
            continue
        count_again = stored.stamp.removeprefix(_SHRANK) != holding.stamp
        if count_again and _has_aged(stored, holding, source_index):
            aged.news += [] if stored.stamp.startswith(_SHRANK) else [start]
            stored.stamp, count_again = _SHRANK + holding.stamp, False
            aged.windows.append(stored)
        if count_again or stored.features != features or start == in_error:
            due.append(DueWindow(start, holding, count_again))

    vanished = [
        each
        for start, each in state.windows.items()
        if start not in source_index.windows and (since is None or start >= since)
    ]
    disowned = [each.window_start for each in vanished if each.stamp == RECOUNT and state.monitor.time]
    in_scope = state.timeline().rows if vanished else {}
    for stored in vanished:
        if stored.window_start not in disowned and (stored.stamp, stored.features) != (GONE, features):
            if stored.stamp != GONE and state.monitor.time and stored.window_start in in_scope:
                aged.news.append(stored.window_start)
            stored.stamp, stored.features = GONE, features
            aged.windows.append(stored)
    _record(state, aged, disowned)
    return due


def check_baseline_can_fill(state: MonitorState) -> None:
    """Raise a DriftmonError if the baseline can never have rows."""
    settled = state.now - state.monitor.delay - state.monitor.looks_back
    if reason := state.baseline.why_unfillable(state.timeline(), settled):
        raise DriftmonError(reason)


def pack_files(names: Collection[str]) -> bytes:
    return b"".join(sorted(_file_marks(names)))


def is_open(monitor: Monitor, window: StoredWindow, now: float) -> bool:
    return monitor.time is not None and now < window.window_end + monitor.delay


def awaiting_rows(state: MonitorState) -> set[int]:
    """The newest window, if it has under half its usual rows and a late load may still fill it."""
    monitor, waiting = state.monitor, set()
    newest = list(state.windows.values())[-200:] if monitor.time else []
    for place in reversed(range(1, len(newest))):
        window, usual = newest[place], median(each.rows for each in newest[max(0, place - _USUAL_OF) : place])
        if window.rows < usual / 2 and state.now < monitor.calendar.end_of(window.window_end):
            waiting.add(window.window_start)
        # Rows a little ahead of the clock do not make the present window an old one.
        if window.window_start <= state.now:
            break
    return waiting


def mark_provisional(state: MonitorState) -> None:
    waiting, changed = awaiting_rows(state), []
    for start, window in state.windows.items():
        if window.provisional != (start in waiting or is_open(state.monitor, window, state.now)):
            window.provisional = not window.provisional
            changed.append(window)
    if changed:
        with state.store.write() as db:
            catalog.windows.save(db, changed)


def _has_aged(stored: StoredWindow, holding: WindowContents, source_index: SourceIndex) -> bool:
    if stored.stamp == RECOUNT or holding.rows >= stored.source_rows:
        return False
    if stored.window_start == source_index.oldest or stored.stamp == GONE:
        return True
    present = _file_marks(holding.files)
    return any(stored.files[at : at + 4] not in present for at in range(0, len(stored.files), 4))


def _file_marks(names: Collection[str]) -> set[bytes]:
    return {zlib.crc32(name.encode(errors="replace")).to_bytes(4) for name in names}


def _record(state: MonitorState, aged: _Aged, disowned: list[int]) -> None:
    if aged.windows or disowned:
        with state.store.write() as db:
            catalog.windows.save(db, aged.windows)
            if disowned:
                delete_windows(db, state.history.id, [feature.id for feature in state.features], disowned)
                for start in disowned:
                    del state.windows[start]
                for feature in state.features:
                    feature.forget(disowned)
                catalog.features.save(db, state.features)
    if aged.news:
        first, last = (state.history.window_name(start) for start in (min(aged.news), max(aged.news)))
        log.warning(
            "%s: the source has lost rows of %s; the stored counts are kept. To drop them: run --recount %s",
            state.monitor.name,
            first if first == last else f"{len(aged.news)} windows from {first} to {last}",
            first.replace(" ", "T"),
        )
