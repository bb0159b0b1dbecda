"""What the store holds of a monitor: its features, segments, windows, acceptances and health."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import sqlalchemy as sa

from driftmon.errors import UnknownName
from driftmon.results import Segment, Window
from driftmon.store import Store, catalog, tables
from driftmon.store.catalog import Acceptance, Health, History, StoredFeature
from driftmon.windows import to_instant

_NO_LIMIT = 2**62
# No segment has this number, so selecting it finds nothing.
_NO_SEGMENT = -1
# Built once, since building a statement costs more than running it.
_WINDOWS = (
    sa.select(tables.windows.c.window_start, tables.windows.c.window_end, tables.windows.c.provisional)
    .where(
        tables.windows.c.history_id == sa.bindparam("history"),
        tables.windows.c.window_end > sa.bindparam("since"),
        tables.windows.c.window_start < sa.bindparam("until"),
    )
    .limit(sa.bindparam("most", type_=sa.BigInteger))
)
_OLDEST_WINDOWS = _WINDOWS.order_by(tables.windows.c.window_start)
_NEWEST_WINDOWS = _WINDOWS.order_by(tables.windows.c.window_start.desc())

# A window's start, its end and whether it is provisional. Naming a window costs more than reading it.
WindowRow = Sequence[int]


@dataclass(frozen=True)
class Selection:
    """Which results to read. A moment without a zone is in each monitor's own."""

    monitors: Sequence[str]
    # A multiple-choice feature's name selects all its options.
    feature: str | None = None
    # A label: `all`, or like `origin=JFK`.
    segment: str | None = None
    # From the window that holds `since`, to the last that starts before `until`.
    since: datetime | None = None
    until: datetime | None = None
    # Only so many of the newest among those windows.
    last: int | None = None
    # Or only so many of the oldest.
    first: int | None = None
    # In the first of those windows, only this feature and those after it: where a reading left off.
    resume_at: str | None = None


@dataclass(frozen=True)
class MonitorContents:
    """What a monitor has results for. Features that were removed from it are there, but not `watched`."""

    history: History
    features: list[StoredFeature]
    segments: list[Segment]

    @property
    def zone(self) -> str:
        """The name of the zone that its windows are cut in."""
        return str(self.history.calendar[1])

    def selected_features(self, selection: Selection) -> list[StoredFeature]:
        """Return the selected features. An unknown name is an error, unless another monitor may have it."""
        if selection.feature is None:
            return self.features
        features = [feature for feature in self.features if feature.matches_name(selection.feature)]
        if not features and len(selection.monitors) == 1:
            raise UnknownName("feature", selection.feature, [feature.name for feature in self.features])
        return features

    def selected_segment(self, selection: Selection) -> int | None:
        """Return the selected segment's number, or None for every segment. An unknown label is as for features."""
        if selection.segment is None:
            return None
        numbers = {segment.label: segment.number for segment in self.segments}
        if selection.segment not in numbers and len(selection.monitors) == 1:
            raise UnknownName("segment", selection.segment, numbers)
        return numbers.get(selection.segment, _NO_SEGMENT)


def contents(store: Store, monitor: str) -> MonitorContents | None:
    """Return what a monitor has results for, or None before its first run."""
    with store.read() as db:
        return read_contents(db, monitor)


def windows(store: Store, selection: Selection) -> list[Window]:
    """Return the windows with rows of the selection's first monitor, oldest first, with or without results."""
    with store.read() as db:
        history = read_history(db, selection.monitors[0])
        return [named_window(history, row) for row in read_windows(db, history, selection)] if history else []


def health(store: Store) -> dict[str, Health]:
    """Return how the runs have gone, by monitor, for those that have run."""
    with store.read() as db:
        return {each.name: each for each in catalog.healths.find(db)}


def acceptances(store: Store, monitor: str) -> list[Acceptance]:
    """Return a monitor's acceptances, oldest first, those that were undone too."""
    with store.read() as db:
        history = read_history(db, monitor)
        return catalog.acceptances.find(db, history_id=history.id) if history else []


def read_history(db: sa.Connection, monitor: str) -> History | None:
    """Return the history that a monitor last ran on."""
    return next(iter(catalog.histories.find(db, monitor=monitor, shown=True)), None)


def read_contents(db: sa.Connection, monitor: str) -> MonitorContents | None:
    """Return `contents` within a transaction."""
    history = read_history(db, monitor)
    if history is None:
        return None
    features = catalog.feature_outlines.find(db, history_id=history.id, shown=True)
    # A multiple-choice feature is scored through its options, unless it failed as a whole.
    parents = {feature.parent_id for feature in features}
    scored = [feature for feature in features if feature.id not in parents or feature.error]
    scored.sort(key=lambda feature: (feature.position, feature.name))
    segments = [segment.public for segment in catalog.segments.find(db, history_id=history.id)]
    return MonitorContents(history, scored, segments)


def read_windows(db: sa.Connection, history: History, selection: Selection) -> Sequence[WindowRow]:
    """Return the selected windows of a history, oldest first."""
    zone = str(history.calendar[1])
    bounds = {
        "history": history.id,
        "since": to_instant(selection.since, zone) if selection.since else -_NO_LIMIT,
        "until": to_instant(selection.until, zone) if selection.until else _NO_LIMIT,
        "most": selection.first or selection.last or _NO_LIMIT,
    }
    if selection.first:
        return db.execute(_OLDEST_WINDOWS, bounds).all()
    return db.execute(_NEWEST_WINDOWS, bounds).all()[::-1]


def named_window(history: History, row: WindowRow) -> Window:
    """Return one of a history's windows with its name."""
    start, end, provisional = row
    return history.window(start, end, bool(provisional))
