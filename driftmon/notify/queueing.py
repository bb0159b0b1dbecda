"""Deciding who hears of which alerts: the one step between a run's alert changes and the outbox."""

from collections.abc import Collection, Sequence

from driftmon.alerts.alert import Alert
from driftmon.alerts.changes import AlertChanges
from driftmon.config import Receiver
from driftmon.notify.receivers import routes_of
from driftmon.store.outbox import StoredMessage


def messages_for(changes: AlertChanges, receivers: Sequence[Receiver], told: Collection[str]) -> list[StoredMessage]:
    """Return a message for each route that wants any of the news.

    A receiver that is not among those `told` of earlier changes also hears of all that fires.
    """
    news = changes.news()
    messages = []
    for receiver in receivers:
        alerts = news if receiver.name in told else _each_once([*news, *changes.all_firing()])
        for route in routes_of(receiver):
            if wanted := [alert.encode() for alert in alerts if route.wants(alert)]:
                messages.append(StoredMessage(0, route.name, changes.monitor, changes.now, wanted))
    return messages


def _each_once(alerts: Sequence[Alert]) -> list[Alert]:
    return list({alert.identity: alert for alert in alerts}.values())
