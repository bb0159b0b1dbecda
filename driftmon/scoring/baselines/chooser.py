"""A baseline applied to one feature, with the windows that were accepted as its new normal."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from driftmon.scoring.baselines.base import Baseline, Choice, FeatureWindows
from driftmon.scoring.baselines.timeline import Timeline


@dataclass(frozen=True)
class Chooser:
    """Chooses the baseline of each window of one feature."""

    baseline: Baseline[Any]
    timeline: Timeline
    # The windows that were accepted as the new normal, ascending.
    accepted: Sequence[int] = ()
    stored: FeatureWindows = field(default_factory=FeatureWindows)

    @property
    def moves(self) -> bool:
        """Whether the baseline follows the data."""
        return self.baseline.moves

    @property
    def reference(self) -> Sequence[int]:
        """The windows of the baseline source, if there is one."""
        return self.stored.reference

    def choose(self, window: int, as_of: int) -> Choice | None:
        """Return a window's baseline as it stood at `as_of`, or None if it has none yet.

        An accepted window replaces a fixed baseline, and a moving one starts anew from it.
        """
        choice = self.baseline.select(self.timeline, window, as_of, self.stored)
        accepted = self._accepted_before(as_of)
        if choice is None or accepted is None:
            return choice
        if not self.moves:
            return choice._replace(accepted=accepted)
        since_accepted = [each for each in choice.windows if each >= accepted]
        return choice._replace(windows=since_accepted or [accepted])

    def stands_in(self, window: int) -> bool:
        """Return whether a seasonal baseline has only an accepted window to offer, such as a Monday for a Sunday."""
        accepted = self._accepted_before(window)
        earlier = self.baseline.season_before(window)
        return accepted is not None and earlier is not None and earlier < accepted

    def earliest_moving(self, window: int, segment: int) -> int | None:
        """Return the oldest window of a segment's moving baseline, or None for a baseline that stands still."""
        choice = self.choose(window, window) if self.moves else None
        if choice is None:
            return None
        filled = {each for each in choice.windows if segment in self.timeline.segments.get(each, ())}
        return min(choice.baseline_windows(window, segment, filled) or choice.windows, default=None)

    def season_before(self, window: int) -> int | None:
        """Return the window one season earlier, if the baseline has seasons and `usual` may draw on that window."""
        earlier = self.baseline.season_before(window)
        return None if earlier in self.timeline.excluded else earlier

    def _accepted_before(self, window: int) -> int | None:
        place = bisect_left(self.accepted, window)
        return self.accepted[place - 1] if place else None
