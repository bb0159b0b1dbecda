"""Alerts' states in the store: each change of one, and how far each feature's results have been tracked."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from driftmon.store import tables
from driftmon.store.records import Records, remove

# Stands where a feature's id would, for a monitor's row counts.
ROW_COUNTS = 0


@dataclass
class Tracking:
    """Which of one feature's windows its alerts have taken in."""

    history_id: int
    feature_id: int
    # The first and the last of those windows.
    since: int
    through: int
    # A digest of the settings that the last was tracked under.
    settings: str
    # The oldest of them whose results have changed since.
    changed_from: int | None = None


@dataclass
class StoredState:
    """An alert's state after one step of a window. Queries need `fired` and `held_from`, so they are columns too."""

    history_id: int
    feature_id: int
    segment: int
    window_start: int
    step: int
    fired: int | None
    held_from: int | None
    state: dict[str, Any]


@dataclass
class TrackingUpdate:
    """What a run made of one feature's states: those that it read become those that it has now."""

    tracking: Tracking
    read: Sequence[StoredState]
    now: Sequence[StoredState]

    def save(self, db: sa.Connection) -> None:
        """Store the differences."""
        before = {_key_of(row): row for row in self.read}
        gone = before.keys() - map(_key_of, self.now)
        remove(db, _STATES, [dict(zip(_KEY, key, strict=True)) for key in gone])
        states.save(db, [row for row in self.now if row != before.get(_key_of(row))])
        trackings.save(db, [self.tracking])


trackings = Records(tables.tracking, Tracking)
states = Records(tables.alert_states, StoredState)

_STATES = tables.alert_states
_KEY = [column.name for column in _STATES.primary_key]


def _from_last_before_since() -> sa.ColumnElement[bool]:
    """Return the condition for each alert's states from the one that stood when the window `since` began."""
    earlier = _STATES.alias()
    same_alert = [earlier.c[name] == _STATES.c[name] for name in ("history_id", "feature_id", "segment")]
    since = sa.bindparam("since", type_=sa.BigInteger)
    last = sa.select(sa.func.max(earlier.c.window_start)).where(*same_alert, earlier.c.window_start < since)
    return _STATES.c.window_start >= sa.func.coalesce(last.scalar_subquery(), since)


_OF_HISTORY = sa.select(_STATES).where(_STATES.c.history_id == sa.bindparam("history_id"), _from_last_before_since())
_OF_FEATURE = _OF_HISTORY.where(_STATES.c.feature_id == sa.bindparam("feature_id")).order_by(*_STATES.primary_key)
_NOTE_CHANGE = (
    tables.tracking.update()
    .where(
        tables.tracking.c.history_id == sa.bindparam("history"),
        tables.tracking.c.feature_id == sa.bindparam("feature"),
        sa.func.coalesce(tables.tracking.c.changed_from, tables.tracking.c.through) >= sa.bindparam("window"),
    )
    .values(changed_from=sa.bindparam("window"))
)


def read_tracking(db: sa.Connection, history_id: int, feature_id: int) -> Tracking | None:
    """Return how far a feature has been tracked, or None if it never was."""
    return next(iter(trackings.find(db, history_id=history_id, feature_id=feature_id)), None)


def read_states(db: sa.Connection, history_id: int, feature_id: int, since: int) -> list[StoredState]:
    """Return a feature's states by segment and in order, from those that stood when the window `since` began."""
    rows = db.execute(_OF_FEATURE, {"history_id": history_id, "feature_id": feature_id, "since": since})
    return [StoredState(**row._mapping) for row in rows]


def held_windows(db: sa.Connection, history_id: int, since: int) -> Collection[int]:
    """Return the windows whose baselines are held by alerts that fired at, or changed after, the window `since`."""
    rows = db.execute(_OF_HISTORY, {"history_id": history_id, "since": since})
    lately = (row for row in rows if row.fired is not None or row.window_start >= since)
    return {row.held_from for row in lately if row.held_from is not None}


def note_changed_results(db: sa.Connection, history_id: int, results: Iterable[tuple[int, int]]) -> None:
    """Have alerts track results again that they have tracked before. Each is given by its feature and window."""
    oldest: dict[int, int] = {}
    for feature_id, window in results:
        oldest[feature_id] = min(window, oldest.get(feature_id, window))
    db.execute(_NOTE_CHANGE, [{"history": history_id, "feature": each, "window": at} for each, at in oldest.items()])


def read_periods(db: sa.Connection, history_id: int, feature_id: int, segment: int) -> dict[int, int | None]:
    """Return each window in which an alert fired, oldest first, with the window in which it resolved or None."""
    periods: dict[int, int | None] = {}
    fired = None
    for row in states.find(db, history_id=history_id, feature_id=feature_id, segment=segment):
        if row.fired is not None:
            periods[row.fired] = None
        elif fired is not None:
            periods[fired] = row.window_start
        fired = row.fired
    return periods


def _key_of(row: StoredState) -> tuple[int, ...]:
    return tuple(getattr(row, name) for name in _KEY)
