"""`backtest`: the results and alerts that a configuration would have given. It changes nothing and tells nobody."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from driftmon.alerts.tracker import DriftTracker
from driftmon.config import Monitor, Threshold
from driftmon.deadline import Deadline
from driftmon.results import Comparison, Result, Window
from driftmon.run.check import may_alert
from driftmon.run.plan import check_baseline_can_fill
from driftmon.run.runner import RunReport, bring_up_to_date
from driftmon.scoring.details import describe
from driftmon.state.monitor_state import MonitorState
from driftmon.state.scorers import Scorers
from driftmon.state.watching import Watched
from driftmon.store import Store
from driftmon.store.catalog import StoredFeature

_RESULTS_A_BATCH = 2000


class Episode(NamedTuple):
    feature: str
    segment: str
    fired: Window
    resolved: Window | None
    summary: str


@dataclass
class Backtest:
    episodes: list[Episode] = field(default_factory=list)
    scored: list[tuple[Result, Comparison | str]] = field(default_factory=list)

    @property
    def results(self) -> list[Result]:
        return [result for result, _ in self.scored]

    def detailed(self) -> Iterator[Result]:
        for at in range(0, len(self.scored), _RESULTS_A_BATCH):
            batch = self.scored[at : at + _RESULTS_A_BATCH]
            details = describe([(result.score, basis) for result, basis in batch])
            yield from (result._replace(detail=detail) for (result, _), detail in zip(batch, details, strict=True))


def backtest(
    store: Store, monitor: Monitor, threshold: Threshold | None = None, deadline: Deadline | None = None
) -> Backtest:
    """From stored snapshots or, where this configuration has none, from the source by way of a passing store."""
    state, deadline = MonitorState(store, monitor, time.time()), deadline or Deadline()
    if state.is_counted:
        return _replay(state, threshold, deadline)
    with TemporaryDirectory() as folder, Store(f"sqlite:///{Path(folder, 'backtest.db')}") as passing:
        state = MonitorState(passing, monitor, state.now)
        bring_up_to_date(state, deadline, RunReport(monitor.name))
        return _replay(state, threshold, deadline)


def _replay(state: MonitorState, threshold: Threshold | None, deadline: Deadline) -> Backtest:
    check_baseline_can_fill(state)
    replay, scorers = _Replay(state), Scorers(state)
    for watched in state.watched:
        scorers.of(watched).note_labels(list(state.windows))
    for done, watched in enumerate(state.watched):
        deadline.progress("scoring", done, len(state.watched))
        snapshots = scorers.of(watched)
        for part in state.scored_features(watched):
            replay.add(
                watched, part, DriftTracker(snapshots.scorer(part, threshold), state.monitor.alert_for(watched.config))
            )
    scored = sorted(replay.found.scored, key=lambda each: each[0].window.start if each[0].window else 0)
    return replace(
        replay.found, scored=scored, episodes=sorted(replay.found.episodes, key=lambda each: each.fired.start)
    )


class _Replay:
    def __init__(self, state: MonitorState) -> None:
        self.found, self._state, self._may_alert = Backtest(), state, set(may_alert(state))
        self._segments = {each.segment: each.public for each in state.segments}
        self._windows = {
            start: Window(start, each.window_end, state.history.window_name(start), each.provisional)
            for start, each in state.windows.items()
        }

    def add(self, watched: Watched, part: StoredFeature, follower: DriftTracker) -> None:
        windows = [start for start in self._windows if part.option is None or start >= watched.stored.seen[part.option]]
        for results in (results for batch in follower.scorer.score(windows) for results in batch):
            window, by_segment = self._windows[results.window], {each.segment: each for each in results.scored}
            for number, each in sorted(by_segment.items()):
                result = Result(self._state.monitor.name, part.name, self._segments[number], window, each.score)
                self.found.scored.append((result, each.basis))
            if window.start in self._may_alert:
                follower.follow(window.start, by_segment)
            # An acceptance comes after the alert that it answers.
            if window.start in follower.scorer.chooser.accepted:
                follower.follow(window.start, by_segment, accepted=True)
        for number, spells in follower.periods.items():
            for spell in spells:
                assert spell.fired is not None and spell.first_cause is not None
                (detail,) = describe([(spell.first_cause.score, spell.first_cause.basis)])
                resolved = None if spell.resolved is None else self._windows[spell.resolved]
                label = self._segments[number].label
                self.found.episodes.append(
                    Episode(part.name, label, self._windows[spell.fired], resolved, detail.summary)
                )
