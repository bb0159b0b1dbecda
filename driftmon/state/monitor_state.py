"""`MonitorState`, the only writer of a monitor's stored state."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import sqlalchemy as sa

from driftmon.config import Monitor
from driftmon.config.unnamed import TOO_EMPTY
from driftmon.results import ALL_ROWS_LABEL, Cause, Segment
from driftmon.sources.arrivals import new_segments
from driftmon.sources.base import SegmentKey
from driftmon.state.alerts import write_alerts
from driftmon.state.fingerprints import ReferenceStamp
from driftmon.state.reader import MonitorReader
from driftmon.state.watching import Watched, mark_watched, match_features
from driftmon.store import Store, catalog, deleting
from driftmon.store.alerts import CheckRecord, StoredAlert
from driftmon.store.catalog import RECOUNT, Acceptance, Health, Request, StoredFeature, StoredSegment, StoredWindow
from driftmon.store.notes import StoredNotes
from driftmon.store.outbox import StoredMessage
from driftmon.store.results import Rescored, ResultKey, write_causes, write_results
from driftmon.store.tracking import note_changed_results

if TYPE_CHECKING:
    from driftmon.histograms.codebook import Question
    from driftmon.histograms.grids import Grid
    from driftmon.state.counts import FeatureCounts
    from driftmon.state.scorers import ScoringProgress


class MonitorState(MonitorReader):
    """Changes a monitor's stored state. Opening it writes nothing.

    Each method is one transaction, and leaves a mark for whatever a later step must do again. So a run may be killed
    between any two, and the next run finishes its work. What needs NumPy is imported late, as in `runner`.
    """

    def __init__(self, store: Store, monitor: Monitor, now: float) -> None:
        super().__init__(store, monitor, now)
        # How many transactions stored work that a later run need not repeat.
        self.commits = 0
        # The ids of the features that this run began to watch, or to watch again.
        self.newly_watched: set[int] = set()
        # Why many of the source's rows cannot be checked, as this run found it.
        self.source_faults: Sequence[str] = ()

    # Settings and requests

    def create(self) -> None:
        """Give a new history its place in the store, so that a source can keep notes under it."""
        if self.history.id:
            return
        with self.store.write() as db:
            catalog.histories.add(db, self.history)
            self.segments = [StoredSegment(self.history.id, 0, ALL_ROWS_LABEL, {})]
            catalog.segments.save(db, self.segments)
            self._inherit_acceptances(db)

    def activate(self) -> None:
        """Make the monitor's present settings and features the ones that the store shows."""
        self.watched = match_features(self.monitor, self.history, self.features)
        before = {feature.id: replace(feature) for feature in self.features}
        self.features += [stored for _, stored in self.watched if not stored.id]
        mark_watched(self.features, self.watched)
        changed = [feature for feature in self.features if feature != before.get(feature.id)]
        if self.history.shown and not changed and (self.history.events or []) == self.events:
            return
        self.history.events = self.events
        watched_before = {feature.id for feature in before.values() if feature.watched}
        with self.store.write() as db:
            for feature in changed:
                if not feature.id:
                    catalog.features.add(db, feature)
                if feature.watched and feature.id not in watched_before:
                    self.newly_watched.add(feature.id)
            catalog.features.save(db, changed)
            if not self.history.shown:
                others = catalog.histories.find(db, monitor=self.monitor.name, shown=True)
                catalog.histories.save(db, [replace(each, shown=False) for each in others])
                self.history.shown = True
                # Alerts last followed another history, so this one's missed windows are not news.
                self.history.judged = None
            self._check_again(db)

    def apply_settings(self) -> None:
        """Mark for scoring again the features whose threshold, baseline or the like changed.

        The change applies from the newest window that may alert.
        """
        since = self.newest if self.history.judged is None else self.history.judged
        changed = []
        for config, stored in self.watched:
            fingerprint = self.scoring_fingerprint(config)
            if stored.scored_under != fingerprint:
                stored.scored_under = fingerprint
                if since is not None:
                    stored.score_again_from(since)
                changed.append(stored)
        if changed:
            with self.store.write() as db:
                catalog.features.save(db, changed)

    def request(self, action: str, since: int) -> None:
        """Ask the monitor's next run to "recount" or "rescore" from an instant on."""
        with self.store.write() as db:
            catalog.requests.add(db, Request(0, self.monitor.name, action, since))

    def take_requests(self) -> None:
        """Turn what users asked for into marks on the windows and features."""
        if not self.requests:
            return
        if any(request.action == "recount" for request in self.requests):
            # Files are read again even if their size and time say that nothing changed.
            StoredNotes(self.store, self.history.id).clear()
            self.history.reference_stamp = ReferenceStamp(counts=self.reference_stamp.counts).encode()
        for request in self.requests:
            self._mark_requested(request)
        marked = [window for window in self.windows.values() if RECOUNT in (window.stamp, window.features)]
        with self.store.write() as db:
            catalog.windows.save(db, marked)
            catalog.features.save(db, [stored for _, stored in self.watched if stored.id])
            catalog.requests.remove(db, self.requests)
            self._check_again(db)

    def accept(self, windows: Mapping[str, int], *, who: str, note: str) -> list[Acceptance]:
        """Make a window the new normal of each feature, option or kind of alert named, and return the acceptances."""
        baselines = {}
        for watched in self.watched:
            for feature in self.scored_features(watched):
                baselines[feature.name] = self.baseline_fingerprint(watched.config)
        accepted = [
            Acceptance(0, self.history.id, name, window, baselines.get(name, ""), who, note, int(self.now))
            for name, window in windows.items()
        ]
        if accepted:
            with self.store.write() as db:
                for acceptance in accepted:
                    catalog.acceptances.add(db, acceptance)
                catalog.requests.add(db, Request(0, self.monitor.name, "judge"))
        return accepted

    def undo(self, acceptances: Sequence[Acceptance]) -> None:
        """Take acceptances back."""
        for acceptance in acceptances:
            acceptance.undone = int(self.now)
        with self.store.write() as db:
            catalog.acceptances.save(db, acceptances)
            catalog.requests.add(db, Request(0, self.monitor.name, "undo", int(self.now)))

    # Planning and preparing

    def record_windows(self, windows: Sequence[StoredWindow]) -> None:
        """Store what changed about windows whose counts stand: their stamp, or whether they are provisional."""
        if windows:
            with self.store.write() as db:
                self._save_windows(db, windows)

    def drop_windows(self, starts: Collection[int]) -> None:
        """Delete windows that the source no longer has, and mark the results that were compared with them."""
        if not starts:
            return
        with self.store.write() as db:
            self._delete_windows(db, starts)
            for feature in self.features:
                feature.note_changes(dict.fromkeys(starts))
            catalog.features.save(db, self.features)

    def admit_segments(self, arrived: Sequence[SegmentKey]) -> None:
        """Give a number to each new segment, while there is room for more."""
        from driftmon.histograms.snapshots import FIRST_NAMED

        known = self.segment_keys
        admitted = new_segments(known, arrived)
        if admitted:
            with self.store.write() as db:
                for number, key in enumerate(admitted, FIRST_NAMED + len(known)):
                    self._add_segment(db, number, key)

    def record_columns(self, reasons: Mapping[str, str | None], values_seen: Mapping[str, int]) -> None:
        """Store why each of these columns is left out, or None to watch it, and on how many values that rests.

        A column that was left out by mistake is marked to be counted in every window. `activate` makes its feature.
        """
        history = self.history
        admitted = (name for name, reason in reasons.items() if reason is None)
        was_mistaken = any(history.columns.get(name) not in (None, TOO_EMPTY) for name in admitted)
        history.columns = {**history.columns, **reasons}
        history.values_seen = {**(history.values_seen or {}), **values_seen}
        with self.store.write() as db:
            catalog.histories.save(db, [history])
            if was_mistaken:
                self._look_for_lacking_snapshots(db)

    def record_questions(self, questions: Mapping[str, Question]) -> None:
        """Store what a codebook says of the watched features of these names, and so of their options."""
        entries = {
            stored.id: {"title": question.title, "answers": list(question.answers)}
            for config, stored in self.watched
            if (question := questions.get(config.name))
        }
        changed = []
        for feature in self.features:
            entry = entries.get(feature.parent_id or feature.id, feature.question)
            if entry != feature.question:
                feature.question = entry
                changed.append(feature)
        if changed:
            with self.store.write() as db:
                catalog.features.save(db, changed)

    def record_grids(self, placed: Sequence[tuple[StoredFeature, Grid]]) -> None:
        """Store a new grid for each of these features."""
        with self._write_progress() as db:
            self._add_grids(db, [(feature, [grid]) for feature, grid in placed])

    def replace_grid(self, feature: StoredFeature, grid: Grid) -> None:
        """Store the grid that supersedes a joint feature's, and mark every window to be counted on it."""
        with self._write_progress() as db:
            self._add_grids(db, [(feature, [grid])])
            self._look_for_lacking_snapshots(db)

    # Counting

    def record_counts(
        self, windows: Sequence[StoredWindow], counts: Sequence[FeatureCounts], errors: Mapping[str, str | None]
    ) -> None:
        """Store windows and their snapshots, and mark the results that must be scored again.

        `errors` says, for each feature that was counted in the newest window, why it cannot be scored there, or None.
        """
        from driftmon.histograms.grids import OTHER_LABEL
        from driftmon.histograms.snapshots import POOLED
        from driftmon.state.counts import as_stored, write_changes

        # A window that is new, or whose segments changed, bears on the results of every feature.
        reshaped = [each.window_start for each in windows if not self._has_same_segments(each)]
        with self._write_progress() as db:
            if any(POOLED in each.segments for each in windows) and all(s.segment != POOLED for s in self.segments):
                self._add_segment(db, POOLED, (OTHER_LABEL,) * len(self.monitor.segment_by))
            self._save_windows(db, windows)
            self._add_grids(db, [(each.feature, each.grids) for each in counts])
            changes = write_changes(db, counts, self._grids)
            for _, stored in self.watched:
                stored.note_changes(changes[stored.id] | dict.fromkeys(reshaped))
                if stored.name in errors:
                    stored.note_error(errors[stored.name], max(self.windows))
            catalog.features.save(db, [stored for _, stored in self.watched])
        self.just_counted = {
            each.feature.id: as_stored(each, changes[each.feature.id], self._grids[each.feature.id]) for each in counts
        }

    def record_reference(self, stamp: ReferenceStamp, counts: Sequence[FeatureCounts]) -> None:
        """Replace a baseline source's snapshots. Its acceptances and holds stand, unless its counts changed."""
        from driftmon.state.counts import fingerprint_counts, replace_reference

        with self._write_progress() as db:
            self._add_grids(db, [(each.feature, each.grids) for each in counts])
            has_changed = replace_reference(db, counts, self._grids)
            is_first = not self.history.reference_stamp
            held = fingerprint_counts(counts) if has_changed or is_first else self.reference_stamp.counts
            self.history.reference_stamp = stamp._replace(counts=held).encode()
            catalog.histories.save(db, [self.history])

    def record_backlog(self, windows_left: int | None, piece_windows: int | None) -> None:
        """Store what a run that ran out of time left undone, and how many windows the next should count at once."""
        if (windows_left, piece_windows) != (self.history.windows_left, self.history.piece_windows):
            self.history.windows_left = windows_left
            self.history.piece_windows = piece_windows
            with self.store.write() as db:
                catalog.histories.save(db, [self.history])

    # Scoring, alerting and expiring

    def record_options(self, watched: Watched, seen: dict[str, int], *, scored_apart: bool) -> None:
        """Store the window in which each label first appeared. With `scored_apart`, each gets results of its own."""
        stored = watched.stored
        stored.seen = seen
        stored.shown = watched.has_begun
        known = [each for each in self.features if each.parent_id == stored.id]
        for each in known:
            each.watched = each.option in seen
        new_options = sorted(seen.keys() - {each.option for each in known}) if scored_apart else []
        with self.store.write() as db:
            for option in new_options:
                feature = stored.option_feature(option)
                catalog.features.add(db, feature)
                self.features.append(feature)
            catalog.features.save(db, [stored, *known])

    def record_results(self, results: Sequence[Rescored], progress: Sequence[ScoringProgress]) -> None:
        """Store results and how far their features have been scored, and mark the alerts to be checked again."""
        for each in progress:
            each.feature.scored_through = each.scored_through
            each.feature.unscored = each.unscored
            each.feature.pins = each.pins
            each.feature.steps_seen = each.steps_seen
        with self._write_progress() if results else self.store.write() as db:
            write_results(db, results, int(self.now))
            catalog.features.save(db, {each.feature.id: each.feature for each in progress}.values())
            if results:
                note_changed_results(db, self.history.id, ((each.feature_id, each.window) for each in results))
                self._check_again(db)

    def record_causes(self, causes: Mapping[ResultKey, Cause]) -> None:
        """Store the causes of results, so that they outlast the rows."""
        if causes:
            with self.store.write() as db:
                write_causes(db, causes)

    def record_alerts(
        self,
        alerts: Iterable[StoredAlert],
        messages: Iterable[StoredMessage],
        health: Health,
        judged: tuple[int | None, str] | None = None,
        records: Iterable[CheckRecord] = (),
    ) -> None:
        """Store changed alerts, the messages that tell of them, and the monitor's health.

        `judged` is the newest window that the alerts have now taken in, and the fingerprint of their settings.
        """
        self.health = health
        with self.store.write() as db:
            if judged is not None:
                self.history.judged, self.history.judged_under = judged
                health.judgements += 1
                catalog.histories.save(db, [self.history])
            for record in records:
                record.save(db)
            write_alerts(db, alerts, messages, health)

    def expire(self, starts: Collection[int], results_before: int) -> None:
        """Delete windows that nothing needs any more, and all results before an instant."""
        with self.store.write() as db:
            deleting.delete_results_before(db, [each.id for each in self.features], results_before)
            self._delete_windows(db, starts)

    @contextmanager
    def _write_progress(self) -> Iterator[sa.Connection]:
        with self.store.write() as db:
            yield db
        self.commits += 1

    def _inherit_acceptances(self, db: sa.Connection) -> None:
        """Copy the acceptances of the history shown so far, if its windows are as long, whatever their zone."""
        calendar = self.monitor.calendar
        for history in catalog.histories.find(db, monitor=self.monitor.name, shown=True):
            if not self.monitor.time or history.calendar[0] != calendar.window:
                continue
            for each in catalog.acceptances.find(db, history_id=history.id):
                if each.undone is None:
                    window = calendar.start_of(each.window_start + calendar.length // 2)
                    self.acceptances.append(replace(each, history_id=self.history.id, window_start=window))
                    catalog.acceptances.add(db, self.acceptances[-1])

    def _check_again(self, db: sa.Connection) -> None:
        """Save the history, marked so that the alerts take in the newest results again."""
        self.history.judged_under = ""
        catalog.histories.save(db, [self.history])

    def _look_for_lacking_snapshots(self, db: sa.Connection) -> None:
        self._save_windows(db, [replace(each, features=RECOUNT) for each in self.windows.values()])

    def _mark_requested(self, request: Request) -> None:
        windows = [window for window in self.windows.values() if window.window_end > request.since]
        if request.action == "recount" and self.monitor.time and self.newest is not None:
            for window in windows:
                window.stamp = RECOUNT
            # A database is then asked for all its windows, and so for any that the store lacks.
            self.windows[self.newest].features = RECOUNT
        elif request.action == "rescore" and windows:
            for _, stored in self.watched:
                stored.score_again_from(windows[0].window_start)

    def _has_same_segments(self, window: StoredWindow) -> bool:
        stored = self.windows.get(window.window_start)
        return stored is not None and stored.segments == window.segments

    def _save_windows(self, db: sa.Connection, windows: Sequence[StoredWindow]) -> None:
        catalog.windows.save(db, windows)
        self.windows |= {window.window_start: window for window in windows}
        self.windows = dict(sorted(self.windows.items()))

    def _delete_windows(self, db: sa.Connection, starts: Collection[int]) -> None:
        deleting.delete_windows(db, self.history.id, [feature.id for feature in self.features], starts)
        for start in starts:
            del self.windows[start]

    def _add_segment(self, db: sa.Connection, number: int, key: SegmentKey) -> None:
        values = dict(zip(self.monitor.segment_by, key, strict=True))
        label = Segment(number, values).label
        # A label is a series and an alert, so no two segments may share one, whatever their values hold.
        if any(each.label == label for each in self.segments):
            label += f" #{number}"
        segment = StoredSegment(self.history.id, number, label, values)
        catalog.segments.save(db, [segment])
        self.segments.append(segment)

    def _add_grids(self, db: sa.Connection, by_feature: Iterable[tuple[StoredFeature, Sequence[Grid]]]) -> None:
        """Store those of the features' grids that are new. The latest that has a type gives its feature that type."""
        from driftmon.histograms.grid_types import type_of
        from driftmon.store.grids import add_grid

        retyped = []
        for feature, grids in by_feature:
            known = self._grids[feature.id]
            for grid in grids:
                if grid not in known:
                    known[grid] = add_grid(db, feature.id, grid)
            found = next(filter(None, map(type_of, reversed(known))), None)
            if found != feature.type:
                feature.type = found
                retyped.append(feature)
        catalog.features.save(db, retyped)
