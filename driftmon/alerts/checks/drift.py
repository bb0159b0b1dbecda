"""Taking new results into the drift alerts."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

from driftmon.alerts.alert import Alert, AlertKind, feature_link
from driftmon.alerts.changes import AlertChanges
from driftmon.alerts.state import Memory, State
from driftmon.alerts.tracker import DriftTracker, FiringPeriod
from driftmon.config import AlertPolicy
from driftmon.results import Scored
from driftmon.scoring.baselines import RECENT
from driftmon.state.monitor_state import MonitorState
from driftmon.state.watching import Watched
from driftmon.store.alerts import StoredAlert
from driftmon.store.catalog import StoredFeature
from driftmon.store.results import Place, read_bases, read_scores

if TYPE_CHECKING:
    from driftmon.state.scorers import StoredSnapshots

DRIFT = AlertKind("DistributionDrift", state="warning", badge="Firing", rank=2, words="drift in {features}")

_WINDOWS_A_READ = 256


def follow_drift(ledger: MonitorState, windows: Sequence[int], changes: AlertChanges) -> None:
    """`windows` are all those that may alert, oldest first."""
    from driftmon.state.scorers import Scorers

    scorers, segments = Scorers(ledger), {each.label for each in ledger.segments}
    names = {part.name for watched in ledger.watched for part in ledger.scored_features(watched)}
    for alert in changes.of_kind(DRIFT.alertname):
        if alert.feature not in names or alert.segment not in segments:
            gone = "segment" if alert.feature in names else "feature"
            changes.clear(alert, f"the {gone} is no longer in the configuration")
    for watched in ledger.watched if windows else ():
        snapshots = scorers.of(watched)
        for part in ledger.scored_features(watched):
            _FeatureAlerts(ledger, watched, part, changes).follow(snapshots, windows)


class _FeatureAlerts:
    def __init__(self, ledger: MonitorState, watched: Watched, part: StoredFeature, changes: AlertChanges) -> None:
        self._state, self._part, self._announcements = ledger, part, changes
        self._policy: AlertPolicy = ledger.monitor.alert_for(watched.config)
        self._under = f"{ledger.history.id}/{ledger.baseline_fingerprint(watched.config)}"
        self._reopened = ledger.reopened(part.name)
        self._labels = {each.segment: each.label for each in ledger.segments}

    def follow(self, snapshots: "StoredSnapshots", windows: Sequence[int]) -> None:
        name, scorer = self._part.name, snapshots.scorer(self._part)
        alerts = {
            segment: self._announcements.find(DRIFT.alertname, name, label) for segment, label in self._labels.items()
        }
        memories = {segment: self._memory(alert.state) for segment, alert in alerts.items() if alert.state}
        follower, results = (
            DriftTracker(scorer, self._policy, memories if self._reopened is None else {}),
            dict[int, Scored](),
        )
        for window, results in self._results(windows[self._start(follower, windows) :]):
            follower.follow(window, results, accepted=window in scorer.chooser.accepted)
        for segment, alert in alerts.items():
            if alert.state and alert.state["under"] != self._under and segment not in results:
                self._announcements.clear(alert, "its baseline changed, and the new one has no result yet")
            else:
                self._announce(alert, segment, follower)

    def _start(self, follower: DriftTracker, windows: Sequence[int]) -> int:
        """The place of the first window to follow. The last one judged is among them, since it may have changed."""
        judged = self._state.history.judged
        if judged is not None and self._part.id not in self._state.newly_watched:
            return min(bisect_left(windows, judged if self._reopened is None else self._reopened), len(windows) - 1)
        # A first backfill is no news but for its newest windows.
        first = max(0, len(windows) - (self._policy.after or 1))
        follower.pass_over(self._results(windows[max(0, first - 2 * RECENT) : first]))
        return first

    def _announce(self, alert: StoredAlert, segment: int, follower: DriftTracker) -> None:
        memory, spells = follower.memories.get(segment), follower.spells.get(segment, [])
        alert.state = {**asdict(memory), "under": self._under} if memory else None
        # What came and went since an acceptance that is now undone is old news.
        for spell in spells if self._reopened is None else [spell for spell in spells if spell.resolved is None]:
            if notice := self._notice(spell, segment, Alert.decode(DRIFT, alert.notice) if alert.notice else None):
                self._announcements.fire(alert, notice)
            if spell.resolved is not None:
                self._announcements.resolve(alert, self._why_resolved(spell, spell.resolved))
        if not (memory and memory.now.firing):
            self._announcements.resolve(alert, "an acceptance was undone")

    def _memory(self, stored: Mapping[str, object]) -> Memory:
        now, before, window = stored["now"], stored["before"], stored["window"]
        assert isinstance(now, dict) and isinstance(before, dict) and isinstance(window, int)
        if stored["under"] == self._under:
            return Memory(State(**now), State(**before), window)
        # A hold on a baseline that is no longer configured means nothing.
        now_and_before = (
            replace(State(**each), held_from=None, last_drift=None, unseen_from=None) for each in (now, before)
        )
        return Memory(next(now_and_before), next(now_and_before), window)

    def _results(self, windows: Sequence[int]) -> Iterator[tuple[int, dict[int, Scored]]]:
        """Without their counts, which only the few that are told of need."""
        for at in range(0, len(windows), _WINDOWS_A_READ):
            by_window: dict[int, dict[int, Scored]] = {window: {} for window in windows[at : at + _WINDOWS_A_READ]}
            with self._state.store.read() as db:
                for (_, window, segment), score in read_scores(db, [self._part.id], list(by_window)):
                    by_window[window][segment] = Scored(window, segment, score, "")
            yield from by_window.items()

    def _notice(self, spell: FiringPeriod, segment: int, told: Alert | None) -> Alert | None:
        from driftmon.scoring.details import describe

        ledger, name, label, cause = self._state, self._part.name, self._labels[segment], spell.cause
        if cause is None:
            return told and replace(told, extra_labels=self._policy.labels)
        basis, score = cause.basis, cause.score
        if not basis:
            with ledger.store.read() as db:
                (basis,) = read_bases(db, [Place(self._part.id, cause.window, segment)]).values()
        critical = self._policy.critical is not None and (score.score or 0) > self._policy.critical
        return Alert(
            DRIFT,
            ledger.monitor.name,
            describe([(score, basis)])[0].summary,
            since=ledger.now,
            link=feature_link(self._announcements.base_url, ledger.monitor.name, name, label, cause.window),
            feature=name,
            segment=label,
            severity="critical" if critical else "warning",
            window=ledger.history.window_name(cause.window),
            measure=score.measure,
            score=score.score,
            threshold=score.threshold,
            kl=score.kl,
            extra_labels=self._policy.labels,
        )

    def _why_resolved(self, spell: FiringPeriod, window: int) -> str:
        name = self._state.history.window_name(window)
        if spell.accepted:
            return f"{name} was accepted as the new normal"
        if spell.fired is None:
            return f"back within its threshold in {name}"
        return f"drift came in {self._state.history.window_name(spell.fired)} and was gone in {name}"
