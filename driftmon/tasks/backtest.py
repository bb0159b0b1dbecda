"""`backtest`: the results and alerts that a configuration would have given. It changes nothing and tells nobody."""

import time
from collections import Counter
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
from driftmon.tasks.processes import map_with_helpers

_RESULTS_A_BATCH = 2000
# About as many as are scored in twice the time that a process takes to start.
_RESULTS_A_HELPER = 20_000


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
    # By feature, how many results have each status.
    statuses: dict[str, Counter[str]] = field(default_factory=dict)
    # Those that have a result.
    windows: list[Window] = field(default_factory=list)
    # Empty unless the results were to be kept.
    scored: list[tuple[Result, Comparison | str]] = field(default_factory=list)
    # Only those that have a forecast.
    volumes: list[Volume] = field(default_factory=list)

    def detailed(self) -> Iterator[Result]:
        """Yield the results that were kept, with their bins and summaries."""
        for at in range(0, len(self.scored), _RESULTS_A_BATCH):
            batch = self.scored[at : at + _RESULTS_A_BATCH]
            details = describe([(result.score, basis) for result, basis in batch])
            yield from (result._replace(detail=detail) for (result, _), detail in zip(batch, details, strict=True))


class _FeatureOutcome(NamedTuple):
    """One feature's part of a `Backtest`. Its windows go by their starts."""

    episodes: list[Episode]
    statuses: Counter[str]
    windows: set[int]
    scored: list[Scored]


def backtest(
    store: Store,
    monitor: Monitor,
    threshold: Threshold | None = None,
    deadline: Deadline | None = None,
    *,
    keep_results: bool = False,
) -> Backtest:
    """Return what the monitor would have said of its stored snapshots.

    Where this configuration has none, the source is counted into a temporary store.
    """
    state = MonitorState(store, monitor, time.time())
    deadline = deadline or Deadline()
    if state.is_counted:
        return _Replay(state, threshold, keep_results).run(deadline)
    with TemporaryDirectory() as folder, Store(f"sqlite:///{Path(folder, 'backtest.db')}") as scratch:
        state = MonitorState(scratch, monitor, state.now)
        bring_up_to_date(state, deadline, RunReport(monitor.name))
        return _Replay(state, threshold, keep_results).run(deadline)


