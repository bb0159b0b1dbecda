"""`baseline: {rolling: N}`, and `previous`, which is a rolling baseline of one."""

from collections.abc import Collection

from driftmon.config import Rolling
from driftmon.scoring.baselines.base import Baseline, Choice, FeatureWindows
from driftmon.scoring.baselines.timeline import RECENT, Timeline

# A longer baseline is used once it has so many windows, so that a new monitor need not wait for them all.
_ENOUGH_TO_START = 8


class RollingBaseline(Baseline[Rolling]):
    """Compares with the windows just before."""

    moves = True

    def select(self, timeline: Timeline, window: int, as_of: int, stored: FeatureWindows) -> Choice | None:
        count = self.settings.rolling
        earlier = timeline.before(as_of, count + RECENT)
        # An alert that fired under another baseline must be able to see its recovery in whatever came before.
        needed = min(count, _ENOUGH_TO_START) if as_of == window else 1
        if len(earlier) < needed:
            return None
        return Choice(earlier, most=count)

    def describe(self) -> str:
        count = self.settings.rolling
        return "the one before" if count == 1 else f"the {count} before"

    def windows_to_keep(self, timeline: Timeline, as_of: int, pinned: Collection[int]) -> Collection[int]:
        return timeline.before(as_of, self.settings.rolling)
