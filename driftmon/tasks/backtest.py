"""`backtest`: the results and alerts that a configuration would have given. It changes nothing and tells nobody."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from driftmon.alerts.tracker import DriftTracker
from driftmon.config import Monitor, Threshold
from driftmon.deadline import Deadline
from driftmon.results import Comparison, Result, Window
from driftmon.run.plan import check_baseline_can_fill
from driftmon.run.provisional import may_alert
from driftmon.run.runner import RunReport, bring_up_to_date
from driftmon.scoring.details import describe
from driftmon.state.monitor_state import MonitorState
from driftmon.state.scorers import Scorers
from driftmon.state.watching import Watched
from driftmon.store import Store
from driftmon.store.catalog import StoredFeature

_RESULTS_A_BATCH = 2000


class Episode(NamedTuple):
    """One alert, from the window in which it would have fired to that in which it would have resolved."""

    feature: str
    segment: str
    fired: Window
    resolved: Window | None
    summary: str


@dataclass
class Backtest:
    """The alerts and results of a backtest, oldest first."""

    episodes: list[Episode] = field(default_factory=list)
    scored: list[tuple[Result, Comparison | str]] = field(default_factory=list)

    @property
    def results(self) -> list[Result]:
        """Return the results, without their detail."""
        return [result for result, _ in self.scored]

    def detailed(self) -> Iterator[Result]:
        """Yield the results with their bins and summaries."""
        for at in range(0, len(self.scored), _RESULTS_A_BATCH):
            batch = self.scored[at : at + _RESULTS_A_BATCH]
            details = describe([(result.score, basis) for result, basis in batch])
            yield from (result._replace(detail=detail) for (result, _), detail in zip(batch, details, strict=True))


def backtest(
    store: Store, monitor: Monitor, threshold: Threshold | None = None, deadline: Deadline | None = None
) -> Backtest:
    """Return what the monitor would have said of its stored snapshots.

    Where this configuration has none, the source is counted into a temporary store.
    """
    state = MonitorState(store, monitor, time.time())
    deadline = deadline or Deadline()
    if state.is_counted:
        return _replay(state, threshold, deadline)
    with TemporaryDirectory() as folder, Store(f"sqlite:///{Path(folder, 'backtest.db')}") as scratch:
        state = MonitorState(scratch, monitor, state.now)
        bring_up_to_date(state, deadline, RunReport(monitor.name))
        return _replay(state, threshold, deadline)


def _replay(state: MonitorState, threshold: Threshold | None, deadline: Deadline) -> Backtest:
    check_baseline_can_fill(state)
    replay = _Replay(state)
    scorers = Scorers(state)
    for watched in state.watched:
        # In memory only, since a backtest stores nothing.
        watched.stored.seen = scorers.of(watched).labels_seen(list(state.windows))
    for done, watched in enumerate(state.watched):
        deadline.progress("scoring", done, len(state.watched))
        snapshots = scorers.of(watched)
        for part in state.scored_features(watched):
            tracker = DriftTracker(snapshots.scorer(part, threshold), state.monitor.alert_for(watched.config))
            replay.add(watched, part, tracker)
    scored = sorted(replay.found.scored, key=lambda each: each[0].window.start if each[0].window else 0)
    episodes = sorted(replay.found.episodes, key=lambda each: each.fired.start)
    return Backtest(episodes, scored)


class _Replay:
    """Gathers the results and alerts of one feature after another."""

    def __init__(self, state: MonitorState) -> None:
        self.found = Backtest()
        self._state = state
        self._may_alert = set(may_alert(state))
        self._segments = {each.segment: each.public for each in state.segments}
        self._windows = {
            start: Window(start, each.window_end, state.history.window_name(start), each.provisional)
            for start, each in state.windows.items()
        }

    def add(self, watched: Watched, part: StoredFeature, tracker: DriftTracker) -> None:
        """Score a feature's windows in order, and follow its alerts through them."""
        windows = [start for start in self._windows if start >= watched.first_window(part)]
        for results in (results for batch in tracker.scorer.score(windows) for results in batch):
            window = self._windows[results.window]
            by_segment = {each.segment: each for each in results.scored}
            for number, each in sorted(by_segment.items()):
                result = Result(
                    self._state.monitor.name, part.name, self._segments[number], window, each.score, title=part.title
                )
                self.found.scored.append((result, each.basis))
            if window.start in self._may_alert:
                tracker.follow(window.start, by_segment)
            # An acceptance comes after the alert that it answers.
            if window.start in tracker.scorer.chooser.accepted:
                tracker.follow(window.start, by_segment, accepted=True)
        for number, periods in tracker.periods.items():
            for period in periods:
                assert period.fired is not None and period.first_cause is not None
                (detail,) = describe([(period.first_cause.score, period.first_cause.basis)])
                resolved = None if period.resolved is None else self._windows[period.resolved]
                label = self._segments[number].label
                self.found.episodes.append(
                    Episode(part.name, label, self._windows[period.fired], resolved, detail.summary)
                )
