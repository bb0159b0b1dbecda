"""`baseline: first`."""

from collections.abc import Collection

from driftmon.config import First
from driftmon.scoring.baselines.base import Baseline, Choice, FeatureWindows
from driftmon.scoring.baselines.timeline import Timeline


class FirstBaseline(Baseline[First]):
    """Compares each segment with its own earliest windows, which a run pins."""

    def select(self, timeline: Timeline, window: int, as_of: int, stored: FeatureWindows) -> Choice | None:
        if len(timeline.before(window, self.pinned_count)) < self.pinned_count:
            return None
        return Choice(pins=stored.pins)

    def describe(self) -> str:
        return "the first" if self.pinned_count == 1 else f"the first {self.pinned_count}"

    @property
    def pinned_count(self) -> int:
        return self.settings.first

    def windows_to_keep(self, timeline: Timeline, as_of: int, pinned: Collection[int]) -> Collection[int]:
        return pinned or timeline.established[: self.pinned_count]
