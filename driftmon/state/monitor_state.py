"""The ledger: a monitor's small records, read once for a run, which each step changes and saves."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import sqlalchemy as sa

from driftmon.config import Feature, Monitor
from driftmon.results import ALL_ROWS_LABEL
from driftmon.scoring.baselines import Timeline, baseline_of
from driftmon.sources.base import Scope
from driftmon.state import fingerprints
from driftmon.state.watching import Watched, mark_watched, match_features
from driftmon.store import Store, catalog
from driftmon.store.catalog import History, StoredFeature, StoredSegment
from driftmon.windows import DAY, to_instant


class MonitorState:
    """Opening it writes nothing; `activate` makes the monitor's present settings the ones that the store shows."""

    def __init__(self, store: Store, monitor: Monitor, now: float) -> None:
        self.store, self.monitor, self.now = store, monitor, now
        self.baseline = baseline_of(monitor)
        self.commits = 0
        # The ids of the features that this run began to watch, or to watch again.
        self.newly_watched: set[int] = set()
        identity, calendar = fingerprints.history_identity(monitor), monitor.calendar
        with store.read() as db:
            found = catalog.histories.find(db, monitor=monitor.name, identity=identity)
            new = History(0, monitor.name, identity, False, [calendar.window, calendar.zone], int(now))
            self.history = found[0] if found else new
            mine = {"history_id": self.history.id}
            self.windows = {each.window_start: each for each in catalog.windows.find(db, **mine)}
            self.segments = catalog.segments.find(db, **mine)
            self.features = catalog.features.find(db, **mine)
            self.acceptances = catalog.acceptances.find(db, **mine)
            self.requests = catalog.requests.find(db, monitor=monitor.name)
        self.watched = match_features(monitor, self.history, self.features)

    @contextmanager
    def write(self) -> Iterator[sa.Connection]:
        with self.store.write() as db:
            yield db
        self.commits += 1

    @property
    def scope(self) -> Scope:
        monitor, start = self.monitor, self.monitor.start
        if isinstance(start, int):
            start = monitor.calendar.start_of(self.history.created - start)
        elif start is not None:
            start = to_instant(start, monitor.timezone)
        calendar = monitor.calendar if monitor.time else None
        grouping = (monitor.segment_by, monitor.weight, monitor.count)
        return Scope(monitor.time, monitor.time_format, calendar, *grouping, start, int(self.now) + DAY)

    @property
    def newest(self) -> int | None:
        return next(reversed(self.windows), None)

    def counted_features(self) -> str:
        """When this digest changes, every window is looked at again for features that it lacks."""
        named = self.monitor.features and sorted((stored.id, config.reads) for config, stored in self.watched)
        kept = self.monitor.retention and (self.monitor.retention, self.monitor.baseline)
        return fingerprints.digest(named, self.monitor.exclude, self.scope.start, kept)

    def timeline(self) -> Timeline:
        """Windows that were counted before `start` moved past them keep their results, but are part of no baseline."""
        ignored = -math.inf if (first := self.scope.start) is None else first
        filled = [window for window in self.windows.values() if window.rows and window.window_end > ignored]
        return Timeline(
            self.monitor.calendar,
            {window.window_start: window.rows for window in filled},
            {start: window.segments for start, window in self.windows.items()},
            {start for start, window in self.windows.items() if window.provisional},
        )

    def baseline_fingerprint(self, feature: Feature) -> str:
        """What an acceptance overrules and a hold freezes: the baseline's settings, and a baseline source's files."""
        if source := baseline_of(self.monitor, feature).source:
            return fingerprints.digest(
                fingerprints.rows_of(source),
                fingerprints.ReferenceStamp.of(self.history.reference_stamp).files,
            )
        baseline = feature.expect or self.monitor.baseline
        return fingerprints.digest(baseline and baseline.model_dump(exclude_defaults=True))

    @property
    def is_counted(self) -> bool:
        """Whether the stored snapshots are those that the settings need, so that the source may be left alone."""
        counted = fingerprints.ReferenceStamp.of(self.history.reference_stamp)
        if self.baseline.source and counted.settings != fingerprints.reference(self.baseline.source):
            return False
        return bool(self.watched) and all(stored.scored_through is not None for _, stored in self.watched)

    def reopened(self, name: str) -> int | None:
        """The window of a feature's acceptance that has just been undone, from which its alerts are followed anew."""
        asked = {request.since for request in self.requests if request.action == "undo"}
        return min(
            (each.window_start for each in self.acceptances if each.feature == name and each.undone in asked),
            default=None,
        )

    def accepted(self, feature: Feature, name: str) -> list[int]:
        """The windows accepted as the new normal of a feature or option, unless a changed baseline superseded them."""
        standing = [each for each in self.acceptances if each.feature == name and each.undone is None]
        return sorted({each.window_start for each in standing if each.baseline == self.baseline_fingerprint(feature)})

    def scored_features(self, watched: Watched) -> list[StoredFeature]:
        """What has results: a multiple-choice feature's options, or else the feature itself."""
        stored = watched.stored
        if not stored.seen:
            return [stored]
        return [each for each in self.features if each.parent_id == stored.id and each.option in stored.seen] or [
            stored
        ]

    def create(self) -> None:
        """Gives a new history its place in the store, so that a source can keep notes under it."""
        if not self.history.id:
            with self.store.write() as db:
                catalog.histories.add(db, self.history)
                self.segments = [StoredSegment(self.history.id, 0, ALL_ROWS_LABEL, {})]
                catalog.segments.save(db, self.segments)

    def activate(self) -> None:
        self.watched, history = match_features(self.monitor, self.history, self.features), self.history
        before = {feature.id: replace(feature) for feature in self.features}
        self.features += [stored for _, stored in self.watched if not stored.id]
        mark_watched(self.features, self.watched)
        changed = [feature for feature in self.features if feature != before.get(feature.id)]
        if history.shown and not changed:
            return
        with self.store.write() as db:
            for feature in changed:
                if not feature.id:
                    catalog.features.add(db, feature)
                if feature.watched and not (feature.id in before and before[feature.id].watched):
                    self.newly_watched.add(feature.id)
            catalog.features.save(db, changed)
            if not history.shown:
                others = catalog.histories.find(db, monitor=self.monitor.name, shown=True)
                catalog.histories.save(db, [replace(each, shown=False) for each in others])
                # Alerts last followed another history, so this one's missed windows are not news.
                history.shown, history.judged = True, None
            history.judged_under = ""
            catalog.histories.save(db, [history])
