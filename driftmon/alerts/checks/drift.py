"""The drift alert: a feature's results drift in a segment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from driftmon.alerts.alert import Alert, AlertKind, feature_link
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.checks.base import CompletedRun
from driftmon.alerts.following import TrackedAlerts
from driftmon.alerts.tracker import HoldScorer, Results
from driftmon.config import Feature
from driftmon.results import Comparison, Scored
from driftmon.state import fingerprints
from driftmon.state.monitor_state import MonitorState
from driftmon.store.catalog import StoredFeature
from driftmon.store.results import ResultKey, read_bases, read_scores

DRIFT = AlertKind("DistributionDrift", state="warning", badge="Firing", rank=2, words="drift in {features}")


class DriftCheck:
    """Fires for each feature and segment whose results drift, until it recovers or is accepted."""

    kind = DRIFT

    def evaluate(self, run: CompletedRun, changes: AlertChanges) -> None:
        """Take the new and changed results into the drift alerts."""
        if not (run.has_news or changes.were_interrupted(DRIFT)):
            return
        if run.windows:
            _update_features(run, changes)
        _clear_unwatched(run.state, changes)


def _update_features(run: CompletedRun, changes: AlertChanges) -> None:
    from driftmon.state.scorers import Scorers

    state = run.state
    scorers = Scorers(state)
    began = _oldest_changes(changes)
    for watched in state.watched:
        snapshots = scorers.of(watched)
        for feature in state.scored_features(watched):
            alerts = _FeatureAlerts.of(state, changes, watched.config, feature, snapshots.scorer(feature))
            alerts.update(run.windows, again_from=state.reopened(feature.name), began=began.get(feature.name))


def _oldest_changes(changes: AlertChanges) -> Mapping[str, int]:
    """Return for each feature that fires when its oldest change began, even in a segment that is no more."""
    began: dict[str, int] = {}
    for key in changes.known(DRIFT):
        if memory := changes.memory(key):
            began[key.feature] = min(memory["held_from"], began.get(key.feature, memory["held_from"]))
    return began


def _clear_unwatched(state: MonitorState, changes: AlertChanges) -> None:
    segments = {each.label for each in state.segments}
    features = {feature.name for watched in state.watched for feature in state.scored_features(watched)}
    for key in changes.known(DRIFT):
        if key.feature not in features:
            changes.clear(key, "the feature is no longer in the configuration")
        elif key.segment not in segments:
            changes.clear(key, "the segment is no longer in the configuration")


@dataclass
class _FeatureAlerts(TrackedAlerts):
    """One feature's drift alerts, a segment each."""

    @classmethod
    def of(
        cls, state: MonitorState, changes: AlertChanges, config: Feature, feature: StoredFeature, scorer: HoldScorer
    ) -> "_FeatureAlerts":
        keys = {each.segment: AlertKey(DRIFT, feature.name, each.label) for each in state.segments}
        policy = state.monitor.alert_for(config)
        settings = fingerprints.digest(state.scoring_fingerprint(config), policy.hold)
        return cls(state, changes, feature.id, keys, scorer, policy, settings)

    def results(self, windows: Sequence[int]) -> Results:
        """Return stored results without their counts, which only the few that are told of need."""
        by_window: dict[int, dict[int, Scored]] = {window: {} for window in windows}
        with self.state.store.read() as db:
            for (_, window, segment), score in read_scores(db, [self.feature_id], windows):
                by_window[window][segment] = Scored(window, segment, score, "")
        return by_window

    def alert(self, scored: Scored) -> Alert:
        from driftmon.scoring.details import describe

        monitor = self.state.monitor.name
        key = self.keys[scored.segment]
        score = scored.score
        (detail,) = describe([(score, scored.basis or self._stored_basis(scored))])
        is_critical = self.policy.critical is not None and (score.score or 0) > self.policy.critical
        return Alert(
            DRIFT,
            monitor,
            detail.summary,
            since=self.state.now,
            link=feature_link(self.changes.base_url, monitor, key.feature, key.segment, scored.window),
            feature=key.feature,
            segment=key.segment,
            severity="critical" if is_critical else "warning",
            window=self.state.history.window_name(scored.window),
            measure=score.measure,
            score=score.score,
            threshold=score.threshold,
            kl=score.kl,
            extra_labels=self.policy.labels,
        )

    def _stored_basis(self, scored: Scored) -> Comparison | str:
        key = ResultKey(self.feature_id, scored.window, scored.segment)
        with self.state.store.read() as db:
            return read_bases(db, [key])[key]
