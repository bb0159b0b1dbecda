"""What every kind of baseline can be asked, and the form of its answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, Generic, NamedTuple, TypeVar

from driftmon.config.sources import Source
from driftmon.scoring.baselines.timeline import Timeline
from driftmon.windows import Calendar

Settings = TypeVar("Settings")


@dataclass(frozen=True)
class FeatureWindows:
    """The windows that the store keeps for one feature's baseline, beside the monitor's timeline."""

    # By segment, its first windows.
    pins: Mapping[int, Sequence[int]] = field(default_factory=dict)
    # The windows of a baseline source.
    reference: Sequence[int] = ()


class Choice(NamedTuple):
    """One window's baseline: for a segment, the last `most` of `windows` in which it has rows, or its own `pins`."""

    windows: Sequence[int] = ()
    most: int | None = None
    pins: Mapping[int, Sequence[int]] | None = None
    # Overrules the others for every segment with rows in it.
    accepted: int | None = None

    def candidates(self) -> set[int]:
        """Return every window that any segment's baseline may hold."""
        found = set(self.windows)
        if self.pins is not None:
            found.update(*self.pins.values())
        if self.accepted is not None:
            found.add(self.accepted)
        return found

    def baseline_windows(self, window: int, segment: int, filled: Collection[int]) -> list[int] | None:
        """Return a segment's baseline among the windows that it has `filled`, or None while its pins are gathered."""
        if self.accepted is not None and self.accepted in filled:
            return [self.accepted]
        windows = self.windows
        if self.pins is not None:
            if segment not in self.pins or window <= self.pins[segment][-1]:
                return None
            windows = self.pins[segment]
        found = [each for each in windows if each in filled]
        return found if self.most is None else found[-self.most :]


@dataclass(frozen=True)
class Baseline(ABC, Generic[Settings]):
    """One kind of baseline. A new kind overrides `select` and `describe`, and whichever defaults do not fit it."""

    # Whether it follows the data, so that a lasting change becomes part of it.
    moves: ClassVar[bool] = False

    settings: Settings
    calendar: Calendar

    @abstractmethod
    def select(self, timeline: Timeline, window: int, as_of: int, stored: FeatureWindows) -> Choice | None:
        """Return a window's baseline as it stood at `as_of`, or None if it has none yet.

        `as_of` is the window itself, or an earlier one at which an alert holds the baseline still.
        """

    @abstractmethod
    def describe(self) -> str:
        """Return the words that follow "each window is compared with"."""

    @property
    def source(self) -> Source | None:
        """The other source that a run must count for it, if any."""
        return None

    @property
    def pinned_count(self) -> int:
        """How many of each segment's first windows a run must pin for it."""
        return 0

    def season_before(self, window: int) -> int | None:
        """Return the window one season earlier, if the baseline has seasons."""
        return None

    def windows_to_keep(self, timeline: Timeline, as_of: int, pinned: Collection[int]) -> Collection[int]:
        """Return the windows that `retention` must keep, so that those from `as_of` on can be scored."""
        return ()

    def why_unfillable(self, timeline: Timeline, settled: float) -> str | None:
        """Return why it can never have rows, or None. No more rows are awaited from before the instant `settled`."""
        return None

    def why_lost(self, is_gone: Mapping[int, bool], counted: Callable[[], Collection[int]]) -> str | None:
        """Return why one feature can never have this baseline while others do, or None.

        `is_gone` says of each stored window whether its rows have left the source. `counted` reads the windows of the
        baseline's source, or else of the monitor's, that the feature has snapshots of.
        """
        return None
