"""The `webhook` receiver: version 4 of the payload that Alertmanager posts to its own webhooks."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from driftmon.alerts.alert import Alert
from driftmon.notify.message import Message
from driftmon.notify.receivers import Route
from driftmon.notify.receivers.posting import as_alert, post
from driftmon.notify.wording import format_message

_NEVER = "0001-01-01T00:00:00Z"


def send(route: Route, message: Message) -> bool:
    """Post a message to a webhook."""
    # A message holds only what changed, so one that resolves some alerts must say that others go on.
    rest = {"still_firing": str(len(message.firing))} if message.firing else {}
    told = [
        each if each.firing else replace(each, extra_annotations={**each.extra_annotations, **rest})
        for each in message.alerts
    ]
    post(route, route.url.get_secret_value(), told, lambda alerts: _payload(route, message, alerts))
    return True


def _payload(route: Route, message: Message, alerts: Sequence[Alert]) -> dict[str, Any]:
    title, text = format_message(replace(message, alerts=alerts))
    # The group is the monitor. Alerts that the receiver does not want are no part of it, since it never hears them end.
    group_fires = any(alert.firing and route.wants(alert) for alert in (*message.alerts, *message.firing))
    return {
        "version": "4",
        "groupKey": f"{{}}:{{monitor={json.dumps(message.monitor)}}}",
        "truncatedAlerts": 0,
        "status": _status(group_fires),
        "title": title,
        "message": text,
        "receiver": route.receiver.name,
        "groupLabels": {"monitor": message.monitor},
        "commonLabels": _common([alert.labels() for alert in alerts]),
        "commonAnnotations": _common([alert.annotations() for alert in alerts]),
        "externalURL": message.base_url,
        "alerts": [
            {"status": _status(alert.firing), **as_alert(alert, _NEVER), "fingerprint": alert.fingerprint}
            for alert in alerts
        ],
    }


def _status(firing: bool) -> str:
    return "firing" if firing else "resolved"


def _common(mappings: Sequence[dict[str, str]]) -> dict[str, str]:
    return {name: value for name, value in mappings[0].items() if all(each.get(name) == value for each in mappings)}
