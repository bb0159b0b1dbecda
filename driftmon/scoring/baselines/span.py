"""`baseline: {from: …, to: …}`."""

from collections.abc import Callable, Collection, Mapping
from datetime import datetime

from driftmon.config import Span
from driftmon.scoring.baselines.base import Baseline, Choice, FeatureWindows
from driftmon.scoring.baselines.timeline import Timeline
from driftmon.windows import Calendar, to_instant


class SpanBaseline(Baseline[Span]):
    """Compares with a fixed stretch of time."""

    def __init__(self, settings: Span, calendar: Calendar) -> None:
        super().__init__(settings, calendar)
        self._first = self._window_of(settings.from_)
        self._last = self._window_of(settings.to)

    def select(self, timeline: Timeline, window: int, as_of: int, stored: FeatureWindows) -> Choice | None:
        if window <= self._last:
            return None
        return Choice(timeline.between(self._first, self._last))

    def describe(self) -> str:
        return f"{self.settings.from_:%Y-%m-%d} to {self.settings.to:%Y-%m-%d}"

    def windows_to_keep(self, timeline: Timeline, as_of: int, pinned: Collection[int]) -> Collection[int]:
        return timeline.between(self._first, self._last)

    def why_unfillable(self, timeline: Timeline, settled: float) -> str | None:
        if not timeline.segments or timeline.between(self._first, self._last):
            return None
        oldest = min(timeline.segments)
        newest = max(timeline.segments)
        if newest <= self._last and settled <= self.calendar.end_of(self._last):
            return None
        name = self.calendar.name
        return (
            f"The baseline, from {name(self._first)} to {name(self._last)}, has no rows and can never be filled: "
            f"the windows with rows run from {name(oldest)} to {name(newest)}. "
            "Move `from` and `to` among them, and after `start`."
        )

    def why_lost(self, is_gone: Mapping[int, bool], counted: Callable[[], Collection[int]]) -> str | None:
        windows = {window for window in is_gone if self._first <= window <= self._last}
        if windows and all(is_gone[window] for window in windows) and windows.isdisjoint(counted()):
            return "Its baseline's rows had left the source before it was counted this way. Move `from` and `to`."
        return None

    def _window_of(self, moment: datetime) -> int:
        return self.calendar.start_of(to_instant(moment, self.calendar.zone))
