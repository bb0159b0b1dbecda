"""Ending a monitor's alerts because it was removed, renamed or forgotten. The caller holds the store's lock."""

import time
from dataclasses import replace
from urllib.parse import urlencode

from driftmon.alerts.alert import Alert
from driftmon.alerts.changes import AlertChanges
from driftmon.alerts.stored import decode_alert
from driftmon.config import Config
from driftmon.notify.queueing import messages_for
from driftmon.run.check import open_changes
from driftmon.state.alerts import read_health, record_alerts
from driftmon.state.monitors import FORGET, record_deletion, record_renaming
from driftmon.state.mutes import read_mutes
from driftmon.store import Store, catalog
from driftmon.store.alerts import StoredAlert, alerts
from driftmon.store.outbox import StoredMessage


def retire_monitors(store: Store, config: Config) -> None:
    """Resolve the alerts of monitors that are no longer configured, and delete those that were to be forgotten."""
    configured = {monitor.name for monitor in config.monitors}
    with store.read() as db:
        with_alerts = {alert.monitor for alert in alerts.find(db) if alert.notice}
        to_forget = {request.monitor for request in catalog.requests.find(db, action=FORGET)}
    for name in sorted(to_forget - configured):
        forget_monitor(store, config, name)
    for name in sorted(with_alerts - to_forget - configured):
        changes, messages = _end_alerts(store, config, name, "the monitor is no longer in the configuration")
        record_alerts(store, changes.changed_rows(), messages, read_health(store, name))


def forget_monitor(store: Store, config: Config, name: str) -> list[Alert]:
    """Delete all that the store holds of a monitor, and return the alerts that this resolved."""
    changes, messages = _end_alerts(store, config, name, "the monitor's history was deleted")
    record_deletion(store, name, messages)
    return changes.news()


def rename_monitor(store: Store, config: Config, old: str, new: str) -> None:
    """Move a monitor to a new name. Its alerts resolve under the old name, and go on under the new."""
    _, messages = _end_alerts(store, config, old, f"the monitor is now called {new}")
    with store.read() as db:
        renamed = [_renamed(row, new) for row in alerts.find(db, monitor=old)]
    record_renaming(store, read_health(store, old), new, renamed, messages)


def _end_alerts(store: Store, config: Config, name: str, reason: str) -> tuple[AlertChanges, list[StoredMessage]]:
    """Return the changes that end all of a monitor's alerts, and the messages for those who heard of them."""
    changes = open_changes(store, config, name, time.time())
    # What their checks remember stays, so that they fire again if the monitor comes back.
    for key in changes.known():
        changes.resolve(key, reason)
    health = read_health(store, name)
    receivers = [receiver for receiver in config.receivers if receiver.name in health.receivers]
    messages, _ = messages_for(changes, receivers, health, read_mutes(store, name))
    return changes, messages


def _renamed(row: StoredAlert, new: str) -> StoredAlert:
    if row.notice is None:
        return replace(row, monitor=new)
    alert = decode_alert(row.notice)
    link = alert.link.replace(urlencode({"monitor": row.monitor}), urlencode({"monitor": new}), 1)
    return replace(row, monitor=new, notice=replace(alert, monitor=new, link=link).encode())
