"""Scoring and storing the results that are new, or whose snapshots or settings changed."""

import time
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence

from driftmon.deadline import Deadline
from driftmon.histograms.snapshots import ALL_ROWS
from driftmon.results import Score, Scored
from driftmon.run.expire import worth_scoring
from driftmon.scoring.cases import Changes
from driftmon.scoring.details import plain_bins
from driftmon.scoring.scorer import WindowResults
from driftmon.scoring.summary import summaries
from driftmon.state.monitor_state import MonitorState
from driftmon.state.scorers import Scorers, ScoringProgress
from driftmon.state.watching import Watched
from driftmon.store.catalog import StoredFeature
from driftmon.store.results import Rescored, encode_bins

# A feature's progress is noted after so many windows.
_WINDOWS_A_STEP = 1024
# Results wait to be stored together until there are so many, or for so long.
_RESULTS_A_COMMIT = 5000
_SECONDS_A_COMMIT = 2


def score_pending(state: MonitorState, deadline: Deadline, until: int | None = None) -> int:
    """Score all that is marked as behind, and return how many results that gave.

    With `until`, later windows are still to be counted, so what depends on changed windows waits.
    """
    windows = worth_scoring(state, list(state.windows))
    if until is not None:
        windows = windows[: bisect_right(windows, until)]
    pending = [each for each in state.watched if windows and each.stored.is_behind(windows[-1])]
    scorers = Scorers(state)
    # Every option must be known before any is scored, since they share the rate of false alarms.
    for watched in pending:
        _FeatureBacklog(state, scorers, watched, windows).record_options()
    writer = _ResultWriter(state, deadline)
    for done, watched in enumerate(pending):
        writer.check_deadline()
        deadline.progress("scoring", done, len(pending))
        backlog = _FeatureBacklog(state, scorers, watched, windows)
        backlog.score_new(writer)
        if until is None:
            backlog.score_changed(writer)
    writer.flush()
    return writer.results


class _ResultWriter:
    """Gathers the results of many features into few transactions."""

    def __init__(self, state: MonitorState, deadline: Deadline) -> None:
        self._state = state
        self._deadline = deadline
        self._waiting: list[tuple[int, WindowResults]] = []
        self._progress: list[ScoringProgress] = []
        self._flushed_at = time.monotonic()
        self._flushed_results = 0
        self.results = 0

    def add(self, feature: StoredFeature, batch: Sequence[WindowResults]) -> None:
        self._waiting += [(feature.id, each) for each in batch]
        self.results += sum(len(each.scored) for each in batch)
        is_full = max(len(self._waiting), self.results - self._flushed_results) >= _RESULTS_A_COMMIT
        if is_full or time.monotonic() - self._flushed_at > _SECONDS_A_COMMIT:
            self.flush()

    def note(self, progress: ScoringProgress) -> None:
        """Have a feature's progress stored with the results that were added before it."""
        self._progress.append(progress)

    def check_deadline(self) -> None:
        """Raise if the run must end, having stored what it has scored."""
        try:
            self._deadline.check()
        except Exception:
            self.flush()
            raise

    def flush(self) -> None:
        if self._waiting or self._progress:
            self._state.record_results(self._rescored(), self._progress)
        self._waiting = []
        self._progress = []
        self._flushed_at = time.monotonic()
        self._flushed_results = self.results

    def _rescored(self) -> list[Rescored]:
        """Return the waiting results, with the summary and the bins that the SQL views show for all rows."""
        totals = {
            (feature_id, results.window): (each.score, each.basis)
            for feature_id, results in self._waiting
            for each in results.scored
            if each.segment == ALL_ROWS
        }
        counts = list(totals.values())
        worded = zip(summaries(counts), map(encode_bins, plain_bins(counts)), strict=True)
        for_views = dict(zip(totals, worded, strict=True))
        rescored = []
        for feature_id, results in self._waiting:
            summary, bins = for_views.get((feature_id, results.window), ("", "[]"))
            closed = not self._state.windows[results.window].provisional
            rescored.append(
                Rescored(feature_id, results.window, results.segments, results.scored, summary, bins, closed)
            )
        return rescored


class _FeatureBacklog:
    """What one feature has yet to score: windows after the last that it scored, and earlier ones that changed."""

    def __init__(self, state: MonitorState, scorers: Scorers, watched: Watched, windows: Sequence[int]) -> None:
        self._state = state
        self._watched = watched
        self._stored = watched.stored
        self._snapshots = scorers.of(watched)
        self._scored_through = self._stored.scored_through
        split = 0 if self._scored_through is None else bisect_right(windows, self._scored_through)
        self._old = windows[:split]
        self._new = windows[split:]
        self._changes = {int(start): segments for start, segments in self._stored.unscored.items()}

    def record_options(self) -> None:
        seen = self._snapshots.labels_seen([*self._changes, *self._new])
        if seen != self._stored.seen:
            self._state.record_options(self._watched, seen, scored_apart=self._snapshots.has_options)

    def score_new(self, writer: _ResultWriter) -> None:
        for at in range(0, len(self._new), _WINDOWS_A_STEP):
            windows = self._new[at : at + _WINDOWS_A_STEP]
            self._score(writer, windows, None)
            self._scored_through = windows[-1]
            writer.note(self._progress(self._stored.unscored))

    def score_changed(self, writer: _ResultWriter) -> None:
        if self._changes:
            first = bisect_left(self._old, min(self._changes))
            self._score(writer, self._old[first:], self._changes)
        if self._changes or self._stored.error:
            # These may replace results that still wait to be stored.
            for batch in self._own_results():
                writer.flush()
                writer.add(self._stored, batch)
            writer.note(self._progress(unscored={}))

    def _score(self, writer: _ResultWriter, windows: Sequence[int], changes: Changes | None) -> None:
        if self._stored.error:
            windows = [start for start in windows if start != self._state.newest]
        for feature in self._state.scored_features(self._watched):
            first = bisect_left(windows, self._watched.first_window(feature))
            for batch in self._snapshots.scorer(feature).score(windows[first:], changes):
                writer.add(feature, batch)
                writer.check_deadline()

    def _own_results(self) -> Iterator[list[WindowResults]]:
        """Yield the feature's error, which stands in the newest window alone.

        A multiple-choice feature has no other result of its own, so its earlier errors are first removed.
        """
        state = self._state
        if state.scored_features(self._watched) != [self._stored]:
            yield [WindowResults(start, None) for start in self._changes if start in state.windows]
        if self._stored.error and state.newest is not None:
            score = Score("error", self._watched.config.measure or state.monitor.measure)
            yield [WindowResults(state.newest, None, [Scored(state.newest, ALL_ROWS, score, self._stored.error)])]

    def _progress(self, unscored: dict[str, list[int] | None]) -> ScoringProgress:
        snapshots = self._snapshots
        return ScoringProgress(
            self._stored, self._scored_through, unscored, snapshots.lasting_pins, snapshots.steps_seen
        )
