"""Deciding a run's alerts, and storing them with their message and the monitor's health in one transaction."""

import time
from itertools import takewhile

import sqlalchemy as sa

from driftmon.alerts.alert import Alert, AlertKind, monitor_link
from driftmon.alerts.changes import AlertChanges
from driftmon.alerts.checks.drift import follow_drift
from driftmon.alerts.checks.failing import FAILING
from driftmon.alerts.checks.stale import STALE, stale_parts
from driftmon.alerts.stored import decode_alert
from driftmon.config import Config, Monitor, Receiver
from driftmon.notify.outbox import enqueue
from driftmon.results import ALL_ROWS_LABEL
from driftmon.run.plan import awaiting_rows
from driftmon.state import fingerprints
from driftmon.state.monitor_state import MonitorState
from driftmon.store import Store, catalog
from driftmon.store.alerts import alerts
from driftmon.store.catalog import Health

_FAILED_RUNS_TO_ALERT = 2
_MOST_ERRORS_TOLD = 3


def feature_errors(state: MonitorState) -> str | None:
    errors = [f"{stored.name}: {stored.error}" for _, stored in state.watched if stored.error]
    more = [f"And {len(errors) - _MOST_ERRORS_TOLD} more features."] if len(errors) > _MOST_ERRORS_TOLD else []
    return " ".join(errors[:_MOST_ERRORS_TOLD] + more) or None


def decide(state: MonitorState, config: Config, seconds: float | None) -> list[Alert]:
    """After a run that got through. Without `seconds` it did not read the source, and says nothing of its health."""
    monitor, history = state.monitor, state.history
    with state.store.read() as db:
        changes, health = (
            AlertChanges(db, monitor.name, config.base_url, state.now, decode_alert),
            _health(db, monitor.name),
        )
    windows = may_alert(state)
    judged = windows[-1] if windows else None
    policies = [monitor.alert, *((feature.name, feature.alert) for feature, _ in state.watched)]
    under = fingerprints.digest(policies, config.base_url)
    if news := (judged, under) != (history.judged, history.judged_under):
        follow_drift(state, windows, changes)
    if seconds is not None:
        stale = stale_parts(state)
        for segment in {*stale, *(alert.segment for alert in changes.of_kind(STALE.alertname))}:
            _set(changes, monitor, STALE, stale.get(segment), "it is no longer overdue", segment)
        health.runs, health.failures_in_a_row, health.last_success = health.runs + 1, 0, state.now
        health.seconds, health.error = seconds, feature_errors(state)
        _set(
            changes,
            monitor,
            FAILING,
            health.error,
            "the monitor runs again",
        )
    with state.store.write() as db:
        if news:
            history.judged, history.judged_under = judged, under
            health.judgements += 1
            catalog.histories.save(db, [history])
        return _commit(db, changes, health, config.receivers_of(monitor))


def decide_failure(
    store: Store, config: Config, monitor: Monitor, error: str, now: float, seconds: float
) -> list[Alert]:
    """Drift alerts stay as they are."""
    with store.write() as db:
        changes, health = AlertChanges(db, monitor.name, config.base_url, now, decode_alert), _health(db, monitor.name)
        health.runs, health.failures, health.seconds, health.error = (
            health.runs + 1,
            health.failures + 1,
            seconds,
            error,
        )
        health.failures_in_a_row += 1
        if health.failures_in_a_row >= _FAILED_RUNS_TO_ALERT:
            _set(changes, monitor, FAILING, error, "")
        return _commit(db, changes, health, config.receivers_of(monitor))


def retire_monitors(store: Store, config: Config) -> None:
    """Resolves the alerts of monitors that are no longer configured."""
    with store.read() as db:
        retired = {alert.monitor for alert in alerts.find(db)} - {monitor.name for monitor in config.monitors}
    for name in sorted(retired):
        with store.write() as db:
            changes, health = AlertChanges(db, name, config.base_url, time.time(), decode_alert), _health(db, name)
            for alert in changes.of_kind():
                changes.clear(alert, "the monitor is no longer in the configuration")
            told = health.receivers
            changes.commit(db, tuple(each for each in config.receivers if each.name in told), told, enqueue)


def may_alert(state: MonitorState) -> list[int]:
    """Oldest first, up to the first window that may not. One that has alerted does not stop doing so."""
    waiting, on_open, judged = awaiting_rows(state), state.monitor.alerts_on_open_window, state.history.judged

    def may(start: int) -> bool:
        return (
            not state.windows[start].provisional
            or (on_open and start not in waiting)
            or (judged is not None and start <= judged)
        )

    return list(takewhile(may, state.windows))


def _commit(db: sa.Connection, changes: AlertChanges, health: Health, receivers: tuple[Receiver, ...]) -> list[Alert]:
    told, health.receivers = health.receivers, [receiver.name for receiver in receivers]
    catalog.healths.save(db, [health])
    return changes.commit(db, receivers, told, enqueue)


def _health(db: sa.Connection, monitor: str) -> Health:
    return next(iter(catalog.healths.find(db, name=monitor)), Health(monitor))


def _set(
    changes: AlertChanges, monitor: Monitor, kind: AlertKind, summary: str | None, else_why: str, segment: str = ""
) -> None:
    alert = changes.find(kind.alertname, segment=segment)
    if summary:
        link = monitor_link(changes.base_url, monitor.name)
        changes.fire(
            alert,
            Alert(
                kind,
                monitor.name,
                summary,
                changes.now,
                link,
                segment=segment or ALL_ROWS_LABEL,
                extra_labels=monitor.alert.labels,
            ),
        )
    else:
        changes.resolve(alert, else_why)
