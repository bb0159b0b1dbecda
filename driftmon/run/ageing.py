"""Telling rows that aged out of a source, whose counts are kept, from rows that a correction took away."""

import zlib
from collections.abc import Collection

from driftmon.sources.base import SourceIndex, WindowContents
from driftmon.state.reader import MonitorReader
from driftmon.store.catalog import GONE, RECOUNT, SHRANK, StoredWindow

# What is left of a window below this share of its rows are stragglers, which came late and so were stored later.
_STRAGGLERS = 0.1


def aged_windows(state: MonitorReader, index: SourceIndex, since: int | None) -> set[int]:
    """Return the windows that have fewer rows than were counted because some aged out.

    Rows age out oldest first, so such a window is the first, or follows one that is all but empty. Any other window
    that shrank was corrected. Windows before `since` may be missing from the index though they have rows.
    """
    if not any(_has_shrunk(stored, index) for stored in state.windows.values()):
        return set()
    # A few rows with a mistyped date may outlive any number of purges.
    established = set(state.timeline().established)
    has_unseen_rows = since is not None and index.oldest in established and (index.oldest or 0) < since
    aged = set()
    at_old_end = not has_unseen_rows
    follows_emptied = False
    for start, stored in state.windows.items():
        contents = index.windows.get(start)
        if contents is None:
            follows_emptied = at_old_end or stored.stamp == GONE or since is None or start >= since
        elif _has_shrunk(stored, index):
            if follows_emptied:
                has_aged = _is_being_emptied(stored, contents, index, at_old_end)
            else:
                has_aged = at_old_end and _oldest_has_aged(state, stored, contents, index)
            if has_aged:
                aged.add(start)
            follows_emptied = has_aged and _are_stragglers(stored, contents)
            at_old_end = at_old_end and follows_emptied
        elif start in established:
            follows_emptied = at_old_end = False
    return aged


def pack_files(names: Collection[str]) -> bytes:
    """Return four bytes for each file's name, by which a later run tells which files a window has lost."""
    return b"".join(sorted(_file_marks(names)))


def _is_being_emptied(stored: StoredWindow, contents: WindowContents, index: SourceIndex, at_old_end: bool) -> bool:
    """Judge a window that follows an emptied one. Older rows may have been spared, as a baseline's often are."""
    if _only_lost_files(stored, contents):
        return True
    if contents.files and stored.window_start == max(index.windows):
        return False
    return at_old_end or _are_stragglers(stored, contents)


def _oldest_has_aged(state: MonitorReader, stored: StoredWindow, contents: WindowContents, index: SourceIndex) -> bool:
    """Judge the oldest window, where nothing before it shows that the source is ever purged."""
    newest = max(index.windows)
    stored_newest = state.windows.get(newest)
    if stored.stamp == GONE:
        return _are_stragglers(stored, contents)
    # A purge leaves the newest rows alone.
    if stored_newest and _has_shrunk(stored_newest, index) and not stored.stamp.startswith(SHRANK):
        return False
    if not contents.files or _only_lost_files(stored, contents):
        return True
    # A file that is written anew may hold the last so many days, and then gains rows as it loses them.
    reaches_newest = not contents.files.isdisjoint(index.windows[newest].files)
    has_gained = stored_newest is None or index.windows[newest].rows > stored_newest.source_rows
    return reaches_newest and (has_gained or stored.stamp.startswith(SHRANK))


def _has_shrunk(stored: StoredWindow, index: SourceIndex) -> bool:
    contents = index.windows.get(stored.window_start)
    return contents is not None and contents.rows < stored.source_rows and stored.stamp != RECOUNT


def _are_stragglers(stored: StoredWindow, contents: WindowContents) -> bool:
    return contents.rows < _STRAGGLERS * stored.source_rows


def _only_lost_files(stored: StoredWindow, contents: WindowContents) -> bool:
    counted = {stored.files[at : at + 4] for at in range(0, len(stored.files), 4)}
    return _file_marks(contents.files) < counted


def _file_marks(names: Collection[str]) -> set[bytes]:
    return {zlib.crc32(name.encode(errors="replace")).to_bytes(4) for name in names}
