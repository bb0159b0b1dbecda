"""The few readings of the store that the command line, the pages and the metrics share."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from heapq import merge
from itertools import chain, islice, product
from typing import NamedTuple

import sqlalchemy as sa

from driftmon.alerts.alert import Alert
from driftmon.alerts.stored import firing_alerts
from driftmon.errors import UnknownName
from driftmon.results import Result, Segment, Window
from driftmon.store import Store, catalog, tables
from driftmon.store import results as stored
from driftmon.store.catalog import Acceptance, Health, History, StoredFeature
from driftmon.windows import to_instant, to_moment

_RESULTS_A_QUERY = 2000
_NO_LIMIT = 2**62
# Built once, since building a statement costs more than running it.
_NEWEST_WINDOWS = (
    sa.select(tables.windows.c.window_start, tables.windows.c.window_end, tables.windows.c.provisional)
    .where(
        tables.windows.c.history_id == sa.bindparam("history"),
        tables.windows.c.window_end > sa.bindparam("since"),
        tables.windows.c.window_start < sa.bindparam("until"),
    )
    .order_by(tables.windows.c.window_start.desc())
    .limit(sa.bindparam("last", type_=sa.BigInteger))
)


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
    # In the first of those windows, only this feature and those after it: where a reading left off.
    resume_at: str | None = None


@dataclass(frozen=True)
class Contents:
    """What a monitor has results for. Features that were removed from it are there, but not `watched`."""

    history: History
    features: list[StoredFeature]
    segments: list[Segment]

    @property
    def zone(self) -> str:
        return str(self.history.calendar[1])


class Version(NamedTuple):
    result: Result
    computed: int
    # None for the result that stands.
    replaced: int | None


def contents(store: Store, monitor: str) -> Contents | None:
    """None before the monitor's first run."""
    with store.read() as db:
        return _contents(db, monitor)


def windows(store: Store, selection: Selection) -> list[Window]:
    """The windows with rows of the selection's first monitor, oldest first, whether or not they have results."""
    with store.read() as db:
        found = _contents(db, selection.monitors[0])
        return [_window(found, row) for row in _window_rows(db, found, selection)] if found else []


def results(store: Store, selection: Selection) -> Iterator[Result]:
    """Oldest window first, then by monitor, feature and segment; read as they are asked for."""
    each = [_results_of(store, monitor, selection) for monitor in selection.monitors]
    return merge(*each, key=lambda result: result.window.start if result.window else 0)


def newest(store: Store, selection: Selection, *, may_alert: bool = False) -> list[Result]:
    """The watched features' results in each monitor's newest window, or in the newest that may alert.

    A window that has not begun, as one stray row can make, is shown only for want of any other.
    """
    read, last = [], replace(selection, last=1)
    with store.read() as db:
        for found in filter(None, (_contents(db, monitor) for monitor in selection.monitors)):
            if (begun_by := found.history.judged if may_alert else int(time.time())) is None:
                continue
            begun = replace(last, until=to_moment(begun_by + 1))
            rows = _window_rows(db, found, begun) or ([] if may_alert else _window_rows(db, found, last))
            features, segment = _chosen(found, selection)
            read += _read(db, found, [feature for feature in features if feature.watched], rows, segment)
    return read


def detailed(store: Store, plain: Iterable[Result]) -> Iterator[Result]:
    """The same results, with their summaries, bins and measures."""
    from driftmon.scoring.details import describe

    remaining = iter(plain)
    while batch := list(islice(remaining, _RESULTS_A_QUERY)):
        with store.read() as db:
            bases = stored.read_bases(db, [_place(result) for result in batch])
        # A result can be replaced by none between the two readings.
        batch = [result for result in batch if _place(result) in bases]
        details = describe([(result.score, bases[_place(result)]) for result in batch])
        yield from (result._replace(detail=detail) for result, detail in zip(batch, details, strict=True))


def versions(store: Store, selection: Selection) -> Iterator[Version]:
    """Each result in detail with when it was computed, after the revisions that it replaced."""
    from driftmon.scoring.details import describe

    earlier: dict[stored.Place, list[stored.Revision]] = {}
    with store.read() as db:
        held = filter(None, (_contents(db, monitor) for monitor in selection.monitors))
        feature_ids = [feature.id for each in held for feature in each.features]
        computed = stored.read_computed(db, feature_ids)
        for revision in stored.read_revisions(db, feature_ids):
            earlier.setdefault(revision.place, []).append(revision)
    for result in detailed(store, results(store, selection)):
        for old in earlier.get(_place(result), ()):
            (detail,) = describe([(old.score, old.basis)])
            yield Version(result._replace(score=old.score, detail=detail), old.computed, old.replaced)
        yield Version(result, computed.get(_place(result)[:2], 0), None)


