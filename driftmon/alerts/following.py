"""Bringing tracked alerts up to date in a run: which windows to track, and what receivers are to hear of them."""

import math
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from driftmon.alerts.alert import Alert
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.alerts.log import AlertStep, FiringPeriod, Moment, StateLog
from driftmon.alerts.state import AlertState, drifts
from driftmon.alerts.tracker import HoldScorer, Results, Tracker
from driftmon.config import AlertPolicy
from driftmon.results import Scored
from driftmon.scoring.baselines import RECENT
from driftmon.state.monitor_state import MonitorState
from driftmon.store.tracking import StoredState, Tracking, TrackingUpdate, read_states, read_tracking
from driftmon.windows import DAY

# To a new monitor, a change that began longer ago than this, or than `RECENT` windows, is just how the data is.
NEWS_FOR = 28 * DAY
_WINDOWS_A_READ = 256
_BY_SETTINGS = "under the new settings it is no drift"


@dataclass
class TrackedAlerts(ABC):
    """The alerts of one feature, or of a monitor's row counts, between the store and a `Tracker`."""

    state: MonitorState
    changes: AlertChanges
    feature_id: int
    # By the number of the segment.
    keys: Mapping[int, AlertKey]
    scorer: HoldScorer
    policy: AlertPolicy
    # A digest of all that decides what fires.
    settings: str
    # The newest window that an earlier run took in.
    _tracked_before: float = field(default=-math.inf, init=False)

    @abstractmethod
    def results(self, windows: Sequence[int]) -> Results:
        """Return these windows' own results."""

    @abstractmethod
    def alert(self, scored: Scored) -> Alert:
        """Return the alert for a result that drifts."""

    def update(
        self,
        windows: Sequence[int],
        *,
        changed_from: int | None = None,
        again_from: int | None = None,
        began: int | None = None,
    ) -> None:
        """Track the windows that are new or whose results changed, then fire and resolve.

        `changed_from` is a window whose result has just changed, and `again_from` one whose acceptance was undone.
        `began` is the start of the oldest change that fires, to which a first tracking must reach back.
        """
        history = self.state.history
        with self.state.store.read() as db:
            tracking = read_tracking(db, history.id, self.feature_id)
            if tracking is None:
                first = self._first_of_interest(windows, began)
            else:
                self._tracked_before = tracking.through
                first = self._first_due(
                    windows, tracking, tracking.changed_from if changed_from is None else changed_from, again_from
                )
            # With nothing to track, this still takes back what was said of newer windows that have been deleted.
            start = windows[first] if first < len(windows) else windows[-1] + 1
            stored = read_states(db, history.id, self.feature_id, since=start)
        before = _logs_of(stored)
        tracker = Tracker(self.scorer, self.policy, {key: StateLog(log.entries.items()) for key, log in before.items()})
        if tracking is None:
            self._run_up(tracker, windows[max(0, first - 2 * RECENT) : first], windows[-1])
        else:
            tracker.rewind(start)
        self._track(tracker, windows[first:])

        # Alerts last followed another history, or none, so what came and went in this one is no news.
        is_fresh = tracking is None or history.judged is None or self.feature_id in self.state.newly_watched
        if is_fresh or (tracking and tracking.settings != self.settings):
            tracker.review(windows[-1], self._firing_before())
        for segment in self.keys:
            self._publish(tracker, segment, before.get(segment, StateLog()), windows[-1], is_fresh)

        since = tracking.since if tracking else start
        tracked = Tracking(history.id, self.feature_id, since, windows[-1], self.settings)
        self.changes.keep(TrackingUpdate(tracked, stored, self._rows_of(tracker.logs)))

    def _first_of_interest(self, windows: Sequence[int], began: int | None) -> int:
        """Return the place of the first window in which a change is news to alerts that have tracked none."""
        first = max(len(windows) - RECENT, bisect_right(windows, windows[-1] - NEWS_FOR))
        first = min(first, max(0, len(windows) - (self.policy.after or 1)))
        return first if began is None else min(first, bisect_left(windows, self._window_at(began)))

    def _first_due(
        self, windows: Sequence[int], tracking: Tracking, changed_from: int | None, again_from: int | None
    ) -> int:
        """Return the place of the first window that has to be tracked, or tracked again."""
        places = [bisect_right(windows, tracking.through)]
        if tracking.through in self.scorer.chooser.accepted:
            places.append(bisect_left(windows, tracking.through))
        if changed_from is not None:
            # A correction of a window long past is not worth tracking all that followed it again.
            places.append(max(len(windows) - RECENT, bisect_left(windows, max(changed_from, tracking.since))))
        if again_from is not None:
            places.append(bisect_left(windows, again_from))
        return min(places)

    def _run_up(self, tracker: Tracker, windows: Sequence[int], newest: int) -> None:
        """Find the faults that a moving baseline has absorbed, whose end would otherwise look like a new fault."""
        if windows and self.policy.hold and self.scorer.chooser.moves:
            self._track(tracker, windows)
            tracker.forget_past(windows[-1], newest)

    def _track(self, tracker: Tracker, windows: Sequence[int]) -> None:
        for at in range(0, len(windows), _WINDOWS_A_READ):
            tracker.track(self.results(windows[at : at + _WINDOWS_A_READ]))

    def _firing_before(self) -> dict[int, int]:
        memories = {segment: self.changes.memory(key) for segment, key in self.keys.items()}
        return {segment: self._window_at(memory["held_from"]) for segment, memory in memories.items() if memory}

    def _window_at(self, instant: int) -> int:
        """Return the window that holds an instant, which may be the start of a window in another zone or length."""
        return self.state.monitor.calendar.start_of(instant) if self.state.monitor.time else instant

    def _publish(self, tracker: Tracker, segment: int, before: StateLog, newest: int, is_fresh: bool) -> None:
        """Fire and resolve one segment's alert, so that receivers hear what its log now says and did not `before`."""
        key = self.keys[segment]
        log = tracker.logs.get(segment, StateLog())
        periods = log.periods()
        known = before.periods()
        for period in () if is_fresh else periods:
            if period.resolved and not any(map(period.overlaps, known)):
                if drift := tracker.latest_drift.get((segment, period.fired)):
                    self.changes.fire(self.alert(drift))
                self.changes.resolve(key, self._why_resolved(period, was_told=before.state.fired == period.fired))
        if not log.state.firing:
            reason = self._why_resolved(periods[-1], was_told=True) if periods else "its windows no longer drift"
            self.changes.clear(key, _BY_SETTINGS if log.state.dormant == "suspended" else reason)
            return
        standing = self.changes.firing(key)
        if drift := self._latest_drift(tracker, segment, newest, standing):
            self.changes.fire(self.alert(drift))
        elif standing:
            self.changes.fire(replace(standing, monitor=self.changes.monitor, extra_labels=self.policy.labels))
        told = periods[-1].told[-1]
        # Against a baseline that has taken the fault in, a later result may drift because some of its rows recovered.
        is_held = self.policy.hold and self.scorer.chooser.moves
        shown_in = drift.window if drift and not is_held else told
        self.changes.remember(key, {"held_from": log.state.held_from, "shown_in": shown_in})
        is_second_fault = standing and before.state.told and told > before.state.told.window
        # When the first windows of a fault are corrected, it begins later than was told, and is still the same fault.
        only_begins_later = told == periods[-1].fired and told <= self._tracked_before
        if is_second_fault and not (is_fresh or only_begins_later) and (news := tracker.news.get((segment, told))):
            self.changes.tell_again(key, f"changed again: {self.alert(news).summary}")

    def _latest_drift(self, tracker: Tracker, segment: int, newest: int, standing: Alert | None) -> Scored | None:
        """Return the result by which to word a firing alert, or None if it has none newer than its `standing` words."""
        state = tracker.logs[segment].state
        assert state.fired is not None and state.told
        if drift := tracker.latest_drift.get((segment, state.fired)):
            return drift
        for window in [newest] if standing else [newest, state.told.window]:
            if (judged := tracker.judged(segment, window)) and drifts(judged.score):
                return judged
        return None

    def _why_resolved(self, period: FiringPeriod, *, was_told: bool) -> str:
        assert period.resolved
        name_of = self.state.history.window_name
        window = name_of(period.resolved.window)
        if period.resolved.step is AlertStep.NEW_SETTINGS:
            return _BY_SETTINGS
        if period.resolved.step is AlertStep.ACCEPTANCE:
            return f"{window} was accepted as the new normal"
        if was_told:
            return f"back within its threshold in {window}"
        return f"it came in {name_of(period.fired)} and was gone in {window}"

    def _rows_of(self, logs: Mapping[int, StateLog]) -> list[StoredState]:
        mine = (self.state.history.id, self.feature_id)
        return [
            StoredState(*mine, segment, window, int(step), state.fired, state.held_from, state.encode())
            for segment, log in logs.items()
            for (window, step), state in log.entries.items()
        ]


def last_shown(changes: AlertChanges, key: AlertKey, default: int) -> int:
    """Return the window whose result shows a firing alert's fault. Under a hold it is the one that was last told of."""
    window: int = changes.memory(key).get("shown_in", default)
    return window


def _logs_of(stored: Sequence[StoredState]) -> dict[int, StateLog]:
    logs: dict[int, StateLog] = {}
    for row in stored:
        log = logs.setdefault(row.segment, StateLog())
        log.entries[Moment(row.window_start, AlertStep(row.step))] = AlertState.decode(row.state)
    return logs
