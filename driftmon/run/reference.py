"""A `{source: …}` baseline: counted on the monitor's grids, and again whenever it or the features change."""

import logging
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property

from driftmon.config.sources import Source as SourceConfig
from driftmon.errors import SourceError
from driftmon.histograms.grid_types import has_known_type
from driftmon.histograms.samples import Sample
from driftmon.run.regridding import CountJob, count_jobs
from driftmon.sources import open_source
from driftmon.sources.base import Column, Counts, Scope, Source, SourceIndex, SourceWindows
from driftmon.sources.matched import MatchedSource, no_match, own_segment_by
from driftmon.sources.names import find_column
from driftmon.state import fingerprints
from driftmon.state.counts import FeatureCounts
from driftmon.state.fingerprints import ReferenceStamp
from driftmon.state.monitor_state import MonitorState
from driftmon.state.watching import Watched
from driftmon.store.notes import StoredNotes

log = logging.getLogger(__name__)


class BaselineSource:
    """The source that a monitor is compared with. It is opened only if needed, so it need not be there for ever."""

    def __init__(self, state: MonitorState, config: SourceConfig, current: Source) -> None:
        self._state = state
        self._config = config
        self._current = current
        self._deadline = current.deadline

    def sample(self, columns: Sequence[Column]) -> Sample:
        """Return a sample of its rows."""
        windows = self._index.windows
        with _as_baseline():
            return self._source.sample(columns, windows)

    def windows(self, starts: Collection[int]) -> SourceWindows:
        """Return those of these windows that it still has, to be counted."""
        held = frozenset(self._index.windows.keys() & starts)
        return SourceWindows(self._source, held, has_segments=bool(self._scope.segment_by))

    def count_if_changed(self) -> None:
        """Count and store it, unless its settings, its files and the features are as they were last time."""
        state = self._state
        features = [each for each in state.watched if not each.config.expect]
        stamp = self._stamp(features)
        if stamp == state.reference_stamp:
            return
        jobs = [self._job(watched) for watched in features]
        with _as_baseline():
            segments = state.segment_keys if self._scope.segment_by else ()
            counts = count_jobs(self._source, jobs, segments, hide_private=state.monitor.hides_private)
        for sentence in (*self._index.set_aside, *counts.set_aside, *counts.errors.values()):
            log.warning("%s: in the baseline source: %s", state.monitor.name, sentence)
        self._warn_of_unmatched(features, counts)
        if features and not counts.snapshots:
            raise SourceError("The baseline source has none of the features' columns, so it can never be filled.")
        counted = []
        for (config, stored), job in zip(features, jobs, strict=True):
            snapshots = {start: each for start in job.windows if (each := counts.snapshots.get((config.name, start)))}
            counted.append(FeatureCounts(stored, job.grids, snapshots))
        state.record_reference(stamp, counted)

    def close(self) -> None:
        """Close the source, if it was opened."""
        if "_source" in vars(self):
            self._source.close()

    @cached_property
    def _scope(self) -> Scope:
        """The monitor's scope, with only those of its time, segment, weight and count columns that this source has."""
        with _as_baseline(), closing(open_source(self._config, Scope(), deadline=self._deadline)) as bare:
            columns = bare.columns()

        def if_present(column: str | None) -> str | None:
            return column if column and find_column([column], columns) else None

        scope = self._state.scope
        scope = replace(scope, weight=if_present(scope.weight), count=if_present(scope.count), start=None)
        if not all(map(if_present, scope.segment_by)):
            scope = replace(scope, segment_by=own_segment_by(scope.segment_by, columns, self._current.columns()))
        if not if_present(scope.time):
            scope = replace(scope, time=None, time_format=None, calendar=None)
        return scope

    @cached_property
    def _source(self) -> MatchedSource:
        notes = StoredNotes(self._state.store, self._state.history.id, reference=True)
        return MatchedSource(open_source(self._config, self._scope, notes, self._deadline), self._current.columns)

    @cached_property
    def _index(self) -> SourceIndex:
        source = self._source
        with _as_baseline():
            index = source.index()
            if not index.windows:
                raise SourceError("It has no rows, so it can never be filled. Check its `where`, or name another.")
        return index

    def _warn_of_unmatched(self, features: Sequence[Watched], counts: Counts) -> None:
        found = {*counts.errors, *(name for name, _ in counts.snapshots)}
        lacking = [config.name for config, _ in features if config.name not in found]
        if lacking:
            sentence = no_match(lacking, self._source.spare_columns, "The baseline source")
            log.warning("%s: %s A feature's `column` can list its name there too.", self._state.monitor.name, sentence)

    def _job(self, watched: Watched) -> CountJob:
        grids = list(self._state.grids_of(watched.stored))
        first = next(filter(has_known_type, grids), grids[0])
        return CountJob(watched.config, grids, dict.fromkeys(self._index.windows, first))

    def _stamp(self, features: Sequence[Watched]) -> ReferenceStamp:
        """Return the stamp that counting now would leave, if the counts came out the same.

        A table is counted once, until `run --recount`. Files are looked at on every run, since that costs little.
        """
        state = self._state
        stored = state.reference_stamp
        layout = fingerprints.digest([(config.reads, each.id) for config, each in features], state.segment_keys)
        stamp = stored._replace(settings=fingerprints.reference_settings(self._config), layout=layout)
        if self._config.is_queried:
            return stamp._replace(files="")
        try:
            versions = sorted((start, contents.stamp) for start, contents in self._index.windows.items())
        except SourceError as error:
            if stamp != stored:
                raise
            log.warning("%s: %s Its stored counts are used.", state.monitor.name, error)
            return stored
        return stamp._replace(files=fingerprints.digest(versions))


@contextmanager
def _as_baseline() -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise type(error)(f"The baseline source cannot be read. {error}") from None
