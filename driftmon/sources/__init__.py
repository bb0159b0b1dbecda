"""Files and SQL: each turns a request into snapshots."""

from driftmon.config import FileSource, SqlSource
from driftmon.deadline import Deadline
from driftmon.sources.base import MemoryNotes, Notes, Scope, Source
from driftmon.sources.counted import CountedSource


def open_source(
    config: FileSource | SqlSource, scope: Scope, notes: Notes | None = None, deadline: Deadline | None = None
) -> Source:
    notes, deadline = notes or MemoryNotes(), deadline or Deadline()
    source: Source
    # Imported late, so that a run pays only for the libraries of its own kind of source.
    if isinstance(config, SqlSource):
        from driftmon.sources.sql import SqlTableSource

        source = SqlTableSource(config, scope, notes, deadline)
    else:
        from driftmon.sources.files import Files

        source = Files(config, scope, notes, deadline)
    return CountedSource(source, scope.count) if scope.count else source
