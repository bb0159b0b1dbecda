"""Taking new results into the drift alerts."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from driftmon.alerts.alert import Alert, AlertKind, feature_link
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks.base import CompletedRun
from driftmon.alerts.state import DriftState, TrackedState
from driftmon.alerts.tracker import DriftTracker, FiringPeriod
from driftmon.config import AlertPolicy
from driftmon.results import Scored
from driftmon.scoring.baselines import RECENT
from driftmon.state.monitor_state import MonitorState
from driftmon.state.watching import Watched
from driftmon.store.catalog import StoredFeature
from driftmon.store.results import ResultKey, read_bases, read_scores

if TYPE_CHECKING:
    from driftmon.state.scorers import StoredSnapshots

DRIFT = AlertKind("DistributionDrift", state="warning", badge="Firing", rank=2, words="drift in {features}")

_WINDOWS_A_READ = 256


class DriftCheck:
    """Fires for each feature and segment whose results drift, until it recovers or is accepted."""

    kind = DRIFT

    def evaluate(self, run: CompletedRun, changes: AlertChanges) -> None:
        """Take the new results into the drift alerts."""
        if not run.has_news:
            return
        from driftmon.state.scorers import Scorers

        state = run.state
        _clear_unwatched(state, changes)
        if not run.windows:
            return
        scorers = Scorers(state)
        for watched in state.watched:
            snapshots = scorers.of(watched)
            for part in state.scored_features(watched):
                _FeatureAlerts(state, watched, part, changes).follow(snapshots, run.windows)


def _clear_unwatched(state: MonitorState, changes: AlertChanges) -> None:
    segments = {each.label for each in state.segments}
    features = {part.name for watched in state.watched for part in state.scored_features(watched)}
    for key in changes.known(DRIFT):
        if key.feature not in features:
            changes.clear(key, "the feature is no longer in the configuration")
        elif key.segment not in segments:
            changes.clear(key, "the segment is no longer in the configuration")


class _FeatureAlerts:
    """One feature's drift alerts, a segment each, between the store and a `DriftTracker`."""

    def __init__(self, state: MonitorState, watched: Watched, part: StoredFeature, changes: AlertChanges) -> None:
        self._state = state
        self._part = part
        self._changes = changes
        self._policy: AlertPolicy = state.monitor.alert_for(watched.config)
        self._under = f"{state.history.id}/{state.baseline_fingerprint(watched.config)}"
        self._reopened = state.reopened(part.name)
        self._keys = {each.segment: AlertKey(DRIFT, part.name, each.label) for each in state.segments}

    def follow(self, snapshots: "StoredSnapshots", windows: Sequence[int]) -> None:
        scorer = snapshots.scorer(self._part)
        stored = {segment: memory for segment, key in self._keys.items() if (memory := self._changes.memory(key))}
        memories = {segment: self._memory(each) for segment, each in stored.items() if self._reopened is None}
        tracker = DriftTracker(scorer, self._policy, memories)
        results: dict[int, Scored] = {}
        for window, results in self._results(windows[self._start(tracker, windows) :]):
            tracker.follow(window, results, accepted=window in scorer.chooser.accepted)
        for segment, key in self._keys.items():
            if segment in stored and stored[segment]["under"] != self._under and segment not in results:
                self._changes.clear(key, "its baseline changed, and the new one has no result yet")
            else:
                self._announce(key, segment, tracker)

    def _start(self, tracker: DriftTracker, windows: Sequence[int]) -> int:
        """The place of the first window to follow. The last one judged is among them, since it may have changed."""
        judged = self._state.history.judged
        if judged is not None and self._part.id not in self._state.newly_watched:
            return min(bisect_left(windows, judged if self._reopened is None else self._reopened), len(windows) - 1)
        # A first backfill is no news but for its newest windows.
        first = max(0, len(windows) - (self._policy.after or 1))
        tracker.pass_over(self._results(windows[max(0, first - 2 * RECENT) : first]))
        return first

    def _announce(self, key: AlertKey, segment: int, tracker: DriftTracker) -> None:
        memory = tracker.memories.get(segment)
        self._changes.remember(key, {**asdict(memory), "under": self._under} if memory else None)
        for period in tracker.periods.get(segment, []):
            # What came and went since an acceptance that is now undone is old news.
            if self._reopened is not None and period.resolved is not None:
                continue
            if alert := self._alert(period, segment, self._changes.firing(key)):
                self._changes.fire(alert)
            if period.resolved is not None:
                self._changes.resolve(key, self._why_resolved(period, period.resolved))
        if not (memory and memory.now.firing):
            self._changes.resolve(key, "an acceptance was undone")

    def _memory(self, stored: Mapping[str, object]) -> TrackedState:
        now, before, window = stored["now"], stored["before"], stored["window"]
        assert isinstance(now, dict) and isinstance(before, dict) and isinstance(window, int)
        if stored["under"] == self._under:
            return TrackedState(DriftState(**now), DriftState(**before), window)
        # A hold on a baseline that is no longer configured means nothing.
        now_and_before = (
            replace(DriftState(**each), held_from=None, last_drift=None, unseen_from=None) for each in (now, before)
        )
        return TrackedState(next(now_and_before), next(now_and_before), window)

    def _results(self, windows: Sequence[int]) -> Iterator[tuple[int, dict[int, Scored]]]:
        """Without their counts, which only the few that are told of need."""
        for at in range(0, len(windows), _WINDOWS_A_READ):
            by_window: dict[int, dict[int, Scored]] = {window: {} for window in windows[at : at + _WINDOWS_A_READ]}
            with self._state.store.read() as db:
                for (_, window, segment), score in read_scores(db, [self._part.id], list(by_window)):
                    by_window[window][segment] = Scored(window, segment, score, "")
            yield from by_window.items()

    def _alert(self, period: FiringPeriod, segment: int, told: Alert | None) -> Alert | None:
        from driftmon.scoring.details import describe

        state = self._state
        _, name, label = self._keys[segment]
        cause = period.cause
        if cause is None:
            return told and replace(told, extra_labels=self._policy.labels)
        basis, score = cause.basis, cause.score
        if not basis:
            with state.store.read() as db:
                (basis,) = read_bases(db, [ResultKey(self._part.id, cause.window, segment)]).values()
        critical = self._policy.critical is not None and (score.score or 0) > self._policy.critical
        return Alert(
            DRIFT,
            state.monitor.name,
            describe([(score, basis)])[0].summary,
            since=state.now,
            link=feature_link(self._changes.base_url, state.monitor.name, name, label, cause.window),
            feature=name,
            segment=label,
            severity="critical" if critical else "warning",
            window=state.history.window_name(cause.window),
            measure=score.measure,
            score=score.score,
            threshold=score.threshold,
            kl=score.kl,
            extra_labels=self._policy.labels,
        )

    def _why_resolved(self, period: FiringPeriod, window: int) -> str:
        name = self._state.history.window_name(window)
        if period.accepted:
            return f"{name} was accepted as the new normal"
        if period.fired is None:
            return f"back within its threshold in {name}"
        return f"drift came in {self._state.history.window_name(period.fired)} and was gone in {name}"
