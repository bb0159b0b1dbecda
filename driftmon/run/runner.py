"""One run of one monitor: plan windows, count, score, store, decide.

Each step works from marks in the store and commits as it goes, so a run that is killed anywhere is finished by the
next. Steps that need NumPy or pyarrow are imported when they have work, which keeps a run with nothing new quick.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from driftmon.alerts.alert import Alert
from driftmon.alerts.checks.failing import feature_errors
from driftmon.config import Config, Monitor
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError, SourceChanged, Stopped, TimedOut
from driftmon.run import retention
from driftmon.run.check import check_alerts, check_failure
from driftmon.run.plan import DueWindow, check_baseline_can_fill, index_since, mark_provisional, plan
from driftmon.run.requests import apply_new_settings, take_requests
from driftmon.run.untimed import UntimedSource
from driftmon.sources import open_source
from driftmon.sources.base import Source, SourceIndex
from driftmon.state.monitor_state import MonitorState
from driftmon.store import Store
from driftmon.store.notes import StoredNotes

log = logging.getLogger(__name__)

_READS_OF_A_CHANGING_FILE = 3


@dataclass
class RunReport:
    monitor: str
    error: str | None = None
    # Windows counted, and results stored.
    windows: int = 0
    results: int = 0
    alerts: list[Alert] = field(default_factory=list)
    # Stopped, or out of time after making progress: the next run goes on from there, and it is no failure.
    unfinished: bool = False


def run_monitor(
    store: Store,
    config: Config,
    monitor: Monitor,
    deadline: Deadline,
    *,
    now: float | None = None,
    read_source: bool = True,
) -> RunReport:
    """For the holder of the store's lock, and never twice at once for one monitor. Raises nothing."""
    began, now, outcome, state = time.monotonic(), time.time() if now is None else now, RunReport(monitor.name), None
    try:
        state = MonitorState(store, monitor, now)
        read_source = read_source or not state.is_counted
        bring_up_to_date(state, deadline, outcome, read_source=read_source)
        outcome.alerts = check_alerts(state, config, time.monotonic() - began if read_source else None)
        outcome.error = feature_errors(state) if read_source else None
        retention.expire(state)
    except Exception as error:
        made_progress = bool(state and state.commits)
        outcome.unfinished = isinstance(error, Stopped) or (isinstance(error, TimedOut) and made_progress)
        if not outcome.unfinished:
            outcome.error = _sentence(error, monitor)
            outcome.alerts = record_failure(store, config, monitor, outcome.error, now, time.monotonic() - began)
    return outcome


def bring_up_to_date(state: MonitorState, deadline: Deadline, outcome: RunReport, *, read_source: bool = True) -> None:
    """Everything but the alerts."""
    state.create()
    take_requests(state)
    if read_source:
        _read_source(state, deadline, outcome)
    else:
        state.activate()
    check_baseline_can_fill(state)
    _score(state, deadline, outcome)
    mark_provisional(state)


def record_failure(
    store: Store, config: Config, monitor: Monitor, error: str, now: float | None = None, seconds: float | None = None
) -> list[Alert]:
    try:
        return check_failure(
            store, config, monitor, error, now or time.time(), monitor.timeout if seconds is None else seconds
        )
    except DriftmonError as unrecorded:
        if str(unrecorded) != error:
            log.error("%s: its failure could not be recorded. %s", monitor.name, unrecorded)
        return []


def _read_source(state: MonitorState, deadline: Deadline, outcome: RunReport) -> None:
    for reads_left in reversed(range(_READS_OF_A_CHANGING_FILE)):
        notes = StoredNotes(state.store, state.history.id)
        try:
            with closing(open_source(state.monitor.source, state.scope, notes, deadline)) as opened:
                source = opened if state.monitor.time else UntimedSource(opened, state)
                since = index_since(state)
                source_index = source.index(since)
                # Only now that the source can be read under these settings do they replace what was shown.
                state.activate()
                due = plan(state, source_index, since)
                for sentence in source_index.set_aside if due or not source_index.windows else ():
                    log.warning("%s: %s", state.monitor.name, sentence)
                if due or state.baseline.source:
                    _count(state, source, source_index, due, outcome)
                return
        except SourceChanged:
            if not reads_left:
                raise
        finally:
            state.commits += notes.writes


def _count(
    state: MonitorState, source: Source, source_index: SourceIndex, due: Sequence[DueWindow], outcome: RunReport
) -> None:
    from driftmon.run.count import count_in_pieces
    from driftmon.run.preparing import admit_segments, choose_features, prepare_grids
    from driftmon.run.reference import BaselineSource

    monitor, deadline = state.monitor, source.deadline
    admit_segments(state, source_index.segments)
    samples = choose_features(state, source, [each.start for each in due]) if due and monitor.features is None else {}
    if state.baseline.source:
        with closing(BaselineSource(state, state.baseline.source, deadline)) as baseline:
            grids = prepare_grids(state, [baseline.sample, source.sample], {})
            baseline.count_if_changed(grids)
    else:
        grids = prepare_grids(state, [source.sample], samples)
    for piece in count_in_pieces(state, source, grids, due):
        outcome.windows += len(piece)
        if piece[-1] is not due[-1]:
            _score(state, deadline, outcome, until=piece[-1].start)


def _score(state: MonitorState, deadline: Deadline, outcome: RunReport, until: int | None = None) -> None:
    apply_new_settings(state)
    newest = state.newest
    if newest is not None and any(stored.is_behind(newest) for _, stored in state.watched):
        from driftmon.run.score import score_pending

        outcome.results += score_pending(state, deadline, until)


def _sentence(error: Exception, monitor: Monitor) -> str:
    if isinstance(error, DriftmonError):
        return str(error)
    # The text of an unforeseen error may quote data, so it is kept out of the store and of messages.
    log.error("%s: an unforeseen error ended the run.", monitor.name, exc_info=error)
    return f"An unforeseen {type(error).__name__} ended the run. This is a bug in driftmon; the log has the details."
