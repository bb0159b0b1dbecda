"""Reading a monitor's stored state, and what follows from it and the monitor's settings."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING

from driftmon.config import Feature, Monitor
from driftmon.scoring.baselines import Timeline, baseline_of
from driftmon.sources.base import Schema, Scope, SegmentKey
from driftmon.state import fingerprints
from driftmon.state.fingerprints import ReferenceStamp
from driftmon.state.watching import Watched, match_features
from driftmon.store import Store, catalog
from driftmon.store.catalog import Acceptance, Health, History, StoredFeature
from driftmon.windows import DAY, event_in, to_instant

if TYPE_CHECKING:
    from driftmon.histograms.grids import Grid
    from driftmon.histograms.snapshots import Snapshot


class MonitorReader:
    """A monitor's small records under its present settings, read at one moment. Only `MonitorState` changes them."""

    def __init__(self, store: Store, monitor: Monitor, now: float) -> None:
        self.store = store
        self.monitor = monitor
        self.now = now
        self.baseline = baseline_of(monitor)
        # Each planned event's name, and its first and last instants.
        self.events = [
            [each.name, to_instant(each.from_, monitor.timezone), to_instant(each.to, monitor.timezone)]
            for each in monitor.events
        ]
        # The columns of the source's newest window, and of its last few; empty unless this run has read the source.
        self.schema: Schema = {}
        self.recent_schemas: Mapping[int, Schema] = {}
        identity = fingerprints.history_identity(monitor)
        calendar = [monitor.calendar.window, monitor.calendar.zone]
        with store.read() as db:
            found = catalog.histories.find(db, monitor=monitor.name, identity=identity)
            self.history = found[0] if found else History(0, monitor.name, identity, False, calendar, int(now))
            history_id = self.history.id
            # By start, oldest first.
            self.windows = {each.window_start: each for each in catalog.windows.find(db, history_id=history_id)}
            self.segments = catalog.segments.find(db, history_id=history_id)
            self.features = catalog.features.find(db, history_id=history_id)
            self.acceptances = catalog.acceptances.find(db, history_id=history_id)
            self.requests = catalog.requests.find(db, monitor=monitor.name)
            self.health = next(iter(catalog.healths.find(db, name=monitor.name)), Health(monitor.name))
        self.watched = match_features(monitor, self.history, self.features)
        # By feature id and window, the snapshots that were stored last, which scoring then need not read back.
        self.just_counted: dict[int, dict[int, Snapshot]] = {}
        self._grids: dict[int, dict[Grid, int]] = {}

    @property
    def start(self) -> int | None:
        """The instant before which rows are ignored, if any."""
        start = self.monitor.start
        if isinstance(start, int):
            return self.monitor.calendar.start_of(self.history.created - start)
        return None if start is None else to_instant(start, self.monitor.timezone)

    @property
    def scope(self) -> Scope:
        """Which rows of the source are read, and how they are grouped."""
        monitor = self.monitor
        return Scope(
            time=monitor.time,
            time_format=monitor.time_format,
            calendar=monitor.calendar if monitor.time else None,
            segment_by=monitor.segment_by,
            weight=monitor.weight,
            count=monitor.count,
            start=self.start,
            horizon=int(self.now) + DAY,
        )

    @property
    def newest(self) -> int | None:
        """The start of the newest stored window, if there is one."""
        return next(reversed(self.windows), None)

    @property
    def segment_keys(self) -> list[SegmentKey]:
        """The values of each segment that is scored apart, in the order of their numbers."""
        from driftmon.histograms.snapshots import FIRST_NAMED

        named = (each.labels for each in self.segments if each.segment >= FIRST_NAMED)
        return [tuple(labels[column] for column in self.monitor.segment_by) for labels in named]

    @property
    def reference_stamp(self) -> ReferenceStamp:
        """What the baseline source was last counted under; blank if none ever was."""
        return ReferenceStamp.decode(self.history.reference_stamp)

    @property
    def is_counted(self) -> bool:
        """Whether the stored snapshots are those that the settings need, so that the source may be left alone."""
        source = self.baseline.source
        if source and self.reference_stamp.settings != fingerprints.reference_settings(source):
            return False
        return bool(self.watched) and all(stored.scored_through is not None for _, stored in self.watched)

    def grids_of(self, feature: StoredFeature) -> Mapping[Grid, int]:
        """Return a watched feature's grids, oldest first, with their ids."""
        if feature.id not in self._grids:
            from driftmon.store.grids import read_grids

            unread = {stored.id for _, stored in self.watched} - self._grids.keys()
            with self.store.read() as db:
                self._grids |= read_grids(db, unread)
        return self._grids[feature.id]

    def timeline(self) -> Timeline:
        """Return the windows that scoring may use. Those before `start` keep their results, but are in no baseline."""
        start = self.start
        ignored_until = -math.inf if start is None else start
        filled = [window for window in self.windows.values() if window.rows and window.window_end > ignored_until]
        return Timeline(
            self.monitor.calendar,
            rows={window.window_start: window.rows for window in filled},
            segments={start: window.segments for start, window in self.windows.items()},
            provisional={start for start, window in self.windows.items() if window.provisional},
            excluded=self.event_windows(self.windows),
        )

    def event_windows(self, starts: Iterable[int]) -> set[int]:
        """Return those of these windows that overlap a planned event."""
        if not self.events:
            return set()
        calendar = self.monitor.calendar
        ends = {start: calendar.end_of(start) if self.monitor.time else start + 1 for start in starts}
        return {start for start, end in ends.items() if event_in(self.events, start, end)}

    def scored_features(self, watched: Watched) -> list[StoredFeature]:
        """Return what has results: a multiple-choice feature's options, or else the feature itself."""
        stored = watched.stored
        if not watched.has_begun:
            return []
        if not stored.seen:
            return [stored]
        options = [each for each in self.features if each.parent_id == stored.id and each.option in stored.seen]
        return options or [stored]

    def accepted(self, feature: Feature, name: str) -> list[int]:
        """Return the windows accepted as the new normal of a feature or option, under its present baseline."""
        standing = self._standing(name)
        return sorted({each.window_start for each in standing if each.baseline == self.baseline_fingerprint(feature)})

    def accepted_windows(self, alertname: str) -> list[int]:
        """Return the windows in which an alert about the whole monitor was accepted."""
        return sorted({each.window_start for each in self._standing(alertname)})

    def latest_acceptance(self, alertname: str) -> list[int]:
        """Return when an alert about the whole monitor was last accepted, and how often: a key that each makes rise."""
        times = [each.accepted for each in self._standing(alertname)]
        return [max(times, default=0), len(times)]

    def reopened(self, name: str) -> int | None:
        """Return the window of a feature's acceptance that has just been undone, from which its alerts start anew."""
        undone_at = {request.since for request in self.requests if request.action == "undo"}
        undone = (each for each in self.acceptances if each.feature == name and each.undone in undone_at)
        return min((each.window_start for each in undone), default=None)

    def counted_features(self) -> str:
        """Return a fingerprint of the snapshots that each window should have."""
        columns_by_id = ((stored.id, config.reads) for config, stored in self.watched)
        return fingerprints.counted_features(self.monitor, columns_by_id, self.start)

    def baseline_fingerprint(self, feature: Feature) -> str:
        """Return a fingerprint of the baseline that an acceptance overrules and a hold freezes."""
        if source := baseline_of(self.monitor, feature).source:
            return fingerprints.baseline_counts(source, self.reference_stamp)
        return fingerprints.baseline_settings(feature.expect or self.monitor.baseline)

    def scoring_fingerprint(self, feature: Feature) -> str:
        """Return a fingerprint of all that a feature's results depend on, apart from its snapshots."""
        standing = (each for each in self.acceptances if each.undone is None)
        return fingerprints.scoring_settings(
            self.monitor,
            feature,
            baseline=self.baseline_fingerprint(feature),
            start=self.start,
            events=[span for _, *span in self.events],
            reference=self.reference_stamp if self.baseline.source else None,
            acceptances=[each.id for each in standing if each.feature.startswith(feature.name)],
        )

    def _standing(self, name: str) -> list[Acceptance]:
        return [each for each in self.acceptances if each.feature == name and each.undone is None]
