"""Running the checks, and storing their alerts with the messages and the monitor's health in one transaction."""

from collections.abc import Mapping
from dataclasses import replace

from driftmon.alerts.alert import Alert
from driftmon.alerts.changes import AlertChanges
from driftmon.alerts.checks import CHECKS, KINDS
from driftmon.alerts.checks.base import CompletedRun
from driftmon.alerts.checks.failing import check_failed_run, feature_errors
from driftmon.config import Config, Feature, Monitor
from driftmon.deadline import Deadline
from driftmon.notify.queueing import messages_for
from driftmon.run.incidents import explain_alerts
from driftmon.run.provisional import may_alert
from driftmon.state import fingerprints
from driftmon.state.alerts import read_health, record_alerts
from driftmon.state.monitor_state import MonitorState
from driftmon.state.mutes import read_mutes
from driftmon.store import Store
from driftmon.store.alerts import alerts
from driftmon.store.catalog import Health


def check_alerts(state: MonitorState, config: Config, seconds: float | None, deadline: Deadline) -> list[Alert]:
    """Run every check after a run that got through, and return the alerts that began or ended.

    `seconds` is how long the run took, or None if it did not read the source and so says nothing of its health.
    """
    monitor = state.monitor
    windows = may_alert(state)
    settings = fingerprints.alert_settings(monitor, [each.config for each in state.watched], config.base_url)
    judged = (windows[-1] if windows else None, settings)
    has_news = judged != (state.history.judged, state.history.judged_under)
    run = CompletedRun(state, windows, has_news, read_source=seconds is not None)
    changes = open_changes(state.store, config, monitor.name, state.now)
    for check in CHECKS:
        check.evaluate(run, changes)
    if has_news and windows:
        explain_alerts(state, changes, windows[-1], deadline if run.read_source else None)
    features = {each.name: watched.config for watched in state.watched for each in state.scored_features(watched)}
    _annotate(changes, monitor, features)

    health = state.health if seconds is None else _after_success(state.health, state, seconds)
    mutes = read_mutes(state.store, monitor.name)
    messages, health = messages_for(changes, config.receivers, health, mutes, monitor.notify)
    state.record_alerts(changes.changed_rows(), messages, health, judged if has_news else None, changes.records)
    return changes.news()


def check_failure(
    store: Store, config: Config, monitor: Monitor, error: str, now: float, seconds: float
) -> list[Alert]:
    """Record a run that failed, and return the alerts that began. Only the failing alert can change."""
    health = _after_failure(read_health(store, monitor.name), error, now, seconds)
    changes = open_changes(store, config, monitor.name, now)
    check_failed_run(monitor, health, changes)
    _annotate(changes, monitor, {})
    messages, health = messages_for(changes, config.receivers, health, read_mutes(store, monitor.name), monitor.notify)
    record_alerts(store, changes.changed_rows(), messages, health)
    return changes.news()


def open_changes(store: Store, config: Config, monitor: str, now: float) -> AlertChanges:
    """Return a monitor's stored alerts, ready to be changed."""
    with store.read() as db:
        stored = alerts.find(db, monitor=monitor)
    return AlertChanges(monitor, stored, KINDS, config.base_url, now)


def _annotate(changes: AlertChanges, monitor: Monitor, features: Mapping[str, Feature]) -> None:
    """Give the user's annotations to the firing alerts about the whole monitor or these features. That is no news."""
    for alert in changes.all_firing():
        if alert.feature and alert.feature not in features:
            continue
        policy = monitor.alert_for(features.get(alert.feature))
        if alert.extra_annotations != policy.annotations:
            changes.fire(replace(alert, extra_annotations=policy.annotations))


def _after_success(health: Health, state: MonitorState, seconds: float) -> Health:
    return replace(
        health,
        runs=health.runs + 1,
        failures_in_a_row=0,
        failing_since=None,
        last_success=state.now,
        seconds=seconds,
        error=feature_errors(state),
    )


def _after_failure(health: Health, error: str, now: float, seconds: float) -> Health:
    return replace(
        health,
        runs=health.runs + 1,
        failures=health.failures + 1,
        failures_in_a_row=health.failures_in_a_row + 1,
        failing_since=health.failing_since or now,
        last_failure=now,
        seconds=seconds,
        error=error,
    )
