"""One run of one monitor: plan, prepare, count, score, check, expire.

Each step works from marks in the store and commits as it goes, so a run that is killed anywhere is finished by the
next. Steps that need NumPy or pyarrow are imported when they have work, which keeps a run with nothing new quick.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace

from driftmon.alerts.alert import Alert
from driftmon.config import Config, Monitor
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError, SourceChanged, Stopped, TimedOut
from driftmon.run.check import check_alerts, check_failure
from driftmon.run.expire import expire
from driftmon.run.monitors import forget_monitor
from driftmon.run.plan import DueWindow, check_baseline_can_fill, index_since, plan, recheck_of
from driftmon.run.provisional import mark_provisional
from driftmon.sources import open_source
from driftmon.sources.base import Source, SourceIndex
from driftmon.sources.untimed import UntimedSource
from driftmon.state.monitor_state import MonitorState
from driftmon.state.monitors import FORGET
from driftmon.store import Store
from driftmon.store.notes import StoredNotes

log = logging.getLogger(__name__)

_READS_OF_A_CHANGING_FILE = 3


@dataclass
class RunReport:
    """What one run did."""

    monitor: str
    error: str | None = None
    # Windows that were due, if the run got as far as planning; windows counted; and results stored.
    due: int | None = None
    windows: int = 0
    results: int = 0
    # Those that began or ended.
    alerts: list[Alert] = field(default_factory=list)
    # Stopped, or out of time while catching up: the next run goes on from there, and it is no failure.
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
    """Run a monitor once, and report how it went. It raises nothing.

    The caller must hold the store's lock, and never run one monitor twice at once.
    """
    started = time.monotonic()
    now = time.time() if now is None else now
    report = RunReport(monitor.name)
    try:
        state = MonitorState(store, monitor, now)
        if any(request.action == FORGET for request in state.requests):
            report.alerts = forget_monitor(store, config, monitor.name)
            if not read_source:
                return report
            state = MonitorState(store, monitor, now)
        read_source = read_source or not state.is_counted
        try:
            bring_up_to_date(state, deadline, report, read_source=read_source)
        except TimedOut:
            if _is_catching_up(state, report):
                return replace(report, unfinished=True)
            raise
        state.record_backlog(None, None)
        seconds = time.monotonic() - started if read_source else None
        report.alerts += check_alerts(state, config, seconds, deadline)
        report.error = state.health.error if read_source else None
        expire(state)
    except Stopped:
        report.unfinished = True
    except Exception as error:
        report.error = _sentence(error, monitor)
        report.alerts = record_failure(store, config, monitor, report.error, now, time.monotonic() - started)
    return report


def bring_up_to_date(state: MonitorState, deadline: Deadline, report: RunReport, *, read_source: bool = True) -> None:
    """Bring a monitor's snapshots and results up to date with its source and its settings."""
    state.create()
    state.take_requests()
    if read_source:
        _read_source(state, deadline, report)
    else:
        state.activate()
    check_baseline_can_fill(state)
    _score(state, deadline, report)
    mark_provisional(state)


def record_failure(
    store: Store, config: Config, monitor: Monitor, error: str, now: float | None = None, seconds: float | None = None
) -> list[Alert]:
    """Record that a run failed, and return the alerts that this raised. Without `seconds`, it took all its timeout."""
    now = time.time() if now is None else now
    seconds = monitor.timeout if seconds is None else seconds
    try:
        return check_failure(store, config, monitor, error, now, seconds)
    except DriftmonError as unrecorded:
        if str(unrecorded) != error:
            log.error("%s: its failure could not be recorded. %s", monitor.name, unrecorded)
        return []


def _read_source(state: MonitorState, deadline: Deadline, report: RunReport) -> None:
    """Count what is due, starting again if a file changes while it is read."""
    for reads_left in reversed(range(_READS_OF_A_CHANGING_FILE)):
        notes = StoredNotes(state.store, state.history.id)
        try:
            with closing(_open(state, notes, deadline)) as source:
                _plan_and_count(state, source, report)
            return
        except SourceChanged:
            if not reads_left:
                raise
        finally:
            state.commits += notes.writes


