"""`baseline: {seasonal: day | week | year}`."""

from collections.abc import Collection
from functools import lru_cache

from driftmon.config import Seasonal
from driftmon.scoring.baselines.base import Baseline, Choice, FeatureWindows
from driftmon.scoring.baselines.timeline import Timeline
from driftmon.windows import LENGTHS, Calendar

# Each window is asked for again and again: by the windows after it, and by every feature.
_seasons_before = lru_cache(maxsize=65536)(Calendar.seasons_before)


class SeasonalBaseline(Baseline[Seasonal]):
    """Compares with the same window of earlier days, weeks or years."""

    moves = True

    def select(self, timeline: Timeline, window: int, as_of: int, stored: FeatureWindows) -> Choice | None:
        newest_first: list[int] = []
        seasons = max(1, (window - as_of) // LENGTHS[self.settings.seasonal])
        while len(newest_first) < self.settings.periods:
            earlier = self._seasons_before(window, seasons)
            if earlier < timeline.windows[0]:
                break
            if earlier < as_of and earlier not in timeline.excluded:
                newest_first.append(earlier)
            seasons += 1
        return Choice(newest_first[::-1]) if newest_first else None

    def describe(self) -> str:
        season = self.settings.seasonal
        count = self.settings.periods
        earlier = season if count == 1 else f"{count:,} {season}s"
        return f"its counterpart in the {earlier} before"

    def season_before(self, window: int) -> int:
        return self._seasons_before(window, 1)

    def windows_to_keep(self, timeline: Timeline, as_of: int, pinned: Collection[int]) -> Collection[int]:
        oldest = self._seasons_before(as_of, self.settings.periods)
        kept = set(timeline.between(oldest, as_of - 1))
        # An excluded window's place is taken by one from further back.
        for window in timeline.excluded:
            if oldest <= window < as_of and (choice := self.select(timeline, window, window, FeatureWindows())):
                kept.update(choice.windows)
        return kept

    def _seasons_before(self, window: int, seasons: int) -> int:
        return _seasons_before(self.calendar, window, self.settings.seasonal, seasons)
