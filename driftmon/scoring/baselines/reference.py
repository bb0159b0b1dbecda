"""`baseline: {source: …}`."""

from collections.abc import Callable, Collection, Mapping

from driftmon.config import Reference
from driftmon.config.sources import Source
from driftmon.scoring.baselines.base import Baseline, Choice, FeatureWindows
from driftmon.scoring.baselines.timeline import Timeline

# A baseline source's windows are shifted this far into the past, so that they clash with none of the monitor's.
REFERENCE_SHIFT = 2**40


class ReferenceBaseline(Baseline[Reference | None]):
    """Compares with the whole of another source. It has no settings where the caller counts that source itself."""

    def select(self, timeline: Timeline, window: int, as_of: int, stored: FeatureWindows) -> Choice:
        return Choice(stored.reference)

    def describe(self) -> str:
        return "a reference source"

    @property
    def source(self) -> Source | None:
        return self.settings.source if self.settings else None

    def why_lost(self, is_gone: Mapping[int, bool], counted: Callable[[], Collection[int]]) -> str | None:
        if counted():
            return None
        return "The baseline source lacks its column. Add that, or give the feature an `expect` or another monitor."
