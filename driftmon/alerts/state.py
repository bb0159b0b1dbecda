"""The state machine of a drift alert. It is handed each window's verdict, and does no I/O and reads no clock."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum, auto

from driftmon.config import AlertPolicy
from driftmon.results import Score


class Verdict(Enum):
    DRIFT = auto()
    RECOVERED = auto()
    UNKNOWN = auto()
    ACCEPTED = auto()


def verdict_of(score: Score | None) -> Verdict:
    if score is None or score.score is None or score.threshold is None:
        return Verdict.UNKNOWN
    if score.status == "drift":
        return Verdict.DRIFT
    # Small segments seldom reach `ok`, and would otherwise fire for ever.
    return Verdict.RECOVERED if score.status == "ok" or score.score <= score.threshold / 2 else Verdict.UNKNOWN


def unseen_fault(drifts: Mapping[int, bool]) -> int | None:
    """Where the last stretch of drifting windows began, unless it looks like a fault's end rather than its start."""
    windows, flags = list(drifts), list(drifts.values())
    starts = [at for at, flag in enumerate(flags) if flag and not (at and flags[at - 1])]
    if not starts or (len(starts) > 1 and starts[-1] - starts[-2] <= len(flags) - starts[-1]):
        return None
    return windows[starts[-1]]


@dataclass(frozen=True)
class DriftState:
    firing: bool = False
    # Windows in a row that spoke against the present state.
    streak: int = 0
    # Later windows are judged against this window's baseline and `usual`.
    held_from: int | None = None
    last_drift: int | None = None
    # A fault that began in this window, before the alert was following, may still be going on.
    unseen_from: int | None = None

    def released(self, policy: AlertPolicy, baseline_reaches: int | None) -> "DriftState":
        """Without its hold, once the fault is over and a moving baseline no longer reaches back to it."""
        tainted = baseline_reaches is not None and self.last_drift is not None and baseline_reaches <= self.last_drift
        if policy.hold and (self.firing or self.streak or tainted):
            return self
        return replace(self, held_from=None, last_drift=None)

    def after(self, window: int, verdict: Verdict, policy: AlertPolicy) -> "DriftState":
        if verdict is Verdict.UNKNOWN:
            return self
        if verdict is Verdict.ACCEPTED:
            return DriftState()
        drifts = verdict is Verdict.DRIFT
        streak = 0 if drifts == self.firing else self.streak + 1
        flips = streak >= ((policy.resolve_after if self.firing else policy.after) or 1)
        state = replace(self, firing=self.firing != flips, streak=0 if flips else streak)
        if drifts and policy.hold:
            return replace(state, held_from=window if self.held_from is None else self.held_from, last_drift=window)
        return state


@dataclass(frozen=True)
class TrackedState:
    """A state, and the one before its newest window, so that judging that window again does not count it twice."""

    now: DriftState = DriftState()
    before: DriftState = DriftState()
    window: int | None = None

    def entering(self, window: int) -> DriftState:
        return self.before if window == self.window else self.now

    def after(self, window: int, entering: DriftState, verdict: Verdict, policy: AlertPolicy) -> "TrackedState":
        # A window that stops saying anything does not take back what it said.
        if verdict is Verdict.UNKNOWN and window == self.window:
            return self
        return TrackedState(entering.after(window, verdict, policy), entering, window)

    @property
    def is_blank(self) -> bool:
        return self.now == self.before == DriftState()
