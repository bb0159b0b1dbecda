"""One run of one monitor: plan windows, count, score, store, decide.

Each step works from marks in the store and commits as it goes, so a run that is killed anywhere is finished by the
next. Steps that need NumPy or pyarrow are imported when they have work, which keeps a run with nothing new quick.
"""

import logging
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, field

from driftmon.alerts.alert import Notice
from driftmon.config import Config, Monitor, Reference
from driftmon.deadline import Deadline
from driftmon.errors import DriftmonError, SourceChanged, Stopped, TimedOut
from driftmon.run import retention
from driftmon.run.check import decide, decide_failure, feature_errors
from driftmon.run.plan import Due, census_since, check_baseline_can_fill, mark_provisional, plan
from driftmon.run.requests import apply_new_settings, take_requests
from driftmon.run.untimed import WholeSource
from driftmon.sources import open_source
from driftmon.sources.base import Census, Source
from driftmon.state.monitor_state import Ledger
from driftmon.store import Store
from driftmon.store.notes import StoredNotes

log = logging.getLogger(__name__)

_READS_OF_A_CHANGING_FILE = 3


@dataclass
class Outcome:
    monitor: str
    error: str | None = None
    # Windows counted, and results stored.
    windows: int = 0
    results: int = 0
    notices: list[Notice] = field(default_factory=list)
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
) -> Outcome:
    """For the holder of the store's lock, and never twice at once for one monitor. Raises nothing."""
    began, now, outcome, ledger = time.monotonic(), time.time() if now is None else now, Outcome(monitor.name), None
    try:
        ledger = Ledger(store, monitor, now)
        read_source = read_source or not ledger.is_counted
        bring_up_to_date(ledger, deadline, outcome, read_source=read_source)
        outcome.notices = decide(ledger, config, time.monotonic() - began if read_source else None)
        outcome.error = feature_errors(ledger) if read_source else None
        retention.expire(ledger)
    except Exception as error:
        made_progress = bool(ledger and ledger.commits)
        outcome.unfinished = isinstance(error, Stopped) or (isinstance(error, TimedOut) and made_progress)
        if not outcome.unfinished:
            outcome.error = _sentence(error, monitor)
            outcome.notices = record_failure(store, config, monitor, outcome.error, now, time.monotonic() - began)
    return outcome


def bring_up_to_date(ledger: Ledger, deadline: Deadline, outcome: Outcome, *, read_source: bool = True) -> None:
    """Everything but the alerts."""
    ledger.create()
    take_requests(ledger)
    if read_source:
        _read_source(ledger, deadline, outcome)
    else:
        ledger.enter()
    check_baseline_can_fill(ledger)
    _score(ledger, deadline, outcome)
    mark_provisional(ledger)


def record_failure(
    store: Store, config: Config, monitor: Monitor, error: str, now: float | None = None, seconds: float | None = None
) -> list[Notice]:
    try:
        return decide_failure(
            store, config, monitor, error, now or time.time(), monitor.timeout if seconds is None else seconds
        )
    except DriftmonError as unrecorded:
        if str(unrecorded) != error:
            log.error("%s: its failure could not be recorded. %s", monitor.name, unrecorded)
        return []


def _read_source(ledger: Ledger, deadline: Deadline, outcome: Outcome) -> None:
    for reads_left in reversed(range(_READS_OF_A_CHANGING_FILE)):
        notes = StoredNotes(ledger.store, ledger.history.id)
        try:
            with closing(open_source(ledger.monitor.source, ledger.scope, notes, deadline)) as opened:
                source = opened if ledger.monitor.time else WholeSource(opened, ledger)
                since = census_since(ledger)
                census = source.census(since)
                # Only now that the source can be read under these settings do they replace what was shown.
                ledger.enter()
                due = plan(ledger, census, since)
                for sentence in census.set_aside if due or not census.windows else ():
                    log.warning("%s: %s", ledger.monitor.name, sentence)
                if due or isinstance(ledger.monitor.baseline, Reference):
                    _count(ledger, source, census, due, outcome)
                return
        except SourceChanged:
            if not reads_left:
                raise
        finally:
            ledger.commits += notes.writes


def _count(ledger: Ledger, source: Source, census: Census, due: Sequence[Due], outcome: Outcome) -> None:
    from driftmon.run.count import count_in_pieces
    from driftmon.run.preparing import admit_segments, choose_features, prepare_grids
    from driftmon.run.reference import BaselineSource

    monitor, deadline = ledger.monitor, source.deadline
    admit_segments(ledger, census.segments)
    samples = choose_features(ledger, source, [each.start for each in due]) if due and monitor.features is None else {}
    if isinstance(monitor.baseline, Reference):
        with closing(BaselineSource(ledger, monitor.baseline, deadline)) as baseline:
            grids = prepare_grids(ledger, [baseline.sample, source.sample], {})
            baseline.count_if_changed(grids)
    else:
        grids = prepare_grids(ledger, [source.sample], samples)
    for piece in count_in_pieces(ledger, source, grids, due):
        outcome.windows += len(piece)
        if piece[-1] is not due[-1]:
            _score(ledger, deadline, outcome, until=piece[-1].start)


def _score(ledger: Ledger, deadline: Deadline, outcome: Outcome, until: int | None = None) -> None:
    apply_new_settings(ledger)
    newest = ledger.newest
    if newest is not None and any(stored.is_behind(newest) for _, stored in ledger.watched):
        from driftmon.run.score import score_pending

        outcome.results += score_pending(ledger, deadline, until)


def _sentence(error: Exception, monitor: Monitor) -> str:
    if isinstance(error, DriftmonError):
        return str(error)
    # The text of an unforeseen error may quote data, so it is kept out of the store and of messages.
    log.error("%s: an unforeseen error ended the run.", monitor.name, exc_info=error)
    return f"An unforeseen {type(error).__name__} ended the run. This is a bug in driftmon; the log has the details."
