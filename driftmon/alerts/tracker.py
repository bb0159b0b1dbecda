"""Taking one feature's results into its alerts, a segment each, window by window: for a run, and for a backtest."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Protocol

from driftmon.alerts.log import AlertStep, Moment, StateLog
from driftmon.alerts.state import FEW_ROWS, AlertState, drifts, is_well
from driftmon.config import AlertPolicy
from driftmon.results import Score, Scored
from driftmon.scoring.baselines import RECENT, Chooser
from driftmon.scoring.holds import Hold

# Results by window, oldest first, and then by segment.
Results = Mapping[int, Mapping[int, Scored]]

# A call to score held windows costs as much as dozens of them, so each asks ahead: the further, the longer it has held.
_FEWEST_AHEAD = 4
_MOST_AHEAD = 128


class HoldScorer(Protocol):
    """What a tracker needs of scoring."""

    @property
    def chooser(self) -> Chooser:
        """The baseline, the timeline and the accepted windows."""

    def score_held(self, holds: Iterable[Hold]) -> dict[Hold, Scored]:
        """Score windows as of earlier moments. Some may have no result."""


class Tracker:
    """Keeps a `StateLog` for each segment, and scores the windows that its alerts hold."""

    def __init__(self, scorer: HoldScorer, policy: AlertPolicy, logs: Mapping[int, StateLog] | None = None) -> None:
        self._scorer = scorer
        self._chooser = scorer.chooser
        self._policy = policy
        self.logs = defaultdict(StateLog, logs or {})
        # By segment and each window in which receivers are told: the result that says what is new.
        self.news: dict[tuple[int, int], Scored] = {}
        # By segment and the window in which its alert fired: the latest result that the alert judged drifting.
        self.latest_drift: dict[tuple[int, int], Scored] = {}
        self._rewound: dict[int, StateLog] = {}
        self._held: dict[Hold, Scored | None] = {}

    def rewind(self, window: int) -> None:
        """Take back this window and all later ones, so that they can be tracked again."""
        self._rewound = dict(self.logs)
        for segment, log in self._rewound.items():
            self.logs[segment] = log.before(Moment(window, AlertStep.NEW_SETTINGS))

    def track(self, results: Results) -> None:
        """Take in the windows that follow those tracked so far."""
        windows = list(results)
        active = {segment for segment, log in self.logs.items() if log.state.active}
        self._held = {}
        for place, window in enumerate(windows):
            recalled = self._restore_review(window)
            own = self._believable(window, results[window])
            due = active | recalled | {segment for segment, each in own.items() if drifts(each.score)}
            if due and window not in self._chooser.timeline.excluded:
                self._judge(windows[place : place + _MOST_AHEAD], due, own)
            if window in self._chooser.accepted:
                for log in self.logs.values():
                    log.add(Moment(window, AlertStep.ACCEPTANCE), AlertState())
            active = {segment for segment in due if self.logs[segment].state.active}

    def forget_past(self, window: int, newest: int) -> None:
        """Keep of the windows up to this one only what stops an old change's end from counting as a new change."""
        for segment, log in self.logs.items():
            state = log.state
            if state.firing:
                state = AlertState(state.held_from, ended=newest, dormant="preexisting")
            self.logs[segment] = StateLog()
            self.logs[segment].add(Moment(window, AlertStep.RESULT), state)

    def review(self, newest: int, firing_before: Mapping[int, int]) -> None:
        """After a change of settings, let each unended change fire just if the newest window still shows it.

        `firing_before` gives the `held_from` of each segment whose alert fired under the settings before.
        """
        for segment in {*self.logs, *firing_before}:
            tracked = self.logs[segment].state
            if segment in firing_before:
                state = tracked if tracked.firing else AlertState(firing_before[segment]).firing_from(newest, None)
            elif tracked.dormant == "suspended" and self._ended_lately(tracked, newest):
                state = tracked
            else:
                continue
            reviewed = self._reviewed(state, segment, newest)
            if reviewed is not None and reviewed != tracked:
                moment = Moment(newest, AlertStep.NEW_SETTINGS)
                self.logs[segment] = self.logs[segment].before(moment)
                self.logs[segment].add(moment, reviewed)

    def judged(self, segment: int, window: int) -> Scored | None:
        """Return a window's result as the segment's alert now judges it."""
        return self._score_one(self.logs[segment].state, segment, window)

    def _reviewed(self, state: AlertState, segment: int, newest: int) -> AlertState | None:
        """Return a state as the newest window bears it out, or None if its change has been accepted."""
        assert state.held_from is not None
        if any(window >= state.held_from for window in self._chooser.accepted):
            return None
        # Planned events say nothing either way, so an alert that rests on them alone has no window here.
        timeline = self._chooser.timeline
        since = timeline.between(state.held_from, newest)
        # Nor does a window that may be too small to show the fault.
        windows = [window for window in since if timeline.rows[window] >= FEW_ROWS * timeline.rows[since[0]]]
        held = _score_of(self._score_one(state, segment, windows[-1])) if windows else None
        if state.firing and (not windows or is_well(held)):
            return AlertState(state.held_from, ended=newest, dormant="suspended")
        return state.firing_from(newest, held) if drifts(held) and not state.firing else state

    def _score_one(self, state: AlertState, segment: int, window: int) -> Scored | None:
        as_of = state.held_from if self._policy.hold and state.held_from is not None else window
        hold = Hold(window, segment, as_of)
        return self._scorer.score_held([hold]).get(hold)

    def _believable(self, window: int, results: Mapping[int, Scored]) -> Mapping[int, Scored]:
        """Return a window's results, without drift that may only be a Sunday's difference from an accepted Monday.

        Such drift is believed if the Sundays from before show it by the same signal, and the Monday did not.
        """
        drifting = [segment for segment, each in results.items() if drifts(each.score)]
        if not drifting or not self._chooser.stands_in(window):
            return results
        accepted = max(each for each in self._chooser.accepted if each < window)
        held = self._scorer.score_held(
            Hold(each, segment, accepted) for each in (window, accepted) for segment in drifting
        )
        signals = {(hold.window, hold.segment): scored.score.signal for hold, scored in held.items()}
        believable = dict(results)
        for segment in drifting:
            signal = results[segment].score.signal
            if signal != signals.get((window, segment)) or signal == signals.get((accepted, segment)):
                del believable[segment]
        return believable

    def _judge(self, ahead: Sequence[int], segments: Iterable[int], results: Mapping[int, Scored]) -> None:
        """Take the first of the windows `ahead` into these segments' logs."""
        window = ahead[0]
        states = {segment: self._state_in_force(segment, window) for segment in segments}
        holds = {
            segment: Hold(window, segment, state.held_from)
            for segment, state in states.items()
            if self._policy.hold and state.held_from is not None
        }
        self._score_ahead([hold for hold in holds.values() if hold not in self._held], ahead)
        moment = Moment(window, AlertStep.RESULT)
        for segment, state in states.items():
            own = results.get(segment)
            held = self._held.pop(holds[segment]) if segment in holds else own
            if not _speaks(held) and (said := self._said_before(segment, moment)):
                self.logs[segment].add(moment, said)
                continue
            after = state.after(window, _score_of(own), _score_of(held), self._policy)
            if after != state:
                self.logs[segment].add(moment, after)
            if after.held_from == window:
                held = own
            if after.fired is not None and held and drifts(held.score):
                self.latest_drift[segment, after.fired] = held
            news = own if own and drifts(own.score) else held
            if news and drifts(news.score) and after.told and after.told.window == window:
                self.news[segment, window] = news

    def _restore_review(self, window: int) -> set[int]:
        """Put back what new settings did in a rewound window, and return the segments that the window had changed."""
        review = Moment(window, AlertStep.NEW_SETTINGS)
        changed = set()
        for segment, log in self._rewound.items():
            if review in log.entries:
                self.logs[segment].add(review, log.entries[review])
            if review in log.entries or Moment(window, AlertStep.RESULT) in log.entries:
                changed.add(segment)
        return changed

    def _said_before(self, segment: int, moment: Moment) -> AlertState | None:
        """Return what a rewound result made of the state that the segment is in again.

        A window that stops saying anything, as when its feature fails, does not take back what it said.
        """
        log = self._rewound.get(segment)
        if log is None or log.before(moment).state != self.logs[segment].state:
            return None
        return log.entries.get(moment)

    def _state_in_force(self, segment: int, window: int) -> AlertState:
        """Return a segment's state, without a hold that has outlived its use."""
        state = self.logs[segment].state
        if state.active or state.ended is None:
            return state
        if not self._policy.hold or state.dormant == "suspended":
            return AlertState()
        if state.dormant:
            return state if self._ended_lately(state, window) else AlertState()
        # While a moving baseline reaches back into the fault, a result can drift for being well again.
        earliest = self._chooser.earliest_moving(window, segment)
        return state if earliest is not None and earliest < state.ended else AlertState()

    def _ended_lately(self, state: AlertState, window: int) -> bool:
        recent = self._chooser.timeline.before(window, RECENT)
        return state.ended is not None and (not recent or state.ended >= recent[0])

    def _score_ahead(self, holds: Sequence[Hold], ahead: Sequence[int]) -> None:
        timeline = self._chooser.timeline.windows
        wanted: list[Hold] = []
        for hold in holds:
            age = bisect_left(timeline, hold.window) - bisect_left(timeline, hold.as_of)
            wanted += [hold._replace(window=window) for window in ahead[: max(_FEWEST_AHEAD, 4 * age)]]
        if wanted:
            self._held |= dict.fromkeys(wanted)
            self._held |= self._scorer.score_held(wanted)


def _score_of(scored: Scored | None) -> Score | None:
    return scored.score if scored else None


def _speaks(scored: Scored | None) -> bool:
    return drifts(_score_of(scored)) or is_well(_score_of(scored))
