"""Deciding who hears of which alerts: the one step between a run's alert changes and the outbox."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from driftmon.alerts.alert import Alert
from driftmon.alerts.changes import AlertChanges, AlertKey
from driftmon.config import Receiver
from driftmon.notify.receivers import routes_of
from driftmon.store.catalog import Health
from driftmon.store.mutes import Mute, mute_of
from driftmon.store.outbox import StoredMessage


def messages_for(
    changes: AlertChanges,
    receivers: Sequence[Receiver],
    health: Health,
    mutes: Sequence[Mute],
    notify: Collection[str] | None = None,
) -> tuple[list[StoredMessage], Health]:
    """Return a message for each route that has anything to hear, and `health` with a note of who now knows what.

    A receiver hears the news, and of any firing alert that it does not know or whose mute has just ended. Of a muted
    alert it hears only the all-clear, and that only if it knew of the alert. To one that `notify` leaves out, every
    alert is as if muted.
    """
    in_force = [mute for mute in mutes if mute.until > changes.now]
    just_ended = [mute for mute in mutes if health.unmuted < mute.until <= changes.now]
    news = {alert.fingerprint: alert for alert in changes.news()}
    firing = {alert.fingerprint: alert for alert in changes.all_firing()}
    # The news comes first and has the last word, since it may tell of a second fault under an alert that fires.
    alerts = {**news, **firing, **news}
    muted = _covered(alerts, in_force)
    to_repeat = _covered(firing, just_ended)
    fired_before = {alert.fingerprint for alert in changes.fired_before()}

    messages = []
    withheld = {}
    notified = {receiver.name for receiver in receivers} if notify is None else set(notify)
    listeners = [receiver for receiver in receivers if receiver.name in {*notified, *health.receivers}]
    for receiver in listeners:
        silent = muted if receiver.name in notified else set(alerts)
        hidden = set(health.withheld.get(receiver.name, ()))
        known = fired_before - hidden if receiver.name in health.receivers else set()
        fires = {key for key in firing if key in news or key in to_repeat or key not in known} - silent
        ends = (news.keys() - firing.keys()) - ((silent | hidden) - known)
        messages += _messages(
            changes, receiver, [alert for key, alert in alerts.items() if key in fires or key in ends]
        )
        # To hear that an alert goes on under other labels is to know of it, and to wait for its all-clear.
        ended = {AlertKey.of(news[key]) for key in ends}
        if unknown := {key for key in (firing.keys() & silent) - known if AlertKey.of(firing[key]) not in ended}:
            withheld[receiver.name] = sorted(unknown)
    told = [receiver.name for receiver in listeners]
    unmuted = max((mute.until for mute in just_ended), default=health.unmuted)
    return messages, replace(health, receivers=told, withheld=withheld, unmuted=unmuted)


def _covered(alerts: dict[str, Alert], mutes: Collection[Mute]) -> set[str]:
    """Return the fingerprints of the alerts that any of the mutes applies to."""
    return {key for key, alert in alerts.items() if mute_of(mutes, alert.monitor, alert.feature)}


def _messages(changes: AlertChanges, receiver: Receiver, alerts: Sequence[Alert]) -> list[StoredMessage]:
    messages = []
    for route in routes_of(receiver):
        if wanted := [alert.encode() for alert in alerts if route.wants(alert)]:
            messages.append(StoredMessage(0, route.name, changes.monitor, changes.now, wanted))
    return messages
