"""A feature's `expect`, as a baseline."""

from driftmon.scoring.baselines.base import Baseline, Choice, FeatureWindows
from driftmon.scoring.baselines.timeline import Timeline


class ExpectedBaseline(Baseline[None]):
    """Compares with a stated distribution, and so with no window."""

    def select(self, timeline: Timeline, window: int, as_of: int, stored: FeatureWindows) -> Choice:
        return Choice()

    def describe(self) -> str:
        return "a stated distribution"
