"""`backtest`: the results and alerts that a configuration would have given. It changes nothing and tells nobody."""

import time
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from driftmon.alerts.alert import AlertKind
from driftmon.alerts.checks.drift import DRIFT
from driftmon.alerts.checks.rows import ROWS, describe_rows, volume_scorer, windows_to_judge
from driftmon.alerts.checks.schema import SCHEMA
from driftmon.alerts.tracker import Tracker
from driftmon.config import Monitor, Threshold
from driftmon.deadline import Deadline
from driftmon.results import Comparison, Result, Scored, Segment, Volume, Window
from driftmon.run.plan import check_baseline_can_fill
from driftmon.run.provisional import may_alert
from driftmon.run.runner import RunReport, bring_up_to_date
from driftmon.scoring.details import describe
from driftmon.scoring.scorer import Scorer
from driftmon.scoring.volumes import volume_of
from driftmon.state.monitor_state import MonitorState
from driftmon.state.scorers import Scorers
from driftmon.state.watching import Watched
from driftmon.store import Store
from driftmon.store.catalog import StoredFeature
from driftmon.store.snapshots import read_grid_ids

_RESULTS_A_BATCH = 2000


class Episode(NamedTuple):
    """One alert, from the window in which it would have fired to that in which it would have resolved."""

    kind: AlertKind
    # Empty for an alert about the whole monitor.
    feature: str
    segment: Segment
    fired: Window
    resolved: Window | None
    summary: str
    # The windows in which a further fault would have been told.
    told_again: Sequence[Window] = ()


@dataclass
class Backtest:
    """The alerts, results and row counts of a backtest, oldest first."""

    episodes: list[Episode] = field(default_factory=list)
    scored: list[tuple[Result, Comparison | str]] = field(default_factory=list)
    # Only those that have a forecast.
    volumes: list[Volume] = field(default_factory=list)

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
            replay.add_feature(watched, part, snapshots.scorer(part, threshold))
    replay.add_rows()
    if state.monitor.alert.schema_:
        replay.add_lost_columns()
    found = replay.found
    found.scored.sort(key=lambda each: each[0].window.start if each[0].window else 0)
    found.episodes.sort(key=lambda each: each.fired.start)
    return found


class _Replay:
    """Gathers the results and alerts of one feature after another, and of the monitor as a whole."""

    def __init__(self, state: MonitorState) -> None:
        self.found = Backtest()
        self._state = state
        self._may_alert = set(may_alert(state))
        self._segments = {each.segment: each.public for each in state.segments}
        # With the events as now configured, which the store may not have seen yet.
        self._history = replace(state.history, events=state.events)
        self._windows = {
            start: self._history.window(start, each.window_end, each.provisional)
            for start, each in state.windows.items()
        }

    def add_feature(self, watched: Watched, part: StoredFeature, scorer: Scorer) -> None:
        """Score a feature's windows in order, and track its alerts through them."""
        tracker = Tracker(scorer, self._state.monitor.alert_for(watched.config))
        windows = [start for start in self._windows if start >= watched.first_window(part)]
        for batch in scorer.score(windows):
            results = {each.window: {scored.segment: scored for scored in each.scored} for each in batch}
            for start, by_segment in results.items():
                for number, each in sorted(by_segment.items()):
                    place = (self._state.monitor.name, part.name, self._segments[number], self._windows[start])
                    self.found.scored.append((Result(*place, each.score, title=part.title), each.basis))
            tracker.track({start: each for start, each in results.items() if start in self._may_alert})
        self._add_episodes(DRIFT, part.name, tracker, lambda each: describe([(each.score, each.basis)])[0].summary)

    def add_rows(self) -> None:
        """Judge every closed window's rows, and track the row alert through them."""
        scorer = volume_scorer(self._state)
        judged = scorer.judge(windows_to_judge(scorer, sorted(self._may_alert)))
        self.found.volumes = [volume for volume in map(volume_of, judged) if volume.expected_rows is not None]
        policy = self._state.monitor.alert_for(None)
        if policy.rows:
            tracker = Tracker(scorer, policy)
            tracker.track({each.window: {each.segment: each} for each in judged})
            self._add_episodes(ROWS, "", tracker, describe_rows)

    def add_lost_columns(self) -> None:
        """Add an alert for each stretch of windows that lacks a feature's column. No more is stored of past columns."""
        lost: dict[tuple[int, int | None], list[str]] = {}
        for config, stored in self._state.watched:
            with self._state.store.read() as db:
                counted = read_grid_ids(db, stored.id)
            for gap in _gaps(list(self._windows), counted):
                lost.setdefault(gap, []).append(config.name)
        for (first, back), names in lost.items():
            resolved = None if back is None else self._windows[back]
            summary = f"lost {', '.join(names)}"
            self.found.episodes.append(Episode(SCHEMA, "", self._segments[0], self._windows[first], resolved, summary))

    def _add_episodes(self, kind: AlertKind, name: str, tracker: Tracker, summary_of: Callable[[Scored], str]) -> None:
        for number, log in tracker.logs.items():
            for period in log.periods():
                fired, *told_again = map(self._window, period.told)
                resolved = self._window(period.resolved.window) if period.resolved else None
                summary = summary_of(tracker.news[number, period.fired])
                episode = Episode(kind, name, self._segments[number], fired, resolved, summary, told_again)
                self.found.episodes.append(episode)

    def _window(self, start: int) -> Window:
        """Return a stored window, or one that the source skipped."""
        if start in self._windows:
            return self._windows[start]
        return self._history.window(start, self._state.monitor.calendar.end_of(start), provisional=False)


def _gaps(windows: Sequence[int], counted: Container[int]) -> Iterator[tuple[int, int | None]]:
    """Yield each window that is not counted though the one before is, with the next that is counted, if any."""
    first = None
    for earlier, window in pairwise(windows):
        if earlier in counted and window not in counted:
            first = window
        elif first is not None and window in counted:
            yield first, window
            first = None
    if first is not None:
        yield first, None
