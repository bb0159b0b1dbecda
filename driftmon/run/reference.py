"""A `{source: …}` baseline: counted on the monitor's grids, and again whenever it or they change."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property

from driftmon.config import FileSource, SqlSource
from driftmon.deadline import Deadline
from driftmon.errors import SourceError
from driftmon.histograms.samples import Sample
from driftmon.run.choosing import has_known_type
from driftmon.run.preparing import Grids, segment_keys, store_grids
from driftmon.run.regridding import Job, count_jobs
from driftmon.sources import open_source
from driftmon.sources.base import Column, Scope, Source, SourceIndex
from driftmon.sources.names import find_column
from driftmon.state import fingerprints
from driftmon.state.fingerprints import ReferenceStamp
from driftmon.state.monitor_state import MonitorState
from driftmon.store import catalog
from driftmon.store.deleting import delete_reference
from driftmon.store.notes import StoredNotes
from driftmon.store.snapshots import write_snapshots

log = logging.getLogger(__name__)


class BaselineSource:
    """Opened only if it is needed, since a training table need not be there for ever."""

    def __init__(self, state: MonitorState, config: FileSource | SqlSource, deadline: Deadline) -> None:
        self._state, self._config, self._deadline = state, config, deadline
        self._settings = fingerprints.reference(config)

    @cached_property
    def source(self) -> Source:
        """Read with those of the monitor's time, segment, weight and count columns that it has."""
        scope = self._state.scope
        with _as_baseline(), closing(open_source(self._config, Scope(), deadline=self._deadline)) as bare:
            columns = bare.columns()

        def held(column: str | None) -> str | None:
            return column if column and find_column([column], columns) else None

        segment_by = scope.segment_by if all(map(held, scope.segment_by)) else ()
        scope = replace(scope, segment_by=segment_by, weight=held(scope.weight), count=held(scope.count), start=None)
        self._scope = scope if held(scope.time) else replace(scope, time=None, time_format=None, calendar=None)
        notes = StoredNotes(self._state.store, self._state.history.id, reference=True)
        return open_source(self._config, self._scope, notes, self._deadline)

    @cached_property
    def source_index(self) -> SourceIndex:
        with _as_baseline():
            source_index = self.source.index()
            if not source_index.windows:
                raise SourceError("It has no rows, so it can never be filled. Check its `where`, or name another.")
        return source_index

    def sample(self, columns: Sequence[Column]) -> Sample:
        windows = self.source_index.windows
        with _as_baseline():
            return self.source.sample(columns, windows)

    def close(self) -> None:
        if "source" in vars(self):
            self.source.close()

    def count_if_changed(self, grids: Grids) -> None:
        state, history = self._state, self._state.history
        features = [each for each in state.watched if not each.config.expect]
        on = {
            stored.id: next(filter(has_known_type, grids[stored.id]), next(iter(grids[stored.id])))
            for _, stored in features
        }
        layout = fingerprints.digest(
            [(config.reads, stored.id) for config, stored in features],
            segment_keys(state),
        )
        stamp = self._stamp(ReferenceStamp(self._settings, layout))
        if stamp == ReferenceStamp.of(history.reference_stamp):
            return
        windows = frozenset(self.source_index.windows)
        jobs = [
            Job(config, list(grids[stored.id]), dict.fromkeys(windows, on[stored.id])) for config, stored in features
        ]
        with _as_baseline():
            counts = count_jobs(self.source, jobs, segment_keys(state) if self._scope.segment_by else ())
        for sentence in (*self.source_index.set_aside, *counts.set_aside, *counts.errors.values()):
            log.warning("%s: in the baseline source: %s", state.monitor.name, sentence)
        if features and not counts.snapshots:
            raise SourceError("The baseline source has none of the features' columns, so it can never be filled.")
        with state.write() as db:
            delete_reference(db, list(on))
            for (config, stored), job in zip(features, jobs, strict=True):
                store_grids(db, stored, grids[stored.id], job.grids)
                own = {start: each for start in windows if (each := counts.snapshots.get((config.name, start)))}
                write_snapshots(db, stored.id, grids[stored.id], own, reference=True)
            history.reference_stamp = " ".join(stamp)
            catalog.histories.save(db, [history])

    def _stamp(self, wanted: ReferenceStamp) -> ReferenceStamp:
        """A table is counted once, until `run --recount`; files are looked at on every run, since that costs little."""
        if not isinstance(self._config, FileSource):
            return wanted
        counted = ReferenceStamp.of(self._state.history.reference_stamp)
        try:
            return wanted._replace(
                files=fingerprints.digest(
                    sorted((start, each.stamp) for start, each in self.source_index.windows.items())
                )
            )
        except SourceError as error:
            if counted._replace(files="") != wanted:
                raise
            log.warning("%s: %s Its stored counts are used.", self._state.monitor.name, error)
            return counted


@contextmanager
def _as_baseline() -> Iterator[None]:
    try:
        yield
    except SourceError as error:
        raise type(error)(f"The baseline source cannot be read. {error}") from None