def _open(state: MonitorState, notes: StoredNotes, deadline: Deadline) -> Source:
    source = open_source(state.monitor.source, state.scope, notes, deadline)
    if state.monitor.time:
        return source
    last = None if state.newest is None else (state.newest, state.windows[state.newest].stamp)
    return UntimedSource(source, int(state.now), last)


def _plan_and_count(state: MonitorState, source: Source, report: RunReport) -> None:
    since = index_since(state)
    index = source.index(since, recheck_of(state))
    # Only now that the source can be read under these settings do they replace what was shown.
    state.activate()
    state.source_faults = index.faults
    state.schema = index.schema
    state.recent_schemas = index.recent_schemas
    due = plan(state, index, since)
    report.due = report.windows + len(due)
    if due or not index.windows:
        for sentence in index.set_aside:
            log.warning("%s: %s", state.monitor.name, sentence)
    if due or state.baseline.source:
        _prepare(state, source, index, due)
        _count(state, source, due, report)


def _prepare(state: MonitorState, source: Source, index: SourceIndex, due: Sequence[DueWindow]) -> None:
    """Settle the segments, the features and their grids, and count a baseline source on them."""
    from driftmon.run.prepare import choose_features, note_questions, place_first_grids, refine_joint_grids
    from driftmon.run.reference import BaselineSource

    if due:
        state.admit_segments(index.segments)
    rows = sum(window.rows for window in index.windows.values())
    samples = {}
    if due and state.monitor.features is None:
        samples = choose_features(state, source, [each.start for each in due], rows)
    note_questions(state, index.codebooks)
    if state.baseline.source is None:
        refine_joint_grids(state, source, [each.start for each in due])
        place_first_grids(state, [source.sample], samples, rows)
        return
    with closing(BaselineSource(state, state.baseline.source, source)) as baseline:
        place_first_grids(state, [baseline.sample, source.sample], {})
        baseline.count_if_changed()


def _count(state: MonitorState, source: Source, due: Sequence[DueWindow], report: RunReport) -> None:
    """Count the due windows. A backfill scores as it goes, so that its first results show before its last."""
    from driftmon.run.count import count_in_pieces

    for piece in count_in_pieces(state, source, due):
        report.windows += len(piece)
        if piece[-1] is not due[-1]:
            _score(state, source.deadline, report, until=piece[-1].start)


def _score(state: MonitorState, deadline: Deadline, report: RunReport, until: int | None = None) -> None:
    state.apply_settings()
    newest = state.newest
    if newest is not None and any(stored.is_behind(newest) for _, stored in state.watched):
        from driftmon.run.score import score_pending

        report.results += score_pending(state, deadline, until)
    # The next piece needs their room.
    state.just_counted = {}


def _is_catching_up(state: MonitorState, report: RunReport) -> bool:
    """Return whether a run that ran out of time got something done, and left less undone than the last such run."""
    if report.due is None:
        return state.commits > 0
    uncounted = report.due - report.windows
    # A window that is yet to be counted is also yet to be scored.
    left = sum(2 * uncounted + stored.windows_behind(state.windows) for _, stored in state.watched)
    left_before = state.history.windows_left
    state.record_backlog(left, state.history.piece_windows)
    return state.commits > 0 and (left_before is None or left < left_before)


def _sentence(error: Exception, monitor: Monitor) -> str:
    if isinstance(error, DriftmonError):
        return str(error)
    # The text of an unforeseen error may quote data, so it is kept out of the store and of messages.
    log.error("%s: an unforeseen error ended the run.", monitor.name, exc_info=error)
    return f"An unforeseen {type(error).__name__} ended the run. This is a bug in driftmon; the log has the details."
