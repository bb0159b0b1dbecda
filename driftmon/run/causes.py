"""Looking for the causes of a window's drift, in the rows that its source still has."""

import logging
import random
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing
from functools import cached_property

from driftmon.causes.finder import CauseFinder, Drift
from driftmon.causes.variables import ScoredFeature
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError
from driftmon.histograms.snapshots import ALL_ROWS
from driftmon.results import Cause, Comparison, Scored
from driftmon.run.reference import BaselineSource
from driftmon.scoring.baselines import REFERENCE_SHIFT
from driftmon.sources import open_source
from driftmon.sources.base import WHOLE, MemoryNotes, Source, SourceWindows, WindowContents
from driftmon.state.monitor_state import MonitorState
from driftmon.state.scorers import Scorers
from driftmon.state.watching import Watched
from driftmon.store.catalog import StoredFeature
from driftmon.store.notes import StoredNotes
from driftmon.store.results import ResultKey, read_bases, read_scores

log = logging.getLogger(__name__)

# More of a baseline than this would add to the reading, and hardly to the certainty.
_BASELINE_ROWS = 1_000_000
_FEWEST_BASELINE_WINDOWS = 2
_MOST_BASELINE_WINDOWS = 12
# Each takes a pass of its own. Features have several baselines where some were accepted.
_MOST_BASELINES = 3


def find_causes(state: MonitorState, window: int, deadline: Deadline) -> dict[ResultKey, Cause]:
    """Return the causes of a window's drifting results that have none yet.

    It raises nothing: a search that fails or runs out of time is logged, and returns what it had found.
    """
    found: dict[ResultKey, Cause] = {}
    place = f"{state.monitor.name}: the search for causes in {state.history.window_name(window)}"
    try:
        found.update(_WindowSearch(state, window, deadline).causes())
    except DriftmonError as error:
        log.warning("%s ended early. %s", place, "It ran out of time." if deadline.remaining <= 0 else error)
    except Exception:
        log.exception("%s met an unforeseen error.", place)
    return found


class _WindowSearch:
    """Gathers from the store what the search in one window needs, and opens the sources for it."""

    def __init__(self, state: MonitorState, window: int, deadline: Deadline) -> None:
        self._state = state
        self._window = window
        self._deadline = deadline
        self._scorers = Scorers(state)
        self._features = [(watched, each) for watched in state.watched for each in state.scored_features(watched)]

    def causes(self) -> Iterator[tuple[ResultKey, Cause]]:
        ids = {feature.name: feature.id for _, feature in self._features}
        by_baseline: dict[tuple[int, ...], set[Drift]] = {}
        for watched, feature in self._features:
            drifts = {Drift(feature.name, each.segment) for each in self._results[feature.id] if _needs_cause(each)}
            if drifts and (baseline := self._baseline_of(watched, feature)):
                by_baseline.setdefault(baseline, set()).update(drifts)
        for baseline in sorted(by_baseline, key=lambda each: -len(by_baseline[each]))[:_MOST_BASELINES]:
            for drift, cause in self._search(baseline, by_baseline[baseline]):
                yield ResultKey(ids[drift.feature], self._window, drift.segment), cause

    @cached_property
    def _results(self) -> Mapping[int, list[Scored]]:
        """The window's results, by feature."""
        results: dict[int, list[Scored]] = {feature.id: [] for _, feature in self._features}
        with self._state.store.read() as db:
            scores = dict(read_scores(db, list(results), [self._window]))
            wanted = [key for key, score in scores.items() if key.segment == ALL_ROWS or score.status == "drift"]
            for key, basis in read_bases(db, wanted).items():
                results[key.feature_id].append(Scored(key.window, key.segment, scores[key], basis))
        return results

    def _baseline_of(self, watched: Watched, feature: StoredFeature) -> tuple[int, ...]:
        chooser = self._scorers.of(watched).scorer(feature).chooser
        choice = chooser.choose(self._window, self._window)
        filled = {*chooser.timeline.rows, *chooser.reference}
        return tuple((choice and choice.baseline_windows(self._window, ALL_ROWS, filled)) or ())

    def _search(self, baseline: Sequence[int], drifts: Collection[Drift]) -> Iterator[tuple[Drift, Cause]]:
        state = self._state
        own = [start for start in baseline if start in state.windows]
        if own and not state.monitor.time:
            # An untimed source holds only its present rows.
            return
        with ExitStack() as opened:
            source = open_source(state.monitor.source, state.scope, self._notes(), self._deadline)
            opened.callback(source.close)
            held = source.index(self._window, also=own).windows
            current = self._window if state.monitor.time else WHOLE
            if current not in held or not self._is_whole(self._window, held[current].rows):
                return
            chosen = self._some_of(self._still_whole(own, held) if own else baseline)
            if chosen:
                now = SourceWindows(source, frozenset([current]))
                before = SourceWindows(source, frozenset(chosen)) if own else self._reference(chosen, source, opened)
                finder = CauseFinder(now, before, self._scored(chosen), state.monitor.segment_by, state.segment_keys)
                yield from finder.find(drifts)

    def _still_whole(self, windows: Sequence[int], held: Mapping[int, WindowContents]) -> list[int]:
        return [start for start in windows if start in held and self._is_whole(start, held[start].rows)]

    def _reference(self, windows: Sequence[int], source: Source, opened: ExitStack) -> SourceWindows:
        """Return windows of the baseline source, which stays open as long as `opened` does."""
        assert self._state.baseline.source is not None
        reference = opened.enter_context(closing(BaselineSource(self._state, self._state.baseline.source, source)))
        return reference.windows([start + REFERENCE_SHIFT for start in windows])

    def _notes(self) -> MemoryNotes:
        """Return a copy of the source's notes, so that a change which this search meets is still news to a run."""
        notes = MemoryNotes()
        notes.write(StoredNotes(self._state.store, self._state.history.id).read())
        return notes

    def _is_whole(self, window: int, rows: int) -> bool:
        """Tell whether the source still has a window's rows, given how many it has."""
        is_there = bool(self._state.monitor.time) or window == self._state.newest
        return is_there and rows >= self._state.windows[window].source_rows

    def _some_of(self, baseline: Sequence[int]) -> list[int]:
        """Return enough of a baseline's windows: at random, since even steps could meet the same weekday each time."""
        enough = _BASELINE_ROWS // max(self._state.windows[self._window].source_rows, 1)
        most = min(max(enough, _FEWEST_BASELINE_WINDOWS), _MOST_BASELINE_WINDOWS, len(baseline))
        return sorted(random.Random(0).sample(baseline, most))

    def _scored(self, baseline: Sequence[int]) -> list[ScoredFeature]:
        windows = [self._window, *baseline]
        scored = []
        for watched in self._state.watched:
            counted = self._scorers.of(watched).as_counted(windows)
            snapshots = {start: counted[start] for start in windows if start in counted}
            for feature in self._state.scored_features(watched):
                results = self._results[feature.id]
                scored.append(ScoredFeature(feature.name, watched.config, feature.option, snapshots, results))
        return scored


def _needs_cause(result: Scored) -> bool:
    return result.score.status == "drift" and isinstance(result.basis, Comparison) and result.basis.cause is None
