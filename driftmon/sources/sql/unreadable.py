"""When a table's rows without a readable time are so many that its monitor must fail."""

from collections.abc import Mapping

from driftmon.sources.base import Notes
from driftmon.sources.counting.contents import SetAside, too_many_unreadable
from driftmon.sources.sql.scoped import ScopedRows

_NOTE = "unreadable"
_RECENT_WINDOWS = 3


def had_too_many_unreadable(notes: Notes) -> bool:
    """Return whether the last run found too many. All rows must then be looked at, to see whether they were mended."""
    return bool(notes.read().get(_NOTE, {}).get("too_many"))


def unreadable_faults(scoped: ScopedRows, unreadable: SetAside, rows: Mapping[int, int], notes: Notes) -> list[str]:
    """Return a sentence if they are many among all rows or, counting only new ones, among the newest windows' rows.

    `rows` has each window's readable rows. A load that lost its times would be no large share of a long history.
    """
    place = scoped.relation.place
    note = notes.read().get(_NOTE, {})
    tolerated = min(note.get("tolerated", unreadable.rows), unreadable.rows)
    recent_rows = sum(rows[start] for start in sorted(rows)[-_RECENT_WINDOWS:])
    faults = too_many_unreadable(place, scoped.scope, unreadable, sum(rows.values()))
    if not faults:
        new = unreadable._replace(rows=unreadable.rows - tolerated)
        faults = too_many_unreadable(f"the newest part of {place}", scoped.scope, new, recent_rows)
    new_note = {"tolerated": tolerated if faults else unreadable.rows, "too_many": bool(faults)}
    if new_note != note:
        notes.write({_NOTE: new_note})
    return faults
