"""The changes of one alert's state, in order. It can be rewound, so that corrected windows are judged again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from driftmon.alerts.state import AlertState


class AlertStep(IntEnum):
    """What can change an alert in one window, in the order in which they apply. Stores hold these numbers."""

    NEW_SETTINGS = 0
    RESULT = 1
    ACCEPTANCE = 2


class Moment(NamedTuple):
    """One step of one window."""

    window: int
    step: AlertStep


@dataclass
class FiringPeriod:
    """A stretch of firing."""

    fired: int
    # The windows in which receivers were told: as it fired, and of each further fault.
    told: list[int] = field(default_factory=list)
    resolved: Moment | None = None

    def overlaps(self, other: "FiringPeriod") -> bool:
        """Return whether both have ended, and have a window in common."""
        if self.resolved is None or other.resolved is None:
            return False
        return self.fired <= other.resolved.window and other.fired <= self.resolved.window


class StateLog:
    """An alert's state after each moment that changed it."""

    def __init__(self, entries: Iterable[tuple[Moment, AlertState]] = ()) -> None:
        # Oldest first.
        self.entries = dict(entries)

    @property
    def state(self) -> AlertState:
        """The latest state."""
        return next(reversed(self.entries.values()), _QUIET)

    def before(self, moment: Moment) -> "StateLog":
        """Return the log as it was before a moment."""
        return StateLog(entry for entry in self.entries.items() if entry[0] < moment)

    def add(self, moment: Moment, state: AlertState) -> None:
        """Note the state at a moment later than all so far, if it has changed."""
        if state != self.state:
            self.entries[moment] = state

    def periods(self) -> list[FiringPeriod]:
        """Return its stretches of firing, oldest first."""
        periods: list[FiringPeriod] = []
        current = None
        for moment, state in self.entries.items():
            if state.fired is None or state.told is None:
                if current:
                    current.resolved = moment
                current = None
                continue
            if current is None:
                current = FiringPeriod(state.fired)
                periods.append(current)
            if state.told.window not in current.told[-1:]:
                current.told.append(state.told.window)
        return periods


_QUIET = AlertState()
