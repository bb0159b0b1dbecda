"""What a source remembers between runs."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import sqlalchemy as sa

from driftmon.store.database import Store
from driftmon.store.records import remove, upsert
from driftmon.store.tables import notes

_MINE = (notes.c.history_id == sa.bindparam("history_id"), notes.c.reference == sa.bindparam("reference"))
_READ = sa.select(notes.c.name, notes.c.note).where(*_MINE)


class StoredNotes:
    """The notes of a history's source or, with `reference`, of its baseline's."""

    def __init__(self, store: Store, history_id: int, reference: bool = False) -> None:
        self._store = store
        self.writes = 0
        self._key = {"history_id": history_id, "reference": reference}

    @cached_property
    def _notes(self) -> dict[str, Any]:
        with self._store.read() as db:
            return dict(db.execute(_READ, self._key).all())

    def read(self) -> Mapping[str, Any]:
        """Return all notes, by name."""
        return self._notes

    def write(self, changes: Mapping[str, Any]) -> None:
        """Store notes at once. None removes one."""
        if not changes:
            return
        rows = [{**self._key, "name": name, "note": note} for name, note in changes.items() if note is not None]
        gone = [{**self._key, "name": name} for name, note in changes.items() if note is None]
        known = self._notes
        with self._store.write() as db:
            upsert(db, notes, rows)
            remove(db, notes, gone)
        self.writes += 1
        self._notes = {name: note for name, note in {**known, **changes}.items() if note is not None}

    def clear(self) -> None:
        """Remove all notes."""
        self.write(dict.fromkeys(self._notes))
