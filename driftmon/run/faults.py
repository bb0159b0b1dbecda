"""Why one feature cannot be scored in the newest window, while the others can."""

from collections.abc import Collection

from driftmon.run.plan import GONE
from driftmon.sources.base import Counts, Source
from driftmon.sources.names import no_such_column
from driftmon.state.monitor_state import MonitorState
from driftmon.state.watching import Watched
from driftmon.store.snapshots import read_grid_ids


def error_of(state: MonitorState, watched: Watched, source: Source, counts: Counts, newest: int) -> str | None:
    """Only a named feature must be there, since survey questions come and go."""
    feature = watched.config
    if feature.name in counts.errors or state.monitor.features is None:
        return counts.errors.get(feature.name)
    if (feature.name, newest) in counts.snapshots:
        return None if feature.expect else _lost_baseline(state, watched)
    wanted, columns = [names[0] for names in feature.reads], source.columns()
    absent = next((column for column in wanted if column not in columns), wanted[0])
    place = f"The newest window, {state.history.window_name(newest)},"
    return no_such_column(absent, [column for column in columns if column != absent], place)


def _lost_baseline(state: MonitorState, watched: Watched) -> str | None:
    def counted() -> Collection[int]:
        with state.store.read() as db:
            return read_grid_ids(db, watched.stored.id, reference=state.baseline.source is not None)

    is_gone = {start: window.stamp == GONE for start, window in state.windows.items()}
    return state.baseline.why_lost(is_gone, counted)