class _Replay:
    """Gathers the results and alerts of each feature, and of the monitor as a whole."""

    def __init__(self, state: MonitorState, threshold: Threshold | None, keep_results: bool) -> None:
        check_baseline_can_fill(state)
        self._state = state
        self._threshold = threshold
        self._keep_results = keep_results
        self._scorers = Scorers(state)
        for watched in state.watched:
            # In memory only, since a backtest stores nothing.
            watched.stored.seen = self._scorers.of(watched).labels_seen(list(state.windows))
        self._may_alert = set(may_alert(state))
        self._segments = {each.segment: each.public for each in state.segments}
        # With the events as now configured, which the store may not have seen yet.
        self._history = replace(state.history, events=state.events)
        self._windows: dict[int, Window] = {}

    def run(self, deadline: Deadline) -> Backtest:
        """Replay every feature, on several cores if there is much to score, and then the monitor's own alerts."""
        state = self._state
        found = Backtest()
        starts: set[int] = set()
        results = len(state.watched) * sum(len(window.segments) for window in state.windows.values())
        outcomes = map_with_helpers(self._replay_watched, range(len(state.watched)), results // _RESULTS_A_HELPER)
        for done, (watched, by_part) in enumerate(zip(state.watched, outcomes, strict=True), 1):
            deadline.progress("scoring", done, len(state.watched))
            for part, outcome in zip(state.scored_features(watched), by_part, strict=True):
                found.episodes += outcome.episodes
                if outcome.statuses:
                    found.statuses[part.name] = outcome.statuses
                starts |= outcome.windows
                found.scored += [(self._result(part, each), each.basis) for each in outcome.scored]
        found.windows = list(map(self._window, sorted(starts)))
        self._add_rows(found)
        if state.monitor.alert.schema_:
            found.episodes += self._lost_columns()
        found.scored.sort(key=lambda each: each[0].window.start if each[0].window else 0)
        found.episodes.sort(key=lambda each: each.fired.start)
        return found

    def _replay_watched(self, place: int) -> list[_FeatureOutcome]:
        """Return the outcome of a watched feature, or of each of its options."""
        watched = self._state.watched[place]
        snapshots = self._scorers.of(watched)
        parts = self._state.scored_features(watched)
        return [self._replay_feature(watched, part, snapshots.scorer(part, self._threshold)) for part in parts]

    def _replay_feature(self, watched: Watched, part: StoredFeature, scorer: Scorer) -> _FeatureOutcome:
        """Score a feature's windows in order, and track its alerts through them."""
        outcome = _FeatureOutcome([], Counter(), set(), [])
        tracker = Tracker(scorer, self._state.monitor.alert_for(watched.config))
        first = watched.first_window(part)
        for batch in scorer.score([start for start in self._state.windows if start >= first]):
            scored = [each for results in batch for each in results.scored]
            outcome.statuses.update(each.score.status for each in scored)
            outcome.windows.update(each.window for each in scored)
            if self._keep_results:
                outcome.scored.extend(sorted(scored, key=lambda each: (each.window, each.segment)))
            alerting = (results for results in batch if results.window in self._may_alert)
            tracker.track({each.window: {scored.segment: scored for scored in each.scored} for each in alerting})
        outcome.episodes.extend(self._episodes(DRIFT, part.name, tracker, _summary_of))
        return outcome

    def _result(self, part: StoredFeature, scored: Scored) -> Result:
        place = self._state.monitor.name, part.name, self._segments[scored.segment], self._window(scored.window)
        return Result(*place, scored.score, title=part.title)

    def _add_rows(self, found: Backtest) -> None:
        """Judge every closed window's rows, and track the row alert through them."""
        scorer = volume_scorer(self._state)
        judged = scorer.judge(windows_to_judge(scorer, sorted(self._may_alert)))
        found.volumes = [volume for volume in map(volume_of, judged) if volume.expected_rows is not None]
        policy = self._state.monitor.alert_for(None)
        if policy.rows:
            tracker = Tracker(scorer, policy)
            tracker.track({each.window: {each.segment: each} for each in judged})
            found.episodes += self._episodes(ROWS, "", tracker, describe_rows)

    def _lost_columns(self) -> Iterator[Episode]:
        """Yield an alert for each stretch of windows that lacks a feature's column. No more is kept of past columns."""
        lost: dict[tuple[int, int | None], list[str]] = {}
        for config, stored in self._state.watched:
            with self._state.store.read() as db:
                counted = read_grid_ids(db, stored.id)
            for gap in _gaps(list(self._state.windows), counted):
                lost.setdefault(gap, []).append(config.name)
        for (first, back), names in lost.items():
            resolved = None if back is None else self._window(back)
            yield Episode(SCHEMA, "", self._segments[0], self._window(first), resolved, f"lost {', '.join(names)}")

    def _episodes(
        self, kind: AlertKind, name: str, tracker: Tracker, summary_of: Callable[[Scored], str]
    ) -> Iterator[Episode]:
        for number, log in tracker.logs.items():
            for period in log.periods():
                fired, *told_again = map(self._window, period.told)
                resolved = self._window(period.resolved.window) if period.resolved else None
                summary = summary_of(tracker.news[number, period.fired])
                yield Episode(kind, name, self._segments[number], fired, resolved, summary, told_again)

    def _window(self, start: int) -> Window:
        """Return a stored window, or one that the source skipped."""
        if start not in self._windows:
            stored = self._state.windows.get(start)
            end = stored.window_end if stored else self._state.monitor.calendar.end_of(start)
            self._windows[start] = self._history.window(start, end, provisional=bool(stored and stored.provisional))
        return self._windows[start]


def _summary_of(scored: Scored) -> str:
    return next(describe([(scored.score, scored.basis)], with_bins=False)).summary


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
