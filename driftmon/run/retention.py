"""`retention`: which windows are kept, and so counted. A baseline in use always is."""

from collections.abc import Collection, Mapping

from driftmon.config import First, Rolling, Seasonal, Span
from driftmon.scoring.baselines import RECENT, Timeline, span_of, without_strays
from driftmon.sources.base import Census
from driftmon.state.monitor_state import Ledger
from driftmon.store.alerts import alerts
from driftmon.store.deleting import delete_results_before, delete_windows


def oldest_kept(ledger: Ledger, newest: int | None) -> int | None:
    """A row that is ahead of the clock must not push history out."""
    retention = ledger.monitor.retention
    return (
        None
        if retention is None or newest is None
        else min(newest, ledger.monitor.calendar.start_of(int(ledger.now))) - retention
    )


def worth_counting(ledger: Ledger, census: Census) -> Collection[int]:
    if ledger.monitor.retention is None:
        return census.windows
    rows = {start: each.rows for start, each in census.windows.items()} | dict(ledger.timeline().rows)
    return _kept(ledger, dict(sorted(rows.items())), ())


def expire(ledger: Ledger) -> None:
    cutoff = oldest_kept(ledger, ledger.newest)
    if cutoff is None or next(iter(ledger.windows)) >= cutoff:
        return
    with ledger.store.read() as db:
        states = [alert.state["now"] for alert in alerts.find(db, monitor=ledger.monitor.name) if alert.state]
    held = {state["held_from"] for state in states if state["held_from"] is not None}
    kept = _kept(ledger, {start: window.rows for start, window in ledger.windows.items()}, held)
    expired, feature_ids = (
        [start for start in ledger.windows if start not in kept],
        [each.id for each in ledger.features],
    )
    with ledger.store.write() as db:
        delete_results_before(db, feature_ids, cutoff)
        if expired:
            delete_windows(db, ledger.history.id, feature_ids, expired)
    ledger.windows = {start: window for start, window in ledger.windows.items() if start in kept}


def _kept(ledger: Ledger, rows: Mapping[int, int], held: Collection[int]) -> set[int]:
    baseline, timeline = ledger.monitor.baseline, Timeline(ledger.monitor.calendar, rows, {})
    if (cutoff := oldest_kept(ledger, next(reversed(rows), None))) is None:
        return set(rows)
    kept = {start for start in rows if start >= cutoff}
    kept |= {each.window_start for each in ledger.acceptances if each.undone is None}
    for as_of in (next(start for start in rows if start >= cutoff), *held):
        # A hold keeps its `usual` too, which it learnt from the windows before it.
        kept.update(timeline.before(as_of, RECENT + 1) if as_of in held else ())
        if isinstance(baseline, Rolling):
            kept.update(timeline.before(as_of, baseline.rolling))
        elif isinstance(baseline, Seasonal):
            oldest = timeline.calendar.seasons_before(as_of, baseline.seasonal, baseline.periods)
            kept.update(start for start in rows if oldest <= start < as_of)
    if isinstance(baseline, Span):
        first, last = span_of(baseline, timeline.calendar)
        kept.update(start for start in rows if first <= start <= last)
    elif isinstance(baseline, First):
        pinned = {start for _, stored in ledger.watched for windows in stored.pins.values() for start in windows}
        kept.update(pinned or without_strays(rows)[: baseline.first])
    return kept