def firing(store: Store, **about: str) -> list[Alert]:
    """The alerts that fire, or those `about` one monitor or feature. Under a hold, a score is not its result's."""
    with store.read() as db:
        return firing_alerts(db, **about)


def health(store: Store) -> dict[str, Health]:
    """By monitor, for those that have run."""
    with store.read() as db:
        return {each.name: each for each in catalog.healths.find(db)}


def acceptances(store: Store, monitor: str) -> list[Acceptance]:
    """Oldest first, those that were undone too."""
    with store.read() as db:
        found = _contents(db, monitor)
        return catalog.acceptances.find(db, history_id=found.history.id) if found else []


def _contents(db: sa.Connection, monitor: str) -> Contents | None:
    for history in catalog.histories.find(db, monitor=monitor, shown=True):
        features = catalog.feature_outlines.find(db, history_id=history.id, shown=True)
        parents = {feature.parent_id for feature in features}
        scored = [feature for feature in features if feature.id not in parents or feature.error]
        segments = [segment.public for segment in catalog.segments.find(db, history_id=history.id)]
        return Contents(history, sorted(scored, key=lambda feature: (feature.position, feature.name)), segments)
    return None


def _results_of(store: Store, monitor: str, selection: Selection) -> Iterator[Result]:
    with store.read() as db:
        if not (found := _contents(db, monitor)):
            return
        rows = _window_rows(db, found, selection)
    features, segment = _chosen(found, selection)
    done = next((place for place, feature in enumerate(features) if feature.name == selection.resume_at), 0)
    segments = len(found.segments) if segment is None else 1
    parts = chain(_in_parts(features[done:], rows[:1], segments), _in_parts(features, rows[1:], segments))
    for some_features, some_rows in parts:
        with store.read() as db:
            batch = _read(db, found, some_features, some_rows, segment)
        yield from batch


def _chosen(found: Contents, selection: Selection) -> tuple[list[StoredFeature], int | None]:
    """The selected features, and the number of the selected segment."""
    features = [each for each in found.features if selection.feature is None or each.matches_name(selection.feature)]
    numbers = {segment.label: segment.number for segment in found.segments}
    if len(selection.monitors) == 1:
        if selection.feature is not None and not features:
            raise UnknownName("feature", selection.feature, [feature.name for feature in found.features])
        if selection.segment is not None and selection.segment not in numbers:
            raise UnknownName("segment", selection.segment, numbers)
    return features, None if selection.segment is None else numbers.get(selection.segment, -1)


_WindowRow = Sequence[int]


def _in_parts(
    features: list[StoredFeature], rows: Sequence[_WindowRow], segments: int
) -> Iterator[tuple[list[StoredFeature], Sequence[_WindowRow]]]:
    """Several whole windows at a time or, where one window is too much, some of its features."""
    width = max(1, _RESULTS_A_QUERY // max(1, segments))
    length = max(1, width // max(1, len(features)))
    for at, first in product(range(0, len(rows), length), range(0, len(features), width)):
        yield features[first : first + width], rows[at : at + length]


def _window_rows(db: sa.Connection, found: Contents, selection: Selection) -> Sequence[_WindowRow]:
    bounds = {
        "history": found.history.id,
        "since": to_instant(selection.since, found.zone) if selection.since else -_NO_LIMIT,
        "until": to_instant(selection.until, found.zone) if selection.until else _NO_LIMIT,
        "last": selection.last or _NO_LIMIT,
    }
    return db.execute(_NEWEST_WINDOWS, bounds).all()[::-1]


def _window(found: Contents, row: _WindowRow) -> Window:
    start, end, provisional = row
    return Window(start, end, found.history.window_name(start), bool(provisional))


def _read(
    db: sa.Connection, found: Contents, features: list[StoredFeature], rows: Sequence[_WindowRow], segment: int | None
) -> list[Result]:
    by_start = {row[0]: _window(found, row) for row in rows}
    order = {feature.id: place for place, feature in enumerate(features)}
    segments = {each.number: each for each in found.segments}
    scores = sorted(
        (window, order[feature_id], number, score)
        for (feature_id, window, number), score in stored.read_scores(db, list(order), list(by_start), segment)
        if number in segments
    )
    monitor = found.history.monitor
    return [
        Result(monitor, features[place].name, segments[number], by_start[window], score, None, features[place].id)
        for window, place, number, score in scores
    ]


def _place(result: Result) -> stored.Place:
    return stored.Place(result.feature_id, result.window.start if result.window else 0, result.segment.number)
