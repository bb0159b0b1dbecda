"""Sources: files, tables and data frames, each of which turns rows into snapshots."""

from driftmon.config import FileSource, SqlSource
from driftmon.deadline import Deadline
from driftmon.sources.base import MemoryNotes, Notes, Scope, Source
from driftmon.sources.counted import CountedSource


def open_source(
    config: FileSource | SqlSource, scope: Scope, notes: Notes | None = None, deadline: Deadline | None = None
) -> Source:
    """Return the source that the configuration names. It reads nothing until it is asked to."""
    notes = notes or MemoryNotes()
    deadline = deadline or Deadline()
    source: Source
    # Imported late, so that a run pays only for the libraries of its own kind of source.
    if isinstance(config, SqlSource):
        from driftmon.sources.sql import SqlTableSource

        source = SqlTableSource(config, scope, notes, deadline)
    else:
        from driftmon.sources.files import Files

        source = Files(config, scope, notes, deadline)
    return CountedSource(source, scope.count) if scope.count else source
