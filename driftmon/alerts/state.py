"""The state machine of an alert that follows results. It is handed scores, and does no I/O and reads no clock.

Each window has two scores. Its `own` is against the configured baseline. The `held` one is against the baseline as it
stood when the change began, which a moving baseline cannot absorb. Where nothing is held, they are the same.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

from driftmon.config import AlertPolicy
from driftmon.results import Score

# A score has recovered at this share of its threshold. Any nearer, a lasting change would cross it back and forth.
_WELL_INSIDE = 0.5
# So many `ok` windows in a row are a recovery too, however near their threshold.
_PATIENCE = 7
# A window with under this share of the rows that showed a fault may be too small to show it, as a night is.
# So many of those in a row are a recovery all the same, since the source may have shrunk for good.
FEW_ROWS = 0.5
_PATIENCE_WITH_FEW_ROWS = 28
# One fault can show by any of these from window to window, so a move between them is no second fault.
_GENERAL_SIGNALS = (None, "whole", "spike", "gone")
# A fault has stepped anew once its held score is so many times what was told.
_WORSE = 2.0
# Below this share of the held score before it, a further change is a fault's easing, and no news.
_EASED = 0.8


@dataclass(frozen=True)
class Told:
    """What receivers last heard of a firing alert, against which a second fault is recognised."""

    window: int
    score: float
    # Empty until a result drifts, for an alert that fired under other settings.
    signals: tuple[str | None, ...]
    # Whether the configured baseline has since absorbed the change, so that any result that drifts is a new one.
    absorbed: bool = False
    # Those of the window that showed the fault; 0 if that is not known.
    rows: int = 0


@dataclass(frozen=True)
class AlertState:
    """Where one alert stands after a window."""

    # The window in which the change began. Later windows are judged against its baseline and its usual.
    held_from: int | None = None
    # Windows in a row that spoke for firing or, while it fires, for resolving.
    streak: int = 0
    # The window in which it fired, and what was told, for as long as it fires.
    fired: int | None = None
    told: Told | None = None
    # The window in which it stopped firing, stopped short of it, or was found to be dormant.
    ended: int | None = None
    # Why it does not fire though the change never ended: that is older than the monitor, or new settings allow it.
    dormant: Literal["preexisting", "suspended"] | None = None

    @property
    def firing(self) -> bool:
        """Whether the alert fires."""
        return self.fired is not None

    @property
    def active(self) -> bool:
        """Whether it fires or is about to. If not, only a result that drifts can change it."""
        return self.firing or self.streak > 0

    def after(self, window: int, own: Score | None, held: Score | None, policy: AlertPolicy) -> "AlertState":
        """Return the state after one more window. One that neither drifts nor is well changes nothing."""
        if held is not None and is_well(held):
            return self._after_well(window, held, policy)
        if not self.active:
            return self._begin(window, own, held, policy) if own is not None and drifts(own) else self
        if held is None or held.status == "no_data":
            return self._after_unheld(window, own)
        if not drifts(held):
            return self
        if self.told is None:
            return replace(self, streak=self.streak + 1)._fire_if_due(window, held, policy)
        return replace(self, streak=0, told=_told_after(self.told, window, own, held))

    def firing_from(self, window: int, held: Score | None) -> "AlertState":
        """Return the state of the same change, firing from this window on."""
        told = Told(window, held.score or 0, (held.signal,), rows=held.rows) if held else Told(window, 0, ())
        return AlertState(self.held_from, fired=window, told=told)

    def encode(self) -> dict[str, Any]:
        """Return the form in which the store keeps it."""
        told = self.told
        return {
            "held_from": self.held_from,
            "streak": self.streak,
            "fired": self.fired,
            "told": told and [told.window, told.score, list(told.signals), told.absorbed],
            "told_rows": told.rows if told else 0,
            "ended": self.ended,
            "dormant": self.dormant,
        }

    @classmethod
    def decode(cls, stored: Mapping[str, Any]) -> "AlertState":
        """Return the state that `encode` stored."""
        told = None
        if stored["told"]:
            window, score, signals, absorbed = stored["told"]
            told = Told(window, score, tuple(signals), absorbed, stored.get("told_rows", 0))
        return cls(stored["held_from"], stored["streak"], stored["fired"], told, stored["ended"], stored["dormant"])

    def _begin(self, window: int, own: Score, held: Score | None, policy: AlertPolicy) -> "AlertState":
        # Soon after a recovery a moving baseline still holds the last fault, so the one from before that serves again.
        relapses = self.held_from is not None and not self.dormant and drifts(held)
        pending = AlertState(self.held_from if relapses else window, streak=1)
        return pending._fire_if_due(window, held if relapses and held else own, policy)

    def _after_unheld(self, window: int, own: Score | None) -> "AlertState":
        # What was held may be lost, as when a history starts anew after rows aged out. Further changes are still told.
        if self.told is None or own is None or not drifts(own) or own.signal in self.told.signals:
            return self
        return replace(self, told=Told(window, own.score or 0, (*self.told.signals, own.signal), rows=own.rows))

    def _fire_if_due(self, window: int, held: Score, policy: AlertPolicy) -> "AlertState":
        return self.firing_from(window, held) if self.streak >= (policy.after or 1) else self

    def _after_well(self, window: int, held: Score, policy: AlertPolicy) -> "AlertState":
        if self.told is None:
            return AlertState(self.held_from, ended=window) if self.active or self.dormant else self
        streak = self.streak + 1
        is_sure = streak >= _windows_to_be_sure(self.told, held) or not policy.hold
        if is_sure and streak >= (policy.resolve_after or 1):
            return AlertState(self.held_from, ended=window)
        # A relapse before it has resolved is the same fault, though its result drifts from the window that was well.
        return replace(self, streak=streak, told=replace(self.told, absorbed=False))


def drifts(score: Score | None) -> bool:
    """Return whether there is a score, and it is drift."""
    return score is not None and score.status == "drift"


def has_recovered(score: Score | None) -> bool:
    """Return whether there is a score, and it is well inside its threshold."""
    if score is None or score.score is None or score.threshold is None:
        return False
    return score.score <= _WELL_INSIDE * score.threshold


def is_well(score: Score | None) -> bool:
    """Return whether a score speaks for recovery. Small segments seldom reach `ok`, so a low one does too."""
    return score is not None and (score.status == "ok" or has_recovered(score))


def _windows_to_be_sure(told: Told, held: Score) -> int:
    """Return how many windows that are well, ending with this one, show that a fault is over."""
    # Few rows raise the threshold, so only a score well below the fault's says that it has gone.
    if held.rows < FEW_ROWS * told.rows and (held.score or 0) > _WELL_INSIDE * told.score:
        return _PATIENCE_WITH_FEW_ROWS
    return 1 if has_recovered(held) else _PATIENCE


def _told_after(told: Told, window: int, own: Score | None, held: Score) -> Told:
    """Return what has been told after a window in which the fault goes on. A second fault gives it that window."""
    size = held.score or 0
    if has_recovered(own):
        return told if told.absorbed else replace(told, score=size, absorbed=True)
    if own is None or not drifts(own):
        return told
    if not told.signals:
        return Told(told.window, size, (own.signal,), rows=held.rows)
    is_new_signal = own.signal not in told.signals
    if told.absorbed:
        is_second_fault = is_new_signal or size > _EASED * told.score
    else:
        is_second_fault = (is_new_signal and own.signal not in _GENERAL_SIGNALS) or size > _WORSE * told.score
    if not is_second_fault:
        return replace(told, absorbed=False)
    signals = (*told.signals, own.signal) if is_new_signal else told.signals
    return Told(window, size, signals, rows=held.rows)
