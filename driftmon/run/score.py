"""Scoring and storing the results that are new, or whose snapshots or settings changed."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from driftmon.deadline import Deadline
from driftmon.histograms.snapshots import ALL_ROWS
from driftmon.results import Score, Scored
from driftmon.run import retention
from driftmon.scoring.cases import Changes
from driftmon.scoring.details import describe
from driftmon.scoring.scorer import WindowResults
from driftmon.state.monitor_state import MonitorState
from driftmon.state.scorers import Scorers
from driftmon.state.watching import Watched
from driftmon.store import catalog
from driftmon.store.catalog import StoredFeature
from driftmon.store.results import Rescored, write_results

# A backfill stores its progress after so many windows.
_WINDOWS_A_COMMIT = 512


def score_pending(state: MonitorState, deadline: Deadline, until: int | None = None) -> int:
    """With `until`, later windows are still to be counted, so what depends on changed ones waits. Returns how many."""
    scorers, cutoff = Scorers(state), retention.oldest_kept(state, state.newest)
    windows = [start for start in state.windows if cutoff is None or start >= cutoff]
    windows = windows if until is None else windows[: bisect_right(windows, until)]
    pending = [each for each in state.watched if windows and each.stored.is_behind(windows[-1])]
    # Every option must be known before any is scored, since they share the rate of false alarms.
    for watched in pending:
        _Backlog(scorers, watched, windows, deadline).admit_options()
    results = 0
    for done, watched in enumerate(pending):
        deadline.progress("scoring", done, len(pending))
        backlog = _Backlog(scorers, watched, windows, deadline)
        backlog.score_new()
        if until is None:
            backlog.score_changed()
        results += backlog.results
    return results


class _Backlog:
    """What one feature has yet to score."""

    def __init__(self, scorers: Scorers, watched: Watched, windows: Sequence[int], deadline: Deadline) -> None:
        self._state, self._watched, self._stored, self._deadline = scorers.state, watched, watched.stored, deadline
        self._snapshots, through = scorers.of(watched), watched.stored.scored_through
        split = 0 if through is None else bisect_right(windows, through)
        self._old, self._new = windows[:split], windows[split:]
        self._changes = {int(start): segments for start, segments in self._stored.unscored.items()}
        self.results = 0

    def admit_options(self) -> None:
        state, stored = self._state, self._stored
        self._snapshots.note_labels([*self._changes, *self._new])
        if not self._snapshots.has_options:
            return
        known = [each for each in state.features if each.parent_id == stored.id]
        for each in known:
            each.watched = each.option in stored.seen
        with state.store.write() as db:
            for option in sorted(stored.seen.keys() - {each.option for each in known}):
                state.features.append(stored.part_for(option))
                catalog.features.add(db, state.features[-1])
            catalog.features.save(db, [stored, *known])

    def score_new(self) -> None:
        for at in range(0, len(self._new), _WINDOWS_A_COMMIT):
            some = self._new[at : at + _WINDOWS_A_COMMIT]
            self._score(some, None)
            self._stored.scored_through = some[-1]
            self._save()

    def score_changed(self) -> None:
        if self._changes:
            self._score(self._old[bisect_left(self._old, min(self._changes)) :], self._changes)
        if self._changes or self._stored.error:
            self._store_error()
            self._stored.unscored = {}
            self._save()

    def _score(self, windows: Sequence[int], changes: Changes | None) -> None:
        windows = [start for start in windows if not (self._stored.error and start == self._state.newest)]
        for part in self._state.scored_features(self._watched):
            own = windows if part.option is None else windows[bisect_left(windows, self._stored.seen[part.option]) :]
            for batch in self._snapshots.scorer(part).score(own, changes):
                self._store(part, batch)
                self.results += sum(len(each.scored) for each in batch)
                self._deadline.check()

    def _store_error(self) -> None:
        """An error stands in the newest window alone. A multiple-choice feature has no other result of its own."""
        state, stored, newest = self._state, self._stored, self._state.newest
        if state.scored_features(self._watched) != [stored]:
            self._store(stored, [WindowResults(start, None) for start in self._changes if start in state.windows])
        if stored.error and newest is not None:
            score = Score("error", self._watched.config.measure or state.monitor.measure)
            self._store(stored, [WindowResults(newest, None, [Scored(newest, ALL_ROWS, score, stored.error)])])

    def _store(self, part: StoredFeature, batch: Sequence[WindowResults]) -> None:
        state = self._state
        all_rows = {each.window: each for results in batch for each in results.scored if each.segment == ALL_ROWS}
        details = dict(zip(all_rows, describe([(each.score, each.basis) for each in all_rows.values()]), strict=True))
        closed = {each.window for each in batch if not state.windows[each.window].provisional}
        rescored = [
            Rescored(each.window, each.segments, each.scored, details.get(each.window), each.window in closed)
            for each in batch
        ]
        with state.write() as db:
            write_results(db, part.id, rescored, int(state.now))
            if state.history.judged_under:
                state.history.judged_under = ""
                catalog.histories.save(db, [state.history])

    def _save(self) -> None:
        with self._state.store.write() as db:
            catalog.features.save(db, [self._stored])
