"""`sql`: the statements that a monitor will send, for its database's owner to read."""

import time
from contextlib import closing
from itertools import starmap

from driftmon.config import Feature, Monitor, SqlSource
from driftmon.config.unnamed import unnamed_feature
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError
from driftmon.run.choosing import candidate_columns, exclusion_reasons, first_grid
from driftmon.run.plan import index_since, recheck_of
from driftmon.sources.base import CountRequest, MemoryNotes
from driftmon.sources.sql import SqlTableSource
from driftmon.state.monitor_state import MonitorState
from driftmon.store import Store


def statements(store: Store, monitor: Monitor) -> list[str]:
    """Return the statements of a monitor's next run. This indexes the table, and samples it where edges are needed."""
    if not isinstance(monitor.source, SqlSource):
        raise DriftmonError(f"{monitor.name} reads files, so it runs no SQL.")
    state = MonitorState(store, monitor, time.time())
    grids = {config.name: grid for config, stored in state.watched for grid in state.grids_of(stored)}
    with closing(SqlTableSource(monitor.source, state.scope, MemoryNotes(), Deadline(monitor.timeout))) as table:
        source_index = table.index(index_since(state), recheck_of(state))
        features = [each.config for each in state.watched] or [
            Feature(name=name) for name in candidate_columns(monitor, table.columns())
        ]
        without_grid = [each for each in features if each.name not in grids]
        columns = list(dict.fromkeys(column for each in without_grid for column in each.reads))
        if columns:
            sample = table.sample(columns)
            left_out = {} if state.watched else exclusion_reasons([each.name for each in features], sample)
            if left_out:
                features = list(filter(None, starmap(unnamed_feature, left_out.items())))
            grids = {each.name: grids.get(each.name) or first_grid(each, [sample]) for each in features}
        requests = [
            CountRequest(each.name, each.reads, grids[each.name], frozenset(source_index.windows)) for each in features
        ]
        return table.statements(requests, state.segment_keys or source_index.segments)
