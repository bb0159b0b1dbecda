"""Checking that a monitor's sources are there, with the columns that it names."""

from collections.abc import Iterator
from contextlib import closing

from driftmon.config import FileSource, Monitor, SqlSource
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError
from driftmon.scoring.baselines import baseline_of
from driftmon.sources import open_source
from driftmon.sources.base import Column, Scope
from driftmon.sources.names import find_column, no_such_column


def source_faults(monitor: Monitor) -> list[str]:
    """Return a sentence for each source that cannot be read, and each named column that is not there."""
    features = [column for feature in monitor.features or () for column in feature.reads]
    others = [(name,) for name in (monitor.time, *monitor.segment_by, monitor.weight, monitor.count) if name]
    faults = list(_faults(monitor.source, "The source", [*others, *features], monitor.timeout))
    if source := baseline_of(monitor).source:
        # A baseline's source needs neither times nor segments, nor the features that state their own distribution.
        compared = [column for feature in monitor.features or () if not feature.expect for column in feature.reads]
        faults += _faults(source, "The baseline's source", compared, monitor.timeout)
    return faults


def _faults(config: FileSource | SqlSource, place: str, columns: list[Column], timeout: int) -> Iterator[str]:
    wanted = dict.fromkeys([*((name,) for name in config.where), *columns])
    try:
        with closing(open_source(config, Scope(), deadline=Deadline(timeout))) as source:
            present = source.columns()
            if isinstance(config, FileSource) and not all(find_column(column, present) for column in wanted):
                # Only indexing looks into every file.
                source.index()
                present = source.columns()
    except DriftmonError as error:
        yield str(error)
    else:
        yield from (no_such_column(column[0], present, place) for column in wanted if not find_column(column, present))
