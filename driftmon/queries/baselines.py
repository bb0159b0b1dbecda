"""Which windows a stored result was compared with, worked out from the snapshots and the monitor's settings."""

import time
from dataclasses import dataclass
from functools import cached_property
from math import isclose
from typing import NamedTuple

from driftmon.config import Monitor
from driftmon.results import Result
from driftmon.scoring.fine_counts import FineCounts, sides_of
from driftmon.state.reader import MonitorReader
from driftmon.state.scorers import Scorers
from driftmon.store import Store


class BaselineUsed(NamedTuple):
    """A result's baseline."""

    # The starts of the monitor's own windows in it; none for another source or a stated distribution.
    windows: list[int]
    # The name of the window, if it is the one that was accepted as the new normal.
    accepted: str | None
    counts: FineCounts | None


@dataclass
class BaselineReader:
    """Reads the baselines of one monitor's results. It opens the monitor's state only once, and only if asked."""

    store: Store
    monitor: Monitor

    def baseline_of(self, result: Result) -> BaselineUsed | None:
        """Return a result's baseline, or None if the present settings and snapshots no longer give the one it had."""
        state = self._state
        for watched in state.watched:
            for part in state.scored_features(watched):
                if part.id == result.feature_id and result.window and result.score.score is not None:
                    scorer = self._scorers.of(watched).scorer(part)
                    sides = sides_of(scorer, result.window.start, result.segment.number)
                    if sides is None or not isclose(sides.baseline_rows, result.score.baseline_rows or 0, abs_tol=1):
                        return None
                    own = [start for start in sides.baseline_windows if start in state.windows]
                    is_accepted = len(own) == 1 and own[0] in scorer.chooser.accepted
                    return BaselineUsed(own, state.history.window_name(own[0]) if is_accepted else None, sides.counts)
        return None

    def accepted_before(self, window: int) -> dict[str, list[str]]:
        """Return the features whose fixed baseline an acceptance replaces in a window, by the accepted one's name."""
        state = self._state
        found: dict[str, list[str]] = {}
        for watched in () if state.baseline.moves else state.watched:
            for part in state.scored_features(watched):
                if earlier := [start for start in state.accepted(watched.config, part.name) if start < window]:
                    found.setdefault(state.history.window_name(earlier[-1]), []).append(part.name)
        return found

    @cached_property
    def _state(self) -> MonitorReader:
        return MonitorReader(self.store, self.monitor, time.time())

    @cached_property
    def _scorers(self) -> Scorers:
        return Scorers(self._state)
