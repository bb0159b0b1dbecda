"""How far a moving baseline has itself moved. Such a change pages nobody, so it is worked out only when it is read."""

import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from driftmon.config import Monitor
from driftmon.results import Result
from driftmon.scoring.baselines import baseline_of
from driftmon.state.reader import MonitorReader
from driftmon.store import Store
from driftmon.windows import to_iso


class LongRun(NamedTuple):
    """A drift of a result's baseline from the oldest baseline within a year."""

    # The first window of the oldest baseline, by its start and by its name.
    since: int
    since_name: str
    kl: float | None
    summary: str

    def to_json(self) -> dict[str, Any]:
        """Return the fields that `explain --json` gives."""
        return {"since": to_iso(self.since), "kl": self.kl, "summary": self.summary}


def long_runs(store: Store, monitor: Monitor, results: Sequence[Result]) -> list[LongRun | None]:
    """Return for each of a monitor's results how its baseline has drifted, or None if it has not."""
    if not baseline_of(monitor).moves:
        return [None] * len(results)
    from driftmon.scoring.details import describe
    from driftmon.scoring.long_run import score_long_run
    from driftmon.state.scorers import Scorers

    state = MonitorReader(store, monitor, time.time())
    scorers = Scorers(state)
    features = {each.id: (watched, each) for watched in state.watched for each in state.scored_features(watched)}

    def long_run(result: Result) -> LongRun | None:
        if result.window is None or result.feature_id not in features:
            return None
        watched, feature = features[result.feature_id]
        snapshots = scorers.of(watched)
        scorer = snapshots.scorer(feature)
        found = score_long_run(scorer, result.window.start, result.segment.number, snapshots.counted())
        if found is None:
            return None
        since, scored = found
        if scored.score.status != "drift":
            return None
        (detail,) = describe([(scored.score, scored.basis)])
        return LongRun(since, state.history.window_name(since), scored.score.kl, detail.summary)

    return [long_run(result) for result in results]
