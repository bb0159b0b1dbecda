"""What a stored result was compared with, and how that has moved, worked out from the snapshots on reading."""

import time
from dataclasses import dataclass
from functools import cached_property
from math import isclose
from typing import Any, NamedTuple

from driftmon.config import Monitor
from driftmon.results import Result
from driftmon.scoring.baselines import baseline_of
from driftmon.scoring.details import describe
from driftmon.scoring.fine_counts import FineCounts, sides_of
from driftmon.scoring.long_run import score_long_run
from driftmon.state.reader import MonitorReader
from driftmon.state.scorers import Scorers
from driftmon.state.watching import Watched
from driftmon.store import Store
from driftmon.store.catalog import StoredFeature
from driftmon.windows import to_iso


class BaselineUsed(NamedTuple):
    """A result's baseline."""

    # The starts of the monitor's own windows in it; none for another source or a stated distribution.
    windows: list[int]
    # Those windows by name, as in "2023" or "2024-01-01 to 2024-01-07"; empty if there are none.
    name: str
    # Whether it is the one window that was accepted as the new normal.
    is_accepted: bool
    counts: FineCounts | None


class LongRun(NamedTuple):
    """A drift of a result's baseline from the oldest baseline within a year. Such a change pages nobody."""

    # The first window of the oldest baseline, by its start and by its name.
    since: int
    since_name: str
    kl: float | None
    summary: str

    def to_json(self) -> dict[str, Any]:
        """Return the fields that `explain --json` gives."""
        return {"since": to_iso(self.since), "kl": self.kl, "summary": self.summary}


@dataclass
class BaselineReader:
    """Reads the baselines of one monitor's results. It opens the monitor's state only once, and only if asked."""

    store: Store
    monitor: Monitor

    def used_for(self, result: Result) -> BaselineUsed | None:
        """Return a result's baseline, or None if the present settings and snapshots no longer give the one it had."""
        if result.window is None or result.score.score is None or result.feature_id not in self._features:
            return None
        watched, feature = self._features[result.feature_id]
        scorer = self._scorers.of(watched).scorer(feature)
        sides = sides_of(scorer, result.window.start, result.segment.number)
        if sides is None or not isclose(sides.baseline_rows, result.score.baseline_rows or 0, abs_tol=1):
            return None
        own = [start for start in sides.baseline_windows if start in self._state.windows]
        is_accepted = len(own) == 1 and own[0] in scorer.chooser.accepted
        names = dict.fromkeys(map(self._state.history.window_name, own[:1] + own[-1:]))
        return BaselineUsed(own, " to ".join(names), is_accepted, sides.counts)

    def long_run(self, result: Result) -> LongRun | None:
        """Return how a result's baseline has itself drifted, or None if it has not."""
        if result.window is None or not baseline_of(self.monitor).moves or result.feature_id not in self._features:
            return None
        watched, feature = self._features[result.feature_id]
        snapshots = self._scorers.of(watched)
        scorer = snapshots.scorer(feature)
        found = score_long_run(scorer, result.window.start, result.segment.number, snapshots.counted())
        if found is None:
            return None
        since, scored = found
        if scored.score.status != "drift":
            return None
        (detail,) = describe([(scored.score, scored.basis)])
        return LongRun(since, self._state.history.window_name(since), scored.score.kl, detail.summary)

    def accepted_before(self, window: int) -> dict[str, list[str]]:
        """Return the features whose fixed baseline an acceptance replaces in a window, by the accepted one's name."""
        state = self._state
        found: dict[str, list[str]] = {}
        for watched, feature in () if state.baseline.moves else self._features.values():
            if earlier := [start for start in state.accepted(watched.config, feature.name) if start < window]:
                found.setdefault(state.history.window_name(earlier[-1]), []).append(feature.name)
        return found

    @cached_property
    def _features(self) -> dict[int, tuple[Watched, StoredFeature]]:
        """Each feature or option that has results, with its settings, by its id."""
        state = self._state
        return {each.id: (watched, each) for watched in state.watched for each in state.scored_features(watched)}

    @cached_property
    def _state(self) -> MonitorReader:
        return MonitorReader(self.store, self.monitor, time.time())

    @cached_property
    def _scorers(self) -> Scorers:
        return Scorers(self._state)
